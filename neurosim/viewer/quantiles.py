"""Models' reaction-time quantiles and error rates, drawn over the data's."""

import textwrap
from collections.abc import Mapping
from itertools import cycle
from math import ceil
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from neurosim.core.files import printable
from neurosim.viewer import canvas

MOST_PANELS = 24
_MOST_COLUMNS = 4
_MOST_TICKS = 8
_COLOURS = (canvas.WINNER, canvas.LOSER, "#009E73", "#CC79A7", canvas.BAND)
_DATA: dict[str, Any] = {"color": "0.1", "ls": "", "marker": "o", "ms": 4, "zorder": 3}


def quantile_figure(data: pd.DataFrame, models: Mapping[str, pd.DataFrame]) -> Figure:
    """Draw summaries of trials: each model's quantiles as lines, over the data's as points.

    The x axis is the numeric condition with most levels, or else the last condition. Each
    combination of the others has a panel, up to 24, with its error rates underneath.
    """
    conditions = data.index.to_frame(index=False)
    numeric = [name for name, values in conditions.items() if _is_scale(values)]
    across = max(numeric, key=lambda name: conditions[name].nunique(), default=data.index.names[-1])
    levels = sorted(conditions[across].unique())
    x = conditions[across] if numeric else conditions[across].map(levels.index)
    panels, columns = _panels(conditions.drop(columns=across))
    rows = ceil(min(len(panels), MOST_PANELS) / columns)
    figure = canvas.figure(max(3.7 * columns, 5.5), 3.7 * rows + 0.6)
    grid = figure.add_gridspec(2 * rows, columns, height_ratios=[4, 1] * rows)
    series = [(data, _DATA)] + [
        (_aligned(model, data), {"color": colour, "lw": 1.2, "ls": dashes})
        for model, colour, dashes in zip(models.values(), cycle(_COLOURS), cycle(("-", "--", ":")))
    ]
    first: dict[tuple[str, ...], Axes] = {}
    strips: list[Axes] = []
    for place, panel in enumerate(panels[:MOST_PANELS]):
        row, column = divmod(place, columns)
        setting = panel.iloc[0:1].to_dict("records")[0] if panel.shape[1] else {}
        # One task may take ten times as long as another, so each has its own scale.
        words = tuple(value for value in setting.values() if isinstance(value, str))
        times = figure.add_subplot(grid[2 * row, column], sharey=first.get(words))
        first.setdefault(words, times)
        errors = figure.add_subplot(
            grid[2 * row + 1, column], sharex=times, sharey=strips[0] if strips else None
        )
        strips.append(errors)
        own = x[panel.index].sort_values()
        for summary, style in series:
            part = summary.iloc[own.index]
            # A line through one point would not be seen.
            marked = {"marker": "_" if len(own) == 1 else "", "ms": 16} | style
            times.plot(own.to_numpy(), part.filter(regex=r"^q\d+$").to_numpy(), **marked)
            errors.plot(own.to_numpy(), part.errors.to_numpy(), clip_on=False, **marked)
        times.set_title(_title(setting), fontsize=10, parse_math=False)
        times.tick_params(labelbottom=False)
        errors.set_xlabel(_label(across), parse_math=False)
        if not numeric:
            errors.set_xticks(range(len(levels)), map(_label, levels), parse_math=False)
            errors.set_xlim(-0.5, len(levels) - 0.5)
        elif len(levels) <= _MOST_TICKS:
            errors.set_xticks(levels)
        if column == 0:
            times.set_ylabel("correct RT quantiles (ms)")
            errors.set_ylabel("errors (%)")
    strips[0].set_ylim(0, max(1.1 * strips[0].get_ylim()[1], 1))
    strips[0].yaxis.set_major_locator(MaxNLocator(3, integer=True))
    keys = [Line2D([], [], **style) for _, style in series]
    legend = figure.legend(
        keys, ["data"] * len(keys), loc="outside lower center", ncols=columns + 1
    )
    # Named afterwards, since a legend drops a label that starts with an underscore.
    for text, name in zip(legend.get_texts()[1:], models, strict=True):
        text.set(text=_label(name), parse_math=False)
    if len(panels) > MOST_PANELS:
        figure.suptitle(f"The first {MOST_PANELS} of {len(panels)} panels")
    figure.align_ylabels()
    return figure


def _is_scale(values: pd.Series) -> bool:
    """Tell numbers that vary from words, flags and constants."""
    levels = set(values)
    return pd.api.types.is_numeric_dtype(values) and len(levels) > 1 and levels != {0, 1}


def _panels(others: pd.DataFrame) -> tuple[list[pd.DataFrame], int]:
    """Group the conditions into panels, in reading order, and give the number of columns."""
    if others.shape[1] == 0:
        return [others], 1
    leading, *rest = others.columns
    panels = [panel for _, panel in others.groupby([*rest, leading], observed=True)]
    columns = others[leading].nunique()
    if 1 < columns <= _MOST_COLUMNS and len(panels) == others.nunique().prod():
        return panels, columns
    return panels, ceil(len(panels) / ceil(len(panels) / _MOST_COLUMNS))


def _aligned(model: pd.DataFrame, data: pd.DataFrame) -> pd.DataFrame:
    if model.index.nlevels > 1:
        model = model.reorder_levels(data.index.names)
    return model.reindex(data.index)


def _title(setting: Mapping[str, object]) -> str:
    parts = (
        value if isinstance(value, str) else f"{name} = {value:g}"
        for name, value in setting.items()
    )
    return _label(", ".join(parts), 40)


def _label(text: object, width: int = 24) -> str:
    return textwrap.fill(printable(str(text)), width, max_lines=3)
