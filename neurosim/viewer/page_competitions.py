"""The competitions on a page: a sample of each one's competitors, with their places and curves."""

from itertools import pairwise
from typing import Any

import numpy as np

from neurosim.core.arrays import Array
from neurosim.recording.reader import Recording
from neurosim.recording.trial import is_trial
from neurosim.viewer import panels
from neurosim.viewer.packing import evenly

MOST_WINNERS, MOST_LOSERS, MOST_LEADERS = 8, 16, 4
MOST_SAMPLES, MOST_COMPETITIONS = 100, 20_000
CURVE_LEVELS = 1000
_PLACE = "feature", "y", "x", "length", "thickness"


def competitions(recording: Recording, budget: float, notes: list[str]) -> list[dict[str, Any]]:
    """Describe the competitions. Those of pyramids that lost are the first to be left out."""
    table = recording.table("competitions").reset_index()
    winner = table.fixation.map(dict(enumerate(panels.pyramids(recording))))
    aside = (table.feature >= 0) & winner.notna() & (table.feature != winner)
    kept, whole = [], is_trial(recording)
    for row in table.iloc[np.argsort(aside, kind="stable")[:MOST_COMPETITIONS]].to_dict("records"):
        row |= _members(*recording.ranked(row["competition"]), whole)
        # A number takes about two characters once compressed, and a row's other facts about 60.
        budget -= 60 + 2 * sum(map(len, row["members"]))
        if budget < 0:
            break
        kept.append(row)
    if len(kept) < len(table):
        notes.append(
            f"Competitions: {len(kept):,} of {len(table):,} are kept: the earliest, and those "
            "that led to a fixation before the others."
        )
    return sorted(kept, key=lambda row: row["competition"])


def _members(history: Array, labels: dict[str, Array], whole: bool) -> dict[str, Any]:
    """Give a row for each competitor that is drawn: won, its place, its drive, and its curve.

    A trial's competition is kept `whole`, since each competitor is marked at each step.
    """
    steps, won = np.arange(len(history)), labels["won"]
    samples = steps if whole else evenly(steps, MOST_SAMPLES)
    history, low, best = history[samples], min(float(history.min()), 0), float(history.max())
    leaders = history.argmax(axis=1)
    chosen = np.unique(
        np.concatenate(
            [
                evenly(np.flatnonzero(won), MOST_WINNERS),
                evenly(np.flatnonzero(~won), MOST_LOSERS),
                evenly(np.unique(leaders), MOST_LEADERS),
                np.arange(won.size if whole else 0),
            ]
        )
    )
    drive = float(labels["drive"].max())
    levels = np.rint(history[:, chosen].T * CURVE_LEVELS / (max(best, -low) or 1))
    shares = np.rint(labels["drive"][chosen] * CURVE_LEVELS / (drive or 1))
    facts = np.column_stack([won[chosen], *(labels[name][chosen] for name in _PLACE), shares])
    rows = zip(facts.astype(int).tolist(), levels.astype(int).tolist(), strict=True)
    return {
        "low": low,
        "best": best,
        "drive": drive,
        "samples": samples.tolist(),
        "members": [fact + _until_steady(curve) for fact, curve in rows],
    }


def _until_steady(curve: list[int]) -> list[int]:
    """Drop the repeats of a curve's last value.

    >>> _until_steady([5, 5, 2, 0, 0]), _until_steady([9, 9])
    ([5, 5, 2, 0], [9])
    """
    moves = [index for index, (old, new) in enumerate(pairwise(curve), 1) if old != new]
    return curve[: max(moves, default=0) + 1]
