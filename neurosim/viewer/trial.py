"""Figures of a reaction-time trial, and what they share with its page and its animation."""

from collections import defaultdict
from collections.abc import Iterator
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from neurosim.core.arrays import Doubles
from neurosim.core.errors import InputError
from neurosim.recording.reader import Recording
from neurosim.recording.trial import Look, RecordedTrial, is_trial
from neurosim.viewer import canvas
from neurosim.viewer.callouts import Callout, Callouts

EVIDENCE_LIMITS = -0.16, 1.16  # There is room beyond each bound for an item's letter.
TIME = "ms since the clock started"
_COLOURS = (canvas.WINNER, "#009E73", "#CC79A7", canvas.LOSER, canvas.BAND, "#56B4E9")
_ACCEPTED, _OTHER = "#F07F2D", "#56B4E9"  # Light enough to carry black letters.
_MOST_LISTED = 4


def colours(trial: RecordedTrial) -> list[str]:
    """Give each response's colour."""
    return [_COLOURS[index % len(_COLOURS)] for index in range(len(trial.targets))]


def ring_radius(recording: Recording) -> float:
    """Give the size, in pixels, of a ring round an item: a little less than a cell."""
    return 0.42 * float(min(np.divide(recording.image_shape, recording.stored("gate").shape[1:])))


def time_span(recording: Recording, trial: RecordedTrial) -> tuple[float, float]:
    """Give the times that an axis needs, for the whole run, the clock's start and the key press."""
    first, last = trial.ms(0), max(trial.ms(recording.steps), trial.rt_ms or 0)
    margin = 0.02 * (last - first) or 1
    return first - margin, last + margin


def moments(trial: RecordedTrial) -> Iterator[tuple[float, str]]:
    """Yield the times that are marked on that axis, with their names."""
    yield 0, "clock starts"
    if trial.rt_ms is not None:
        yield trial.rt_ms, "key press"


def times(trial: RecordedTrial, look: Look) -> Doubles:
    """Give the time of each of a look's steps."""
    return np.linspace(trial.ms(look.start), trial.ms(look.stop), len(look.evidence))


def letters(trial: RecordedTrial) -> list[tuple[int, float, str]]:
    """Give the step, height and text of a label off each curve's end. Those that meet share one."""
    names = defaultdict(list)
    for look in trial.looks:
        level = round(float(look.evidence[-1].max()), 1)
        height = -0.08 if look.fate == "rejected" else level + 0.08
        names[look.stop, height].append(trial.items[look.item].name)
    return [(step, height, ",".join(each)) for (step, height), each in names.items()]


def plot_evidence(recording: Recording, ax: Axes | None = None) -> Axes:
    """Draw a trial's evidence about each attended item, with the clock's start and the response."""
    if not is_trial(recording):
        raise InputError(
            f"{recording.path} has no evidence to draw; record one with Experiment.trial"
        )
    ax, trial = canvas.axes(ax), RecordedTrial(recording)
    for look in trial.looks:
        when = times(trial, look)
        for curve, colour in zip(look.evidence.T, colours(trial), strict=True):
            ax.plot(when, curve, color=colour, lw=1.4, marker="o", ms=3, markevery=[-1])
    for step, height, name in letters(trial):
        ax.text(trial.ms(step), height, name, ha="center", va="center", fontsize=8)
    if not trial.looks:
        ax.text(
            0.5, 0.75, "No item was attended.", ha="center", transform=ax.transAxes, color="0.4"
        )
    for bound in (0, 1):
        ax.axhline(bound, color="0.5", lw=0.8, zorder=0)
    for time, name in moments(trial):
        ax.axvline(time, color="0.2", lw=1, ls="--")
        # Under the curves, which may cross the line here.
        ax.text(time, 0.5, name, rotation=90, ha="right", va="center", zorder=1)
    keys = [Line2D([], [], color=colour) for colour in colours(trial)]
    labels = [f"for “{name}”" for name in trial.targets]
    for text in ax.legend(keys, labels, loc="center left", bbox_to_anchor=(1, 0.5)).get_texts():
        text.set_parse_math(False)
    ax.set_yticks([0, 0.5, 1], ["reject: 0", "0.5", "accept: 1"])
    ax.set(xlim=time_span(recording, trial), ylim=EVIDENCE_LIMITS, xlabel=TIME, ylabel="evidence")
    ax.set_title(fill(trial.outcome, 120), parse_math=False)
    return ax


def plot_items(recording: Recording, ax: Axes, fixation: int | None) -> Axes:
    """Ring the items that won, on the frame that starts the clock or that ends a fixation."""
    trial = RecordedTrial(recording)
    step = trial.zero if fixation is None else recording.fixation(fixation).end_step
    step, radius = min(step, recording.steps), ring_radius(recording)
    canvas.show_stimulus(ax, recording, step)
    callouts = []
    for number, item in enumerate(trial.items):
        if looks := [each for each in trial.looks if each.item == number and each.won]:
            colour = _ACCEPTED if looks[-1].fate == "accepted" else _OTHER
            listed = [str(each.fixation) for each in looks]
            listed[_MOST_LISTED:] = ["…"] * (len(listed) > _MOST_LISTED)
            ax.add_patch(Circle((item.x, item.y), radius, fill=False, color=colour, lw=1.6))
            text = f"{item.name}: {', '.join(listed)}"
            up = 1 if item.y > 2 * radius else -1
            callouts.append(Callout(text, item.x, item.y - up * radius, colour, 90 * up))
    if callouts:
        ax.add_artist(Callouts(ax, callouts))
    title = "Attended items, and in which fixations" if callouts else "No item was attended"
    if any(each.fate == "accepted" and each.won for each in trial.looks):
        title += "\norange: taken for a target"
    ax.set_title(title + (f"\non the frame at step {step}" * (recording.count("frames") > 1)))
    return ax
