"""Plies, and live views of one place and one unit of a ply."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from neurosim.core.arrays import Floats
from neurosim.core.errors import InputError, unknown_name
from neurosim.engine.arithmetic import FREE, Units, at, put
from neurosim.engine.connections import Connection
from neurosim.engine.geometry import Box
from neurosim.engine.sheet import Cause, Sheet, Values, closed


class Ply(Sheet):
    """A sheet of units, arranged as (feature, y, x). Make one with `Network.ply`.

    Attributes
    ----------
    name, shape, features
        What it is called, its size, and the names of its features.
    activation, drive
        The units' output and input at the current step, as read-only live arrays.
    y, x
        For its rows and its columns, the `Axis` that says where they look in the image.
    """

    def __init__(self, note: Callable[[str, str], None], *arguments: Any) -> None:
        super().__init__(*arguments)
        self.connections: list[Connection] = []
        self._note: Callable[[str, str], None] = note
        self._stale = False
        self._terms: dict[Connection, Floats] = {}

    def connect(self, connection: Connection) -> Self:
        """Add an input, from the next step on. The first sets where the units look in the image."""
        if self.fading or hasattr(connection, "target"):
            reason = "it fades" if self.fading else "that connection is already in use"
            raise InputError(f"{self.name} cannot be connected: {reason}")
        axes = self.y, self.x
        connection.attach(self)
        if self.connections:
            self.y, self.x = axes
        self.connections.append(connection)
        for source in connection.sources:
            source.targets.append(self)
        self.refresh(abrupt=False)
        return self

    @property
    def sources(self) -> list[Ply]:
        """The plies that feed this one."""
        return [cast(Ply, source) for each in self.connections for source in each.sources]

    @property
    def restless(self) -> bool:
        """Whether it can change of itself, through a connection here or below that is not pure."""
        found = [self]
        for ply in found:  # The list grows as it is read.
            found += [source for source in dict.fromkeys(ply.sources) if source not in found]
        return not all(connection.pure for ply in found for connection in ply.connections)

    def cell(self, y: int, x: int) -> Cell:
        """Give a live view of the units at one place."""
        return Cell(self, self.index("y", y), self.index("x", x))

    def unit(self, feature: int | str, y: int, x: int) -> Unit:
        """Give a live view of one unit. The feature is an index or a name."""
        return self.cell(y, x).unit(feature)

    def set(self, values: Values, where: Any = ..., *, abrupt: bool = True) -> None:
        """Give an unconnected ply new values, or a function of its own, from the next step."""
        if self.connections:
            raise InputError(f"{self.name} takes its values from a connection; use clamp")
        self._ask(values, where, Cause.ABRUPT if abrupt else Cause.GRADUAL, "drive")

    def clamp(self, values: ArrayLike, where: Any = ...) -> None:
        """Hold the units `activation[where]` at given values from the next step, ungated."""
        if not np.all(np.asarray(values) >= 0):
            raise InputError(f"a clamp must be a number of at least 0, not {values!r}")
        self._hold("clamp", where, values)

    def lesion(self, where: Any = ...) -> None:
        """Silence the units `activation[where]` from the next step."""
        self._hold("lesion", where, 0)

    def release(self, where: Any = ...) -> None:
        """Undo clamps and lesions from the next step."""
        self._hold("release", where, FREE)

    def fade(self, time_constant: float) -> None:
        """Let an unconnected ply's values fall as exp(−steps / time_constant), from now on.

        This restarts no competition. Values below 0.001 become 0, so that the network can rest.
        """
        if self.connections or self.fading or not time_constant > 0:
            raise InputError(
                f"{self.name} cannot fade: that needs a time above 0, and an unconnected ply that "
                "is not fading yet"
            )
        self.start_fading(time_constant)

    def refresh(self, abrupt: bool) -> None:
        """Recompute every unit at the next step, since a connection itself has changed."""
        self._stale = True
        self._wake(self, Cause.ABRUPT if abrupt else Cause.GRADUAL)

    def index(self, axis: str, index: int) -> int:
        """Check a user's index along "feature", "y" or "x"."""
        size = self.shape[("feature", "y", "x").index(axis)]
        if not isinstance(index, int | np.integer) or not 0 <= index < size:
            raise InputError(
                f"{axis} = {index!r} is outside {self.name}; use a whole number from 0 to "
                f"{size - 1}"
            )
        return int(index)

    def read(self, cause: Cause) -> None:
        super().read(cause)
        previous, self._arriving = int(self.clock.now) - 1, frozenset()
        if cause is Cause.ABRUPT and not self._stale:
            # An intervention that has come round a loop is by now just the network's own activity.
            for source in self.sources:
                if source.disturbed_at == previous and self not in source.trail:
                    self._arriving |= source.trail
            cause = cause if self._arriving else Cause.GRADUAL
        for connection in self.connections:
            changed = [units for source in connection.sources for units in source.changes(previous)]
            if not connection.pure:
                self._wake(self, Cause.GATING)  # To run again; that is not yet a change.
                cause = max(cause, Cause.GRADUAL)
            if self._stale or not connection.pure:
                self._take(connection, *connection.compute(None), cause)
            elif changed:
                self._take(connection, *connection.compute(changed), cause)
        self._stale = False

    def dismantle(self) -> None:
        super().dismantle()
        self._note = closed
        for connection in self.connections:
            connection.detach()

    def _take(self, connection: Connection, units: Units, values: Floats, cause: Cause) -> None:
        """Have a connection's result written, summed with those of any others."""
        if not connection.repeatable:  # A user's arrays may change before they are written.
            units, values = None if units is None else np.array(units), np.array(values, np.float32)
        if len(self.connections) == 1:
            self._ready.append(("drive", units, values, cause))
            return
        if connection not in self._terms:
            self._terms[connection] = np.zeros(self.shape, np.float32)
        put(self._terms[connection], units, values)

        def total(old: Floats) -> ArrayLike:
            return sum(at(term, units) for term in self._terms.values())

        self._ready.append(("drive", units, total, cause))

    def _ask(self, values: Values, where: Any, cause: Cause, part: Any) -> tuple[int, ...]:
        units, shape = self.select(where)

        def flat(given: ArrayLike) -> Floats:
            array = self.fitted(given, shape)
            return array if units is None or not array.ndim else array.ravel()

        if callable(values):
            self.change(units, lambda old: flat(values(old.reshape(shape).copy())), cause, part)
        else:
            self.change(units, flat(values), cause, part)
        return shape

    def _hold(self, kind: str, where: Any, values: ArrayLike) -> None:
        shape = self._ask(values, where, Cause.ABRUPT, "held")
        which = f": {np.prod(shape)} units" if shape else f"[{', '.join(map(str, where))}]"
        self._note(kind, self.name + which)


