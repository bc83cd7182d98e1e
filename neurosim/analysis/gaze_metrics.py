"""How well a map foretells fixations (Bylinskii et al. 2019; Kümmerer et al. 2015).

Each measure takes a map and (n, 2) fixations on it, as x and y, and gives a value for each.
"""

import numpy as np

from neurosim.core.arrays import Array, Doubles

UNIFORM_SHARE = 0.01
"""The part of every density that is spread evenly, so that no fixation is impossible."""


def values_at(saliency: Array, xy: Doubles) -> Doubles:
    """Read a map at the pixels nearest to some points."""
    x, y = np.floor(xy + 0.5).astype(int).T
    return np.asarray(saliency[y, x], float)


def nss(saliency: Doubles, xy: Doubles) -> Doubles:
    """Normalised scanpath saliency: the map's z-score. A flat map gives 0."""
    if saliency.min() == saliency.max():
        return np.zeros(len(xy))
    return np.asarray((values_at(saliency, xy) - saliency.mean()) / saliency.std())


def auc(saliency: Doubles, xy: Doubles) -> Doubles:
    """The area under the ROC curve: the share of all pixels that are lower, a tie being half."""
    ranked, values = np.sort(saliency, axis=None), values_at(saliency, xy)
    lower, no_higher = ranked.searchsorted(values, "left"), ranked.searchsorted(values, "right")
    return np.asarray((lower + no_higher) / (2 * ranked.size))


def bits(density: Doubles, xy: Doubles) -> Doubles:
    """The log-likelihood, less that of a uniform map, under a density that sums to 1."""
    return np.log2((1 - UNIFORM_SHARE) * density.size * values_at(density, xy) + UNIFORM_SHARE)
