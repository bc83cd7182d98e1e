"""A competition's activities over time."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from neurosim.core.arrays import Doubles, Ints
from neurosim.models.fixations import TuningFixation
from neurosim.recording.reader import Recording
from neurosim.recording.trial import is_trial
from neurosim.viewer.canvas import BAND, LOSER, WINNER, axes, say
from neurosim.viewer.packing import evenly
from neurosim.viewer.tuning import winning_pyramid

MOST_CURVES = 60
FEW_STEPS = 15  # In a shorter competition each step is marked.
BAND_ALPHA = 0.3
WITHIN, NONE_RECORDED = "within θ", "No competition was recorded."


class Group(NamedTuple):
    """The winners or the losers. `curves` is (competitor, step), for those that are drawn."""

    label: str
    colour: str
    curves: Doubles


class Chart(NamedTuple):
    """What a figure or an animation shows of a competition. `band` is θ below the strongest."""

    title: tuple[str, str]
    steps: Ints
    groups: list[Group]
    band: tuple[float, float] | None
    limits: tuple[float, float]


def telling_competition(recording: Recording, fixation: int = 0) -> int | None:
    """Choose the competition that best explains a fixation: the longest that its winner was in."""
    table = recording.table("competitions")
    if recording.fixations:
        chosen = recording.fixation(fixation)
        table = table[table.start_step < chosen.end_step]
        if isinstance(chosen, TuningFixation):
            table = table[table.feature.isin([-1, winning_pyramid(recording, fixation)])]
            table = table[table.start_step >= chosen.onset_step]
        else:
            return int(table.index[-1]) if len(table) else None
    return int(table.steps[::-1].idxmax()) if len(table) else None


def chart(recording: Recording, table: pd.DataFrame, number: int) -> Chart:
    """Choose the curves and the words for a competition in ``table("competitions")``."""
    history, facts = recording.activities(number), dict(table.loc[number].items())
    winners = facts["winners"]
    # Only the leading losers may have been recorded, and the older formats do not count the rest.
    losers = (facts["entrants"] or facts["competitors"]) - winners
    noun = "loser" if facts["outcome"] == "settled" else "competitor"
    groups: tuple[Group | None, ...] = (
        _group(history[:, winners:], losers, noun, LOSER, exact=facts["entrants"] > 0),
        _group(history[:, :winners], winners, "winner", WINNER, exact=True),
    )
    if is_trial(recording):
        groups = _items_and_give_up(recording, number, noun)
    among = {"across": "all pyramids' winners", "within": "one pyramid"}.get(facts["label"])
    place = ", ".join(dict.fromkeys(filter(None, [among or facts["label"], facts["signal"]])))
    if recording.parameters.get("shot_noise"):
        place += ", with shot noise"
    length = f"{facts['steps']} step{'' if facts['steps'] == 1 else 's'}"
    best = history[0].max()
    return Chart(
        (f"Competition {number} ({place})", f"{facts['rule']}: {facts['outcome']} after {length}"),
        facts["start_step"] + np.arange(len(history)),
        [group for group in groups if group],
        (best - facts["theta"], best) if facts["theta"] else None,
        (min(history.min(), 0), 1.05 * max(history.max(), 0) or 1),
    )


def _items_and_give_up(recording: Recording, number: int, noun: str) -> tuple[Group | None, ...]:
    history, labels = recording.ranked(number)
    item, won = labels["length"] > 0, labels["won"]
    settled = noun == "loser"
    result = f" ({'won' if won[~item].any() else 'lost'})" if settled else ""
    losing, winning = history[:, item & ~won], history[:, item & won]
    return (
        _group(losing, losing.shape[1], "losing item" if settled else "item", LOSER, exact=True),
        _group(winning, winning.shape[1], "winning item", WINNER, exact=True),
        Group(f"give-up unit{result}", "black", history[:, ~item].T),
    )


def _group(history: Doubles, count: int, noun: str, colour: str, exact: bool) -> Group | None:
    if count == 0:
        return None
    curves = evenly(history.T, MOST_CURVES)
    label = f"{'' if exact else 'at least '}{count:,} {noun}{'' if count == 1 else 's'}"
    if len(curves) < count or not exact:
        label += f" ({len(curves)} drawn)"
    return Group(label, colour, curves)


def plot_competition(
    recording: Recording, number: int | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a competition's activities at each step; by default, the first fixation's longest.

    The legend counts all who won and lost, and says how many of them are drawn.
    """
    ax = axes(ax)
    number = telling_competition(recording) if number is None else number
    if number is None:
        say(ax, NONE_RECORDED)
        return ax
    title, steps, groups, band, limits = chart(recording, recording.table("competitions"), number)
    style: dict[str, Any] = {"lw": 1, "alpha": 0.7, "marker": "." if steps.size < FEW_STEPS else ""}
    keys: list[Artist] = []
    for label, colour, curves in groups:
        ax.plot(steps, curves.T, color=colour, **style)
        keys.append(Line2D([], [], color=colour, label=label, **style))
    if band:
        keys.append(ax.axhspan(*band, color=BAND, alpha=BAND_ALPHA, lw=0, label=WITHIN))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_title("\n".join(title), parse_math=False)
    ax.set(xlabel="step", ylabel="activity", ylim=limits)
    curves = np.vstack([group.curves for group in groups])
    rises = curves.max() > curves[:, 0].max()
    legend = ax.legend(handles=keys, fontsize=8, loc="upper left" if rises else "lower left")
    if is_trial(recording):  # Noise makes its curves rise under any rule.
        legend.set_loc("best")
    return ax
