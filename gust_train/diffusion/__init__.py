"""Conditional diffusion: the network, its objectives and samplers, and the training loop."""
