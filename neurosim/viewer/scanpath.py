"""Where attention went."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from scipy import ndimage

from neurosim.core.arrays import Mask
from neurosim.models.fixations import GazeFixation, ShapeFixation, TuningFixation
from neurosim.recording.reader import Recording
from neurosim.recording.signals import Signal
from neurosim.recording.trial import is_trial
from neurosim.viewer.callouts import Callout, Callouts
from neurosim.viewer.canvas import axes, outline, show_stimulus
from neurosim.viewer.trial import plot_items

MOST_NUMBERED = 30
# Light enough to carry a black number.
COLOURS = ("#F07F2D", "#56B4E9", "#2FBF8F", "#E8C51C", "#DB8FBB", "#A79BF2", "#A5CF4F")


def plot_fixations(
    recording: Recording, ax: Axes | None = None, fixation: int | None = None
) -> Axes:
    """Draw each fixation's winning RFs, or its gate, on the stimulus, numbered from 0.

    A filled badge points at the fixation, and a hollow one at each further piece of its pass zone.
    Only the first 30 fixations are drawn, since more would hide the image. A moving stimulus is
    shown as it was when `fixation`, by default the first, began. In a trial, the attended items
    are ringed instead.
    """
    if is_trial(recording):
        return plot_items(recording, axes(ax), fixation)
    ax, fixations = axes(ax), recording.fixations[:MOST_NUMBERED]
    step = recording.fixation(fixation or 0).onset_step if fixations or fixation is not None else 0
    show_stimulus(ax, recording, step)
    callouts: list[Callout] = []
    for index, each in enumerate(fixations):
        callout = Callout(str(index), each.x, each.y, COLOURS[index % len(COLOURS)])
        if isinstance(each, GazeFixation) and each.duration_ms is not None:
            callout = callout._replace(text=f"{index}: {each.duration_ms:.0f} ms")
        if isinstance(each, TuningFixation):
            callouts += _mark_winners(ax, recording, index, each, callout)
        elif isinstance(each, ShapeFixation):
            callouts.append(_mark_gate(ax, recording, each, callout))
        else:
            callouts.append(callout)
    if callouts:
        ax.add_artist(Callouts(ax, sorted(callouts, key=lambda each: not each.filled)))
    if len(callouts) > len(fixations):
        _caption(ax, "hollow: a further piece of the pass zone")
    elif (
        fixations and isinstance(fixations[0], TuningFixation) and "zone0" not in recording.signals
    ):
        _caption(ax, "strongest winners only: no zone recorded")
    total = len(recording.fixations)
    shown = f"The first {len(fixations)} of {total}" if total > len(fixations) else str(total)
    title = f"{shown} fixation{'' if total == 1 else 's'}"
    if recording.count("frames") > 1:
        title += f", on the frame at step {step}"
    ax.set_title(title)
    return ax


def _mark_winners(
    ax: Axes, recording: Recording, index: int, fixation: TuningFixation, callout: Callout
) -> list[Callout]:
    """Outline the pass zone, and label each piece of it."""
    angle, (x, y) = fixation.orientation or 0.0, (fixation.x, fixation.y)
    beside = callout._replace(side=angle + 90)
    if "zone0" not in recording.signals:
        size = fixation.length, fixation.thickness
        corner = x - size[0] / 2, y - size[1] / 2
        box = Rectangle(corner, *size, angle=-angle, rotation_point="center")
        box.set(fill=False, edgecolor=callout.colour, linewidth=1.4)
        ax.add_patch(box)
        return [beside]
    signal, zone = recording.stored("zone0"), recording.pass_zone(index)
    outline(ax, signal, zone, "0.15", 2.4)  # A dark edge sets the colour off from a photograph's.
    outline(ax, signal, zone, callout.colour, 1.3)
    hollow = callout._replace(text=str(index), side=30, filled=False)
    others = _other_pieces(signal, zone, x, y)
    return [beside, *(hollow._replace(x=x, y=y) for x, y in others)]


def _other_pieces(signal: Signal, zone: Mask, x: float, y: float) -> Iterator[tuple[float, float]]:
    """Yield a point in each piece of a zone, except the piece that is nearest to (x, y)."""
    pieces, count = ndimage.label(zone, np.ones((3, 3)))
    if count < 2:
        return
    rows, columns = np.nonzero(zone)
    places, owners = np.c_[signal.x[columns], signal.y[rows]], pieces[rows, columns]
    own = owners[np.linalg.norm(places - (x, y), axis=1).argmin()]
    for piece in np.unique(owners[owners != own]):
        # The centre of a bent piece lies outside it.
        members = places[owners == piece]
        yield tuple(members[np.linalg.norm(members - members.mean(axis=0), axis=1).argmin()])


def _mark_gate(
    ax: Axes, recording: Recording, fixation: ShapeFixation, callout: Callout
) -> Callout:
    """Label a low-frequency look above its gate and a high-frequency one below."""
    y, above = fixation.y, fixation.scale == "low"
    if "gate" in recording.signals:
        gate = recording.stored("gate")
        passed = gate.at(fixation.end_step)[0] > 0
        outline(ax, gate, passed, callout.colour, 1.4)
        if passed.any():
            y = gate.y[passed.any(axis=1)][0 if above else -1]
    text = f"{callout.text}: {fixation.noun or '?'}"
    return callout._replace(text=text, y=y, side=90 if above else -90)


def _caption(ax: Axes, text: str) -> None:
    below = ax.annotate(text, (0.5, 0), (0, -3), ax.xaxis.label, "offset points")
    below.set(ha="center", va="top", fontsize=8, color="0.3")
