"""Figures: the patches of ink that attention can rescale, one at a time."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from neurosim.core.arrays import Array, Floats, Mask

Box = tuple[slice, slice]

SMALLEST = 4
"""A patch under this many pixels long is a speck, which is too small to have a shape."""

_SURROUND = 4  # How many pixels beyond a patch its surround reaches.
_GROUND, _MOTTLE = 0.25, 0.08  # The surround's greatest mean and SD, as shares of a figure's peak.
_LARGE = 600  # A patch of more pixels stands out from any surround.
_NECKS = (0.45, 0.55, 0.65, 0.75)  # Shares of a patch's peak at which it may come apart.


def find_figures(ink: Floats, stretched: Floats) -> Mask:
    """Mark the patches of ink that are large, or lie on a plain surround. No two of them touch.

    Most patches in a photograph are only the crests of its shading, and are neither.
    """
    inked = _joined((ink > 0) & (stretched > 0))
    figures, clear = np.zeros_like(inked), ~fringed(inked)
    for box, own in patches(inked, _SURROUND, SMALLEST):
        grey = stretched[box] / stretched[box][own].max()
        surround = grey[clear[box] & ndimage.maximum_filter(own, 2 * _SURROUND + 1)]
        plain = not surround.size or (surround.mean() < _GROUND and surround.std() < _MOTTLE)
        if plain or own.sum() > _LARGE:
            figures[box] |= _parted(grey * own, own)
    return figures


def patches(mask: Mask, margin: int = 0, smallest: int = 1) -> Iterator[tuple[Box, Mask]]:
    """Give each connected patch of a mask as its box, with a margin, and its pixels in that."""
    labels, _ = ndimage.label(mask)
    for label, tight in enumerate(ndimage.find_objects(labels), 1):
        if max(span.stop - span.start for span in tight) >= smallest:
            rows, columns = (slice(max(s.start - margin, 0), s.stop + margin) for s in tight)
            yield (rows, columns), labels[rows, columns] == label


def fringed(mask: Mask) -> Mask:
    """Add the pixels that touch a mask, where an anti-aliased edge leaves faint ink."""
    return np.asarray(ndimage.maximum_filter(mask, 3, mode="constant"))


def gate_on(figure: Mask, figures: Mask) -> Mask:
    """Give the gate that passes a figure with its fringe, and none of the other figures."""
    return figure | (fringed(figure) & ~figures)


def _joined(mask: Mask) -> Mask:
    """Fill in beside pixels that meet only at a corner, since regions are 4-connected."""
    a, b, c, d = mask[:-1, :-1], mask[:-1, 1:], mask[1:, :-1], mask[1:, 1:]
    corner = (a == d) & (b == c) & (a != b)
    joined = mask.copy()
    joined[:-1, :-1] |= corner
    joined[:-1, 1:] |= corner
    return joined


def _parted(grey: Array, patch: Mask) -> Mask:
    """Part a patch at its grey necks, if that leaves figures of one size.

    Anti-aliasing fills a gap of one pixel with grey, which fuses the members of a tight group.
    """
    best, most = patch, 1
    for level in _NECKS:
        labels, count = ndimage.label(_joined(grey > level * grey.max()))
        if count <= most:
            continue
        sides = np.array([[s.stop - s.start for s in box] for box in ndimage.find_objects(labels)])
        whole = sides.min(1) >= SMALLEST - 1
        lengths = sides[whole].max(1)
        if whole.sum() > most and lengths.min() >= max(SMALLEST - 1, 0.6 * lengths.max()):
            best, most = np.r_[False, whole][labels], whole.sum()
    return best
