"""Finding the most salient RFs of each pyramid, exactly, without scoring most of them."""

from typing import Any, NamedTuple

import numpy as np

from neurosim.core.arrays import Doubles, Floats, Ints, Mask
from neurosim.core.errors import InputError
from neurosim.core.jit import kernel
from neurosim.models.selective_tuning.bands import SLACK, greatest, open_band, outline, summed_areas
from neurosim.models.selective_tuning.memory import Memory
from neurosim.models.selective_tuning.receptive_fields import Boxes, Family

MAX_RFS = 20_000_000
CROWD = 100_000
_MAX_WORK = 1_000_000_000  # Places in all of a pyramid's bands.
_FIRST_REACH = 0.02  # How far below the winners the leading losers are first looked for.
_LEAST = 1e-300  # Stands for "above 0" where a cut includes its own value.


class Competitors(NamedTuple):
    """RFs and their saliencies. `bounds` divides them into a group for each pyramid with any.

    Where only the leading ones are given, `entrants` may say how many there are in each group.
    """

    rfs: Ints
    saliency: Doubles
    bounds: Ints
    entrants: Ints | None = None

    def only(self, keep: Mask) -> "Competitors":
        """Leave some out."""
        bounds = np.unique(np.append(0, keep.cumsum())[self.bounds])
        return Competitors(self.rfs[keep], self.saliency[keep], bounds)


def search(
    activation: Floats,
    family: Family,
    areas: Boxes,
    shared: bool,
    theta: float,
    losers: int | None,
    peaks: int = 0,
    memory: Memory | None = None,
) -> Competitors:
    """Find each pyramid's best RFs among those that lie wholly within any one area.

    Parameters
    ----------
    shared
        Whether every pyramid searches every area, or only those that it owns.
    theta, losers
        The result holds the RFs within the fraction `theta` of their pyramid's best, and the next
        `losers` with any that tie with them. None gives every RF that scores above 0.
    peaks
        Instead, take up to this many from the strongest down, skipping any that overlaps one taken.
    memory
        The last search with these settings, which spares the pyramids that are as they were.

    Notes
    -----
    On an even texture, such as a grating, millions of RFs are all but equal. If more would win in
    one pyramid than `CROWD`, and than twice its layer's units, only those at every second (fourth,
    eighth...) place and length compete.
    """
    memory = memory or Memory(activation.shape)
    known = memory.still_valid(activation, family, areas, shared), memory.rfs, memory.saliency
    pruning = float(theta), losers or 0, peaks
    rfs, saliency, bounds = _search(activation, *family, *areas, shared, *pruning, *known)
    memory.rfs, memory.saliency = rfs, saliency
    if not bounds.size:
        raise InputError(
            f"a competition would hold more than {MAX_RFS:,} RFs; lower theta or working_size, "
            "add a layer, use competitors=peaks, or do not record all"
        )
    return Competitors(rfs, saliency, bounds)


