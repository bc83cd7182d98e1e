"""A recording's selections, as `neurosim.analysis.selections` gives them from a running model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from neurosim.core.arrays import Doubles, Ints
from neurosim.models.fixations import Fixation
from neurosim.models.selection import Outcome, Selection, nearest
from neurosim.recording.reader import Recording


def recorded_selections(recording: Recording) -> Iterator[Selection]:
    """Yield each selection. Where its pass zone was not recorded, the fixation stands for it."""
    table, events = recording.table("competitions").reset_index(), recording.table("events")
    restarts = np.append(-1, events.step[events.kind == "restart"])
    settled = dict(list(table[table.outcome == "settled"].groupby("fixation")))
    for index, fixation in enumerate(recording.fixations):
        held = settled.get(index, table[:0])
        if held.empty and index > min(settled, default=np.inf):
            continue  # It is a second look at what was selected before.
        since = restarts[np.searchsorted(restarts, fixation.end_step) - 1]
        rows = held[held.start_step >= max(since, fixation.onset_step)].to_dict("records")
        rows = rows or held.to_dict("records")
        members = [recording.ranked(row["competition"])[1] for row in rows]
        outcomes = [_outcome(recording, *pair) for pair in zip(rows, members, strict=True)]
        last = (rows[-1]["signal"], members[-1]) if rows else ("", {})
        pyramid = int(members[-1]["feature"][0]) if rows else 0
        yield Selection(fixation, outcomes, pyramid, *_attended(recording, fixation, *last))


def _outcome(recording: Recording, row: dict[str, Any], members: dict[str, Any]) -> Outcome:
    signal, feature = row["signal"], row["feature"]
    apart = feature >= 0 and (
        signal not in recording.signals or recording.stored(signal).shape[0] > 1
    )
    pyramid = feature if apart else None
    return Outcome.of(signal, pyramid, members["drive"], row["winners"], row["steps"])


def _attended(
    recording: Recording, fixation: Fixation, held_in: str, members: dict[str, Any]
) -> tuple[Ints, Doubles, Doubles]:
    if signal := recording.attended():
        marks = signal.at(fixation.end_step).max(axis=0)
        zone = marks == marks.max(initial=1)  # A zone marks those that lost with a lower value.
    elif held_in in recording.signals and "channels" not in recording.layout:
        signal, won = recording.stored(held_in), members["won"]
        zone = np.zeros(signal.shape[1:], bool)
        zone[members["y"][won], members["x"][won]] = True
    else:
        y, x = (np.arange(size, dtype=float) for size in recording.image_shape)
        return np.array([nearest(fixation, y, x)]), y, x
    return np.flatnonzero(zone), signal.y, signal.x
