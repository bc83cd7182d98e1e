"""The state of a ply's units, and how it changes in a step."""

import math
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any, Literal, NoReturn, Self, TypeAlias

import numpy as np
import simpy
from numpy.typing import ArrayLike

from neurosim.core.arrays import Floats, Ints
from neurosim.core.errors import InputError
from neurosim.engine.arithmetic import FREE, Shape, Units, at, faded, gated, put
from neurosim.engine.clock import Clock
from neurosim.engine.geometry import Axis

_LARGEST = 1e30  # Leaves float32 room for gains and sums.

Values: TypeAlias = ArrayLike | Callable[[Floats], ArrayLike]
Part: TypeAlias = Literal["drive", "held", "fade"]
Listener: TypeAlias = Callable[[Part, Units, Any], None]


class Cause(IntEnum):
    """Why units change. It travels up with the change."""

    GATING = 0  # restarts nothing, and wakes no controller
    GRADUAL = 1  # wakes an idle controller
    ABRUPT = 2  # an intervention, which also restarts competitions


class Sheet:
    """A ply's values, without its connections. An activation is drive × gate, unless it is held.

    Attributes
    ----------
    activation, drive
        The units' output and input at the current step, as read-only live arrays.
    held
        Each unit's clamp, or `FREE`. None until there has been one.
    changed_at, disturbed_at
        The last step at which it changed other than by gating; and by an intervention.
    trail
        The plies that the last intervention came through, this one included.
    listeners
        Functions that are told of each change: the part, the units, and their new values.
    """

    def __init__(
        self,
        clock: Clock,
        wake: Callable[[Any, Cause], None],
        name: str,
        shape: Shape,
        features: Sequence[str],
        values: ArrayLike | None,
    ) -> None:
        self.clock, self.name, self.features = clock, name, tuple(features)
        self._wake: Callable[[Any, Cause], None] = wake
        self.shape = int(shape[0]), int(shape[1]), int(shape[2])
        self.y, self.x = (Axis.over(size, size) for size in self.shape[1:])
        # These are one array until a gate or a clamp can make them differ.
        self._drive = self._activation = np.zeros(self.shape, np.float32)
        if values is not None:
            self._drive[...] = self.fitted(values, self.shape)
        self.drive = self.activation = _read_only(self._activation)
        self.held: Floats | None = None
        self.gate: Self | None = None
        self.gates: Self | None = None
        self.fading: np.float32 | None = None
        self.targets: list[Self] = []
        self.listeners: list[Listener] = []
        self.changed_at = self.disturbed_at = self._shown_at = -1
        self.trail = self._arriving = frozenset[Sheet]()
        self._shown: list[Units] = []
        self._asked: list[tuple[Part, Units, Any, Cause]] = []
        self._ready: list[tuple[Part, Units, Any, Cause]] = []
        self._watch: simpy.Event | None = None
        self._lit: Ints | None = None  # While it fades: the units that are not 0, if known.

    def __repr__(self) -> str:
        return f"Ply({self.name!r}, shape={self.shape})"

    @property
    def ungated(self) -> Floats:
        """What the activation would be with the gate open. Competitors take their drive from it."""
        return self.drive if self.held is None else _read_only(gated(self.drive, None, self.held))

    def change(self, units: Units, values: Any, cause: Cause, part: Part = "drive") -> None:
        """Give units float32 values, or a function of their present ones, at the next step."""
        self._asked.append((part, units, values, cause))
        self._wake(self, cause)

    def show(self, units: Units, values: Any, cause: Cause, part: Part = "drive") -> None:
        """Change units at once, as a competition does its gate."""
        if part == "held" and self.held is None:
            self.held = np.full(self.shape, FREE)
            self._separate()
        array = self.held if part == "held" and self.held is not None else self._drive
        old = at(array, units)
        factor, values = values, faded(old, values) if part == "fade" else values
        if callable(values):
            values = values(old)
        differs = old != values
        count = np.count_nonzero(differs)
        if count == 0:
            return
        if count < differs.size and (units is not None or 3 * count < differs.size):
            which = differs.ravel().nonzero()[0]
            units = which if units is None else at(units, which)
            values = at(values, which) if values.ndim else values
        put(array, units, values)
        if part == "drive":
            self._lit = None
            if self.fading and np.any(values):
                self._wake(self, Cause.GRADUAL)
        for listener in self.listeners:
            listener(part, units, factor if part == "fade" else values)
        if part == "held" or self.held is None or (at(self.held, units) == FREE).any():
            self._announce(units, cause, values if part != "held" else None)

    def changes(self, step: int) -> list[Units]:
        """Give the units whose activations may have changed at a step, if it was the last to."""
        return self._shown if self._shown_at == step else []

    def next_change(self) -> simpy.Event:
        """Give an event that happens when `changed_at` next does."""
        self._watch = self._watch or self.clock.event()
        return self._watch

    def read(self, cause: Cause) -> None:
        """Decide what this step will change. Only the network calls this and `write`."""
        self._ready, self._asked = self._asked, []
        if self.fading:
            lit = self._still_lit() if self._lit is None else self._lit
            units = lit if 3 * lit.size < self._drive.size else None
            self._ready.insert(0, ("fade", units, self.fading, Cause.GRADUAL))

    def write(self) -> None:
        """Make the changes that `read` decided on."""
        ready, self._ready = self._ready, []
        for part, units, values, cause in ready:
            self.show(units, values, cause, part)
        if self.fading and self._still_lit().size:
            self._wake(self, Cause.GRADUAL)

    def gate_by(self, gate: Self) -> None:
        """Multiply the drive by another ply, which is all 1 as yet."""
        self.gate, gate.gates = gate, self
        self._separate()

    def select(self, where: Any) -> tuple[Units, tuple[int, ...]]:
        """Give the units that a NumPy index picks, and the shape that it picks them in."""
        if where is ...:
            return None, self.shape
        strides = self.shape[1] * self.shape[2], self.shape[2], 1
        axes = zip(np.indices(self.shape, sparse=True), strides, strict=True)
        try:
            units = sum(np.broadcast_to(axis * stride, self.shape)[where] for axis, stride in axes)
        except IndexError as error:
            raise InputError(f"{self.name} has (feature, y, x) = {self.shape}: {error}") from None
        return np.ravel(units), np.shape(units)

    def fitted(self, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
        """Give a checked float32 copy of a user's values, of this shape unless there is one."""
        array = np.asarray(values)
        if array.dtype.kind not in "fiub":
            raise InputError(f"values for {self.name} must be numbers, not {values!r:.80}")
        if array.size and not -_LARGEST < float(array.min()) <= float(array.max()) < _LARGEST:
            raise InputError(f"values for {self.name} must be finite and below {_LARGEST:g}")
        fitted = np.empty(shape if array.ndim else (), np.float32)
        try:
            fitted[...] = array
        except ValueError:
            raise InputError(
                f"values of shape {array.shape} do not fit shape {shape} of {self.name}"
            ) from None
        return fitted

    def start_fading(self, time_constant: float) -> None:
        """Let the drive fall as exp(−steps / time_constant)."""
        self.fading = np.float32(math.exp(-1 / time_constant))
        self._wake(self, Cause.GRADUAL)

    def dismantle(self) -> None:
        """Drop every reference that leads back here. Only reading works afterwards."""
        self._wake, self.gates, self._watch = closed, None, None
        self.targets, self.listeners, self._asked, self._ready = [], [], [], []
        self.trail = self._arriving = frozenset()

    def _still_lit(self) -> Ints:
        lit = np.flatnonzero(self._drive != 0) if self._lit is None else self._lit
        self._lit = lit = lit.compress(at(self._drive, lit) != 0)
        return lit

    def _separate(self) -> None:
        if self._drive is self._activation:
            self._drive = self._drive.copy()
            self.drive = _read_only(self._drive)

    def _announce(self, units: Units, cause: Cause, drive: Any = None, gate: Any = None) -> None:
        """Bring activations up to date, and tell all who depend on them.

        The caller may know these units' drive or gate already.
        """
        step = int(self.clock.now)
        if self._drive is not self._activation:
            drive = at(self._drive, units) if drive is None else drive
            if gate is None and self.gate and self.gate._shown_at >= 0:
                gate = at(self.gate.activation, units)
            held = None if self.held is None else at(self.held, units)
            put(self._activation, units, gated(drive, gate, held))
        if self._shown_at != step:
            self._shown, self._shown_at = [], step
        self._shown.append(units)
        for target in self.targets:
            self._wake(target, cause)
        if self.gates:
            own = drive if self._drive is self._activation else None
            self.gates._announce(units, min(cause, Cause.GRADUAL), gate=own)
        if cause:
            self.changed_at = step
            if cause is Cause.ABRUPT:
                self.disturbed_at, self.trail = step, self._arriving | {self}
            if self._watch is not None:
                self._watch.succeed()
                self._watch = None


def closed(*arguments: object) -> NoReturn:
    """Stand in for what a dismantled network can no longer do."""
    raise InputError("this simulation is closed; make a new one")


def _read_only(array: Floats) -> Floats:
    view = array.view()
    view.flags.writeable = False
    return view