def least_kept(saliency: Doubles, theta: float, losers: int) -> float:
    """Give the saliency of the last of the leading losers, or 0 if there are no more than those."""
    best = saliency.max()
    losing = saliency[best - saliency > theta * best]
    if losing.size <= losers:
        return 0.0
    losing.partition(-losers)
    return float(losing[-losers])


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
    peaks: int,
    valid: Mask,
    old_rfs: Ints,
    old_saliency: Doubles,
) -> tuple[Ints, Doubles, Ints]:
    """Give RFs, saliencies and bounds. There are no bounds if there would be too many RFs."""
    size = max(2048, peaks * activation.shape[0]) + old_saliency.size
    rfs, saliency, leading = np.empty((size, 5), np.int64), np.empty(size), np.empty(losers)
    bounds, groups = np.zeros(activation.shape[0] + 1, np.int64), 0
    crowd, old = max(CROWD, 2 * activation[0].size), 0
    for feature in range(activation.shape[0]):
        begin = end = bounds[groups]
        if valid[feature] and saliency.size < begin + old_saliency.size:
            rfs, saliency = _grown(rfs, saliency, begin, 2 * (begin + old_saliency.size))
        while old < old_saliency.size and old_rfs[old, 0] == feature:
            if valid[feature]:
                for column in range(5):
                    rfs[end, column] = old_rfs[old, column]
                saliency[end], end = old_saliency[old], end + 1
            old += 1
        if valid[feature]:
            groups += end > begin
            bounds[groups] = end
            continue
        upright, shift, weights = steep[feature], shear[feature], weight[kind[feature]]
        sheared = outline(owner, area_bounds, boxes, -1 if shared else feature, upright, shift)
        table, rows, origin, unit = summed_areas(activation[feature], upright, shift, sheared[0])
        used, width, lengths = table.shape[0] - 1, table.shape[1] - 1, longest[kind[feature]]
        thicknesses = min(lengths.size, used + 1, width + 1)
        if thicknesses * used * width > _MAX_WORK:
            return rfs, saliency, bounds[:0]
        ceiling, scratch = np.zeros((thicknesses, used)), np.empty((2, width + 1), np.int64)
        layer = *sheared, table, rows, origin, lengths, weights, ceiling, scratch[0], scratch[1]
        promising, none = _ceilings(table, rows, lengths, weights, ceiling), rfs[:0]
        best, home = _best(layer, none, promising)
        cut, stride, top = _LEAST, np.int64(1), best
        while best > 0 and end - begin < peaks:
            rule, taken = (best, 0.0, stride, MAX_RFS), rfs[begin:end]
            _collect(
                layer, taken, home, home + 1, rule, best, leading, rfs, saliency[: end + 1], end
            )
            end += 1
            best, home = _best(layer, rfs[begin:end], home)
        reach = _FIRST_REACH if losers else 1.0
        while best > 0 and not peaks:
            room = crowd if stride < width else 2 * MAX_RFS
            rule, least = (best, theta, stride, room), max(best * (1 - theta - reach), _LEAST)
            end, cut, top = _collect(
                layer, none, 0 * home, ceiling.size, rule, least, leading, rfs, saliency, begin
            )
            if end > MAX_RFS:
                return rfs, saliency, bounds[:0]
            if end < 0:
                stride *= 2
            elif end > saliency.size:
                rfs, saliency = _grown(rfs, saliency, begin, 2 * end)
            elif least > _LEAST and leading[-1] == 0:
                reach *= 6
            elif top != best:
                best = top  # The best RF is not on the coarser lattice.
            else:
                break
        count = begin
        for i in range(begin, end):
            if saliency[i] >= cut:
                along = rfs[i, 1] + origin
                across = rfs[i, 2] + shift[along]
                saliency[count], rfs[count, 0] = saliency[i] * unit, feature
                rfs[count, 1], rfs[count, 2] = (along, across) if upright else (across, along)
                rfs[count, 3], rfs[count, 4] = rfs[i, 3], rfs[i, 4]
                count += 1
        groups += count > begin
        bounds[groups] = count
    return rfs[: bounds[groups]], saliency[: bounds[groups]], bounds[: groups + 1]


@kernel
def _grown(rfs: Ints, saliency: Doubles, used: int, size: int) -> tuple[Ints, Doubles]:
    more_rfs, more_saliency = np.empty((size, 5), np.int64), np.empty(size)
    for i in range(used):
        more_saliency[i] = saliency[i]
        for column in range(5):
            more_rfs[i, column] = rfs[i, column]
    return more_rfs, more_saliency


@kernel
def _ceilings(table: Ints, rows: Ints, lengths: Ints, weight: Doubles, ceiling: Doubles) -> int:
    """Fill in a ceiling on the score of each band's RFs, and give the band with the best mean."""
    used, promising, promise = ceiling.shape[1], 0, 0.0
    for thickness in range(1, ceiling.shape[0]):
        for place in range(used - thickness + 1 if lengths[thickness] else 0):
            if rows[place + thickness - 1, 0] == rows[place, 0] + thickness - 1:
                # A size factor never falls with length, so the longest RF bounds them all.
                length = min(lengths[thickness], rows[place, 1])
                column = (rows[place + thickness, 2] - rows[place, 2]) * SLACK
                ceiling[thickness, place] = length * column * weight[thickness, length]
                mean = (table[place + thickness, -1] - table[place, -1]) / thickness
                if mean > promise:
                    promising, promise = thickness * used + place, mean
    return promising


