"""Building a denoiser from its architecture."""

import torch

from gust_train.diffusion.denoiser import Denoiser
from gust_train.diffusion.layers import Conv
from gust_train.diffusion.logits import LogitDenoiser
from gust_train.diffusion.noise import NoiseDenoiser
from gust_train.diffusion.settings import Architecture


def build_denoiser(architecture: Architecture, seed: int = 0) -> Denoiser:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        denoiser = {"logits": LogitDenoiser, "noise": NoiseDenoiser}[architecture.objective](architecture)
        for layer in denoiser.modules():
            if isinstance(layer, Conv):
                layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
                if architecture.adapter_rank:
                    layer.add_adapter(architecture.adapter_rank)
    return denoiser
