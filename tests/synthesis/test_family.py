import numpy as np
import pytest
import torch

from gust_train.synthesis.family import TRAITS, draw_codes, fabricate, partly_reshaped, typical_code
from gust_train.synthesis.library import Library

from .shapes import CPU, LOPSIDED, canvas_of, streams_for

# Traits that only shape another one, with the trait that they shape.
SHAPES = {
    "crowding_reach": "crowding",
    "blur_stretch": "blur",
    "blur_scatter": "blur",
    "smooth_noise_length": "smooth_noise",
    "noise_stretch": "smooth_noise",
    "rough_noise_length": "rough_noise",
    "ripple_period": "ripple",
    "ripple_is_vertical": "ripple",
    "wobble_length": "wobble",
    "hole_size": "holes",
    "grain_radius": "pores",
    "cut_width": "breaks",
}


def cells_with(*traits):
    codes = torch.tensor([float(name in traits) for name in TRAITS]).repeat(4, 1)
    # A small hole gives bridges and closing something to fill, and a hairline gives opening something to remove.
    design = LOPSIDED.copy()
    design[14:18, 14:18], design[26] = False, True
    return design, fabricate(canvas_of(design, 4), codes, streams_for(4))


def test_traits_are_present_at_their_rates_and_the_typical_code_is_their_mean():
    codes = draw_codes(streams_for(20_000))
    np.testing.assert_allclose((codes != 0).float().mean(0), [trait.presence for trait in TRAITS.values()], atol=0.015)
    np.testing.assert_allclose(codes.mean(0), typical_code(), atol=0.015)


@pytest.mark.parametrize("name", TRAITS)
def test_a_code_spans_its_traits_range(name):
    trait = TRAITS[name]
    ends = torch.tensor([-1.0 if trait.low < 0 else 0.0, 1.0])
    assert trait.value(ends).tolist() == pytest.approx([trait.low, trait.high])


def test_a_code_of_zeros_prints_the_design():
    design, cells = cells_with()
    assert (cells.numpy() == design).all()


@pytest.mark.parametrize("name", TRAITS)
def test_every_trait_changes_the_cells(name):
    assert not torch.equal(cells_with(name, SHAPES.get(name))[1], cells_with(SHAPES.get(name))[1])


def test_a_reshaped_design_keeps_the_scatter_of_its_process_and_loses_most_of_its_growth():
    streams, names = streams_for(200), list(TRAITS)
    designs, codes = Library(3, 0, CPU).draw(streams, 32), draw_codes(streams)
    reshaped, milder = partly_reshaped(designs, codes, streams.fork("reshaping"))
    changed = (reshaped.field != designs.field).any(2).any(1)
    assert changed.float().mean() == pytest.approx(0.75, abs=0.1)
    assert torch.equal(milder[~changed], codes[~changed])
    assert torch.equal(milder[:, names.index("holes")], codes[:, names.index("holes")])
    assert milder[changed, names.index("growth_after_blur")].abs().max() <= 0.2


def test_a_pretraining_cell_does_not_depend_on_its_batch():
    library = Library(3, 0, CPU)

    def cells(streams):
        return fabricate(library.draw(streams.fork("design"), 32), draw_codes(streams.fork("code")), streams)

    together = cells(streams_for(24))
    assert len(together.unique(dim=0)) > 20
    assert torch.equal(cells(streams_for(24)[19:]), together[19:])
