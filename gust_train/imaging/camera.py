"""A simulated camera over a table. Table points are millimetres, with x to the right and y toward the photo's top."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation


@dataclass(frozen=True)
class Camera:
    size: tuple[int, int] = (4000, 3000)
    """Width and height in pixels."""
    height_mm: float = 800.0
    """Straight above the table's origin."""
    field_mm: float = 60.0
    """The width of table that a level camera shows."""
    tilt: tuple[float, float] = (0.0, 0.0)
    """Degrees off the vertical, seen from the origin, toward x and y. The camera still looks at `aim_mm`."""
    aim_mm: tuple[float, float] = (0.0, 0.0)
    lens: float = 0.02
    """Barrel distortion: the share by which the photo's corners are drawn in."""
    vignetting: float = 0.3
    """The share of light that the corners lose."""
    blur: float = 2.0
    """The deviation of a Gaussian, in pixels."""
    noise: float = 0.01
    """The deviation at white, in linear light."""
    quality: int = 90
    """Of a JPEG file."""

    @property
    def focal_pixels(self) -> float:
        return self.size[0] * self.height_mm / self.field_mm

    def homography(self, height_mm: float) -> np.ndarray:
        """From the plane at this height over the table to the photo's pixels, before the lens distorts them."""
        place = self.height_mm * np.append(np.tan(np.radians(self.tilt)), 1)
        forward = np.append(self.aim_mm, 0) - place
        swing = Rotation.align_vectors([forward / np.linalg.norm(forward)], [(0, 0, -1)])[0].as_matrix()
        axes = (swing @ np.diag([1, -1, -1])).T
        focal, (width, height) = self.focal_pixels, self.size
        inner = np.array([(focal, 0, (width - 1) / 2), (0, focal, (height - 1) / 2), (0, 0, 1)])
        return inner @ axes @ np.column_stack([(1, 0, 0), (0, 1, 0), (0, 0, height_mm) - place])
