"""Which of a recording's signals to show, and with what. The page and the animation share this."""

from typing import NamedTuple

import numpy as np

from neurosim.core.arrays import Floats
from neurosim.models.fixations import TuningFixation
from neurosim.recording.reader import Recording
from neurosim.recording.trial import is_trial
from neurosim.viewer.tuning import winning_pyramid

PYRAMID = "Pyramid"
_SELECTION = ("saliency", "master", "scale_gate", "regions", "suppression", "candidates", "gate")
_OF_TRIAL = {
    "Priority": ("priority", "guidance", "onset", "inhibition"),
    "Evidence": ("evidence", "gate"),
    "Likeness": ("likeness", "trace"),
}
_MOST_APART = 2  # A signal with more features than this gets one panel and a menu.


class Panel(NamedTuple):
    """A picture of a signal: of one feature, or of whichever is of interest at the time."""

    signal: str
    feature: int | None = None


def has_pyramids(recording: Recording) -> bool:
    """Say whether the layers' features are pyramids, which a beam descends."""
    return "channels" in recording.layout


def zones(recording: Recording) -> dict[str, str]:
    """Give the recorded zone of each layer, by name, from the top down."""
    named = reversed([(layer, f"zone{index}") for index, layer in enumerate(recording.layers)])
    return {layer: zone for layer, zone in named if zone in recording.signals}


def phase(stage: str) -> str:
    """Put a recorded stage into words.

    >>> phase("pyramids 0"), phase("layer 0")
    ('between pyramids at layer 0', 'layer 0')
    """
    layer = stage.removeprefix("pyramids ")
    return stage if layer == stage else f"between pyramids at layer {layer}"


def pyramids(recording: Recording) -> list[int]:
    """Give the pyramid that won each fixation, if the model has pyramids."""
    numbered = enumerate(recording.fixations)
    return [
        winning_pyramid(recording, i) for i, each in numbered if isinstance(each, TuningFixation)
    ]


def groups(recording: Recording) -> dict[str, list[Panel]]:
    """Sort the recorded signals into titled groups, the most telling first."""
    layers, zoned = (
        [name for name in recording.layers if name in recording.signals],
        zones(recording),
    )
    if has_pyramids(recording):
        # A zone is drawn over its layer, or alone if the layer was not recorded.
        drawn = (name if name in layers else zoned.get(name) for name in recording.layers[::-1])
        gates = (f"gate{index}" for index in reversed(range(len(recording.layers))))
        found = {
            PYRAMID: [Panel(name) for name in drawn if name],
            "Gates": [Panel(name) for name in gates if name in recording.signals],
        }
    elif recording.layout.get("windowed"):
        selection = [name for name in _SELECTION if name in recording.signals]
        found = {
            "Saliency and gates": _apart(recording, selection),
            "Classifier": [Panel(name) for name in layers],
        }
    elif is_trial(recording):
        found = {title: _apart(recording, [*names]) for title, names in _OF_TRIAL.items()}
    else:
        found = {"Layers": _apart(recording, layers[::-1])}
    shown = {panel.signal for panels in found.values() for panel in panels} | set(zoned.values())
    others = [name for name in recording.signals if name not in {*shown, eye(recording)}]
    found["Other signals" if shown else "Signals"] = _apart(recording, others)
    return {title: panels for title, panels in found.items() if panels}


def output(recording: Recording) -> str | None:
    """Name the top layer, if it is a row of output units."""
    if has_pyramids(recording) or is_trial(recording):
        return None
    top = next(reversed(recording.layers), None)
    return top if top in recording.signals and recording.stored(top).shape[1:] == (1, 1) else None


def eye(recording: Recording) -> str | None:
    """Name the signal that holds the eye's x and y, which is drawn on the image and is no map."""
    return "eye" if recording.parameters.get("retina") and "eye" in recording.signals else None


def screen_range(recording: Recording) -> tuple[float, float]:
    """Give the values that are shown as black and as white, which hold for every frame."""
    steps = np.unique(recording.table("frames").step)
    extremes = [(image.min(), image.max()) for image in map(recording.stimulus, steps.tolist())]
    low, high = float(np.min(extremes)), float(np.max(extremes))
    return (low, high) if high > low else (0, 1)


def on_screen(image: Floats, low: float, high: float) -> Floats:
    """Give a stimulus as (y, x, 3), from 0 to 1."""
    shown = np.atleast_3d((image - low) / (high - low)).clip(0, 1)
    return np.broadcast_to(shown, (*shown.shape[:2], 3))


def _apart(recording: Recording, names: list[str]) -> list[Panel]:
    panels: list[Panel] = []
    for name in names:
        count, *size = recording.stored(name).shape
        split = count <= _MOST_APART and size != [1, 1]
        panels += [Panel(name, feature) for feature in range(count)] if split else [Panel(name)]
    return panels
