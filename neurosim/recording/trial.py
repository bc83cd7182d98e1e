"""A recorded reaction-time trial: what was attended, the evidence about it, and the response."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from string import ascii_uppercase
from typing import Any, Literal, NamedTuple

import numpy as np

from neurosim.core.arrays import Floats
from neurosim.models.fixations import TrialFixation
from neurosim.recording.reader import Recording

Fate = Literal["accepted", "rejected", "skipped", "undecided"]


class Item(NamedTuple):
    """A thing in the display: its letter, its cell in the plies, and its place in pixels."""

    name: str
    row: int
    column: int
    x: float
    y: float


@dataclass(frozen=True)
class Look:
    """The evidence that one item gathered in one fixation.

    Attributes
    ----------
    item, won
        Its number, and whether it won. A loser gathers evidence too if `gating` is below 1.
    evidence
        (step, response), from the step `start` to the step `stop`.
    fate
        An item is "skipped" if it is so inhibited that it can gather nothing.
    """

    fixation: int
    item: int
    won: bool
    start: int
    stop: int
    evidence: Floats
    fate: Fate


def is_trial(recording: Recording) -> bool:
    """Say whether a recording declares itself a trial."""
    return {"trial", "items", "timed_from_step"} <= {*recording.layout} and all(
        isinstance(each, TrialFixation) for each in recording.fixations[:1]
    )


class RecordedTrial:
    """What a recording says of its trial.

    Attributes
    ----------
    targets, absent
        The responses that gather evidence, and the one for giving up, if there is one.
    zero
        The step at which the clock starts.
    decision
        The fixation that led to a response, if any did.
    """

    def __init__(self, recording: Recording) -> None:
        self._recording, layout = recording, recording.layout
        self.task: str = layout["trial"]["task"]
        self.condition: dict[str, Any] = layout["trial"]["condition"]
        self.answer: str = layout["trial"]["answer"]
        self.targets = list(recording.stored("evidence").features)
        self.absent: str | None = layout.get("absent")
        self.zero: int = layout["timed_from_step"]
        self.ms_per_step: float = recording.parameters["ms_per_step"]
        self.items = [Item(_letter(n), **each) for n, each in enumerate(layout["items"])]
        last = next(reversed(recording.fixations), None)
        self.decision = last if isinstance(last, TrialFixation) and last.response else None
        self.looks = list(self._looks())

    @property
    def response(self) -> str | None:
        """The key, if one was chosen."""
        return self.decision.response if self.decision else None

    @property
    def rt_ms(self) -> float | None:
        """When it is pressed, by the trial's clock."""
        return self.decision.rt_ms if self.decision else None

    @property
    def pressed_at(self) -> int | None:
        """The step in which it is pressed. A run may be stopped before that."""
        return None if self.rt_ms is None else self.zero + ceil(self.rt_ms / self.ms_per_step)

    @property
    def setting(self) -> str:
        """The task and the condition."""
        return f"{self.task}: {', '.join(f'{k} = {v}' for k, v in self.condition.items())}"

    @property
    def outcome(self) -> str:
        """The response, its time, whether it was right, and how it came about."""
        correct = f"The correct answer was “{self.answer}”."
        if not self.decision:
            return f"No response ({self._recording.stop_reason}). {correct}"
        mark = "correct." if self.response == self.answer else f"wrong. {correct}"
        words = f"Responded “{self.response}” after {self.rt_ms:.0f} ms: {mark}"
        meant = self.decision.verdict if self.decision.items else self.absent
        if meant is None:
            words += " It was a guess, after giving up."
        elif meant != self.response:
            words += f" It was a slip of the finger: “{meant}” was meant."
        elif not self.decision.items:
            words += " The search was given up."
        if (self.pressed_at or 0) > self._recording.steps:
            words += " The recording ends before the key press."
        return words

    def ms(self, step: int) -> float:
        """Give a step's time by the trial's clock."""
        return (step - self.zero) * self.ms_per_step

    def _looks(self) -> Iterator[Look]:
        recording, steps = self._recording, np.arange(self._recording.steps + 1)
        rows, columns = np.array([(each.row, each.column) for each in self.items]).T
        gates, evidence = (
            signal.read(steps).reshape(steps.size, *signal.shape)[..., rows, columns]
            for signal in map(recording.stored, ("gate", "evidence"))
        )
        ends = dict(enumerate(each.end_step for each in recording.fixations))
        table = recording.table("competitions").query("outcome == 'settled'")
        for held in table.reset_index().to_dict("records"):
            labels = recording.ranked(held["competition"])[1]
            placed = labels["won"] & (labels["length"] > 0)
            winners = {*zip(labels["y"][placed], labels["x"][placed], strict=True)}
            start, fixation = held["start_step"] + max(held["steps"], 1), held["fixation"]
            end = ends.get(fixation, recording.steps)
            if not winners or start > end:
                continue
            for item in np.flatnonzero(gates[start, 0]).tolist():
                shut = np.flatnonzero(gates[start : end + 1, 0, item] == 0)
                stop = start + int(shut[0]) if shut.size else end
                curve, won = evidence[start : stop + 1, :, item], (rows[item], columns[item])
                fate = self._fate(self.items[item], stop, curve[-1].max(), bool(shut.size))
                yield Look(fixation, item, won in winners, start, stop, curve, fate)

    def _fate(self, item: Item, stop: int, evidence: float, shut: bool) -> Fate:
        if shut:
            return "skipped" if evidence > 0 else "rejected"
        chosen = self.decision and (self.decision.x, self.decision.y, self.decision.end_step)
        return "accepted" if chosen == (item.x, item.y, stop) else "undecided"


def _letter(number: int) -> str:
    """Name an item. Letters keep items apart from fixations, which have numbers.

    >>> _letter(0), _letter(25), _letter(26)
    ('A', 'Z', 'AA')
    """
    before, last = divmod(number, len(ascii_uppercase))
    return (_letter(before - 1) if before else "") + ascii_uppercase[last]
