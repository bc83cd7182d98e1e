"""Logging each ply as what changed."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from neurosim.core.arrays import Array, Floats, Ints
from neurosim.core.errors import InputError
from neurosim.core.jit import kernel
from neurosim.engine import Ply
from neurosim.engine.arithmetic import FREE, Units
from neurosim.engine.sheet import Part
from neurosim.recording.format import CONSTANTS, DRIVE, HELD, TABLES
from neurosim.recording.store import Store

# A whole frame is stored once this many frames' worth has changed, so reading any step is quick.
KEYFRAME_EVERY = 8
_SMALL = 16384  # A ply of fewer units gets keyframes no oftener than one of this many.
_NO_UNITS, _NO_VALUES = np.empty(0, np.int64), np.empty(0, np.float32)


class SignalLog:
    """Holds the changes that are yet to be written.

    What is stored is each ply's drive and its clamps. The reader applies the gate.

    Attributes
    ----------
    formulas
        While anything fades, all that it feeds changes at every step. Such a ply is stored as its
        connection's formula, if it has one. These are those formulas, by name.
    """

    def __init__(
        self, plies: Sequence[Ply], wanted: Callable[[str], bool], always: str | None
    ) -> None:
        self._wanted, self._always, self.pending_bytes = wanted, always, 0
        self._numbers: dict[Ply, int] = {}
        self._listeners: dict[Ply, Any] = {}
        self._undescribed: list[Ply] = []
        self._pending: list[tuple[int, int, int, bool, float, Array, Floats]] = []
        self._since_keyframe: dict[tuple[int, int], int] = {}
        self._derived: dict[Ply, Floats | None] = {}
        self.formulas: dict[str, dict[str, Any]] = {}
        for ply in plies:
            self.add(ply)
        for ply in self._numbers:
            self._consider_formula(ply)

    def add(self, ply: Ply) -> None:
        """Follow a ply from now on, if it is wanted, gates one that is, or is `always` kept."""
        gated = ply.gates and self._wanted(ply.gates.name)
        if not (self._wanted(ply.name) or gated or ply.name == self._always):
            return
        longest = int(TABLES["signals/features"]["name"][1:])
        if any(len(name.encode()) > longest for name in ply.features):
            raise InputError(f"to record {ply.name}, keep its features' names to {longest} bytes")
        self._numbers[ply] = len(self._numbers)
        self._undescribed.append(ply)
        self._listeners[ply] = partial(self._changed, ply)
        ply.listeners.append(self._listeners[ply])
        for part in (DRIVE,) if ply.held is None else (DRIVE, HELD):
            self._keyframe(ply, part)

    def stop(self) -> None:
        """Follow the plies no more."""
        for ply, listener in self._listeners.items():
            ply.listeners.remove(listener)
        self._listeners = {}

    def end_step(self) -> None:
        """Note the new constants of formulas, and the plies that theirs no longer gives."""
        for ply, noted in list(self._derived.items()):
            constants = ply.connections[0].constants
            if len(ply.connections) > 1:
                del self._derived[ply]
                self._keyframe(ply, DRIVE, always=True)
            elif constants is not None and constants is not noted:
                self._derived[ply] = constants
                changed = None if noted is None else np.flatnonzero(constants != noted)
                if changed is None or 2 * changed.size > constants.size:
                    self._keyframe(ply, CONSTANTS, always=True)
                elif changed.size:
                    self._log(ply, CONSTANTS, changed, constants.take(changed))

    def flush(self, store: Store) -> None:
        """Append what is pending."""
        self.describe(store)
        if not self._pending:
            return
        self._pending.sort(key=itemgetter(1))  # So that one signal is read from few places.
        *facts, runs, values = zip(*self._pending, strict=True)
        self._pending, self.pending_bytes = [], 0
        index: dict[str, Any] = dict(
            zip(("step", "signal", "part", "keyframe", "factor"), facts, strict=True)
        )
        for name, parts in (("run", runs), ("value", values)):
            counts = index[f"{name}s"] = np.array(list(map(len, parts)))
            index[f"first_{name}"] = store.rows[f"changes/{name}s"] + np.cumsum(counts) - counts
        start, length = np.concatenate(runs).T
        store.append("changes/runs", {"start": start, "length": length})
        store.append("changes/values", {"value": np.concatenate(values)})
        store.append("changes/index", index)

    def _consider_formula(self, ply: Ply) -> None:
        if ply.clock.now or len(ply.connections) != 1 or ply.drive.any():
            return
        formula, sources = ply.connections[0].formula, ply.connections[0].sources
        restless = any(source.fading or source.name in self.formulas for source in sources)
        repeatable = ply.connections[0].repeatable
        if (
            repeatable
            and formula
            and restless
            and all(source in self._numbers for source in sources)
        ):
            self._derived[ply] = None
            self.formulas[ply.name] = formula | {"sources": [source.name for source in sources]}

    def _changed(self, ply: Ply, kind: Part, units: Units, values: Any) -> None:
        part = HELD if kind == "held" else DRIVE
        if kind == "fade":
            self._log(ply, part, _NO_UNITS, _NO_VALUES, factor=values)
        elif part == HELD or ply not in self._derived:
            self._log(ply, part, units, values)

    def _log(self, ply: Ply, part: int, units: Units, values: Any, factor: float = 1) -> None:
        """Store a change, or a keyframe if the reader would have too much to replay."""
        if units is None:
            self._store(ply, part, None, values, keyframe=True)
            return
        size, key = ply.drive.size, (self._numbers[ply], part)
        # To the reader, any change costs a few thousand values, and a fade an eighth of the ply.
        cost = 2048 + (units.size if factor == 1 else size // 8)
        self._since_keyframe[key] = self._since_keyframe.get(key, 0) + cost
        if self._since_keyframe[key] >= KEYFRAME_EVERY * max(size, _SMALL):
            self._keyframe(ply, part, always=True)
        else:
            self._store(ply, part, units, values, factor=factor)

    def _keyframe(self, ply: Ply, part: int, always: bool = False) -> None:
        """Store the units that are not at rest: if there are any, or `always`."""
        parts = {DRIVE: ply.drive, HELD: ply.held, CONSTANTS: self._derived.get(ply)}
        values = np.asarray(parts[part]).ravel()
        active = values != (FREE if part == HELD else 1 if ply.gates else 0)
        count = np.count_nonzero(active)
        if 2 * count > values.size:
            self._store(ply, part, None, values.copy(), keyframe=True)
        elif count or always:
            self._store(ply, part, np.flatnonzero(active), values[active], keyframe=True)

    def _store(
        self,
        ply: Ply,
        part: int,
        units: Units,
        values: Any,
        keyframe: bool = False,
        factor: float = 1,
    ) -> None:
        number, values = self._numbers[ply], values.ravel()
        if keyframe:
            self._since_keyframe[number, part] = 0
        if ply.gates and values.size > 1:  # A gate's neighbours are mostly equal.
            runs, values = _runs(np.arange(values.size) if units is None else units, values)
        elif units is None:
            runs = np.array([[0, ply.drive.size]], np.int32)
        else:
            runs = runs_of(units)
        self._pending.append((int(ply.clock.now), number, part, keyframe, factor, runs, values))
        self.pending_bytes += values.nbytes + runs.nbytes + 400

    def describe(self, store: Store) -> None:
        """Append the names and axes of the plies that are new."""
        if not self._undescribed:
            return
        plies, self._undescribed = self._undescribed, []
        axes = [axis for ply in plies for axis in (ply.y, ply.x)]
        features, height, width = zip(*(ply.shape for ply in plies), strict=True)
        index = {
            "name": [ply.name for ply in plies],
            "features": features,
            "height": height,
            "width": width,
            "gates": [ply.gates.name if ply.gates else "" for ply in plies],
            "listed": [self._wanted(ply.name) for ply in plies],
        }
        places = {
            "centre": np.concatenate([axis.centre for axis in axes]),
            "first_pixel": np.concatenate([axis.first for axis in axes]),
            "last_pixel": np.concatenate([axis.last for axis in axes]),
        }
        store.append("signals/index", index)
        store.append("signals/features", {"name": [name for ply in plies for name in ply.features]})
        store.append("signals/axes", places)


def runs_of(units: Ints) -> Array:
    """Join neighbouring units into rows of a start and a length."""
    return _runs(units, _NO_VALUES)[0]


@kernel
def _runs(units: Ints, values: Floats) -> tuple[Array, Floats]:
    """Join neighbouring units into runs: if given values, runs of one value, which come too."""
    runs, levels = np.empty((units.size, 2), np.int32), np.empty(values.size, np.float32)
    count = first = 0
    for i in range(1, units.size + 1):
        if (
            i == units.size
            or units[i] != units[i - 1] + 1
            or (values.size and values[i] != values[i - 1])
        ):
            runs[count, 0], runs[count, 1] = units[first], i - first
            if values.size:
                levels[count] = values[first]
            count, first = count + 1, i
    return runs[:count].copy(), levels[:count].copy()
