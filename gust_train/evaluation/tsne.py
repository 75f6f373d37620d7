"""t-SNE to three dimensions (van der Maaten and Hinton, 2008), with scikit-learn's kernel, start and schedule.

The repulsion is summed over all pairs. In vector instructions that beats a tree, up to the thousands of cells that a
design has.
"""

import numpy as np

from gust_train.native.compiling import entry_point, finite_kernel

DIMENSIONS = 3
# Beyond this many times the perplexity, neighbours attract too weakly to count.
_NEIGHBOURS_PER_PERPLEXITY = 5
# Iterations, the factor on attraction, and the momentum.
_PHASES = ((250, 12.0, 0.5), (750, 1.0, 0.8))
_FIRST_SPREAD, _LEAST_SPREAD, _LEAST_GAIN = 1e-4, 1e-5, 0.01


def embedded(features: np.ndarray, perplexity: float, seed: int) -> np.ndarray:
    """`(points, DIMENSIONS)` from `(points, features)`, of more points than the perplexity."""
    centred = (features - features.mean(0)).astype(np.float32)
    gram = centred @ centred.T
    neighbours, shares = affinities(gram, perplexity)
    points = _principal_components(gram, seed)
    points *= _FIRST_SPREAD / points[0].std()
    # scikit-learn's rule, without its least rate of 50, which scatters a few hundred points at random.
    rate = len(features) / 48
    for iterations, exaggeration, momentum in _PHASES:
        step, gains = np.zeros_like(points), np.ones_like(points)
        for _ in range(iterations):
            slopes = gradient(points, neighbours, shares, exaggeration)
            gains = np.maximum(np.where(step * slopes < 0, gains + 0.2, gains * 0.8), _LEAST_GAIN)
            step = momentum * step - rate * gains * slopes
            points += step
            # Without clusters, exaggerated attraction draws all points into one, which rounding would never part.
            if exaggeration > 1 and points.std(1).max() < _LEAST_SPREAD:
                break
    return points.T.astype(float)


def affinities(gram: np.ndarray, perplexity: float) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest others `(points, k)`, and its shares of attention to them, which have that perplexity."""
    count = min(round(_NEIGHBOURS_PER_PERPLEXITY * perplexity), len(gram) - 1)
    # A row's own length adds the same to all of its distances.
    distances = gram.diagonal() - 2 * gram
    np.fill_diagonal(distances, np.inf)
    neighbours = np.ascontiguousarray(distances.argpartition(count - 1)[:, :count])
    excess = np.take_along_axis(distances, neighbours, 1).astype(float)
    excess -= excess.min(1, keepdims=True)
    excess /= excess.mean(1, keepdims=True) + 1e-30
    log_precision = np.zeros((len(gram), 1))
    for halving in range(24):
        shares = np.exp(-np.minimum(excess * np.exp(log_precision), 40))
        shares /= shares.sum(1, keepdims=True)
        entropy = -(shares * np.log(shares)).sum(1, keepdims=True)
        log_precision += np.where(entropy > np.log(perplexity), 8, -8) / 2**halving
    return neighbours, shares.astype(np.float32)


def _principal_components(gram: np.ndarray, seed: int) -> np.ndarray:
    """`(DIMENSIONS, points)`, by subspace iteration."""
    basis = np.random.default_rng(seed).standard_normal((len(gram), DIMENSIONS + 10), np.float32)
    for _ in range(7):
        basis = np.linalg.qr(gram @ basis).Q
    variances, turns = np.linalg.eigh(basis.T @ gram @ basis)
    return np.ascontiguousarray((basis @ turns * np.sqrt(np.abs(variances))).T[: -DIMENSIONS - 1 : -1])


@finite_kernel
def _nearness(x: np.float32, y: np.float32, z: np.float32) -> np.float32:
    """Student's kernel with two degrees of freedom."""
    base = np.float32(1) + np.float32(0.5) * (x * x + y * y + z * z)
    return np.float32(1) / (base * np.sqrt(base))


@finite_kernel
def _repulsion(xs: np.ndarray, ys: np.ndarray, zs: np.ndarray, own: int, result: np.ndarray) -> float:
    """Returns the point's nearness to all others."""
    total = push_x = push_y = push_z = np.float32(0)
    for other in range(len(xs)):
        x, y, z = xs[own] - xs[other], ys[own] - ys[other], zs[own] - zs[other]
        nearness = _nearness(x, y, z) if other != own else np.float32(0)
        push = nearness * nearness
        total, push_x, push_y, push_z = total + nearness, push_x + push * x, push_y + push * y, push_z + push * z
    result[0, own], result[1, own], result[2, own] = push_x, push_y, push_z
    return float(total)


@entry_point
def gradient(points: np.ndarray, neighbours: np.ndarray, shares: np.ndarray, exaggeration: float) -> np.ndarray:
    """At `(DIMENSIONS, points)`."""
    count, total = points.shape[1], 0.0
    xs, ys, zs, result = points[0], points[1], points[2], np.empty_like(points)
    for own in range(count):
        total += _repulsion(xs, ys, zs, own, result)
    for axis in range(DIMENSIONS):
        for own in range(count):
            result[axis, own] *= -3 / total
    for own in range(count):
        for rank in range(neighbours.shape[1]):
            other = neighbours[own, rank]
            x, y, z = xs[own] - xs[other], ys[own] - ys[other], zs[own] - zs[other]
            pull = np.float32(3 * exaggeration / (2 * count)) * shares[own, rank] * _nearness(x, y, z)
            for axis, offset in enumerate((x, y, z)):
                result[axis, own] += pull * offset
                result[axis, other] -= pull * offset
    return result
