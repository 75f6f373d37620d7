"""The simpler models that diffusion is compared with."""
