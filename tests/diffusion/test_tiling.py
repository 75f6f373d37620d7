import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import gust_train as gust
from gust_train.diffusion.tiling import WINDOW, PlacedStreams, draw_in_windows
from gust_train.randomness import Streams

STREAMS = Streams.named(["a", "b"], torch.device("cpu"))


def layout(height, width):
    return ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(1, height, width)), (0, 5, 5)) > 0


def rough(layouts, streams):
    noise = streams.normal("noise", *layouts.shape[1:]).numpy()
    return ndimage.uniform_filter(layouts + noise, (1, 5, 5)) > 0.5


@given(st.integers(1, 700), st.integers(1, 700))
def test_windows_give_what_a_local_process_gives_in_one_piece(height, width):
    drawn = layout(height, width)
    whole = rough(drawn, PlacedStreams(STREAMS.keys, 0, 0))
    np.testing.assert_array_equal(draw_in_windows(rough, drawn, STREAMS), whole)


def test_noise_differs_between_places_and_streams():
    noise = PlacedStreams(STREAMS.keys, 32, 64).uniform("noise", 64, 64)
    assert len(noise.unique()) > 0.99 * noise.numel()


def test_windows_that_disagree_leave_a_slope_and_no_step():
    def bar(layouts, streams):
        rows = np.arange(layouts.shape[1])[:, None]
        return np.broadcast_to(rows < (20 if streams.left else 23), (2, *layouts.shape[1:]))

    heights = draw_in_windows(bar, np.zeros((1, 40, 500)), STREAMS)[0].sum(0).astype(int)
    assert (heights[0], heights[-1], np.abs(np.diff(heights)).max()) == (23, 20, 1)


def test_a_model_never_sees_more_than_a_window_and_leaves_no_seam(monkeypatch):
    model, drawn, shapes = gust.load_model("prior"), layout(96, 600), []
    draw_whole = model._draw_whole

    def watched(designs, streams, **rest):
        shapes.append(designs.shape)
        return draw_whole(designs, streams, **rest)

    monkeypatch.setattr(model, "_draw_whole", watched)
    cells = model.sample(gust.CellSet(drawn, periodic=False), 4).fabricated
    assert cells.shape == (4, 96, 600)
    assert max(shape[2] for shape in shapes) == WINDOW
    # Edge length added by printing, by column: the overlaps, 256 to 320 and 512 to 576, are as rough as the rest.
    added = (cells[:, :, 1:] != cells[:, :, :-1]).mean(0).sum(0) - (drawn[0, :, 1:] != drawn[0, :, :-1]).sum(0)
    overlaps = np.r_[256:320, 512:576]
    assert added[overlaps].max() <= np.delete(added, overlaps).max() + 1
    assert np.mean(cells != drawn) < 0.1
