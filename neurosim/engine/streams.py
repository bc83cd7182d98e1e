"""Random numbers of each unit's own, so that a trial runs the same alone as in a batch."""

from math import prod
from typing import Any

import numpy as np
from scipy.special import ndtri

from neurosim.core.arrays import Array, Doubles

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


class Streams:
    """A SplitMix64 generator (Steele, Lea and Flood 2014) for each unit of each trial.

    What a unit draws depends only on its trial's seed, the `purpose`, and how often it has drawn.
    So two runs with slightly different parameters meet the same noise, which a fit relies on.

    >>> alone, among = Streams([7], purpose=0, shape=(3,)), Streams([5, 7], purpose=0, shape=(3,))
    >>> bool((alone.normal(0) == among.normal(1)).all())
    True
    """

    def __init__(self, seeds: Any, purpose: int, shape: tuple[int, ...] = ()) -> None:
        units = np.arange(prod(shape), dtype=np.uint64) + np.uint64((1 + purpose) << 32)
        trials = _mixed(np.array(seeds, np.uint64) + _STRIDE)
        self._state = _mixed(trials[:, None] + _mixed(units)).reshape(-1, *shape)

    def uniform(self, where: Any = ...) -> Doubles:
        """Draw from (0, 1) for the units that an index into (trial, *shape) picks."""
        self._state[where] = state = self._state[where] + _STRIDE
        return np.asarray(((_mixed(state) >> np.uint64(12)).astype(np.int64) + 0.5) * 2.0**-52)

    def normal(self, where: Any = ...) -> Doubles:
        """Draw from the standard normal distribution."""
        return np.asarray(ndtri(self.uniform(where)))


def _mixed(bits: Array) -> Array:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(bits ^ (bits >> np.uint64(31)))
