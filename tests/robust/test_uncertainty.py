"""Monte Carlo on a model whose cells have closed-form properties: a horizontal bar of random width."""

import numpy as np
import pytest
import torch

import gust_train as gust
from gust_train.mechanics.properties import PROPERTIES
from gust_train.models.card import Calibration, ModelCard

BAR = np.broadcast_to(np.arange(32)[:, None] < 12, (32, 32))


class Bars(gust.Model):
    """Widths of 8 to 16 pixels, so C11 is width / 32; a share of the bars is cut through."""

    def __init__(self, error=0.0, cut=0.0, shared=None, thinnest=4):
        calibration = Calibration(
            errors=dict.fromkeys(PROPERTIES, error),
            thinnest_strut=thinnest,
            narrowest_gap=4,
            shared=shared,
            verification=None,
        )
        super().__init__(ModelCard(kind="bars", resolution=32, calibration=calibration), torch.device("cpu"))
        self.cut = cut

    def tensors(self):
        return {}

    def draw(self, designs, design, streams):
        widths = 8 + streams.integers("width", 9).numpy()
        cells = np.repeat(np.arange(32)[:, None] < widths[:, None, None], 32, axis=2).astype(np.uint8)
        cells[streams.uniform("cut").numpy() < self.cut, :, 16] = 0
        return cells


def quantified(model, **options):
    return gust.quantify(model, BAR, **{"n": 3000} | options)[0]


def test_samples_nominal_and_map_have_their_closed_forms():
    result = quantified(Bars(), youngs=200)
    widths = gust.sample(Bars(), BAR, 3000).fabricated[:, :, 0].sum(1)
    np.testing.assert_allclose(result.samples["C11"], 200 * widths.astype(float) / 32)
    assert result.nominal["C11"] == pytest.approx(75)
    np.testing.assert_allclose(result.quantiles("C11"), [50, 75, 100], rtol=0.02)
    np.testing.assert_allclose(result.solid_share[:, 5], np.clip((16 - np.arange(32)) / 9, 0, 1), atol=0.03)
    assert (result.disconnected, result.novelty, result.meets_spec) == (0, None, None)


def test_shares_that_meet_a_spec_and_lose_connectivity():
    result = quantified(Bars(cut=0.1), spec=["C11>=0.36", "volume_fraction<0.44"])
    assert result.disconnected == np.mean(result.samples["C11"] == 0) == pytest.approx(0.1, abs=0.02)
    assert result.meets_spec == pytest.approx(0.9 * 3 / 9, abs=0.04)
    assert result.quantiles("C11")[0] == 0


def test_the_models_error_widens_intervals_but_not_the_raw_samples():
    exact, unsure = quantified(Bars()), quantified(Bars(error=1))
    np.testing.assert_array_equal(exact.samples["C11"], unsure.samples["C11"])
    spread = 0.25 / 3.29
    assert unsure.calibrated["C11"].std() == pytest.approx(np.hypot(exact.samples["C11"].std(), spread), rel=0.03)


def test_a_design_finer_than_any_print_is_marked_and_gets_wider_intervals():
    usual, novel = quantified(Bars(), n=500), quantified(Bars(thinnest=24), n=500)
    np.testing.assert_array_equal(novel.novelty.struts, BAR)
    assert np.ptp(novel.quantiles("C11")) > 1.1 * np.ptp(usual.quantiles("C11"))


def test_a_part_averages_only_what_is_not_shared_and_never_the_models_error():
    def spread(**model):
        return quantified(Bars(**model), n=1000, part="10x10").calibrated["volume_fraction"].std()

    cell = np.arange(8, 17).std() / 32
    assert spread(shared=None) == pytest.approx(cell, rel=0.08)
    assert spread(shared=0) < 0.2 * cell
    assert spread(shared=0, error=1) == pytest.approx(0.25 / 3.29, rel=0.08)


def test_scatter_of_the_material_multiplies_stiffness_alone():
    plain, scattered = quantified(Bars()).calibrated, quantified(Bars(), youngs_cv=0.1).calibrated
    ratio = scattered["C11"] / plain["C11"]
    assert (ratio.mean(), ratio.std()) == pytest.approx((1, 0.1), abs=0.005)
    np.testing.assert_array_equal(scattered["volume_fraction"], plain["volume_fraction"])


@pytest.mark.parametrize("options", [{"n": 0}, {"edges": "free"}, {"youngs_cv": 5}, {"part": "20"}, {"poisson": 0.7}])
def test_a_bad_question_is_refused(options):
    with pytest.raises(gust.InputError):
        quantified(Bars(), **options)
