"""Drives that are stored as the formula which gives them from other signals."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from math import prod
from typing import Any

import numpy as np

from neurosim.core.arrays import Floats, Ints
from neurosim.engine.arithmetic import Pooling, Shape, Units, at, modulated
from neurosim.engine.geometry import Windows
from neurosim.recording.series import History


class Derived:
    """A `History` that follows its formula until its first stored change, if it has one."""

    def __init__(
        self,
        formula: dict[str, Any],
        sources: Sequence[tuple[History, Shape]],
        constants: History,
        stored: History,
        shape: Shape,
    ) -> None:
        self._formula, self._sources, self._shape = formula, sources, shape
        self._constants, self._stored = constants, stored
        self._until = next(iter(stored.change_steps), np.inf)

    @cached_property
    def change_steps(self) -> Ints:
        causes = [source.change_steps + 1 for source, _ in self._sources]
        derived = np.unique(np.concatenate([[1], *causes, self._constants.change_steps]))
        return np.concatenate([derived[derived < self._until], self._stored.change_steps])

    def replay(self, steps: Ints, units: Units = None) -> Iterator[Floats]:
        derive = self._pooled if self._formula["kind"] == "pool" else self._product
        first, stop = np.searchsorted(steps, [1, self._until])  # At step 0 it is still at rest.
        at_rest, late = (self._stored.replay(part, units) for part in (steps[:first], steps[stop:]))
        return chain(at_rest, derive(steps[first:stop], units), late)

    def _product(self, steps: Ints, units: Units) -> Iterator[Floats]:
        factors = [self._constants.replay(steps, units)]
        for source, shape in self._sources:
            factors.append(
                _gathered(source, steps - 1, None if units is None else units % prod(shape))
            )
        for values in zip(*factors, strict=True):
            if units is not None:
                yield modulated(*values)
                continue
            planes = [each.reshape(-1, *self._shape[1:]) for each in values]
            rows, drive = _rows_in_use(planes[0], *planes[4:]), np.zeros(self._shape, np.float32)
            drive[:, rows] = modulated(*(each[:, rows] for each in planes))
            yield drive.ravel()

    def _pooled(self, steps: Ints, units: Units) -> Iterator[Floats]:
        ((source, shape),), weights = self._sources, self._formula.get("weights")
        rows, columns = (
            Windows(np.array(starts), size) for starts, size in self._formula["windows"]
        )
        weights = None if weights is None else np.array(weights)
        pooling = Pooling(shape, rows, columns, weights)
        if units is not None and 8 * units.size < prod(self._shape):
            yield from map(pooling.total, _gathered(source, steps - 1, pooling.inputs(units)))
            return
        for below in source.replay(steps - 1):
            used = _rows_in_use(below := below.reshape(shape))
            first, stop = rows.starts.searchsorted([used.start - rows.size + 1, used.stop])
            drive = np.zeros(self._shape, np.float32)
            if first < stop:
                band = Pooling(shape, Windows(rows.starts[first:stop], rows.size), columns, weights)
                drive[:, first:stop] = band(below, None)
            yield at(drive.ravel(), units)


def _rows_in_use(*layers: Floats) -> slice:
    """Give the rows outside which all is 0, as most is in a drawn film."""
    used = np.flatnonzero(sum((each != 0).any(axis=0).any(axis=1) for each in layers))
    return slice(used[0], used[-1] + 1) if used.size else slice(0, 0)


def _gathered(history: History, steps: Ints, units: Units) -> Iterator[Floats]:
    """Replay units that may be in any order and any shape, and may repeat."""
    if units is None:
        return history.replay(steps)
    needed, back = np.unique(units, return_inverse=True)
    return (values[back].reshape(units.shape) for values in history.replay(steps, needed))
