"""What all the figures share: colours, axes in image pixels, and saving."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from neurosim.core.arrays import Doubles, Mask
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, replacing
from neurosim.recording.reader import Recording
from neurosim.recording.signals import Signal
from neurosim.viewer.lettering import make_legible

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
WINNER, LOSER, BAND = "#D55E00", "#0072B2", "#E69F00"
CYCLE = ("#D55E00", "#56B4E9", "#009E73", "#E69F00", "#CC79A7", "#0072B2")
SUFFIXES = (".png", ".svg", ".pdf")


def figure(width: float, height: float) -> Figure:
    """Make a figure, of a size in inches, that needs no screen."""
    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def axes(ax: Axes | None) -> Axes:
    """Give `ax`, or the axes of a new pyplot figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.figure(layout="constrained").add_subplot()
    return ax


def save(figure: Figure, path: PathLike, force: bool = False) -> None:
    """Write a figure as PNG, SVG or PDF, by the name's ending."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot write a figure as {path}; end the name in {', '.join(SUFFIXES)}")
    make_legible(figure.findobj(Text))
    with replacing(path, force) as draft:
        figure.savefig(draft)


def image_axes(ax: Axes, recording: Recording) -> None:
    """Fit and label the axes in pixels of the input image."""
    height, width = recording.image_shape
    ax.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5), xlabel="x (px)", ylabel="y (px)")


def show_stimulus(ax: Axes, recording: Recording, step: int = 0) -> None:
    """Draw the stimulus, stretched to the full range of the screen."""
    image, (height, width) = recording.stimulus(step), recording.image_shape
    span = np.ptp(image)
    shown = (image - image.min()) / span if span else np.clip(image, 0, 1)
    ax.imshow(shown, "gray", vmin=0, vmax=1, extent=(-0.5, width - 0.5, height - 0.5, -0.5))
    image_axes(ax, recording)


def borders(signal: Signal) -> tuple[Doubles, Doubles]:
    """Give the x and y, in image pixels, of the lines between a signal's columns and rows."""
    edges = []
    for centres in (signal.x, signal.y):
        half = np.ptp(centres) / (centres.size - 1) / 2 if centres.size > 1 else 0
        half = half or centres[0] + 0.5
        edges.append(np.linspace(centres[0] - half, centres[-1] + half, centres.size + 1))
    return edges[0], edges[1]


def outline(ax: Axes, signal: Signal, mask: Mask, colour: str, width: float = 1.2) -> None:
    """Draw the boundary of a set of a signal's places."""
    x, y = borders(signal)
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    upright = np.c_[x[columns], y[rows], x[columns], y[rows + 1]]
    rows, columns = np.nonzero(np.diff(mask, axis=0, prepend=False, append=False))
    level = np.c_[x[columns], y[rows], x[columns + 1], y[rows]]
    # One line, broken by NaN, draws far sooner than a line for each segment.
    ends = np.pad(np.r_[upright, level], ((0, 0), (0, 2)), constant_values=np.nan).reshape(-1, 2)
    ax.add_artist(Line2D(*ends.T, color=colour, linewidth=width, solid_capstyle="projecting"))


def say(ax: Axes, text: str) -> None:
    """Put a remark where there is nothing to draw."""
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes, color="0.4")
    ax.set_axis_off()
