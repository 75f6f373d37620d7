import numpy as np
import pytest
from scipy import ndimage

from gust_train.errors import InputError
from gust_train.geometry import designs as generator
from gust_train.geometry.designs import generate_designs
from gust_train.geometry.families.drawing import blank, fill, oval, stroke
from gust_train.geometry.families.printability import is_printable, repaired
from gust_train.geometry.families.symmetry import Symmetry
from gust_train.geometry.topology import connectivity
from gust_train.mechanics.properties import cell_properties


@pytest.fixture(scope="module")
def designs():
    return generate_designs(600)


def families(designs):
    return np.array([name.split("-")[0] for name in designs.name])


def reference_opening(phase, width):
    offsets = np.arange(width) - (width - 1) / 2
    disc = np.hypot(offsets, offsets[:, None]) <= width / 2
    return ndimage.binary_opening(np.pad(phase, width, mode="wrap"), disc)[width:-width, width:-width]


def assert_valid(cells, width):
    lattice = connectivity(cells)
    assert lattice.connected.all()
    assert (lattice.pieces == 1).all()
    for solid in cells.astype(bool):
        for phase in (solid, ~solid):
            assert np.array_equal(reference_opening(phase, width), phase)
        right, below = np.roll(solid, 1, 1), np.roll(solid, 1, 0)
        assert not ((solid == np.roll(right, 1, 0)) & (right == below) & (solid != right)).any()


def test_designs_are_connected_and_printable(designs):
    assert designs.nominal.shape == (600, 64, 64)
    assert_valid(designs.nominal, width=3)


def test_designs_survive_the_loss_of_a_pixel_all_round(designs):
    cores = ndimage.minimum_filter(designs.nominal, (1, 3, 3), mode="wrap")
    corners_joined = ndimage.maximum_filter(cores, (1, 2, 2), mode="wrap")
    lattice = connectivity(corners_joined)
    assert lattice.connected.all()
    assert (lattice.pieces == 1).all()


@pytest.mark.parametrize(
    ("resolution", "width", "count"), [(32, 2, 40), (33, 2, 40), (50, 2, 40), (128, 6, 40), (512, 24, 2)]
)
def test_other_resolutions(resolution, width, count):
    cells = generate_designs(count, resolution=resolution).nominal
    assert cells.shape == (count, resolution, resolution)
    assert_valid(cells, width)


def test_the_seed_fixes_the_designs_whatever_the_count(designs):
    assert np.array_equal(generate_designs(50).nominal, designs.nominal[:50])
    assert not set(generate_designs(20, seed=1).design_hashes()) & set(designs.design_hashes()[:20])


def test_designs_are_distinct():
    assert len(set(generate_designs(1000, resolution=32).design_hashes())) == 1000


def test_a_kind_that_runs_out_of_designs_gives_way_to_free_form(monkeypatch):
    def one_plate(rng, size, symmetry):
        return ~np.pad(np.ones((size // 2, size // 2), bool), size // 4)

    monkeypatch.setitem(generator._FAMILIES, "plates", [(one_plate, (Symmetry.SQUARE,))])
    designs = generate_designs(24, resolution=32)
    # The one plate can be seen through four windows.
    assert families(designs)[2::4].tolist() == ["plates"] * 4 + ["freeform"] * 2
    assert len(set(designs.design_hashes())) == 24


def test_families_take_turns(designs):
    assert designs.name[:4].tolist() == ["freeform-00000", "struts-00001", "plates-00002", "auxetic-00003"]
    assert np.array_equal(families(designs)[4:], families(designs)[:-4])


def test_most_designs_are_orthotropic_and_some_fourfold(designs):
    cells = designs.nominal
    mirrored = ((cells == cells[:, ::-1]) & (cells == cells[:, :, ::-1])).all(axis=(1, 2))
    fourfold = (cells == np.rot90(cells, axes=(1, 2))).all(axis=(1, 2))
    assert 0.75 < mirrored.mean() < 0.87
    assert 0.1 < fourfold.mean() < 0.4


def test_volume_fractions_are_spread(designs):
    counts, _ = np.histogram(designs.nominal.mean(axis=(1, 2)), np.linspace(0.2, 0.9, 8))
    assert counts.min() > 30


def test_every_auxetic_kind_mostly_has_a_negative_poisson_ratio(designs):
    poisson = cell_properties(designs.nominal[families(designs) == "auxetic"][:72])["nu12"]
    assert (np.median(poisson.reshape(8, 9), axis=0) < -0.1).all()
    assert (poisson < 0).mean() > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"count": 0}, "number of designs .* cannot be 0.* from 1 to 100000"),
        ({"count": 100_001}, "from 1 to 100000"),
        ({"count": 5000, "resolution": 512}, "from 1 to 4096"),
        ({"count": 2.5}, "whole number"),
        ({"count": True}, "whole number"),
        ({"count": 1, "resolution": 31}, "resolution cannot be 31.* from 32 to 512"),
        ({"count": 1, "resolution": 513}, "from 32 to 512"),
        ({"count": 1, "seed": -1}, "seed cannot be -1"),
        ({"count": 1, "seed": None}, "seed cannot be None"),
    ],
)
def test_bad_arguments_name_the_fix(arguments, message):
    with pytest.raises(InputError, match=message):
        generate_designs(**arguments)


@pytest.mark.parametrize("width", [2, 3, 4, 7, 12])
def test_repair_matches_scipy(width):
    noise = np.random.default_rng(width).normal(size=(48, 48))
    solid = ndimage.gaussian_filter(noise, width / 2, mode="wrap") > 0
    expected = reference_opening(~reference_opening(~solid, width), width)
    assert np.array_equal(repaired(solid, width), expected)


@pytest.mark.parametrize(("overlap", "printable"), [(0, False), (1, False), (2, True)])
def test_a_neck_between_thick_blocks_is_noticed(overlap, printable):
    solid = blank(32)
    solid[4:12, 4:12] = solid[12 - overlap : 20, 12 - overlap : 20] = True
    assert is_printable(solid, 3) == is_printable(~solid, 3) == printable


def test_shapes_have_their_area_and_wrap_round_the_border():
    ellipse, capsule = blank(256), blank(256)
    fill(ellipse, oval() * (0.3, 0.2) + 0.45)
    stroke(capsule, [(0.3, 0.3), (0.6, 0.7)], 0.1)
    assert ellipse.mean() == pytest.approx(np.pi * 0.3 * 0.2, rel=0.01)
    assert capsule.mean() == pytest.approx(0.5 * 0.2 + np.pi * 0.1**2, rel=0.01)


@pytest.mark.parametrize("symmetry", Symmetry)
def test_a_symmetry_maps_points_as_it_maps_pixels(symmetry):
    point = np.array([[0.31, 0.12]])
    one, every = blank(64), blank(64)
    stroke(one, [point[0]] * 2, 0.05)
    for image in symmetry.images(point):
        stroke(every, [image] * 2, 0.05)
    assert np.array_equal(symmetry.impose(one), every)
    assert connectivity(every[None]).pieces[0] == 2 ** len(symmetry.maps)
