"""One choice of what to attend to, whether it was watched live or read from a recording."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from neurosim.core.arrays import Doubles, Ints, Mask
from neurosim.models.fixations import Fixation


class Outcome(NamedTuple):
    """How one competition went.

    Attributes
    ----------
    signal, pyramid
        Where it was held. `pyramid` is None if it was not within one of several.
    best, margin
        The strongest drive, and its lead over the second as a fraction of it.
    """

    signal: str
    pyramid: int | None
    best: float
    margin: float
    winners: int
    steps: int

    @classmethod
    def of(cls, signal: str, pyramid: int | None, drive: Doubles, winners: int, steps: int) -> Self:
        """Sum up a competition from its competitors' first drives."""
        second, best = np.sort(np.append(0, drive))[-2:].tolist()
        return cls(signal, pyramid, best, 1 - second / best if best else 0.0, winners, steps)


@dataclass(frozen=True)
class Selection:
    """One choice of what to attend to.

    Attributes
    ----------
    fixation
        The fixation that it led to; the first, if a region was read at two scales.
    competitions
        Those that made the choice, in order.
    pyramid
        The strongest winner's.
    passed, y, x
        The pass zone's places, as flat indices into a map with rows at y and columns at x.
    """

    fixation: Fixation
    competitions: list[Outcome]
    pyramid: int
    passed: Ints
    y: Doubles
    x: Doubles

    @property
    def zone(self) -> Mask:
        """The places that were attended, such as the bottom layer's pass zone, as (y, x)."""
        mask = np.zeros((self.y.size, self.x.size), bool)
        mask.flat[self.passed] = True
        return mask

    def holds(self, other: "Selection") -> bool:
        """Say whether another selection's fixation is this one's, or lies in this pass zone."""
        own, theirs = (nearest(each.fixation, self.y, self.x) for each in (self, other))
        return theirs == own or theirs in self.passed

    def agrees(self, other: "Selection") -> bool:
        """Say whether each selection's fixation lies in the other's pass zone."""
        return self.holds(other) and other.holds(self)

    def overlap(self, other: "Selection") -> float:
        """Give the area in both pass zones as a share of that in either, on maps of one size."""
        both = np.intersect1d(self.passed, other.passed, assume_unique=True).size
        either = self.passed.size + other.passed.size - both
        return both / either if either else 1.0


def nearest(fixation: Fixation, y: Doubles, x: Doubles) -> int:
    """Give a fixation's place, as a flat index into a map whose rows and columns are at y and x."""
    return int(np.abs(y - fixation.y).argmin() * x.size + np.abs(x - fixation.x).argmin())
