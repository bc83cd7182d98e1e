"""One trial as a model, so that it can be stepped, disturbed and recorded like any other."""

from dataclasses import dataclass
from math import ceil
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from neurosim.core.arrays import Floats
from neurosim.engine import Axis
from neurosim.engine.clock import Process
from neurosim.models.attention import STEP_LIMIT, Attention, Setup
from neurosim.models.fixations import TrialFixation
from neurosim.models.model import Model
from neurosim.models.participant.measuring import Measured
from neurosim.models.participant.parameters import Participant
from neurosim.models.participant.plies import ItemPlies, Layout, read
from neurosim.models.participant.responding import GAVE_UP
from neurosim.models.participant.trials import Stage, Trials
from neurosim.wta import Competition


@dataclass(frozen=True)
class Given:
    """A measured display and its seed. `facts` only go into the recording."""

    layout: Layout
    display: Measured
    seed: int
    block: str
    facts: dict[str, Any]


class OneTrial(Participant, Model):
    """A participant in front of one display."""

    name: ClassVar[str] = Participant.name

    given: Any = Field(exclude=True)

    def as_json(self, exclude_unset: bool = False) -> dict[str, Any]:
        values = super().as_json(exclude_unset)
        return {name: value for name, value in values.items() if name not in self.unused}

    def build(self, setup: Setup) -> Attention:
        return _Watched(self, setup)


class _Watched(Attention):
    """A batch of one, which reports what it does."""

    fixation_type = TrialFixation

    def __init__(self, model: OneTrial, setup: Setup) -> None:
        super().__init__(model, setup)
        self._given: Given = model.given
        layout, display = self._given.layout, self._given.display
        plies = ItemPlies(self.network, model, layout, display, np.array([0]))
        for ply in self.network.plies.values():
            ply.y, ply.x = map(Axis.over, setup.shape, ply.shape[1:])
        self._trials = Trials(self.network, model, layout, plies, np.array([self._given.seed]))
        self._trials.describe = self._describe
        self._places = display.places[0] * setup.shape - 0.5
        self.layers = [plies.guidance, plies.priority, plies.evidence]
        row, column = np.divmod(plies.units[0], layout.grid[1])
        self.layout = {
            "trial": self._given.facts,
            "items": [
                {"row": r, "column": c, "x": x, "y": y}
                for r, c, (y, x) in zip(row, column, self._places, strict=True)
            ],
            "absent": layout.absent,
            "timed_from_step": self._trials.onsets[layout.timed_from],
            "alertness": self._trials.responder.alertness[0],
        }
        # The give-up unit is at no place, so it has no extent.
        self._competitors = np.zeros((layout.items + 1, 5), np.int64)
        self._competitors[:-1, 1], self._competitors[:-1, 2] = row, column
        self._competitors[:-1, 3:] = 1

    def next_frame(self, image: Floats) -> None:
        """Do nothing, since every frame has been measured."""

    def attend(self) -> Process:
        trials, network = self._trials, self.network
        onset, reported, before = 0, 0, Stage.READY
        while trials.going:
            yield network.env.next("attend")
            trials.step()
            stage = Stage(trials.stage[0])
            if trials.selections[0] > reported and stage != Stage.IDENTIFY:
                self.report(self._fixation(stage, onset))
                reported, before = reported + 1, Stage.READY  # A rest may end as it begins.
            if stage == Stage.SELECT and before != Stage.SELECT:
                onset = network.now
            network.stage, before = "inhibit" if stage == Stage.READY else stage.name.lower(), stage
        if before != Stage.RESPOND:
            self.stop_reason = STEP_LIMIT
            return
        response, rt_ms = self._response()
        pressed_at = self.layout["timed_from_step"] + ceil(rt_ms / self.model.ms_per_step)
        yield from self.wait(pressed_at - network.now)
        network.note("response", f"{response} after {rt_ms:.0f} ms")
        self.stop_reason = f"responded after {rt_ms:.0f} ms"

    def _describe(self, competition: Competition) -> None:
        competition.signal, competition.label = self._trials.plies.priority.name, "items"
        competition.competitors, competition.by_feature = self._competitors, True
        self._competition = competition

    def _response(self) -> tuple[str, float]:
        trials, motor_ms = self._trials, self.model.motor_time(self._given.block)
        (key,) = trials.responder.keys(trials.decision)
        (rt_ms,) = trials.responder.times(trials.decision, trials.decided_at, motor_ms)
        return self._given.layout.responses[key], rt_ms

    def _fixation(self, stage: Stage, onset: int) -> TrialFixation:
        """Report the item that was taken for a target, or else the strongest that won."""
        trials, won = self._trials, self._competition.won[:-1]
        (decision,), strength = trials.decision, self._competition.activity[:-1]
        verdict, strength = "rejected" if won.any() else "rested", np.where(won, strength, -np.inf)
        if decision == GAVE_UP:
            verdict = "gave up"
        elif stage == Stage.RESPOND:
            # If `gating` is below 1, the item need not have won.
            verdict, plies = self._given.layout.targets[decision], trials.plies
            passed = read(plies.gate, plies.units[0]) > 0
            strength = np.where(passed, read(plies.evidence, plies.votes[0, :, decision]), 0)
        centre = (np.array(self.image_shape) - 1) / 2
        y, x = self._places[strength.argmax()] if won.any() else centre
        response = self._response() if stage == Stage.RESPOND else (None, None)
        return TrialFixation(x, y, onset, self.network.now - onset, won.sum(), verdict, *response)
