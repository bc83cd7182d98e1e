"""Sheared receptive fields: which there are, and how their size counts (Teh §3.2.1–2, §4.3).

An RF is a row of five integers: feature, y and x of its first unit, length, thickness. It runs
*along* x if its pyramid's edges are within 45° of horizontal, and along y if they are steeper.
At each place along, it covers `thickness` units *across*, shifted by the pyramid's shear.
"""

from collections.abc import Sequence
from math import radians, sqrt, tan
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Doubles, Ints, Mask
from neurosim.engine.connections import Windows
from neurosim.jit import kernel
from neurosim.selective_tuning.model import SelectiveTuning

FEATURE, Y, X, LENGTH, THICKNESS = range(5)
_STRIP, _SQUARE = 0, 1
_SQUARE_SIDES = (1, 1.5, 2, 3, 4)  # Multiples of the least thickness.


class Family(NamedTuple):
    """The RFs that may compete in one layer.

    Attributes
    ----------
    steep, shear
        For each pyramid: whether it runs along y, and the shift across at each place along.
        The shift is never positive, so ``across - shear`` is an index.
    kind
        Each pyramid's row in the two tables below.
    longest
        For each thickness, the greatest length, or 0. The least length is the thickness.
    weight
        For each thickness and length, the factor that turns an RF's sum into its saliency.
    """

    steep: Mask
    shear: Ints
    kind: Ints
    longest: Ints
    weight: Doubles


class Boxes(NamedTuple):
    """Areas of a layer, each a staircase of rectangles.

    Area i belongs to pyramid ``owner[i]`` and is made of ``boxes[bounds[i]:bounds[i + 1]]``.
    Each box is top, bottom, left, right, with the bottom and right excluded.
    """

    owner: Ints
    bounds: Ints
    boxes: Ints


def teh_factor(length: Doubles, shape: tuple[int, int], b: float) -> Doubles:
    """Eq. 3.4: from a half for a tiny RF, towards 1 for one that spans the layer."""
    return np.asarray(1 / (1 + np.exp(-b * length / sqrt(shape[0] * shape[1]))))


def culhane_factor(area: Doubles, a: float, b: float) -> Doubles:
    """The factor of Tsotsos et al. and Culhane (§3.2.2)."""
    return np.asarray((a + 1) / (a + b ** -np.sqrt(area)))


def slope(orientation: float | None) -> tuple[bool, float]:
    """Say whether an orientation is steep, and how far across it moves for each unit along."""
    if orientation is None:
        return False, 0.0
    steep = 45 < orientation < 135
    return steep, round(-tan(radians(90 - orientation if steep else orientation)), 12)


def family(
    model: SelectiveTuning,
    orientations: Sequence[float | None],
    shape: tuple[int, int],
    least: int,
) -> Family:
    """List a layer's RFs, given their least thickness.

    Oriented pyramids have strips. Under eq. 3.4 a strip of twice the least thickness or more never
    beats the best thinner strip inside it, so those are left out. Culhane's factor depends on area
    and needs them all. Unoriented pyramids have squares, which always take Culhane's factor.
    """
    side = max(shape)
    steep, slopes = zip(*map(slope, orientations), strict=True)
    shear = np.floor(np.outer(slopes, np.arange(side)) + 0.5).astype(np.int64)
    shear -= shear.max(axis=1, keepdims=True)
    kind = np.array([_SQUARE if angle is None else _STRIP for angle in orientations])
    if model.competitors == "units":
        return Family(np.array(steep), shear, kind, np.array([[0, 1]] * 2), np.ones((2, 2, 2)))
    teh = model.size_factor == "teh"
    thickest = 2 * least - 1 if teh else max(side, least)
    sides = np.rint(least * np.array(_SQUARE_SIDES)).astype(np.int64)
    longest = np.zeros((2, max(thickest, sides[-1]) + 1), np.int64)
    longest[_STRIP, least : thickest + 1] = side
    longest[_SQUARE, sides] = sides
    length = np.arange(side + 1.0)
    area = np.maximum(np.outer(np.arange(longest.shape[1]), length), 1)
    by_area = culhane_factor(area, model.culhane_a, model.culhane_b)
    by_strip = teh_factor(length, shape, model.length_preference) if teh else by_area
    return Family(
        np.array(steep), shear, kind, longest, np.array([by_strip / area, by_area / area])
    )


