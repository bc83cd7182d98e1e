"""Logging competitions: who took part, each activity that changed, and who won."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neurosim.core.arrays import Array, Doubles, Ints, ranges
from neurosim.recording.store import Store
from neurosim.wta import Competition


@dataclass(slots=True)
class _Entry:
    """A competition's place in the file. Each of its groups is a row of the index."""

    competition: Competition
    start_step: int
    fixation: int
    first_number: int
    first_competitor: int
    latest: Doubles


class CompetitionLog:
    """Holds what is yet to be written. The work of tabulating it is done in bulk, at a flush."""

    def __init__(self) -> None:
        self._running: dict[Competition, _Entry] = {}
        self._started: list[tuple[Ints, Doubles, Doubles]] = []
        self._ended: list[_Entry] = []
        self._updates: list[tuple[int, Ints, Doubles]] = []
        self._numbers = self._competitors = self.pending_bytes = 0

    def start(self, competition: Competition, step: int, fixation: int) -> None:
        """Note the competitors, their drive and their first activities."""
        activity, described = competition.activity, competition.competitors
        places = step, fixation, self._numbers, self._competitors
        self._running[competition] = _Entry(competition, *places, activity)
        if described is None:
            described = np.tile([0, 0, 0, 1, 1], (activity.size, 1))
            described[:, 2] = np.arange(activity.size)
        self._started.append((described, competition.drive, activity))
        self._numbers += competition.steps.size
        self._competitors += activity.size
        self.pending_bytes += 80 * activity.size

    def update(self, competition: Competition, step: int) -> None:
        """Note the activities that have changed."""
        if entry := self._running.get(competition):
            changed = (competition.activity != entry.latest).nonzero()[0]
            entry.latest = competition.activity
            self._updates.append((step, changed + entry.first_competitor, entry.latest[changed]))
            self.pending_bytes += 16 * changed.size + 300

    def end(self, competition: Competition) -> None:
        """Note the outcome."""
        if competition in self._running:
            self._ended.append(self._running.pop(competition))

    def end_all(self) -> None:
        """Note the competitions that the end of the run has cut short."""
        for competition in list(self._running):
            self.end(competition)

    def flush(self, store: Store) -> None:
        """Append what is pending."""
        if self._started:
            described, drive, activity = map(np.concatenate, zip(*self._started, strict=True))
            names = "feature", "y", "x", "length", "thickness", "drive", "activity"
            columns = dict(zip(names, (*described.T, drive, activity), strict=True))
            store.append("competitions/competitors", columns)
        if self._updates:
            steps, changed, values = zip(*self._updates, strict=True)
            counts = np.array(list(map(len, values)))
            first = store.rows["competitions/values"] + np.cumsum(counts) - counts
            columns = {"competitor": np.concatenate(changed), "value": np.concatenate(values)}
            store.append("competitions/values", columns)
            store.append(
                "competitions/updates", {"step": steps, "first_value": first, "values": counts}
            )
        if self._ended:
            _append_outcomes(store, self._ended)
        self._started, self._ended, self._updates, self.pending_bytes = [], [], [], 0


def _append_outcomes(store: Store, entries: list[_Entry]) -> None:
    held = [entry.competition for entry in entries]
    groups = np.array([each.steps.size for each in held])

    def each_group(values: list[Any]) -> Array:
        return np.repeat(values, groups)

    first = np.concatenate([each.bounds[:-1] for each in held])
    sizes = np.concatenate([each.bounds[1:] for each in held]) - first
    first += each_group([entry.first_competitor for entry in entries])
    won = np.concatenate([each.won & (each.outcome == "settled") for each in held])
    winners = np.add.reduceat(won, np.cumsum(sizes) - sizes, dtype=np.int64)
    features = [
        each.competitors[each.bounds[:-1], 0]
        if each.by_feature and each.competitors is not None
        else np.full(each.steps.size, -1)
        for each in held
    ]
    index = {
        "competition": ranges(np.array([entry.first_number for entry in entries]), groups),
        "fixation": each_group([entry.fixation for entry in entries]),
        "label": each_group([each.label for each in held]),
        "signal": each_group([each.signal for each in held]),
        "feature": np.concatenate(features),
        "rule": each_group([each.rule.name for each in held]),
        "theta": np.concatenate([each.theta for each in held]),
        "start_step": each_group([entry.start_step for entry in entries]),
        "steps": np.concatenate([each.steps for each in held]),
        "outcome": each_group([each.outcome for each in held]),
        "winners": winners,
        "competitors": sizes,
        "entrants": np.concatenate(
            [np.diff(each.bounds) if each.entrants is None else each.entrants for each in held]
        ),
        "first_competitor": first,
        "first_winner": store.rows["competitions/winners"] + np.cumsum(winners) - winners,
    }
    store.append("competitions/winners", {"competitor": ranges(first, sizes)[won]})
    store.append("competitions/index", index)
