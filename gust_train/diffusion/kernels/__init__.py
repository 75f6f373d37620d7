"""The network's costliest layers as float32 kernels for one CPU core. Features are `(cells, H, W, channels)`."""
