"""Finding the most salient RFs of each pyramid, exactly, without scoring most of them."""

from typing import NamedTuple

import numpy as np

from neurosim.arrays import Array, Doubles, Floats, Ints, Mask
from neurosim.errors import InputError
from neurosim.jit import kernel
from neurosim.selective_tuning.bands import (
    FIRST,
    LONGEST,
    ROW,
    STOP,
    THICKNESS,
    find_bands,
    outline,
    running_sums,
    summed_areas,
)
from neurosim.selective_tuning.receptive_fields import Boxes, Family

MAX_RFS = 20_000_000
CROWD = 100_000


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

    Notes
    -----
    On an even texture, such as a grating, millions of RFs are all but equal. If more would win in
    one pyramid than `CROWD`, and than twice its layer's units, only those at every second (fourth,
    eighth...) place and length compete.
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
    crowd = max(CROWD, 2 * activation[0].size)
    for feature in range(activation.shape[0]):
        begin = end = bounds[feature + 1] = bounds[feature]
        upright, shift, weights = steep[feature], shear[feature], weight[kind[feature]]
        sheared = outline(owner, area_bounds, boxes, -1 if shared else feature, upright, shift)
        bands, reach, hull, origin = find_bands(*sheared, longest[kind[feature]], 2 * shift.size)
        if origin < 0:
            bounds[-1] = -1
            break
        table, place, unit = summed_areas(
            activation[feature], upright, shift, hull, origin, reach.shape[1]
        )
        best, ceiling = _best(bands, reach, table, place, weights)
        # The gap to the leading losers is unknown, so lower the cut until enough are above it.
        margin, stride = 0.002 if losers >= 0 else 1.0, 1
        while best > 0:
            bar = best * (1 - theta)
            cuts = max(bar * (1 - margin), 0.0), bar
            room = crowd if stride < reach.shape[1] else 2 * MAX_RFS
            end = _collect(
                bands,
                reach,
                table,
                place,
                weights,
                ceiling,
                cuts,
                stride,
                room,
                rfs,
                saliency,
                begin,
            )
            if end < 0:
                stride *= 2
                continue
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
        if band[LONGEST]:
            top, first, stop = place[band[ROW]], band[FIRST], band[STOP]
            bottom = top + band[THICKNESS]
            total = (
                table[bottom, stop] - table[bottom, first] - table[top, stop] + table[top, first]
            )
            if total / band[THICKNESS] > promise:
                promising, promise = index, total / band[THICKNESS]
    best = 0.0
    for turn in range(bands.shape[0]):
        index = (promising + turn) % bands.shape[0]
        band = bands[index]
        if band[LONGEST] == 0:
            continue
        first, stop, weights = band[FIRST], band[STOP], weight[band[THICKNESS]]
        column = float(running_sums(band, table, place, sums)) * (1 + 1e-12)
        most, ends = sums[stop - first] - sums[0], reach[index, first:stop]
        for length in range(band[LONGEST], band[THICKNESS] - 1, -1):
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
    cuts: tuple[float, float],
    stride: int,
    room: int,
    rfs: Ints,
    saliency: Doubles,
    count: int,
) -> int:
    """Append the RFs that score above the first cut, in sheared terms, and return the new count.

    Any that do not fit are only counted. The result is −1 if more than `room` reach the second cut.
    """
    cut, bar = cuts
    sums = np.empty(table.shape[1], np.int64)
    for index in range(bands.shape[0]):
        band = bands[index]
        first, stop, thickness = band[FIRST], band[STOP], band[THICKNESS]
        most = -1
        for length in range(band[LONGEST], thickness - 1, -stride):
            if ceiling[index, length - 1] <= cut:
                continue
            if most < 0:
                running_sums(band, table, place, sums)
                most = sums[stop - first] - sums[0]
            factor, ends = weight[thickness, length], reach[index, first:stop]
            if most * factor <= cut:
                continue
            most, allowed = _greatest(sums, ends, first, length)
            if allowed * factor <= cut:
                continue
            last = stop - first - length
            for step in range(0, last + stride, stride):
                u = min(step, last)
                score = (sums[u + length] - sums[u]) * factor
                if score > cut and ends[u] >= first + u + length:
                    if count < saliency.size:
                        saliency[count], rfs[count, 1], rfs[count, 2] = score, first + u, band[ROW]
                        rfs[count, 3], rfs[count, 4] = length, thickness
                    count += 1
                    room -= score >= bar
        if room < 0:
            return -1
        if count > MAX_RFS:
            break
    return count
