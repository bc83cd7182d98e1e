"""Following a simulation from one selection to the next."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from neurosim.core.arrays import Doubles, Floats, Ints
from neurosim.engine import Axis, Observer
from neurosim.engine.arithmetic import FREE
from neurosim.engine.sheet import Cause
from neurosim.models.fixations import Fixation
from neurosim.models.model import Model
from neurosim.models.parameters import MAX_RUN_STEPS
from neurosim.models.selection import Outcome, Selection, nearest
from neurosim.simulation import Simulation
from neurosim.wta import Competition


class Follower(Observer):
    """Collects a simulation's selections.

    Attributes
    ----------
    state, began
        The values from which the latest selection began, by ply, and the step at which it did.
    """

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.state: dict[str, Floats] = {}
        self._outcomes: list[Outcome] = []
        self._last: Competition | None = None
        self.began, self._working = -1, set[str]()
        simulation.network.observe(self)

    def competition_started(self, competition: Competition) -> None:
        if not self._outcomes:
            self._begin(self.simulation.now)
        elif self.simulation.attention.state() is None:
            # What the controller has changed since is part of its choice, and not of the state.
            plies = self.simulation.network.plies
            for name in list(self.state):
                if plies[name].changed_at > self.began and not plies[name].fading:
                    self._working.add(name)
                    del self.state[name]
        self._last, self._first_drive = competition, competition.drive

    def event(self, kind: str, detail: str) -> None:
        if kind == "restart":
            self._outcomes = []

    def competition_ended(self, competition: Competition) -> None:
        if competition.outcome != "settled":
            return
        rfs = competition.competitors
        ply = self.simulation.network.plies.get(competition.signal)
        apart = competition.by_feature and ply is not None and ply.shape[0] > 1
        for group, (start, stop) in enumerate(pairwise(competition.bounds.tolist())):
            pyramid = int(rfs[start, 0]) if apart and rfs is not None else None
            counts = int(competition.won[start:stop].sum()), int(competition.steps[group])
            drive = self._first_drive[start:stop]
            self._outcomes.append(Outcome.of(competition.signal, pyramid, drive, *counts))

    def __iter__(self) -> Iterator[Selection]:
        while not self.simulation.finished:
            if selection := self.step():
                yield selection

    def step(self) -> Selection | None:
        """Advance a step, and give the selection that it completes, if any."""
        simulation, count = self.simulation, len(self.simulation.attention.fixations)
        simulation.step()
        if simulation.attention.idle and len(simulation.attention.fixations) == count:
            self._outcomes = []
        if len(simulation.attention.fixations) == count or (self._last and not self._outcomes):
            return None
        fixation = simulation.attention.fixations[count]
        if self._last is None:  # The model chooses without a competition.
            self._begin(fixation.onset_step)
        outcomes, self._outcomes = self._outcomes, []
        return Selection(fixation, outcomes, *self._where(fixation))

    def _begin(self, step: int) -> None:
        attention, self.began = self.simulation.attention, step
        plies = attention.state() or [p for p in attention.network.plies.values() if not p.gates]
        self.state = {
            ply.name: ply.ungated.copy() for ply in plies if ply.name not in self._working
        }

    def _where(self, fixation: Fixation) -> tuple[int, Ints, Doubles, Doubles]:
        attention, last, pyramid = self.simulation.attention, self._last, 0
        attended = attention.attended()
        if last is not None and last.competitors is not None:
            won = last.competitors[last.winners]
            pyramid = int(won[last.drive[last.winners].argmax(), 0])
            if attended is None and (ply := attention.network.plies.get(last.signal)):
                attended = ply, np.zeros(ply.shape[1:], bool)
                attended[1][won[:, 1], won[:, 2]] = True
        pixels = (Axis.over(size, size) for size in attention.image_shape)
        rows, columns = (attended[0].y, attended[0].x) if attended else pixels
        y, x = rows.centre, columns.centre
        passed = np.flatnonzero(attended[1]) if attended else np.array([nearest(fixation, y, x)])
        return pyramid, passed, y, x


def selections(simulation: Simulation) -> Iterator[Selection]:
    """Run a simulation to its end, yielding each selection as it is completed."""
    return iter(Follower(simulation))


class ClampedRun:
    """A simulation that is clamped to another's states, and says what its rule selects there."""

    def __init__(self, model: Model, image: Floats, seed: int) -> None:
        endless = model.replace(fixations=None, steps=MAX_RUN_STEPS, max_restarts=None)
        self._follower, self._patience = (
            Follower(Simulation(endless, image, seed=seed)),
            model.steps,
        )

    def select(self, state: Mapping[str, Floats]) -> Selection | None:
        """Select once, with time stopped at a state."""
        simulation = self._follower.simulation
        attention, plies, held = simulation.attention, simulation.network.plies, simulation.now
        for name, ply in plies.items():
            if name in state or ply.held is not None:
                ply.change(None, state.get(name, FREE), Cause.ABRUPT, "held")
        # An idle model takes at most a step for each ply to notice the new state.
        while not attention.idle or simulation.now <= held + len(plies):
            selection = self._follower.step()
            if selection and self._follower.began > held:
                return selection
            if attention.stop_reason or simulation.now > held + 2 * self._patience + 1000:
                break
        return None
