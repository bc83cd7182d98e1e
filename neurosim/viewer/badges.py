"""Finding room for the labels of points, so that none hides another or leaves the picture."""

import numpy as np

from neurosim.core.arrays import Doubles

# The nearest place is tried first, and at each distance the least turn from the preferred side.
_GAPS = np.array([0.35, 0.7, 1.2, 1.8, 2.5, 3.3, 4.2, 5.2])  # In heights of the badge.
_TURNS = np.radians([0, 180, 30, -30, 150, -150, 60, -60, 120, -120, 90, -90])
_CLEARANCE = 0.15  # Round each point, also in heights of the badge.


def place(
    points: Doubles, sizes: Doubles, sides: Doubles, bounds: Doubles, gap: float = 0
) -> Doubles:
    """Give the centre of each point's badge, or NaN if there is no room. The first choose first.

    `points` and `sizes` are rows of (x, y), `sides` are the preferred directions in radians, and
    `bounds` are the picture's least and greatest corners. `gap` keeps badges further from their
    points, in heights of a badge.
    """
    centres = np.full(points.shape, np.nan)
    for index, (point, size, side) in enumerate(zip(points, sizes, sides, strict=True)):
        directions = np.c_[np.cos(side + _TURNS), np.sin(side + _TURNS)]
        reaches = size / 2 + size[1] * (gap + _GAPS[:, None, None])
        tried = (point + reaches * directions).reshape(-1, 1, 2)
        inside = (tried - size / 2 >= bounds[0]) & (tried + size / 2 <= bounds[1])
        on_badge = np.abs(tried - centres) < (size + sizes) / 2
        on_point = np.abs(tried - points) < size / 2 + _CLEARANCE * size[1]
        free = inside.all(axis=(1, 2)) & ~(on_badge.all(axis=2) | on_point.all(axis=2)).any(axis=1)
        if free.any():
            centres[index] = tried[free.argmax(), 0]
    return centres


def left_out(centres: Doubles) -> str:
    """Say how many badges found no room, if any."""
    count = np.isnan(centres[:, 0]).sum()
    return f"no room for {count} of {len(centres)} labels" if count else ""
