"""A recorded ply: its axes, and its dense values at any step."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from math import prod

import numpy as np

from neurosim.core.arrays import Array, Doubles, Floats, Ints
from neurosim.engine.arithmetic import FREE, Shape, Units, gated
from neurosim.recording.derived import Derived
from neurosim.recording.format import CONSTANTS, DRIVE, HELD
from neurosim.recording.series import History, Series
from neurosim.recording.tables import Tables


@dataclass(frozen=True)
class Signal:
    """One recorded ply.

    Attributes
    ----------
    shape, features
        (feature, y, x), and the features' names.
    y, x
        The image coordinates of each row's and column's centre.
    gate
        The signal that gates it, if any.
    """

    name: str
    shape: Shape
    features: list[str]
    y: Doubles
    x: Doubles
    _reach: Ints
    _drive: History
    gate: "Signal | None"
    _held: History | None

    @property
    def drive(self) -> "Signal":
        """What the units' inputs gave them, before any gate or clamp."""
        return replace(self, gate=None, _held=None)

    @property
    def clamps(self) -> "Signal | None":
        """The values at which units were held, and −1 where free; None if none ever was."""
        return replace(self.drive, _drive=self._held) if self._held else None

    @cached_property
    def change_steps(self) -> Ints:
        """The steps at which any unit may have changed."""
        parts = filter(None, (self._drive, self.gate, self._held))
        return np.unique(np.concatenate([part.change_steps for part in parts]))

    def receptive_field(self, y: int, x: int) -> tuple[int, ...]:
        """Give the image pixels that a place looks at: left, top, right and bottom."""
        (left, right), (top, bottom) = self.reach("x")[:, x], self.reach("y")[:, y]
        return int(left), int(top), int(right), int(bottom)

    def reach(self, axis: str) -> Ints:
        """Give the first and the last pixel that each column ("x") or row ("y") looks at."""
        return np.split(self._reach, [self.y.size], axis=1)["yx".index(axis)].copy()

    def at(self, step: int) -> Floats:
        """Give the values at a step, as (feature, y, x)."""
        return self.read(np.array([step])).reshape(self.shape)

    def read(self, steps: Ints, units: Units = None) -> Floats:
        """Give values as (step, unit), for ascending steps and ascending flat indices, or all."""
        out = np.empty((steps.size, prod(self.shape) if units is None else units.size), "f4")
        _, firsts = np.unique(np.searchsorted(self.change_steps, steps, "right"), return_index=True)
        states = self.replay(steps[firsts], units)
        for first, stop, state in zip(firsts, [*firsts[1:], steps.size], states, strict=False):
            out[first:stop] = state
        return out

    def replay(self, steps: Ints, units: Units = None) -> Iterator[Floats]:
        """Yield the rows of `read` one by one. Each may overwrite the one before."""
        gate, held = (
            part.replay(steps, units) if part else repeat(None) for part in (self.gate, self._held)
        )
        return map(gated, self._drive.replay(steps, units), gate, held)


class Signals:
    """All the plies of a recording.

    Attributes
    ----------
    names
        Those that were asked for. The gates of these are held too, asked for or not.
    """

    def __init__(self, tables: Tables) -> None:
        self._tables, self._index = tables, tables.decoded("signals/index")
        self._all: list[str] = self._index["name"].tolist()
        self.names: list[str] = self._index["name"][self._index["listed"] != 0].tolist()
        self._made: dict[str, Signal] = {}

    def __getitem__(self, name: str) -> Signal:
        if name not in self._made:
            with self._tables.file.reading():
                self._made[name] = self._make(self._all.index(name))
        return self._made[name]

    @cached_property
    def _changes(self) -> dict[str, Array]:
        return self._tables.read("changes/index")

    def _make(self, number: int) -> Signal:
        index, tables, name = self._index, self._tables, self._all[number]
        count, height, width = (int(index[key][number]) for key in ("features", "height", "width"))
        shape = count, height, width

        def series(part: int, rest: float) -> Series:
            own = (self._changes["signal"] == number) & (self._changes["part"] == part)
            rows = {column: values[own] for column, values in self._changes.items()}
            return Series(tables, rows, prod(shape), rest)

        drive: History = series(DRIVE, 1 if index["gates"][number] else 0)
        if formula := tables.header["formulas"].get(name):
            sources = [(self[source], self[source].shape) for source in formula["sources"]]
            drive = Derived(formula, sources, series(CONSTANTS, 0), drive, shape)
        held = series(HELD, float(FREE))
        gate = next((self[each] for each in index["name"][index["gates"] == name]), None)
        first = index["features"][:number].sum()
        features = tables.decoded("signals/features")["name"][first : first + count].tolist()
        first = (index["height"] + index["width"])[:number].sum()
        centres, *ends = tables.read("signals/axes", first, first + height + width).values()
        y, x = centres[:height], centres[height:]
        parts = drive, gate, held if held.change_steps.size else None
        return Signal(name, shape, features, y, x, np.array(ends, np.int64), *parts)
