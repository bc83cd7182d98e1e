"""Finding the most salient RFs through summed-area tables (Teh §4.2, §4.3).

Each pyramid's layer is sheared so that its edges run along rows. A *band* is a run of sheared rows
of one thickness, and an RF is a stretch of a band. Sums are exact fixed-point integers, so that
equal RFs tie exactly, an empty RF scores exactly 0, and the inner loops vectorise.
"""

import math
from typing import NamedTuple

import numpy as np

from neurosim.arrays import Array, Doubles, Floats, Ints, Mask
from neurosim.errors import InputError
from neurosim.jit import kernel
from neurosim.selective_tuning.receptive_fields import Boxes, Family

MAX_RFS = 20_000_000
_MAX_TABLE = 400_000_000
_THICKNESS, _ROW, _FIRST, _STOP, _LONGEST = range(5)


class Competitors(NamedTuple):
    """RFs and their saliencies. Pyramid p's run from ``bounds[p]`` up to ``bounds[p + 1]``."""

    rfs: Ints
    saliency: Doubles
    bounds: Ints


def search(
    activation: Floats,
    family: Family,
    areas: Boxes,
    shared: bool,
    theta: float,
    losers: int | None,
) -> Competitors:
    """Find each pyramid's best RFs among those that lie wholly within any one area.

    Parameters
    ----------
    shared
        Whether every pyramid searches every area, or only those that it owns.
    theta, losers
        The result holds the RFs within the fraction `theta` of their pyramid's best, and the next
        `losers` with any that tie with them. None gives every RF that scores above 0.
    """
    rfs, saliency, bounds = _search(
        activation, *family, *areas, shared, float(theta), -1 if losers is None else losers
    )
    if bounds[-1] < 0:
        raise InputError(
            f"a competition would hold more than {MAX_RFS:,} RFs; lower theta or working_size, "
            "add a layer, or do not record all"
        )
    return Competitors(rfs, saliency, bounds)


@kernel
def least_kept(saliency: Doubles, theta: float, losers: int) -> tuple[float, int]:
    """Give the saliency of the last leading loser, and how many of those wanted are missing."""
    best = 0.0
    for value in saliency:
        best = max(best, value)
    leading = np.zeros(losers)
    for value in saliency:
        if best - value > theta * best and value > leading[-1]:
            place = losers - 1
            while place and leading[place - 1] < value:
                leading[place] = leading[place - 1]
                place -= 1
            leading[place] = value
    missing = 0
    for value in leading:
        missing += value == 0
    return leading[-1], missing


@kernel
def _search(
    activation: Floats,
    steep: Mask,
    shear: Ints,
    kind: Ints,
    longest: Ints,
    weight: Doubles,
    owner: Ints,
    area_bounds: Ints,
    boxes: Ints,
    shared: bool,
    theta: float,
    losers: int,
) -> tuple[Ints, Doubles, Ints]:
    rfs, saliency = np.empty((1024, 5), np.int64), np.empty(1024)
    bounds = np.zeros(activation.shape[0] + 1, np.int64)
    for feature in range(activation.shape[0]):
        begin = end = bounds[feature + 1] = bounds[feature]
        upright, shift, weights = steep[feature], shear[feature], weight[kind[feature]]
        outline = _outline(owner, area_bounds, boxes, -1 if shared else feature, upright, shift)
        bands, reach, hull, origin = _bands(*outline, longest[kind[feature]], 2 * shift.size)
        if origin < 0:
            bounds[-1] = -1
            break
        table, place, unit = _summed_areas(
            activation[feature], upright, shift, hull, origin, reach.shape[1]
        )
        best, ceiling = _best(bands, reach, table, place, weights)
        # The gap to the leading losers is unknown, so lower the cut until enough are above it.
        margin = 0.002 if losers >= 0 else 1.0
        while best > 0:
            cut = best * (1 - theta) * (1 - margin)
            end = _collect(bands, reach, table, place, weights, ceiling, cut, rfs, saliency, begin)
            if end > MAX_RFS:
                bounds[-1] = -1
                return rfs, saliency, bounds
            if end > saliency.size:
                rfs, saliency = _grown(rfs, saliency, begin, 2 * end)
                continue
            least, missing = 0.0, 0
            if losers >= 0:
                least, missing = least_kept(saliency[begin:end], theta, losers)
            if missing == 0 or margin >= 1:
                found, end = end, begin
                for i in range(begin, found):
                    if saliency[i] >= least:
                        along = rfs[i, 1] + origin
                        across = rfs[i, 2] + shift[along]
                        saliency[end], rfs[end, 0] = saliency[i] * unit, feature
                        rfs[end, 1], rfs[end, 2] = (along, across) if upright else (across, along)
                        rfs[end, 3], rfs[end, 4] = rfs[i, 3], rfs[i, 4]
                        end += 1
                break
            margin *= 4
        bounds[feature + 1] = end
    return rfs[: bounds[-1]], saliency[: bounds[-1]], bounds


@kernel
def _grown(rfs: Ints, saliency: Doubles, used: int, size: int) -> tuple[Ints, Doubles]:
    more_rfs, more_saliency = np.empty((size, 5), np.int64), np.empty(size)
    for i in range(used):
        more_saliency[i] = saliency[i]
        for column in range(5):
            more_rfs[i, column] = rfs[i, column]
    return more_rfs, more_saliency


