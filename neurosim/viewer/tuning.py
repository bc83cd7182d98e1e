"""The beam of selective tuning in one layer."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from neurosim.models.fixations import TuningFixation
from neurosim.recording.reader import Recording
from neurosim.viewer.canvas import LOSER, WINNER, axes, borders, image_axes, outline


def winning_pyramid(recording: Recording, fixation: int) -> int:
    """Give the index of the pyramid that holds a fixation's strongest winner."""
    chosen = recording.fixation(fixation)
    assert isinstance(chosen, TuningFixation)
    channels = [tuple(channel) for channel in recording.layout["channels"]]
    return channels.index((chosen.feature, chosen.orientation))


def plot_layer(recording: Recording, layer: int, fixation: int = 0, ax: Axes | None = None) -> Axes:
    """Draw a layer of the pyramid that won a fixation, with its pass and inhibit zones."""
    ax, signal = axes(ax), recording.stored(layer)
    pyramid, step = winning_pyramid(recording, fixation), recording.fixation(fixation).end_step
    values, (x, y) = signal.at(step)[pyramid], borders(signal)
    shown = ax.imshow(values, "gray_r", vmin=0, extent=(x[0], x[-1], y[-1], y[0]))
    ax.figure.colorbar(shown, ax=ax, label="activation", shrink=0.7)
    if f"zone{layer}" in recording.signals:
        zone = recording.stored(f"zone{layer}").at(step)[pyramid]
        outline(ax, signal, np.asarray(zone > 0), LOSER)
        outline(ax, signal, np.asarray(zone > 1), WINNER, 1.6)
        keys = [Line2D([], [], color=colour) for colour in (WINNER, LOSER)]
        low = recording.fixation(fixation).y > recording.image_shape[0] / 2
        names = "pass zone", "inhibit zone"
        ax.legend(keys, names, fontsize=8, loc="upper left" if low else "lower left")
    image_axes(ax, recording)
    size = f"{signal.shape[2]}×{signal.shape[1]}"
    ax.set_title(f"Layer {layer} ({size}) of “{signal.features[pyramid]}”", parse_math=False)
    return ax
