"""Where a ply's units look: in the image, and in the ply below."""

from dataclasses import dataclass
from functools import cache
from math import ceil, radians, tan
from typing import NamedTuple, Self

import numpy as np

from neurosim.core.arrays import Doubles, Ints


class Box(NamedTuple):
    """A rectangle of image pixels, with both ends included."""

    left: int
    top: int
    right: int
    bottom: int


@dataclass(frozen=True)
class Axis:
    """The first and last image pixel that each row, or each column, of a ply looks at."""

    first: Doubles
    last: Doubles
    centre: Doubles

    @classmethod
    def over(cls, pixels: int, units: int, reach: int = 0) -> Self:
        """Spread units evenly over pixels; each also sees `reach` neighbours on either side."""
        size = pixels / units
        index = np.arange(units)
        first = np.floor(np.maximum(index - reach, 0) * size)
        last = np.minimum(np.ceil((index + 1 + reach) * size), pixels) - 1
        return cls(first, last, (index + 0.5) * size - 0.5)


class Windows(NamedTuple):
    """Along one axis, unit i reads the units from ``starts[i]`` up to ``starts[i] + size``."""

    starts: Ints
    size: int

    @classmethod
    def spread(cls, below: int, above: int, size: int) -> "Windows":
        """Space windows evenly from end to end, widened if they would otherwise leave gaps.

        The second half mirrors the first, so that neither end is favoured.

        >>> Windows.spread(below=10, above=4, size=3)
        Windows(starts=array([0, 2, 5, 7]), size=3)
        """
        size = min(below, max(size, ceil(below / above)))
        starts = np.rint(np.linspace(0, below - size, above)).astype(np.int64)
        starts[::-1][: above // 2] = below - size - starts[: above // 2]
        return cls(starts, size)

    @property
    def lopsided(self) -> bool:
        """Whether there is a middle window, and it is half a unit off centre."""
        middle, odd = divmod(self.starts.size, 2)
        return bool(odd and 2 * self.starts[middle] != self.starts[-1])

    def axis(self, below: Axis) -> Axis:
        """Give the image pixels that these windows look at."""
        ends = self.starts + self.size - 1
        centre = (below.centre[self.starts] + below.centre[ends]) / 2
        return Axis(below.first[self.starts], below.last[ends], centre)


@cache
def slope(orientation: float | None) -> tuple[bool, float]:
    """Say whether an orientation is steep, and how far across it moves for each unit along."""
    if orientation is None:
        return False, 0.0
    steep = 45 < orientation < 135
    return steep, round(-tan(radians(90 - orientation if steep else orientation)), 12)
