import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import gust_train as gust
from gust_train.diffusion.layouts import CoarseLayout, depths
from gust_train.diffusion.tiling import WINDOW, PlacedStreams, blended
from gust_train.geometry.distance import signed_distance
from gust_train.geometry.layouts import DEEPEST, centres, coarse_field
from gust_train.randomness import Streams

STREAMS = Streams.named(["a", "b"], torch.device("cpu"))


def layout(height, width, blur=5):
    return ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(1, height, width)), (0, blur, blur)) > 0


def rough(rows, columns):
    noise = PlacedStreams(STREAMS.keys, rows.start, columns.start).normal("noise", len(rows), len(columns))
    return ndimage.uniform_filter(noise.numpy(), (1, 5, 5))


@given(st.integers(1, 700), st.integers(1, 700))
def test_windows_give_what_a_local_process_gives_in_one_piece(height, width):
    np.testing.assert_allclose(blended(rough, 2, (height, width)), rough(range(height), range(width)), atol=1e-5)


def test_noise_differs_between_places_and_streams():
    noise = PlacedStreams(STREAMS.keys, 32, 64).uniform("noise", 64, 64)
    assert len(noise.unique()) > 0.99 * noise.numel()


def test_windows_that_disagree_leave_a_slope_and_no_step():
    def bar(rows, columns):
        return np.tile((20 if columns.start else 23) - np.array(rows)[:, None] - 0.5, (1, 1, len(columns)))

    heights = (blended(bar, 1, (40, 500))[0] > 0).sum(0)
    assert (heights[0], heights[-1], np.abs(np.diff(heights)).max()) == (23, 20, 1)


@pytest.mark.parametrize("factor", [1, 5])
def test_a_windows_field_is_that_of_the_whole_layout_with_void_only_where_it_ends(factor):
    drawn, room = layout(150, 200)[0].view(np.uint8), 40 * factor
    around = np.pad(drawn, room, "edge")
    around[:room] = around[:, -room:] = 0
    whole = (centres(signed_distance(around, periodic=False), factor) / factor).clip(-DEEPEST, DEEPEST)
    rows, columns = range(-10, 150 // factor + 10), range(7, 200 // factor + 10)
    window = coarse_field(drawn, factor, [True, False, False, True], rows, columns)
    np.testing.assert_array_equal(window, whole[30 : rows.stop + 40, 47 : columns.stop + 40])


@pytest.mark.parametrize("edge", range(50, 55))
def test_a_sample_keeps_an_edge_that_lies_between_coarse_pixels(edge):
    drawn = np.tile(np.arange(103) < edge, (401, 1)).view(np.uint8)
    coarse = CoarseLayout(drawn, 5, [False] * 4)
    canvas = coarse.canvas(*map(range, coarse.shape), torch.device("cpu"))
    sketch = canvas.window(canvas.field)
    for growth in (0, 1):
        (field,) = depths(sketch + growth > 0, sketch, 5)
        made = np.vstack([strip > 0 for _, strip in coarse.enlarged(field)])
        assert made.shape == drawn.shape
        assert np.abs(made.sum(1) - edge - 5 * growth).max() <= growth


def test_a_model_never_sees_more_than_a_window_and_leaves_no_seam():
    model, drawn, widths = gust.load_model("prior"), layout(96, 600), []
    model.denoiser.design_net.register_forward_pre_hook(lambda _, inputs: widths.append(inputs[0].shape[-1]))
    cells = model.sample(gust.CellSet(drawn, periodic=False), 4).fabricated
    assert cells.shape == (4, 96, 600)
    assert max(widths) == WINDOW
    # Edge length added by printing, by column: the overlaps, 256 to 320 and 512 to 576, are as rough as the rest.
    added = (cells[:, :, 1:] != cells[:, :, :-1]).mean(0).sum(0) - (drawn[0, :, 1:] != drawn[0, :, :-1]).sum(0)
    overlaps = np.r_[256:320, 512:576]
    assert added[overlaps].max() <= np.delete(added, overlaps).max() + 1
    assert np.mean(cells != drawn) < 0.1
