"""In float64 the layers take torch's own path, which is the plain reference."""

import copy
import os
import subprocess
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gust_train.diffusion.layers import Conv, PixelNorm, modulated

from .tiny import SCHEDULE, finish, pretrained, streams_for, thickened_bands, trainer_for

SIDES, CHANNELS = st.integers(1, 11), st.sampled_from([1, 5, 16, 20, 48])


def values(label, *shape):
    return streams_for(shape[0]).normal(label, *shape[1:])


def outputs_and_slopes(function, inputs, weights=()):
    inputs = [each.detach().requires_grad_() for each in inputs]
    output = function(*inputs)
    return output, *torch.autograd.grad(output, [*inputs, *weights], values("slopes", *output.shape).to(output))


def assert_close(found, expected):
    for each, wanted in zip(found, expected, strict=True):
        torch.testing.assert_close(each.double(), wanted, rtol=0, atol=5e-5 * (1 + wanted.abs().max().item()))


def check_convolution(count, height, width, inputs, outputs, kind, activates, adds):
    size, stride, unfold = kind
    layer = Conv(inputs, outputs, size, stride=stride, unfold=unfold)
    layer.load_state_dict({"weight": values("w", *layer.weight.shape) / 8, "bias": values("b", len(layer.bias))})
    arguments = [values("features", count, inputs, height * stride, width * stride)]
    arguments += [values("added", count, outputs, height * unfold, width * unfold)] * adds

    def through(layer, arguments):
        def convolved(features, added=None):
            return layer(features, activates=activates, added=added)

        return outputs_and_slopes(convolved, arguments, layer.parameters())

    assert_close(
        through(layer, arguments), through(copy.deepcopy(layer).double(), [each.double() for each in arguments])
    )


@pytest.mark.parametrize("kind", [(3, 1, 1), (1, 1, 1), (2, 2, 1), (1, 1, 2)])
@given(st.integers(1, 7), SIDES, SIDES, CHANNELS, CHANNELS, st.booleans(), st.booleans())
def test_convolutions_and_their_gradients_are_torchs(kind, count, height, width, inputs, outputs, activates, adds):
    check_convolution(count, height, width, inputs, outputs, kind, activates, adds)


def test_a_row_may_be_wider_than_a_group_of_tiles():
    check_convolution(2, 9, 131, 16, 32, (3, 1, 1), True, True)


def check_modulation(count, side, channels, is_shared, is_local, scale):
    norm, shape = PixelNorm(channels, elementwise_affine=False), (count, channels, side, side + 1)
    arguments = [3 + values("features", *shape)]
    arguments += [scale * values(label, 1 if is_shared else count, channels) for label in ("gains", "shifts")]
    arguments += [values(label, *shape) for label in ("local gains", "local shifts") if is_local]

    def middle(features, gains, shifts, *local):
        return modulated(features, norm, gains, shifts, local or None)

    assert_close(
        outputs_and_slopes(middle, arguments), outputs_and_slopes(middle, [each.double() for each in arguments])
    )


@given(st.integers(1, 3), SIDES, st.sampled_from([16, 48]), st.booleans(), st.booleans(), st.sampled_from([1, 200]))
def test_a_blocks_middle_and_its_gradients_are_torchs(count, side, channels, is_shared, is_local, scale):
    check_modulation(count, side, channels, is_shared, is_local, scale)


def test_a_value_that_is_no_number_stays_one():
    features = values("features", 1, 16, 4, 4)
    features[0, 3, 1, 1] = torch.nan
    assert Conv(16, 16, 3)(features, activates=True)[0, :, 1, 1].isnan().all()


@pytest.mark.parametrize("size", [1, 3])
def test_a_cell_comes_out_the_same_in_any_batch(size):
    layer, features = Conv(48, 48, size).requires_grad_(False), values("features", 7, 48, 8, 8)
    assert torch.equal(layer(features), torch.cat([layer(each[None]) for each in features]))


@pytest.mark.parametrize("size", [1, 3])
def test_a_frozen_layer_follows_its_weights(size):
    layer, features = Conv(16, 16, size).requires_grad_(False), values("features", 1, 16, 4, 4)
    with torch.inference_mode():
        before = layer(features)
    layer.weight.mul_(2)
    torch.testing.assert_close(layer(features), 2 * before)
    optimizer = torch.optim.Adam(layer.requires_grad_().parameters(), lr=0.1, fused=True)
    layer(features).sum().backward()
    optimizer.step()
    layer.requires_grad_(False)
    assert_close([layer(features)], [copy.deepcopy(layer).double()(features.double())])


@pytest.mark.parametrize("objective", ["logits", "noise"])
def test_threads_that_share_a_batch_change_only_rounding(objective, two_threads):
    shared = finish(trainer_for(pretrained(objective), batch=9))
    torch.set_num_threads(1)
    assert shared == pytest.approx(finish(trainer_for(pretrained(objective), batch=9)), rel=1e-4)


def test_the_network_is_one_graph_for_the_compiler():
    """As a GPU would have it compiled. This back end only traces, and so needs none."""
    denoiser, streams = pretrained("logits"), streams_for(SCHEDULE.batch)
    expected = denoiser.loss(thickened_bands(streams), streams)
    denoiser.compile(fullgraph=True, backend="eager")
    torch.testing.assert_close(denoiser.loss(thickened_bands(streams), streams), expected, rtol=1e-4, atol=0)


WIDE = """
import numba.core.codegen
numba.core.codegen.get_host_cpu_features, own = lambda: "+avx512f", numba.core.codegen.get_host_cpu_features
from gust_train.native import vectors
numba.core.codegen.get_host_cpu_features = own
assert vectors.SINGLES == 16
from tests.diffusion.test_kernels import check_convolution, check_modulation
for kind in (3, 1, 1), (2, 2, 1):
    for count, height, width in (3, 8, 32), (4, 5, 13), (1, 3, 23):
        check_convolution(count, height, width, 48, 64, kind, True, True)
check_modulation(2, 3, 48, False, True, 1)
"""


def test_the_kernels_are_right_with_vectors_of_512_bits(tmp_path, request):
    """LLVM splits them where the processor has none."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", WIDE], cwd=request.config.rootpath, env=environment, check=True)
