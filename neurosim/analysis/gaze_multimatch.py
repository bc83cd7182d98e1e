"""MultiMatch (Dewhurst et al. 2012), without its optional merging of saccades."""

from math import hypot, inf, isnan, nan, pi
from statistics import median

import numpy as np

from neurosim.core.arrays import Doubles

SIMILARITIES = ("vector", "direction", "length", "position", "duration")
SHORTEST = 3
"""The fewest fixations that can be compared, as in the authors' toolbox."""


def multimatch(one: Doubles, other: Doubles, shape: tuple[int, ...]) -> list[float]:
    """Give the `SIMILARITIES`, from 0 to 1, of two scanpaths on an image of this shape.

    Each is (n, 3): x, y and duration. Durations that are NaN are passed over.
    """
    if min(len(one), len(other)) < SHORTEST:
        return [nan] * len(SIMILARITIES)
    places = [path[:, 0] + 1j * path[:, 1] for path in (one, other)]
    first, second = map(np.diff, places)
    i, j = _aligned(np.abs(first[:, None] - second).tolist())
    first, second, diagonal = first[i], second[j], hypot(*shape[:2])
    turn = np.abs(np.angle(first) - np.angle(second))
    longer = np.maximum(one[i, 2], other[j, 2])
    differences = (
        np.abs(first - second) / (2 * diagonal),
        np.minimum(turn, 2 * pi - turn) / pi,
        np.abs(np.abs(first) - np.abs(second)) / diagonal,
        np.abs(places[0][i] - places[1][j]) / diagonal,
        np.abs(one[i, 2] - other[j, 2]) / np.where(longer, longer, 1),
    )
    known = ([value for value in each.tolist() if not isnan(value)] for each in differences)
    return [1 - median(each) if each else nan for each in known]


def _aligned(costs: list[list[float]]) -> tuple[list[int], list[int]]:
    """Give the rows and columns of the cheapest way from a matrix's first cell to its last."""
    totals = [[0.0] + [inf] * len(costs[0])]
    for row in costs:
        above, here = totals[-1], [inf]
        for j, cost in enumerate(row):
            here.append(cost + min(above[j], above[j + 1], here[j]))
        totals.append(here)
    i, j = len(costs), len(costs[0])
    rows, columns = [], []
    while i:
        rows.append(i - 1)
        columns.append(j - 1)
        _, i, j = min((totals[a][b], a, b) for a, b in ((i - 1, j - 1), (i - 1, j), (i, j - 1)))
    return rows, columns
