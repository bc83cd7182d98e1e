"""Shearing a layer and summing it (Teh §4.2, §4.3).

Each pyramid's layer is sheared so that its edges run along rows. A *band* is a run of sheared rows
of one thickness, and an RF is a stretch of a band. Sums are exact fixed-point integers, so that
equal RFs tie exactly, an empty RF scores exactly 0, and the inner loops vectorise.
"""

import math

import numpy as np

from neurosim.arrays import Array, Floats, Ints
from neurosim.jit import kernel, lean_kernel

THICKNESS, ROW, FIRST, STOP, LONGEST = range(5)
_MAX_TABLE = 400_000_000


@kernel
def outline(
    owner: Ints, bounds: Ints, boxes: Ints, feature: int, steep: bool, shear: Ints
) -> tuple[Ints, Ints, Ints]:
    """Shear the areas of one pyramid, or of all if `feature` is −1.

    Returns, for each area, where it starts along, its length, and its position in the other two
    arrays, which give the first and the stop row at each place along.
    """
    along, across = (0, 2) if steep else (2, 0)
    areas = np.empty((owner.size, 3), np.int64)
    count = total = 0
    for area in range(owner.size):
        if feature < 0 or owner[area] == feature:
            head, tail = boxes[bounds[area]], boxes[bounds[area + 1] - 1]
            first = min(head[along], tail[along])
            length = max(head[along + 1], tail[along + 1]) - first
            areas[count, 0], areas[count, 1], areas[count, 2] = first, length, total
            count += 1
            total += length
    low, high = np.full(total, 2 * shear.size, np.int64), np.zeros(total, np.int64)
    count = 0
    for area in range(owner.size):
        if feature < 0 or owner[area] == feature:
            offset = areas[count, 2] - areas[count, 0]
            for box in range(bounds[area], bounds[area + 1]):
                near, far = boxes[box, across], boxes[box, across + 1]
                for u in range(boxes[box, along], boxes[box, along + 1]):
                    low[offset + u] = min(low[offset + u], near - shear[u])
                    high[offset + u] = max(high[offset + u], far - shear[u])
            count += 1
    return areas[:count], low, high


@kernel
def find_bands(
    areas: Ints, low: Ints, high: Ints, longest: Ints, rows: int
) -> tuple[Ints, Array, Ints, int]:
    """Find the bands that the areas touch.

    Returns
    -------
    bands
        Thickness, first row, first and stop place along, and the length of the longest RF.
    reach
        For each band and place, the furthest end of an RF that starts there within one area.
    hull
        For each sheared row, the first and stop place that any band uses.
    origin
        The place along from which the others are counted, or −1 if the tables would be too large.
    """
    number = np.zeros((longest.size, rows), np.int32)
    extent = np.empty((areas.shape[0], 3), np.int64)
    origin, stop, count = rows, 0, 0
    for area in range(areas.shape[0]):
        first, length, at = areas[area, 0], areas[area, 1], areas[area, 2]
        origin, stop = min(origin, first), max(stop, first + length)
        top, bottom, deepest = rows, 0, 0
        for i in range(at, at + length):
            top, bottom = min(top, low[i]), max(bottom, high[i])
            deepest = max(deepest, high[i] - low[i])
        deepest = min(deepest, length, longest.size - 1)
        extent[area, 0], extent[area, 1], extent[area, 2] = top, bottom, deepest
        for thickness in range(1, deepest + 1):
            if longest[thickness]:
                for row in range(top, bottom - thickness + 1):
                    count += 1 - number[thickness, row]
                    number[thickness, row] = 1
    width = max(stop - origin, 0)
    bands, hull = np.zeros((count, 5), np.int64), np.zeros((rows, 2), np.int64)
    if count * width > _MAX_TABLE:
        return bands, number, hull, -1
    reach = np.zeros((count, width), np.int32)
    count = 0
    for thickness in range(longest.size):
        for row in range(rows if longest[thickness] else 0):
            if number[thickness, row]:
                number[thickness, row] = count
                bands[count, THICKNESS], bands[count, ROW] = thickness, row
                bands[count, FIRST] = width
                count += 1
    _admit_all(areas, low, high, longest, extent, origin, number, bands, reach, hull)
    return bands, reach, hull, origin


