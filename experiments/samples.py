"""Seeded samples of stimuli, and means over them with 95% intervals."""

from functools import cache

import numpy as np
import pandas as pd
from skimage import data

from experiments.scenes import polygon_scene
from neurosim.stimuli.images import as_image, luminance, resize
from neurosim.stimuli.polygons import draw

PHOTOGRAPHS = (
    *("camera", "astronaut", "rocket", "coffee", "chelsea", "coins"),
    *("brick", "clock", "page", "grass", "moon", "immunohistochemistry"),
)
SEED = 1999


@cache
def grey(name):
    """Give one of the pictures that scikit-image ships."""
    return luminance(as_image(getattr(data, name)()))


def photographs(count, size=187):
    """Yield square crops of the photographs in turn, each with the name of its source."""
    for index in range(count):
        rng, name = np.random.default_rng([SEED, 0, index]), PHOTOGRAPHS[index % len(PHOTOGRAPHS)]
        image = grey(name)
        side = int(min(image.shape) * rng.uniform(0.6, 1))
        y, x = (rng.integers(extent - side + 1) for extent in image.shape)
        yield name, resize(image[y : y + side, x : x + side].copy(), (size, size))


def drawings(count):
    """Yield scenes of two polygons, each with a number of its own."""
    for index in range(count):
        yield index, draw(*polygon_scene(np.random.default_rng([SEED, 1, index])))


def means(trials, by):
    """Give each measure's mean and bootstrap interval for each group, as a long table.

    It is the `source` that is resampled, since crops of one photograph are not independent.
    """
    rows = []
    for key, group in pd.DataFrame(trials).groupby(by, sort=False, dropna=False):
        sources = group.drop(columns=by).astype({"source": str}).set_index("source").astype(float)
        for measure, values in sources.items():
            totals = values.dropna().groupby("source").agg(["sum", "count"]).to_numpy()
            if len(totals):
                rng = np.random.default_rng(SEED)
                sums, counts = rng.choice(totals, (2000, len(totals))).sum(axis=1).T
                low, high = np.percentile(sums / counts, [2.5, 97.5])
                row = {"measure": measure, "mean": values.mean(), "low": low, "high": high}
                rows.append(dict(zip(by, key, strict=True)) | row)
    return pd.DataFrame(rows)


def pick(table, **wanted):
    """Give the rows that have some values."""
    return table[(table[list(wanted)] == pd.Series(wanted)).all(axis=1)]


def quote(table, form=".0%", **wanted):
    """Write one mean, with its interval unless the trials were all alike."""
    rows = pick(table, **wanted)
    if rows.empty:
        return "no cases"
    (row,) = rows.itertuples()
    if row.low == row.high:
        return f"{row.mean:{form}}"
    return f"{row.mean:{form}} ({row.low:{form}} to {row.high:{form}})"


def band(ax, x, rows, **style):
    """Draw means as a line, and their intervals as a band."""
    (line,) = ax.plot(x, rows["mean"], marker="o", markersize=4, **style)
    ax.fill_between(x, rows.low, rows.high, color=line.get_color(), alpha=0.15, linewidth=0)
