"""Random layouts, and micrographs of them whose true placement is known."""

import cv2
import numpy as np
from scipy import ndimage


def random_layout(seed, shape=(400, 520), blur=9):
    return (ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur) > 0).view(np.uint8)


def etched(layout, level=0.62, blur=6, beyond="constant"):
    """Corners are rounded, and all solid shrinks."""
    return (ndimage.gaussian_filter(layout.astype(np.float32), blur, mode=beyond) > level).view(np.uint8)


def view(layout, size, scale, degrees=0, mirrored=False, offset=(0, 0)):
    """The matrix from the layout to a picture of `size`, width first, centred `offset` from the layout's centre."""
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    linear = scale * np.array([[cosine, -sine], [sine, cosine]]) @ np.diag([-1 if mirrored else 1, 1])
    centre = (np.array(layout.shape[::-1]) - 1) / 2 + offset
    return np.column_stack([linear, (np.array(size) - 1) / 2 - linear @ centre])


def micrograph(made, matrix, size, *, dark=False, bar=0, noise=6):
    """uint8, with glowing edges, uneven brightness and noise."""
    solid = cv2.warpAffine(cv2.GaussianBlur(made.astype(np.float32), (0, 0), 0.8), matrix, size)
    glow = solid * (solid - cv2.GaussianBlur(solid, (0, 0), 4)).clip(0)
    grey = (70 + 70 * (1 - solid if dark else solid + glow)) * np.linspace(0.75, 1.3, size[0])
    grey = (grey + np.random.default_rng(0).normal(0, noise, grey.shape)).clip(0, 255).astype(np.uint8)
    strip = np.zeros((bar, size[0]), np.uint8)
    if bar:
        cv2.putText(strip, "5.00 kV  x20000  1 um", (10, bar - 12), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255)
        strip[0] = 255
    return np.vstack([grey, strip])
