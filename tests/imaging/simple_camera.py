"""A second way to make photos, which shares no code with the package's: flat blocks, square pixels, no mark."""

import cv2
import numpy as np

DARK_ON_LIGHT, LIGHT_ON_DARK = (0.03, 0.8), (0.65, 0.02)


def tiled(cells):
    grid, side = round(len(cells) ** 0.5), cells.shape[-1]
    return cells.reshape(grid, grid, side, side).swapaxes(1, 2).reshape(grid * side, -1)


def snapshot(
    *blocks, frame=19, size=(1000, 800), fill=0.7, turn=7, skew=0.02, shades=DARK_ON_LIGHT, beyond=None, blur=0.7,
    noise=1.5, slope=0.3, seed=0,
):  # fmt: skip
    """Blocks of cells `(grid * grid, side, side)` in a row. `shades` are solid and ground, grey or RGB."""
    rng, (width, height) = np.random.default_rng(seed), size
    cover = np.zeros((height, width), np.float32)
    for index, cells in enumerate(blocks):
        face = np.pad(tiled(cells), frame, constant_values=1).repeat(4, 0).repeat(4, 1).astype(np.float32)
        square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
        cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
        corners = (square + rng.uniform(-skew, skew, (4, 2))) @ [(cos, -sin), (sin, cos)]
        corners = corners * fill * min(height, width / len(blocks)) + (width * (index + 0.5) / len(blocks), height / 2)
        matrix = cv2.getPerspectiveTransform(np.float32((square + 0.5) * len(face) - 0.5), np.float32(2 * corners))
        cover += cv2.resize(
            cv2.warpPerspective(face, matrix, (2 * width, 2 * height)), size, interpolation=cv2.INTER_AREA
        )
    solid, ground = np.atleast_1d(*shades)
    light = (ground + cover[..., None] * (solid - ground)) * np.linspace(1 - slope, 1, width)[:, None]
    if beyond is not None:
        light[: height // 25] = light[-height // 20 :] = light[:, : width // 12] = light[:, -width // 15 :] = beyond
    light = cv2.GaussianBlur(light.astype(np.float32), (0, 0), blur)
    stored = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.clip(255 * stored + rng.normal(0, noise, stored.shape), 0, 255).round().astype(np.uint8)


def overlap(found, true):
    """The mean over cells of intersection over union."""
    return np.mean((found & true).sum(axis=(-2, -1)) / (found | true).sum(axis=(-2, -1)))


def inner(cells):
    grid = round(len(cells) ** 0.5)
    return cells.reshape(grid, grid, *cells.shape[1:])[1:-1, 1:-1].reshape(-1, *cells.shape[1:])


def only_reading(result):
    ((_, _, reading),) = result.counted()
    return reading


def assert_faithful(found, true):
    assert found.shape == true.shape
    assert overlap(found, true) >= 0.99
    assert abs(found.mean() - true.mean()) < 0.005
