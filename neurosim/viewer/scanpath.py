"""Where attention went."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from neurosim.fixations import TuningFixation
from neurosim.recording.reader import Recording
from neurosim.viewer.canvas import CYCLE, axes, outline, show_stimulus

MOST_NUMBERED = 60


def plot_fixations(recording: Recording, ax: Axes | None = None) -> Axes:
    """Draw each fixation's winning RFs on the stimulus, numbered from 0 at the strongest.

    Only the first 60 are drawn, since more would hide the image.
    """
    ax, fixations = axes(ax), recording.fixations[:MOST_NUMBERED]
    show_stimulus(ax, recording, fixations[0].onset_step if fixations else 0)
    for index, fixation in enumerate(fixations):
        colour, centre = CYCLE[index % len(CYCLE)], (fixation.x, fixation.y)
        offset = np.array([11.0, 0.0])
        if isinstance(fixation, TuningFixation):
            angle = fixation.orientation or 0.0
            offset = 12 * np.array([-np.sin(np.radians(angle)), np.cos(np.radians(angle))])
            if "zone0" in recording.signals:
                outline(ax, recording.stored("zone0"), recording.pass_zone(index), colour, 1.4)
            else:
                size = fixation.length, fixation.thickness
                corner = centre[0] - size[0] / 2, centre[1] - size[1] / 2
                box = Rectangle(corner, *size, angle=-angle, rotation_point="center")
                box.set(fill=False, edgecolor=colour, linewidth=1.4)
                ax.add_patch(box)
        height, width = recording.image_shape
        if np.dot(offset, (width / 2 - centre[0], centre[1] - height / 2)) < 0:
            offset = -offset  # Towards the middle, so that the number stays inside the axes.
        ax.annotate(
            str(index),
            centre,
            tuple(offset),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=8,
            bbox={"boxstyle": "circle,pad=0.15", "fc": "white", "ec": colour, "lw": 1.4},
        )
    total = len(recording.fixations)
    shown = f"The first {len(fixations)} of {total}" if total > len(fixations) else str(total)
    ax.set_title(f"{shown} fixation{'' if total == 1 else 's'}")
    return ax
