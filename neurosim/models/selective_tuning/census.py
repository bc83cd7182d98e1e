"""Counting the RFs that a pruned search stands for, so that a recording can say how many lost."""

import numpy as np

from neurosim.core.arrays import Floats, Ints, Mask
from neurosim.core.jit import kernel
from neurosim.models.selective_tuning.bands import open_band, outline, summed_areas
from neurosim.models.selective_tuning.receptive_fields import Boxes, Family


def count_driven(activation: Floats, family: Family, areas: Boxes, shared: bool) -> Ints:
    """Give, for each pyramid, how many RFs within the areas score above 0."""
    return _count(activation, *family[:4], *areas, shared)


@kernel
def _count(
    activation: Floats,
    steep: Mask,
    shear: Ints,
    kind: Ints,
    longest: Ints,
    owner: Ints,
    bounds: Ints,
    boxes: Ints,
    shared: bool,
) -> Ints:
    counts, none = np.zeros(activation.shape[0], np.int64), np.empty((0, 5), np.int64)
    for feature in range(counts.size):
        upright, shift, lengths = steep[feature], shear[feature], longest[kind[feature]]
        areas, low, high = outline(owner, bounds, boxes, -1 if shared else feature, upright, shift)
        table, rows, origin, _ = summed_areas(activation[feature], upright, shift, areas)
        reach, sums = np.empty(table.shape[1], np.int64), np.empty(table.shape[1], np.int64)
        for thickness in range(1, lengths.size):
            for place in range(table.shape[0] - thickness if lengths[thickness] else 0):
                first, stop, _, _ = open_band(
                    areas,
                    low,
                    high,
                    none,
                    table,
                    origin,
                    rows[place, 0],
                    place,
                    thickness,
                    reach,
                    sums,
                )
                driven = stop  # The first place from here on that is not 0.
                for u in range(stop - 1, first - 1, -1):
                    driven = u if sums[u + 1] > sums[u] else driven
                    shortest = max(thickness, driven - u + 1)
                    counts[feature] += max(min(reach[u] - u, lengths[thickness]) - shortest + 1, 0)
    return counts
