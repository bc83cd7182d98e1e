"""Saliency at any size: which figures stand out, and eq. 13 between neighbours at their scale."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from neurosim.core.arrays import Array, Floats, Ints, Mask
from neurosim.models.singular_plural.figures import fringed, patches
from neurosim.models.singular_plural.likeness import UNLIKE_ANY
from neurosim.models.singular_plural.parameters import ShapeParameters

# With the report's α, β and τ, this groups like figures at gaps of up to 0.82 of their size, and
# unlike ones up to 0.56. For 5 pixels that is close to its Table 1.
_TOUCHING = 0.36
_SIZE_RATIO = 1.6  # Figures that differ by more are of different scales.
_MOST_ODD = 64


class Neighbours(NamedTuple):
    """Two figures of one scale, each as one of its pixels, and the contrast between them."""

    first: tuple[int, int]
    second: tuple[int, int]
    contrast: float

    @property
    def middle(self) -> tuple[int, int]:
        return (self.first[0] + self.second[0]) // 2, (self.first[1] + self.second[1]) // 2


def salient_figures(category: Array, contrasting: Mask) -> Mask:
    """Give S_hi: each figure with contrast enough, but only the largest of those like no shape.

    Hundreds of those are a texture, such as gravel, and not things to be looked at one by one.
    """
    labels, count = ndimage.label(category)
    salient = np.bincount(labels[contrasting], minlength=count + 1) > 0
    odd_areas = np.bincount(labels[category == UNLIKE_ANY], minlength=count + 1)
    lesser = np.argsort(-odd_areas, kind="stable")[_MOST_ODD:]
    salient[lesser[odd_areas[lesser] > 0]] = salient[0] = False
    return np.asarray(salient[labels])


def neighbours(figures: Mask) -> Iterator[Neighbours]:
    """Pair the figures whose gap is less than their size. Contrast falls to 0 over that range."""
    found = sorted(patches(figures), key=lambda patch: patch[0][0].start)
    anchors = [_central_pixel(own) + [span.start for span in box] for box, own in found]
    starts = np.array([[span.start for span in box] for box, _ in found]).reshape(-1, 2)
    stops = np.array([[span.stop for span in box] for box, _ in found]).reshape(-1, 2)
    sizes = (stops - starts).max(1)
    for one, size in enumerate(sizes):
        below = np.searchsorted(starts[:, 0], stops[one, 0] + _SIZE_RATIO * size)
        others = np.arange(one + 1, below)
        gaps = np.maximum(starts[others] - stops[one], starts[one] - stops[others]).max(1)
        closeness = 1 - np.maximum(gaps, 0) / np.maximum(sizes[others], size)
        paired = (closeness > 0) & (np.abs(np.log(sizes[others] / size)) < np.log(_SIZE_RATIO))
        for other, near in zip(others[paired], closeness[paired], strict=True):
            yield Neighbours(tuple(anchors[one]), tuple(anchors[other]), _TOUCHING * near)


def boundaries(category: Array, confusable: Collection[tuple[int, int]]) -> Mask:
    """Mark a boundary midway between neighbours whose categories are distinct."""
    boundary = np.zeros(category.shape, bool)
    for pair in neighbours(category != 0):
        a, b = category[pair.first], category[pair.second]
        boundary[pair.middle] |= a != b and (a, b) not in confusable and (b, a) not in confusable
    return fringed(boundary)


def grouped(category: Array, boundary: Mask, ink: Floats, model: ShapeParameters) -> Mask:
    """Give S′_lo: figures that eq. 13 joins, with a bridge between them, and large lone figures.

    What is like no shape may be a fragment of one, so it joins any ink that it nearly touches.
    """
    figures, bridges = category != 0, np.zeros(category.shape, bool)
    for pair in neighbours(figures):
        if model.salient_low(pair.contrast, boundary[pair.middle]):
            bridges[_bridge(pair)] = True
    fragments = fringed(category == UNLIKE_ANY) | fringed(_specks_beside(figures, ink))
    labels, count = ndimage.label(figures | bridges | fragments)
    keep = np.bincount(labels[figures], minlength=count + 1) >= max(model.min_area, 1)  # Eq. 20.
    keep[labels[bridges]] = True
    return np.asarray(keep[labels])


def _specks_beside(figures: Mask, ink: Floats) -> Mask:
    near = fringed(figures)
    return np.asarray((ink > 0.5) & fringed(near) & ~near)


def _central_pixel(figure: Mask) -> Ints:
    pixels = np.argwhere(figure)
    return np.asarray(pixels[((pixels - pixels.mean(0)) ** 2).sum(1).argmin()])


def _bridge(pair: Neighbours) -> tuple[Ints, Ints]:
    """Give the rows and columns of a 4-connected line from one figure to the other."""
    steps = np.abs(np.subtract(pair.first, pair.second)).max() + 1
    y, x = np.rint(np.linspace(pair.first, pair.second, steps)).astype(np.int64).T
    return np.r_[y, y[1:]], np.r_[x, x[:-1]]