def whole(shape: tuple[int, int]) -> Boxes:
    """Give all of a layer as one area."""
    return Boxes(np.array([0]), np.array([0, 1]), np.array([[0, shape[0], 0, shape[1]]]))


def covered(rfs: Ints, family: Family, rows: Windows, columns: Windows) -> Boxes:
    """Give the area that each RF's windows cover, leaving out RFs that lie within a longer one."""
    return Boxes(*_covered(rfs, family.steep, family.shear, *rows, *columns))


@kernel
def _covered(
    rfs: Ints, steep: Mask, shear: Ints, tops: Ints, height: int, lefts: Ints, width: int
) -> tuple[Ints, Ints, Ints]:
    keep = _outermost(rfs, steep, shear)
    areas = capacity = 0
    for i in range(rfs.shape[0]):
        if keep[i]:
            feature, start, _, length, _ = _sheared(rfs[i], steep, shear)
            areas += 1
            capacity += abs(shear[feature, start + length - 1] - shear[feature, start]) + 1
    owner, bounds = np.empty(areas, np.int64), np.zeros(areas + 1, np.int64)
    boxes = np.empty((capacity, 4), np.int64)
    area = count = 0
    for i in range(rfs.shape[0]):
        if not keep[i]:
            continue
        feature, first, row, length, thickness = _sheared(rfs[i], steep, shear)
        stop = first + length
        for last in range(first, stop):
            if last + 1 == stop or shear[feature, last + 1] != shear[feature, last]:
                near = row + shear[feature, last]
                far = near + thickness - 1
                y0, y1, x0, x1 = (
                    (first, last, near, far) if steep[feature] else (near, far, first, last)
                )
                boxes[count, 0], boxes[count, 1] = tops[y0], tops[y1] + height
                boxes[count, 2], boxes[count, 3] = lefts[x0], lefts[x1] + width
                count += 1
                first = last + 1
        owner[area], bounds[area + 1] = feature, count
        area += 1
    return owner, bounds, boxes


@kernel
def _sheared(rf: Ints, steep: Mask, shear: Ints) -> tuple[int, int, int, int, int]:
    """Give feature, place along, row of the sheared layer, length and thickness."""
    feature = rf[FEATURE]
    along, across = (rf[Y], rf[X]) if steep[feature] else (rf[X], rf[Y])
    return feature, along, across - shear[feature, along], rf[LENGTH], rf[THICKNESS]


@kernel
def _outermost(rfs: Ints, steep: Mask, shear: Ints) -> Mask:
    """Mark the RFs that no other on the same rows contains. Those on the same rows are adjacent."""
    keep = np.zeros(rfs.shape[0], np.bool_)
    longest_from = np.full(shear.shape[1], -1, np.int64)
    low, high = shear.shape[1], 0
    for i in range(rfs.shape[0]):
        feature, along, row, length, thickness = _sheared(rfs[i], steep, shear)
        if longest_from[along] < 0 or length > rfs[longest_from[along], LENGTH]:
            longest_from[along] = i
        low, high = min(low, along), max(high, along + 1)
        if i + 1 < rfs.shape[0]:
            following = _sheared(rfs[i + 1], steep, shear)
            if following[0] == feature and following[2] == row and following[4] == thickness:
                continue
        end = 0
        for along in range(low, high):
            j = longest_from[along]
            if j >= 0 and along + rfs[j, LENGTH] > end:
                keep[j], end = True, along + rfs[j, LENGTH]
            longest_from[along] = -1
        low, high = shear.shape[1], 0
    return keep
