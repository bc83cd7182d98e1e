"""Where people looked, as a map."""

import numpy as np
from numpy.typing import ArrayLike

from neurosim.analysis.gaze_baselines import bells
from neurosim.analysis.gaze_placement import on_image
from neurosim.core.arrays import Doubles
from neurosim.core.errors import InputError

SIGMA = 24.0
"""The blur of the human fixations in pixels: one degree in the OSIE data."""


def human_map(points: ArrayLike, shape: tuple[int, ...], sigma: float = SIGMA) -> Doubles:
    """Blur (n, 2) fixations, as x and y, and z-score the map. Those off the image are left out."""
    xy = as_pairs(points)
    xy = xy[on_image(xy, shape[1::-1])]
    if not len(xy):
        raise InputError(
            f"no human fixation lies on the {shape[1]}×{shape[0]} image; give x and y in its pixels"
        )
    if not sigma > 0:
        raise InputError(f"sigma = {sigma}: it must be above 0")
    across, down = (
        bells(centres, size, sigma) for size, centres in zip(shape[1::-1], xy.T, strict=True)
    )
    density = down.T @ across
    return np.asarray((density - density.mean()) / (density.std() or 1))


def as_pairs(points: ArrayLike) -> Doubles:
    """Give points as an (n, 2) array."""
    xy = np.asarray(points, float)
    if xy.size and xy.shape[1:] != (2,):
        raise InputError(f"fixations must be (x, y) pairs, not an array of shape {xy.shape}")
    return xy.reshape(-1, 2)
