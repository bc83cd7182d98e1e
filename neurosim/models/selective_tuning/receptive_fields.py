"""Sheared receptive fields: which there are, and how their size counts (Teh §3.2.1–2, §4.3).

An RF is a row of five integers: feature, y and x of its first unit, length, thickness. It runs
*along* x if its pyramid's edges are within 45° of horizontal, and along y if they are steeper.
At each place along, it covers `thickness` units *across*, shifted by the pyramid's shear.
"""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np

from neurosim.core.arrays import Doubles, Floats, Ints, Mask
from neurosim.core.jit import kernel
from neurosim.engine.arithmetic import Shape
from neurosim.engine.geometry import Windows, slope
from neurosim.models.selective_tuning.parameters import TuningParameters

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


def family(
    model: TuningParameters,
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
    # Measured from the layer's middle, so that mirrored orientations have mirrored staircases.
    along = np.arange(side) - (np.where(steep, *shape)[:, None] - 1) / 2
    shear = np.floor(np.array(slopes)[:, None] * along + 0.5).astype(np.int64)
    shear -= shear.max(axis=1, keepdims=True)
    kind = np.array([_SQUARE if angle is None else _STRIP for angle in orientations])
    if model.competitors == "units":
        return Family(np.array(steep), 0 * shear, kind, np.array([[0, 1]] * 2), np.ones((2, 2, 2)))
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


def sheared(rfs: Ints, family: Family) -> Ints:
    """Give each RF's feature, place along, row of the sheared layer, length and thickness."""
    feature, y, x, length, thickness = rfs.T
    along, across = np.where(family.steep[feature], (y, x), (x, y))
    return np.stack([feature, along, across - family.shear[feature, along], length, thickness], 1)


def centres(rfs: Ints, family: Family) -> Doubles:
    """Give the mean y and x of each RF's units."""
    feature, first, row, length, thickness = sheared(rfs, family).T
    shifts = family.shear.cumsum(axis=1)
    shift = shifts[feature, first + length - 1] - shifts[feature, first]
    across = row + (shift + family.shear[feature, first]) / length + (thickness - 1) / 2
    along = first + (length - 1) / 2
    return np.where(family.steep[feature], (along, across), (across, along)).T


def outermost(rfs: Ints, family: Family) -> Ints:
    """Give RFs `sheared`, leaving out most of those that lie within another.

    RFs on the same rows must be adjacent, as the search returns them.
    """
    return _outermost(rfs, family.steep, family.shear)


def inputs(sheared: Ints, above: Family, below: Family, rows: Windows, columns: Windows) -> Ints:
    """Give, for each sheared RF, the least sheared rectangle below that holds all its windows.

    An oblique RF's windows form a coarse staircase, whose notches would cut an edge into pieces.
    """
    return _inputs(sheared, above.steep, above.shear, below.shear, *rows, *columns)


def areas(sheared: Ints, family: Family, shape: tuple[int, int]) -> Boxes:
    """Give the parts of sheared rectangles that lie within a layer."""
    return Boxes(*_areas(sheared, family.steep, family.shear, *shape))


def units_in(areas: Boxes, shape: Shape, shared: bool) -> Ints:
    """List the units in areas, in order: in their owners' pyramids or, if `shared`, in all."""
    units = _units_in(*areas, *shape[1:], shared)
    if shared and shape[0] > 1:
        return np.add.outer(shape[1] * shape[2] * np.arange(shape[0]), units).ravel()
    return units


def saliencies(layer: Floats, rfs: Ints, family: Family) -> Doubles:
    """Score given RFs on a layer."""
    sums = _sums(layer, sheared(rfs, family), family.steep, family.shear)
    return sums * family.weight[family.kind[rfs[:, FEATURE]], rfs[:, THICKNESS], rfs[:, LENGTH]]


@kernel
def _sums(layer: Floats, sheared: Ints, steep: Mask, shear: Ints) -> Doubles:
    sums = np.zeros(sheared.shape[0])
    for i in range(sums.size):
        feature, first, row, length, thickness = sheared[i]
        for u in range(first, first + length):
            for v in range(row + shear[feature, u], row + shear[feature, u] + thickness):
                sums[i] += layer[feature, u, v] if steep[feature] else layer[feature, v, u]
    return sums


@kernel
def _units_in(
    owner: Ints, bounds: Ints, boxes: Ints, height: int, width: int, shared: bool
) -> Ints:
    planes, most = 1 if shared or owner.size == 0 else owner.max() + 1, 0
    for box in range(boxes.shape[0]):
        most += max(boxes[box, 1] - boxes[box, 0], 0) * max(boxes[box, 3] - boxes[box, 2], 0)
    units, count = np.empty(min(most, planes * height * width) + 1, np.int64), 0
    inside, lefts, rights = (
        np.zeros(height * width, np.bool_),
        np.full(height, width),
        np.zeros(height, np.int64),
    )
    for plane in range(planes):
        for area in range(owner.size):
            for box in range(
                bounds[area], bounds[area + 1] if shared or owner[area] == plane else 0
            ):
                left, right = boxes[box, 2], boxes[box, 3]
                for y in range(boxes[box, 0], boxes[box, 1]):
                    lefts[y], rights[y] = min(lefts[y], left), max(rights[y], right)
                    for place in range(np.uint64(y * width + left), np.uint64(y * width + right)):
                        inside[place] = True
        for y in range(height):
            for place in range(np.uint64(y * width + lefts[y]), np.uint64(y * width + rights[y])):
                units[np.uint64(count)] = plane * height * width + np.int64(place)
                count, inside[place] = count + inside[place], False
            lefts[y], rights[y] = width, 0
    return units[:count]


@kernel
def _outermost(rfs: Ints, steep: Mask, shear: Ints) -> Ints:
    kept = np.empty_like(rfs)
    longest_from = np.zeros(shear.shape[1], np.int64)
    low, high, count = shear.shape[1], 0, 0
    feature = row = thickness = -1
    for i in range(rfs.shape[0] + 1):
        if i < rfs.shape[0]:
            own = rfs[i, FEATURE]
            along, across = (rfs[i, Y], rfs[i, X]) if steep[own] else (rfs[i, X], rfs[i, Y])
            band = own, across - shear[own, along], rfs[i, THICKNESS]
        if i == rfs.shape[0] or band != (feature, row, thickness):
            end = 0
            for start in range(low, high):
                length, longest_from[start] = longest_from[start], 0
                if length and start + length > end:
                    end = start + length
                    kept[count, 0], kept[count, 1], kept[count, 2] = feature, start, row
                    kept[count, 3], kept[count, 4] = length, thickness
                    count += 1
            if i == rfs.shape[0]:
                break
            feature, row, thickness = band
            low, high = shear.shape[1], 0
        longest_from[along] = max(longest_from[along], rfs[i, LENGTH])
        low, high = min(low, along), max(high, along + 1)
    return _without_swallowed(kept[:count], steep.size)


@kernel
def _without_swallowed(sheared: Ints, pyramids: int) -> Ints:
    """Leave out the sheared rectangles that lie within their pyramid's largest."""
    largest = np.zeros((pyramids, 5), np.int64)
    for i in range(sheared.shape[0]):
        feature, first, row, length, thickness = sheared[i]
        own = largest[feature]
        if length * thickness > own[3] * own[4]:
            own[0], own[1], own[2], own[3], own[4] = i, first, row, length, thickness
    count = 0
    for i in range(sheared.shape[0]):
        feature, first, row, length, thickness = sheared[i]
        index, start, top, long, thick = largest[feature]
        along = start <= first and first + length <= start + long
        if i == index or not (along and top <= row and row + thickness <= top + thick):
            for column in range(5):
                sheared[count, column] = sheared[i, column]
            count += 1
    return sheared[:count]


@kernel
def _inputs(
    sheared: Ints,
    steep: Mask,
    above: Ints,
    below: Ints,
    tops: Ints,
    height: int,
    lefts: Ints,
    width: int,
) -> Ints:
    held = np.empty_like(sheared)
    for i in range(sheared.shape[0]):
        feature, first, row, length, thickness = sheared[i]
        along, long, across, wide = (
            (tops, height, lefts, width) if steep[feature] else (lefts, width, tops, height)
        )
        top, bottom = 2 * below.shape[1], 0
        for u in range(first, first + length):
            near = row + above[feature, u]
            ends = below[feature, along[u]], below[feature, along[u] + long - 1]
            top = min(top, across[near] - max(ends))
            bottom = max(bottom, across[near + thickness - 1] + wide - min(ends))
        held[i, 0], held[i, 1], held[i, 2] = feature, along[first], top
        held[i, 3], held[i, 4] = along[first + length - 1] + long - along[first], bottom - top
    return _without_swallowed(held, steep.size)


@kernel
def _areas(
    sheared: Ints, steep: Mask, shear: Ints, height: int, width: int
) -> tuple[Ints, Ints, Ints]:
    owner, bounds = np.empty(sheared.shape[0], np.int64), np.zeros(sheared.shape[0] + 1, np.int64)
    for i in range(owner.size):
        feature, first, _, length, _ = sheared[i]
        stairs = abs(shear[feature, first + length - 1] - shear[feature, first]) + 1
        owner[i], bounds[i + 1] = feature, bounds[i] + stairs
    boxes = np.empty((bounds[-1], 4), np.int64)
    count = 0
    for i in range(owner.size):
        feature, first, row, length, thickness = sheared[i]
        along, across, depth = (0, 2, width) if steep[feature] else (2, 0, height)
        stop = first + length
        for last in range(first, stop):
            if last + 1 == stop or shear[feature, last + 1] != shear[feature, last]:
                near = row + shear[feature, last]
                boxes[count, along], boxes[count, along + 1] = first, last + 1
                boxes[count, across] = max(near, 0)
                boxes[count, across + 1] = min(near + thickness, depth)
                count += 1
                first = last + 1
    return owner, bounds, boxes
