"""The page of figures that `neurosim compare` writes."""

import textwrap

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from neurosim.core.files import printable
from neurosim.recording.reader import Recording
from neurosim.viewer import canvas
from neurosim.viewer.scanpath import plot_fixations

_CONDITIONS = {"same state": ("from the same state", "#009E73"), "free": ("free-running", "0.35")}
_COSTS = {
    "winners_per_competition": "Winners per competition",
    "steps_to_settle": "Steps to settle",
}


def comparison_sheet(
    first: Recording, second: Recording, table: pd.DataFrame, title: str = ""
) -> Figure:
    """Draw both scanpaths, and a comparison's table selection by selection."""
    figure = canvas.figure(13, 9.5)
    lines = (textwrap.fill(line, 140) for line in title.splitlines())
    figure.suptitle(printable("\n".join(lines)), parse_math=False)
    grid = figure.add_gridspec(2, 1, height_ratios=[5.5, 3.3])
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    ending = "_steps_to_settle"
    rules = [column.removesuffix(ending) for column in table if column.endswith(ending)]
    names = [rule.replace("_", "-") for rule in rules]
    for ax, recording, name in zip(top.subplots(1, 2), (first, second), names, strict=True):
        plot_fixations(recording, ax)
        ax.set_title(f"{name}: {ax.get_title()}")
    overlap, distance, winners, steps = panels = bottom.subplots(1, 4, sharex=True)
    for condition, (label, colour) in _CONDITIONS.items():
        rows = table[table.condition == condition]
        for ax, values in ((overlap, rows.overlap), (distance, rows.distance)):
            ax.plot(rows.selection, values, color=colour, label=label)
            faces = [colour if agree else "white" for agree in rows.agree]
            ax.scatter(rows.selection, values, 24, facecolors=faces, edgecolors=colour, zorder=3)
    overlap.set(title="Overlap of pass zones", ylim=(-0.05, 1.05))
    overlap.yaxis.set_major_formatter(PercentFormatter(1))
    distance.set(title="Distance between fixations (px)")
    distance.legend(title="filled: the rules agree", fontsize=8, title_fontsize=8)
    free = table[table.condition == "free"]
    for ax, (name, heading) in zip((winners, steps), _COSTS.items(), strict=True):
        for rule, label, colour in zip(rules, names, (canvas.WINNER, canvas.LOSER), strict=True):
            ax.plot(free.selection, free[f"{rule}_{name}"], ".-", color=colour, label=label)
        ax.set_title(heading)
    if (free.filter(like="winners_per_competition") > 10).any(axis=None):
        winners.set_yscale("log")
    steps.set_ylim(bottom=0)
    steps.legend(fontsize=8)
    for ax in panels:
        ax.set_xlabel("selection")
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return figure