@dataclass(frozen=True)
class _Place:
    ply: Ply
    y: int
    x: int

    @property
    def _where(self) -> Any:
        return slice(None), self.y, self.x

    @property
    def receptive_field(self) -> Box:
        """The image pixels that can affect this place."""
        x, y = self.ply.x, self.ply.y
        ends = x.first[self.x], y.first[self.y], x.last[self.x], y.last[self.y]
        return Box(*map(int, ends))

    @property
    def activation(self) -> Any:
        """The output at the current step: a unit's, or one for each of a cell's units."""
        return self._value(self.ply.activation)

    @property
    def drive(self) -> Any:
        """What the inputs give, before any gate or clamp."""
        return self._value(self.ply.drive)

    @property
    def gate(self) -> Any:
        """How much of the drive attention lets through, from 0 to 1."""
        gate = self.ply.gate
        return self._value(gate.activation if gate else np.broadcast_to(1.0, self.ply.shape))

    def clamp(self, value: float) -> None:
        """Hold the activation at `value` from the next step."""
        self.ply.clamp(value, self._where)

    def lesion(self) -> None:
        """Hold the activation at zero from the next step."""
        self.ply.lesion(self._where)

    def release(self) -> None:
        """Undo a clamp or lesion from the next step."""
        self.ply.release(self._where)

    def _value(self, array: Any) -> Any:
        value = array[self._where]
        return value.copy() if value.ndim else float(value)


@dataclass(frozen=True)
class Cell(_Place):
    """The units at one place in a ply, one for each feature."""

    @property
    def units(self) -> list[Unit]:
        """This cell's units."""
        return [self.unit(feature) for feature in range(self.ply.shape[0])]

    @property
    def inputs(self) -> list[Cell]:
        """The cells that feed any of this cell's units."""
        return list(dict.fromkeys(source.cell for unit in self.units for source in unit.inputs))

    def unit(self, feature: int | str) -> Unit:
        """Give the unit for a feature, by index or by name."""
        if isinstance(feature, str):
            if feature not in self.ply.features:
                raise unknown_name("feature", feature, self.ply.features)
            feature = self.ply.features.index(feature)
        return Unit(self.ply, self.y, self.x, self.ply.index("feature", feature))


@dataclass(frozen=True)
class Unit(_Place):
    """One unit of a ply."""

    feature: int

    @property
    def _where(self) -> Any:
        return self.feature, self.y, self.x

    @property
    def cell(self) -> Cell:
        """The cell that this unit belongs to."""
        return Cell(self.ply, self.y, self.x)

    @property
    def inputs(self) -> list[Unit]:
        """The units that feed this one."""
        return [
            cast(Ply, source).unit(*unit)
            for connection in self.ply.connections
            for source, *unit in connection.inputs(self.feature, self.y, self.x)
        ]
