"""Gaussian smoothing, and the contrast between a centre and its surround at several scales."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from neurosim.arrays import Floats


@lru_cache(maxsize=128)
def gaussian_weights(size: int, new_size: int, sigma: float) -> Floats:
    """Give the (new_size, size) matrix that blurs one axis by σ input pixels and resamples it.

    Each row sums to 1, so the image's border is not an edge.
    """
    centres = (np.arange(new_size) + 0.5) * size / new_size - 0.5
    distance = np.abs(np.arange(size) - centres[:, None])
    # The cut keeps out subnormal numbers, which slow a matrix product many times over.
    weights = np.exp(-0.5 * (distance / sigma) ** 2) * (distance <= 4 * sigma + 0.5)
    matrix: Floats = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    matrix.flags.writeable = False
    return matrix


def smooth(maps: Floats, sigma: float, shape: Sequence[int] | None = None) -> Floats:
    """Blur the last two axes by σ pixels, and resample them to `shape` in the same products."""
    height, width = maps.shape[-2:]
    rows, columns = shape or (height, width)
    down, across = gaussian_weights(height, rows, sigma), gaussian_weights(width, columns, sigma)
    return down @ maps @ across.T


def centre_surround(maps: Floats, sigmas: Sequence[float]) -> Floats:
    """Sum over scales the amount by which a centre exceeds its surround.

    Each σ is the surround of the one before it and the centre of the one after.
    """
    total = np.zeros_like(maps)
    for centre, surround in pairwise(smooth(maps, sigma) for sigma in sigmas):
        total += np.maximum(centre - surround, 0)
    return total
