import numpy as np
import pytest
import torch
from torch.nn import functional

from gust_train.diffusion.layers import Attention, Conv, Embedding, sinusoids
from gust_train.diffusion.networks import build_denoiser

from .tiny import ARCHITECTURES, BANDS, differing, pretrained, streams_for, thickened_bands


@pytest.fixture(autouse=True)
def seeded_and_without_gradients():
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(0)
        yield


def test_an_adapter_starts_as_nothing_and_adds_two_thin_convolutions():
    layer, features = Conv(3, 5, 3), torch.randn(2, 3, 6, 6)
    plain = layer(features)
    layer.add_adapter(2)
    assert torch.equal(layer(features), plain)
    layer.adapter_out.normal_()
    thin = functional.conv2d(features, layer.adapter_in.view(2, 3, 3, 3), padding=1)
    added = functional.conv2d(thin, layer.adapter_out[:, :, None, None])
    np.testing.assert_allclose(layer(features), plain + added, atol=1e-5)


def test_attention_matches_the_formula_with_two_heads():
    layer, features = Attention(64), torch.randn(1, 64, 3, 5)
    layer.out.weight.normal_(std=0.1)
    normed = (features - features.mean(1)) / (features.var(1, correction=0) + 1e-5).sqrt()
    queries, keys, values = layer.mix(normed).reshape(3, 2, 32, 15)
    attended = values @ torch.softmax(keys.mT @ queries / 32**0.5, dim=1)
    np.testing.assert_allclose(layer(features), features + layer.out(attended.reshape(1, 64, 3, 5)), atol=1e-4)


def test_sinusoids():
    phases = np.outer([0, 2.5], [0.25, 1, 4])
    expected = np.hstack([np.sin(phases), np.cos(phases)])
    np.testing.assert_allclose(sinusoids(torch.tensor([0, 2.5]), 6, 0.25, 4), expected, atol=1e-5)


@pytest.mark.parametrize("objective", ARCHITECTURES)
def test_bfloat16_rounds_no_noise_level_or_code_before_its_embedding(objective):
    denoiser, streams, embedded = pretrained(objective), streams_for(8), {False: [], True: []}
    for layer in denoiser.modules():
        if isinstance(layer, Embedding):
            layer.register_forward_hook(lambda _, __, output: embedded[torch.is_autocast_enabled("cpu")].append(output))
    for mixed in embedded:
        with torch.autocast("cpu", torch.bfloat16, enabled=mixed):
            denoiser.loss(thickened_bands(streams), streams)
            denoiser.sample(BANDS[:1], streams[:1], 4)
    assert len(embedded[True]) >= 5
    assert all(torch.equal(*pair) for pair in zip(*embedded.values(), strict=True))


def test_initial_weights_follow_from_the_seed_alone():
    state = torch.get_rng_state()
    first, again, other = (build_denoiser(ARCHITECTURES["logits"], seed) for seed in (1, 1, 2))
    assert not differing(first, again)
    assert differing(first, other)
    assert torch.equal(state, torch.get_rng_state())