@lean_kernel
def _admit_all(
    areas: Ints,
    low: Ints,
    high: Ints,
    longest: Ints,
    extent: Ints,
    origin: int,
    number: Array,
    bands: Ints,
    reach: Array,
    hull: Ints,
) -> None:
    for area in range(areas.shape[0]):
        first, length, at = areas[area, 0] - origin, areas[area, 1], areas[area, 2]
        for thickness in range(1, extent[area, 2] + 1):
            if longest[thickness]:
                for row in range(extent[area, 0], extent[area, 1] - thickness + 1):
                    band = number[thickness, row]
                    _admit(low[at:], high[at:], first, length, bands[band], reach[band])
    for index in range(bands.shape[0]):
        band = bands[index]
        band[LONGEST] = min(band[LONGEST], longest[band[THICKNESS]])
        if band[LONGEST]:
            for row in range(band[ROW], band[ROW] + band[THICKNESS]):
                hull[row, 0] = min(hull[row, 0], band[FIRST]) if hull[row, 1] else band[FIRST]
                hull[row, 1] = max(hull[row, 1], band[STOP])


@lean_kernel
def _admit(low: Ints, high: Ints, first: int, length: int, band: Ints, reach: Array) -> None:
    """Note every stretch of a band that lies within one area."""
    top, thickness = band[ROW], band[THICKNESS]
    start = 0
    for u in range(length + 1):
        if u == length or low[u] > top or high[u] < top + thickness:
            if u - start >= thickness:
                stretch, end = reach[first + start : first + u], np.int32(first + u)
                for i in range(stretch.size):
                    stretch[i] = max(stretch[i], end)
                band[FIRST] = min(band[FIRST], first + start)
                band[STOP] = max(band[STOP], first + u)
                band[LONGEST] = max(band[LONGEST], u - start)
            start = u + 1


@kernel
def summed_areas(
    layer: Floats, steep: bool, shear: Ints, hull: Ints, origin: int, width: int
) -> tuple[Ints, Ints, float]:
    """Build §4.2's table over the rows in use. Returns it, each row's place in it, and its unit."""
    place = np.empty(hull.shape[0], np.int64)
    used = 0
    for row in range(hull.shape[0]):
        place[row] = used
        used += hull[row, 1] > 0
    values = np.zeros((used, width), np.float32)
    depth = layer.shape[1] if steep else layer.shape[0]
    largest = np.float32(0)
    for row in range(hull.shape[0]):
        for u in range(hull[row, 0], hull[row, 1]):
            along = origin + u
            across = row + shear[along]
            if 0 <= across < depth:
                value = layer[across, along] if not steep else layer[along, across]
                values[place[row], u] = value
                largest = max(largest, value)
    scale = math.ldexp(1.0, 61 - math.frexp(float(largest) * values.size)[1])
    table = np.zeros((used + 1, width + 1), np.int64)
    for row in range(used):
        total = 0
        for u in range(width):
            total += int(values[row, u] * scale)
            table[row + 1, u + 1] = table[row, u + 1] + total
    return table, place, 1 / scale


@lean_kernel
def running_sums(band: Ints, table: Ints, place: Ints, sums: Ints) -> float:
    """Fill in a band's sum up to each place (eq. 4.1), and give a bound on its largest column."""
    top, first, stop = place[band[ROW]], band[FIRST], band[STOP] + 1
    above, below = table[top, first:stop], table[top + band[THICKNESS], first:stop]
    for u in range(above.size):
        sums[u] = below[u] - above[u]
    column = 0
    for u in range(above.size - 1):
        column = max(column, sums[u + 1] - sums[u])
    return column * (1 + 1e-12)
