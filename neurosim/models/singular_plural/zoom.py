"""Rescaling what attention gates in, so that a figure of any size fills the input ply alike."""

from typing import NamedTuple

import numpy as np

from neurosim.core.arrays import Array, Doubles, Floats

_WIDTHS = 4.2  # The window's side, in root-mean-square radii of the ink.
_FAINT = 0.15  # Ink under this share of the peak may be noise, and does not move the window.


class Window(NamedTuple):
    """A square of the image. Pixel i reaches from i to i + 1."""

    top: float
    left: float
    side: float


def window_on(ink: Array) -> Window:
    """Centre a window on some ink's centroid, and size it by the ink's spread.

    Unlike a bounding rectangle, these hardly move when a small shape is blurred or shifted.
    """
    weight = np.maximum(ink / ink.max() - _FAINT, 0)
    centre, variance, extent = [], 0.0, 0.0
    for across in (1, 0):
        mass = weight.sum(across) / weight.sum()
        places = np.arange(len(mass)) + 0.5
        middle = float(mass @ places)
        centre.append(middle)
        variance += mass @ (places - middle) ** 2
        extent = max(extent, np.abs(places - middle)[weight.max(across) > 0.5].max() + 0.5)
    # A cropped shape can pass for another, so the window holds any outlying part too.
    side = float(max(_WIDTHS * np.sqrt(variance), 2 * extent))
    return Window(centre[0] - side / 2, centre[1] - side / 2, side)


def zoomed(ink: Array, cells: int) -> Floats:
    """Resample the window on some ink to a square of cells, with the ink's peak as 1."""
    top, left, side = window_on(ink)
    rows = _sampling(top, side, cells, ink.shape[0])
    columns = _sampling(left, side, cells, ink.shape[1])
    return np.asarray(rows @ ink @ columns.T / ink.max(), np.float32)


def _sampling(start: float, side: float, cells: int, pixels: int) -> Doubles:
    """Weigh each pixel for each cell, by a triangle as wide as the larger of the two."""
    centres = start + (np.arange(cells) + 0.5) * side / cells
    width = max(side / cells, 1)
    # The blank beyond the ink counts in a cell's total weight.
    beyond = int(side + width) + 1
    places = np.arange(-beyond, pixels + beyond) + 0.5
    weights = np.maximum(1 - np.abs(places - centres[:, None]) / width, 0)
    return np.asarray(weights[:, beyond:-beyond] / weights.sum(1, keepdims=True))
