"""A set of plies on one clock, and the competitions that are held in them."""

from collections.abc import Callable, Generator, Sequence
from typing import Any
from weakref import WeakSet

import numpy as np
import simpy
from numpy.typing import ArrayLike

from neurosim.core.arrays import Doubles, Ints
from neurosim.core.errors import InputError
from neurosim.engine.arithmetic import Shape, gate_of
from neurosim.engine.clock import Clock, Process
from neurosim.engine.observer import Observer
from neurosim.engine.ply import Cell, Ply, Unit
from neurosim.engine.probe import Probe
from neurosim.engine.sheet import Cause
from neurosim.wta import Competition, Rule
from neurosim.wta.alone import MAX_STEPS

OPEN = np.float32(1)


class Unsettled(InputError):
    """A competition ran out of steps."""


class Network:
    """Plies that exchange activations over discrete steps.

    Attributes
    ----------
    env, rng
        The SimPy environment, and the one random generator.
    stage
        A short label for what attention is doing, which is recorded at each step.

    Examples
    --------
    >>> from neurosim.engine import Pool
    >>> network = Network()
    >>> retina = network.ply("retina", (1, 4, 4), values=2.0)
    >>> pooled = network.ply("pooled", (1, 2, 2)).connect(Pool(retina, window=2))
    >>> network.step()
    >>> pooled.unit(0, 1, 1).activation
    2.0
    """

    def __init__(self, seed: int = 0) -> None:
        self.env, self.rng = Clock(), np.random.default_rng(seed)
        self.plies: dict[str, Ply] = {}
        self.observers: list[Observer] = []
        self._ticking = False
        self.stage = ""
        self._due: dict[Ply, Cause] = {}
        self._reading: dict[Ply, Cause] = {}
        self._generators: WeakSet[Process] = WeakSet()

    @property
    def now(self) -> int:
        """The current step. Step 0 is the state in which the network was built."""
        return int(self.env.now)

    @property
    def quiet(self) -> bool:
        """Whether no process is waiting for a time to come, and no change is on its way."""
        return self.env.busy_until <= self.now and not any(self._due.values())

    def ply(
        self,
        name: str,
        shape: Shape,
        values: ArrayLike | None = None,
        features: Sequence[str] | None = None,
    ) -> Ply:
        """Add a ply of shape (feature, y, x), at rest or with the given values."""
        return self._add(self._new_ply(name, shape, values, features))

    def _new_ply(
        self, name: str, shape: Shape, values: ArrayLike | None, features: Sequence[str] | None
    ) -> Ply:
        if not name.isidentifier() or len(name.encode()) > 48 or name in self.plies:
            raise InputError(
                f"{name!r} cannot name a ply; use a new name of up to 48 letters, digits and _"
            )
        if len(shape) != 3 or min(shape) < 1:
            raise InputError(f"a ply's shape is (feature, y, x), each at least 1, not {shape}")
        names = [str(index) for index in range(shape[0])] if features is None else features
        if len(names) != shape[0]:
            raise InputError(f"{name} has {shape[0]} features but {len(names)} names for them")
        return Ply(self.note, self.env, self._wake, name, shape, list(map(str, names)), values)

    def _add(self, ply: Ply) -> Ply:
        self.plies[ply.name] = ply
        for observer in self.observers:
            observer.ply_added(ply)
        return ply

    def gate(self, ply: Ply, name: str | None = None) -> Ply:
        """Give the ply that gates another. A new one is open, and by default is named NAME_gate."""
        if ply.gate is None:
            gate = self._new_ply(name or f"{ply.name}_gate", ply.shape, OPEN, ply.features)
            gate.y, gate.x = ply.y, ply.x
            ply.gate_by(gate)
            return self._add(gate)
        return ply.gate

    def process(self, generator: Process) -> simpy.Process:
        """Start a SimPy process. After ``yield env.timeout(n)`` it sees that step complete."""
        self._generators.add(generator)
        return self.env.process(generator)

    def probe(
        self, target: Ply | Cell | Unit, signal: str = "activation", keep: int | None = None
    ) -> Probe:
        """Sample a target's `activation`, `drive` or `gate` now and at every later step."""
        probe = Probe(target, signal, keep)
        probe.step_ended(self.now)
        self.observe(probe)
        return probe

    def observe(self, observer: Observer) -> None:
        """Tell an observer of all that happens, until it is removed from `observers`."""
        self.observers.append(observer)
        if not self._ticking:
            self._ticking = True
            self.env.call(self._end_step, "record", 1)

    def compete(
        self,
        ply: Ply,
        rule: Rule,
        *,
        noise: float = 0.0,
        gating: float = 1.0,
        dwell: int = 0,
        max_steps: int = MAX_STEPS,
        max_restarts: int | None = None,
    ) -> Generator[simpy.Event, Any, list[Unit]]:
        """Let a ply's units compete, in a process: ``winners = yield from compete(ply, rule)``.

        The losers fade in the ply. Its gate stays so for `dwell` steps more, and opens at the step
        after the winners are given, strongest first. If no unit is driven, there are none.

        The gate is recorded as NAME_gate. `noise` is drawn from the network's seed.
        """
        if not isinstance(rule, Rule):
            raise InputError(f"compete takes a rule, such as wta.Decay(theta=0.01), not {rule!r}")
        if not (0 <= gating <= 1 and 0 <= noise < np.inf and dwell >= 0):
            raise InputError("compete needs gating from 0 to 1, and noise and dwell of at least 0")
        everyone, restarts = np.arange(ply.drive.size), 0
        while True:
            heeded = max_restarts is None or restarts < max_restarts
            options = noise, gating, max_steps, [ply] if heeded else []
            won = yield from self.compete_once(ply, rule, everyone, "units", *options)
            if won is not None:
                break
            self.gate(ply).show(None, OPEN, Cause.GATING)
            restarts += 1
        if dwell:
            yield self.env.next("attend", dwell)
        self.gate(ply).change(None, OPEN, Cause.GATING)
        return [ply.unit(*unit) for unit in np.transpose(np.unravel_index(won, ply.shape))]

    def compete_once(
        self,
        ply: Ply,
        rule: Rule,
        units: Ints,
        label: str,
        noise: float,
        gating: float,
        max_steps: int,
        watch: Sequence[Ply],
    ) -> Generator[simpy.Event, Any, Ints | None]:
        """Let those of some units that are driven compete, and leave the gate as they move it.

        Returns the winners' places in `units`, strongest first, or None if it was broken off.
        """
        gate = self.gate(ply)

        def drives() -> Doubles:
            return np.maximum(ply.ungated.take(units), 0, dtype=np.float64)

        entered = np.flatnonzero(drives())
        if not entered.size:
            yield self.env.next("attend")
            return entered
        driven = units[entered]

        def drive() -> Doubles | None:
            now = drives()
            return None if watch and now.max() > now[entered].max() else now[entered]

        def move_gate() -> None:
            gate.show(
                driven, gate_of(competition.shares().astype(np.float32), gating), Cause.GATING
            )

        competition = rule.competition(drives()[entered], None, noise, self.rng)
        competition.signal, competition.label = ply.name, label
        competition.by_feature = ply.shape[0] == 1
        competition.competitors = np.ones((driven.size, 5), np.int64)
        competition.competitors[:, :3] = np.transpose(np.unravel_index(driven, ply.shape))
        yield from self.hold(competition, watch, drive, move_gate, max_steps)
        if competition.outcome != "settled":
            return None
        won = competition.winners
        return entered[won[np.lexsort((-competition.drive[won], -competition.activity[won]))]]

    def hold(
        self,
        competition: Competition,
        watch: Sequence[Ply] = (),
        drive: Callable[[], Doubles | None] | None = None,
        move_gate: Callable[[], None] | None = None,
        max_steps: int = MAX_STEPS,
    ) -> Process:
        """Step a competition once a step. This lasts at least one, and ends in the attend phase.

        If the rule ignores its drive, an intervention in a watched ply breaks the competition off.
        If not, `drive` gives the competitors' present input, or None if they are no longer the
        right ones. Only that, or the loss of all drive, breaks it off.
        """
        started, rule = self.now, competition.rule
        for observer in self.observers:
            observer.competition_started(competition)
        while competition.outcome == "unfinished":
            yield self.env.next("evolve")
            broken = None
            if rule.ignores_drive:
                for ply in watch:
                    if ply.disturbed_at > started:
                        broken = broken or f"{ply.name} changed"
            elif drive is not None:
                if (now := drive()) is None:
                    broken = f"{competition.signal} has other competitors"
                elif not competition.greatest(now)[competition.going].all():
                    broken = f"{competition.signal} lost its drive"
                else:
                    competition.drive = now
            if broken:
                competition.outcome = "restarted"
                self.note("restart", broken)
                break
            if not competition.settled:
                competition.step()
                for observer in self.observers:
                    observer.competition_stepped(competition)
            if move_gate is not None:
                move_gate()
            if competition.settled or competition.elapsed >= max_steps:
                competition.outcome = "settled" if competition.settled else "not converged"
        for observer in self.observers:
            observer.competition_ended(competition)
        yield self.env.phase("attend")
        if competition.outcome == "not converged":
            raise Unsettled(
                f"the rule {rule.name} did not settle in {competition.signal or 'a competition'} "
                f"within {max_steps:,} steps; change its parameters or its `winners`, or allow "
                "more steps with max_wta_steps"
            )

    def note(self, kind: str, detail: str) -> None:
        """Log an event at the current step."""
        for observer in self.observers:
            observer.event(kind, detail)

    def step(self, count: int = 1) -> None:
        """Advance by whole steps."""
        for _ in range(count):
            self.env.advance()

    def dismantle(self) -> None:
        """Stop for good. Values can still be read, and are freed as soon as they are dropped.

        They would otherwise linger in reference cycles until the next full garbage collection.
        """
        for generator in list(self._generators):
            if not generator.gi_running:  # type: ignore[attr-defined]
                generator.close()
        self.env.cancel_calls()
        self.observers.clear()
        for ply in self.plies.values():
            ply.dismantle()

    def _wake(self, ply: Ply, cause: Cause) -> None:
        """Have a ply updated at the next step. A ply that nothing wakes does no work."""
        due = self._due
        if not due:
            self.env.call(self._read, "read", 1)
        if cause >= due.get(ply, cause):
            due[ply] = cause

    def _read(self, event: simpy.Event) -> None:
        self._reading, self._due = self._due, {}
        self.env.call(self._write, "write", 0)
        for ply, cause in self._reading.items():
            ply.read(cause)

    def _write(self, event: simpy.Event) -> None:
        for ply in self._reading:
            ply.write()

    def _end_step(self, event: simpy.Event) -> None:
        self.env.call(self._end_step, "record", 1)
        for observer in self.observers:
            observer.step_ended(self.now)
