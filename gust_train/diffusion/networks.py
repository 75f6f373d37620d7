"""Building a denoiser from its architecture."""

import threading

import torch

from gust_train.diffusion.denoiser import Denoiser
from gust_train.diffusion.layers import Conv
from gust_train.diffusion.logits import LogitDenoiser
from gust_train.diffusion.noise import NoiseDenoiser
from gust_train.diffusion.settings import Architecture

# Layers draw their first weights from torch's one generator, which all threads share.
_drawing = threading.Lock()


def build_denoiser(architecture: Architecture, seed: int = 0) -> Denoiser:
    with _drawing, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        denoiser = {"logits": LogitDenoiser, "noise": NoiseDenoiser}[architecture.objective](architecture)
        for layer in denoiser.modules():
            if isinstance(layer, Conv):
                layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
                if architecture.adapter_rank:
                    layer.add_adapter(architecture.adapter_rank)
    return denoiser
