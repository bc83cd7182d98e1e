"""Homogeneity at any size: each figure takes the category of its nearest template (cf. §3.2)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurosim.core.arrays import Array, Floats, Mask
from neurosim.models.singular_plural.figures import gate_on, patches
from neurosim.models.singular_plural.zoom import window_on, zoomed

CELLS = 12
UNLIKE_ANY = -1
"""The category of a figure that no template fits. Shape i has category i + 1."""

_FITS = 0.25  # The greatest distance between a figure and a template that fits it.
_SHARP = 24  # In a window of this side or more, pixels no longer blur a shape.
_SIZE_RATIO = 1.4


class Sketches(NamedTuple):
    """Templates for figures: coarse pictures of the shapes, drawn in many ways.

    Each has the side of the window that it was seen through, and a category.
    """

    pictures: NDArray[np.uint8]
    sides: Floats
    categories: NDArray[np.int16]


def checked(sketches: Sketches) -> Sketches:
    """Refuse templates from a damaged file."""
    count = sketches.categories.size
    if [each.shape for each in sketches] != [(count, CELLS, CELLS), (count,), (count,)]:
        raise ValueError("its sketches have the wrong sizes")
    return sketches


def sketch(ink: Array) -> NDArray[np.uint8]:
    """Give the coarse picture by which some ink is compared with other ink."""
    return np.asarray(np.rint(255 * zoomed(ink, CELLS).clip(0, 1)), np.uint8)


def distances(pictures: Array, others: Array) -> Floats:
    """Give the distance of each picture from each of the others, whatever their strength."""
    first, second = (each.reshape(-1, CELLS**2).astype(np.float32) for each in (pictures, others))
    lengths = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
    return np.asarray(np.sqrt(np.maximum(2 - 2 * first @ second.T / np.maximum(lengths, 1), 0)))


def categories(figures: Mask, stretched: Floats, sketches: Sketches) -> NDArray[np.int16]:
    """Mark each figure's pixels with its category."""
    category = np.zeros(figures.shape, np.int16)
    sides = np.minimum(sketches.sides, _SHARP)
    for box, own in patches(figures, margin=1):
        ink = stretched[box] * gate_on(own, figures[box])
        # A shape of a few pixels is a blur, which a large blob would fit.
        rivals = np.flatnonzero(sides * _SIZE_RATIO >= min(window_on(ink).side, _SHARP))
        (apart,) = distances(sketch(ink), sketches.pictures[rivals])
        fits = apart.min(initial=np.inf) < _FITS
        category[box][own] = sketches.categories[rivals[apart.argmin()]] if fits else UNLIKE_ANY
    return category
