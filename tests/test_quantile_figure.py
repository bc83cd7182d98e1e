import io

import numpy as np
import pandas as pd
import pytest

from neurosim.viewer.quantiles import quantile_figure

QUANTILES = ["q10", "q30", "q50", "q70", "q90"]


def summary(seed=0, **design):
    index = pd.MultiIndex.from_product(design.values(), names=list(design))
    values = np.random.default_rng(seed).uniform(1, 50, (len(index), 6))
    index = index if len(design) > 1 else index.get_level_values(0)
    return pd.DataFrame(values, index, [*QUANTILES, "errors"])


def test_each_panel_shows_its_own_conditions():
    design = {"task": ["a", "b", "c"], "set_size": [3, 6, 18], "present": [0, 1]}
    data = summary(**design)
    models = {name: summary(seed, **design) for seed, name in enumerate("xyz", 1)}
    wider = pd.concat([models["z"], summary(**design | {"set_size": [12]})])
    axes = quantile_figure(data, models | {"z": wider.swaplevel()}).axes
    assert len(axes) == 12
    for times, errors in zip(axes[::2], axes[1::2], strict=True):
        place = times.get_subplotspec()
        task, present = "abc"[place.colspan.start], place.rowspan.start // 2
        assert times.get_title() == f"{task}, present = {present}"
        parts = [each.loc[task, :, present] for each in (data, *models.values())]
        assert [list(line.get_ydata()) for line in times.lines] == [
            list(part[name]) for part in parts for name in QUANTILES
        ]
        assert [list(line.get_ydata()) for line in errors.lines] == [list(p.errors) for p in parts]
        assert {tuple(line.get_xdata()) for line in times.lines} == {(3, 6, 18)}
        assert [line.get_linestyle() == "None" for line in errors.lines] == [True] + [False] * 3


@pytest.mark.parametrize(
    ("design", "across", "ticks", "panels"),
    [
        ({"valid": [0, 1]}, "valid", ["0", "1"], 1),
        ({"soa_ms": [100], "valid": [0, 1]}, "valid", ["0", "1"], 1),
        ({"load": [2, 4], "soa_ms": [10, 20, 50]}, "soa_ms", ["10", "20", "50"], 2),
        ({"pay": ["$^$"], "$_$": ["$1^$", "b"]}, "$_$", ["$1^$", "b"], 1),
    ],
)
def test_the_axis_suits_the_design_and_words_stay_text(design, across, ticks, panels):
    data = summary(**design)
    figure = quantile_figure(data, {"_$x^$": data * np.nan})
    figure.savefig(io.BytesIO())
    assert len(figure.axes) == 2 * panels
    assert figure.axes[1].get_xlabel() == across
    assert [label.get_text() for label in figure.axes[1].get_xticklabels()] == ticks
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["data", "_$x^$"]


def test_too_many_panels_are_cut_and_the_figure_says_so():
    figure = quantile_figure(summary(word=list(map(str, range(25))), size=[2, 4]), {})
    assert len(figure.axes) == 48
    assert figure.get_suptitle() == "The first 24 of 25 panels"