@kernel
def _best(layer: tuple[Any, ...], taken: Ints, promising: int) -> tuple[float, int]:
    """Find the best score and its band, among RFs that overlap none taken, lowering the ceilings.

    A stretch holds no more than the best longer one, nor than its length times the largest column.
    Most bands, and most lengths of the rest, fail on those bounds and are never scored.
    """
    areas, low, high, table, rows, origin, lengths, weight, ceiling, reach, sums = layer
    best, home, used = 0.0, 0, ceiling.shape[1]
    # Starting from a band that is likely to be good makes the bounds bite at once.
    thickness, place = divmod(promising, max(used, 1))
    for _ in range(ceiling.size):
        if ceiling[thickness, place] > best:
            first, stop, longest, column = open_band(
                areas,
                low,
                high,
                taken,
                table,
                origin,
                rows[place, 0],
                place,
                thickness,
                reach,
                sums,
            )
            highest = 0.0
            most = sums[stop] - sums[first] if longest else 0
            for length in range(min(longest, lengths[thickness]), thickness - 1, -1):
                bound = min(float(most), length * column) * weight[thickness, length]
                if bound > best:
                    most, allowed = greatest(sums, reach, first, stop, length)
                    bound = allowed * weight[thickness, length]
                    if bound > best:
                        best, home = bound, thickness * used + place
                highest = max(highest, bound)
            ceiling[thickness, place] = highest
        place += 1
        if place == used:
            thickness, place = (thickness + 1) % ceiling.shape[0], 0
    return best, home


@kernel
def _collect(
    layer: tuple[Any, ...],
    taken: Ints,
    first_band: int,
    stop_band: int,
    rule: tuple[float, float, Any, int],
    cut: float,
    leading: Doubles,
    rfs: Ints,
    saliency: Doubles,
    count: int,
) -> tuple[int, float, float]:
    """Append the RFs that reach a cut, in sheared terms, raising it as `leading` fills with losers.

    Returns the new count, the final cut, and the top score. RFs that do not fit are only counted.
    The count is −1 if there are more winners than there is room for.
    """
    areas, low, high, table, rows, origin, lengths, weight, ceiling, reach, sums = layer
    best, theta, stride, room = rule
    top, ceilings = 0.0, ceiling.reshape(-1)
    for i in range(leading.size):
        leading[i] = 0
    for index in range(first_band, stop_band):
        if ceilings[index] < cut:
            continue
        thickness, place = divmod(index, ceiling.shape[1])
        row = rows[place, 0]
        first, stop, longest, column = open_band(
            areas, low, high, taken, table, origin, row, place, thickness, reach, sums
        )
        most = sums[stop] - sums[first] if longest else 0
        for length in range(min(longest, lengths[thickness]), thickness - 1, -stride):
            factor = weight[thickness, length]
            if min(float(most), length * column) * factor < cut:
                continue
            most, allowed = greatest(sums, reach, first, stop, length)
            if allowed * factor < cut:
                continue
            last = stop - length
            for u in range(first, last + 1):
                score = (sums[np.uint64(u + length)] - sums[np.uint64(u)]) * factor
                if score >= cut and reach[np.uint64(u)] >= u + length:
                    if min(u - first, last - u) % stride:  # From both ends, to favour neither.
                        continue
                    if count < saliency.size:
                        saliency[count], rfs[count, 1], rfs[count, 2] = score, u, row
                        rfs[count, 3], rfs[count, 4] = length, thickness
                    count, top = count + 1, max(top, score)
                    if best - score <= theta * best:
                        room -= 1
                    elif leading.size:
                        cut = max(cut, _admit_loser(leading, score))
        if room < 0:
            return -1, cut, top
        if count > MAX_RFS:
            break
    return count, cut, top


@kernel
def _admit_loser(leading: Doubles, score: float) -> float:
    """Keep the highest scores, in order, and give the least of them."""
    rank = leading.size - 1
    while rank and leading[rank - 1] < score:
        leading[rank] = leading[rank - 1]
        rank -= 1
    leading[rank] = score
    return float(leading[-1])