@kernel
def _outline(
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
def _bands(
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
                bands[count, _THICKNESS], bands[count, _ROW] = thickness, row
                bands[count, _FIRST] = width
                count += 1
    for area in range(areas.shape[0]):
        first, length, at = areas[area, 0] - origin, areas[area, 1], areas[area, 2]
        for thickness in range(1, extent[area, 2] + 1):
            if longest[thickness]:
                for row in range(extent[area, 0], extent[area, 1] - thickness + 1):
                    band = number[thickness, row]
                    _admit(low[at:], high[at:], first, length, bands[band], reach[band])
    for band in bands:
        band[_LONGEST] = min(band[_LONGEST], longest[band[_THICKNESS]])
        if band[_LONGEST]:
            for row in range(band[_ROW], band[_ROW] + band[_THICKNESS]):
                hull[row, 0] = min(hull[row, 0], band[_FIRST]) if hull[row, 1] else band[_FIRST]
                hull[row, 1] = max(hull[row, 1], band[_STOP])
    return bands, reach, hull, origin


@kernel
def _admit(low: Ints, high: Ints, first: int, length: int, band: Ints, reach: Array) -> None:
    """Note every stretch of a band that lies within one area."""
    top, thickness = band[_ROW], band[_THICKNESS]
    start = 0
    for u in range(length + 1):
        if u == length or low[u] > top or high[u] < top + thickness:
            if u - start >= thickness:
                stretch, end = reach[first + start : first + u], np.int32(first + u)
                for i in range(stretch.size):
                    stretch[i] = max(stretch[i], end)
                band[_FIRST] = min(band[_FIRST], first + start)
                band[_STOP] = max(band[_STOP], first + u)
                band[_LONGEST] = max(band[_LONGEST], u - start)
            start = u + 1


@kernel
def _summed_areas(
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


@kernel
def _running_sums(band: Ints, table: Ints, place: Ints, sums: Ints) -> int:
    """Fill in a band's sum up to each place (eq. 4.1), and return its largest column."""
    top, first, stop = place[band[_ROW]], band[_FIRST], band[_STOP] + 1
    above, below = table[top, first:stop], table[top + band[_THICKNESS], first:stop]
    for u in range(above.size):
        sums[u] = below[u] - above[u]
    column = 0
    for u in range(above.size - 1):
        column = max(column, sums[u + 1] - sums[u])
    return column


@kernel
def _greatest(sums: Ints, reach: Array, first: int, length: int) -> tuple[int, int]:
    """Give the greatest sum of any stretch of a length, and of any that is an RF."""
    ends = sums[length:]
    anywhere = allowed = 0
    for u in range(reach.size - length + 1):
        total = ends[u] - sums[u]
        anywhere = max(anywhere, total)
        allowed = max(allowed, total if reach[u] >= first + u + length else 0)
    return anywhere, allowed


@kernel
def _best(
    bands: Ints, reach: Array, table: Ints, place: Ints, weight: Doubles
) -> tuple[float, Array]:
    """Find the best score, and an upper bound on the score of each band's RFs of each length.

    A stretch holds no more than the best longer one, nor than its length times the largest column.
    Most lengths of most bands fail on those bounds and are never scored.
    """
    ceiling = np.empty(reach.shape, np.float64)
    sums = np.empty(table.shape[1], np.int64)
    # Starting from a band that is likely to be good makes the bounds bite at once.
    promising, promise = 0, 0.0
    for index in range(bands.shape[0]):
        band = bands[index]
        if band[_LONGEST]:
            top, first, stop = place[band[_ROW]], band[_FIRST], band[_STOP]
            bottom = top + band[_THICKNESS]
            total = (
                table[bottom, stop] - table[bottom, first] - table[top, stop] + table[top, first]
            )
            if total / band[_THICKNESS] > promise:
                promising, promise = index, total / band[_THICKNESS]
    best = 0.0
    for turn in range(bands.shape[0]):
        index = (promising + turn) % bands.shape[0]
        band = bands[index]
        if band[_LONGEST] == 0:
            continue
        first, stop, weights = band[_FIRST], band[_STOP], weight[band[_THICKNESS]]
        column = float(_running_sums(band, table, place, sums)) * (1 + 1e-12)
        most, ends = sums[stop - first] - sums[0], reach[index, first:stop]
        for length in range(band[_LONGEST], band[_THICKNESS] - 1, -1):
            bound = min(float(most), length * column) * weights[length]
            if bound > best:
                most, allowed = _greatest(sums, ends, first, length)
                bound = allowed * weights[length]
                best = max(best, bound)
            ceiling[index, length - 1] = bound
    return best, ceiling


@kernel
def _collect(
    bands: Ints,
    reach: Array,
    table: Ints,
    place: Ints,
    weight: Doubles,
    ceiling: Doubles,
    cut: float,
    rfs: Ints,
    saliency: Doubles,
    count: int,
) -> int:
    """Append the RFs that score above `cut`, in sheared terms. Any that do not fit only count."""
    cut = max(cut, 0.0)
    sums = np.empty(table.shape[1], np.int64)
    for index in range(bands.shape[0]):
        band = bands[index]
        first, stop, thickness = band[_FIRST], band[_STOP], band[_THICKNESS]
        most = -1
        for length in range(band[_LONGEST], thickness - 1, -1):
            if ceiling[index, length - 1] <= cut:
                continue
            if most < 0:
                _running_sums(band, table, place, sums)
                most = sums[stop - first] - sums[0]
            factor, ends = weight[thickness, length], reach[index, first:stop]
            if most * factor <= cut:
                continue
            most, allowed = _greatest(sums, ends, first, length)
            if allowed * factor <= cut:
                continue
            for u in range(stop - first - length + 1):
                score = (sums[u + length] - sums[u]) * factor
                if score > cut and ends[u] >= first + u + length:
                    if count < saliency.size:
                        saliency[count], rfs[count, 1], rfs[count, 2] = score, first + u, band[_ROW]
                        rfs[count, 3], rfs[count, 4] = length, thickness
                    count += 1
        if count > MAX_RFS:
            break
    return count
