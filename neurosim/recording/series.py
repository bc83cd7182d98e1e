"""Rebuilding one part of a signal from its stored changes."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from neurosim.core.arrays import Array, Floats, Ints, ranges
from neurosim.engine.arithmetic import Units, faded
from neurosim.recording.tables import Tables


class History(Protocol):
    """Units' values over time."""

    @property
    def change_steps(self) -> Ints:
        """The steps at which any unit may have changed."""

    def replay(self, steps: Ints, units: Units = None) -> Iterator[Floats]:
        """Yield the values at ascending steps, for ascending flat indices or for all.

        Each may overwrite the one before.
        """


class Series:
    """The `History` that some rows of `changes/index` give. Before the first, all is at `rest`."""

    def __init__(self, tables: Tables, index: dict[str, Array], size: int, rest: float) -> None:
        self._tables, self._index, self._size, self._rest = tables, index, size, rest
        self.change_steps: Ints = index["step"]

    def replay(self, steps: Ints, units: Units = None) -> Iterator[Floats]:
        state = np.full(self._size if units is None else units.size, self._rest, np.float32)
        counts = np.searchsorted(self.change_steps, steps, "right")
        keyframes = np.append(0, np.flatnonzero(self._index["keyframe"]))
        firsts = keyframes[np.searchsorted(keyframes[1:], counts)]
        done, lit = 0, None
        for first, count in zip(firsts.tolist(), counts.tolist(), strict=True):
            for change in range(max(done, first), count):
                if (factor := self._index["factor"][change]) != 1:
                    # Fades come in a row, and mostly to few units.
                    lit = np.flatnonzero(state != 0) if lit is None else lit
                    where = lit if 3 * lit.size < state.size else slice(None)
                    state[where] = faded(state[where], factor)
                if self._index["keyframe"][change] or self._index["runs"][change]:
                    self._apply(change, units, state)
                    lit = None
            done = count
            yield state

    def _apply(self, change: int, units: Units, state: Floats) -> None:
        index, read = self._index, self._tables.read
        if index["keyframe"][change]:
            state[:] = self._rest
        first, count = index["first_run"][change], index["runs"][change]
        if count == 0:
            return
        starts, lengths = read("changes/runs", first, first + count).values()
        first, count = index["first_value"][change], index["values"][change]
        # There is a value for each unit, or for each run, or one for all.
        by_unit = count > starts.size
        if units is None:
            values = read("changes/values", first, first + count)["value"]
            where = (
                slice(starts[0], starts[0] + lengths[0])
                if starts.size == 1
                else ranges(starts, lengths)
            )
            state[where] = values if by_unit or count == 1 else values.repeat(lengths)
            return
        low = np.searchsorted(units, starts)
        counts = np.searchsorted(units, starts + lengths) - low
        if counts.any():
            slots = ranges(low, counts)
            if by_unit:
                places = units[slots] + np.repeat(np.cumsum(lengths) - lengths - starts, counts)
            else:
                places = np.arange(starts.size).clip(0, count - 1).repeat(counts)
            values = read("changes/values", first + places.min(), first + places.max() + 1)["value"]
            state[slots] = values[places - places.min()]
