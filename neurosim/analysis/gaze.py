"""Score a model's fixations against where people looked."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from tqdm import tqdm

from neurosim.analysis.gaze_data import Viewing as Viewing
from neurosim.analysis.gaze_data import read_gaze as read_gaze
from neurosim.analysis.gaze_fitting import fit_readout as fit_readout
from neurosim.analysis.gaze_human_map import SIGMA as SIGMA
from neurosim.analysis.gaze_human_map import as_pairs
from neurosim.analysis.gaze_human_map import human_map as human_map
from neurosim.analysis.gaze_maps import Maps, map_reader
from neurosim.analysis.gaze_measures import Measures as Measures
from neurosim.analysis.gaze_measures import measures as measures
from neurosim.analysis.gaze_metrics import values_at
from neurosim.analysis.gaze_placement import on_image
from neurosim.analysis.gaze_predictions import at_scale
from neurosim.analysis.gaze_scale import Table, viewings_of
from neurosim.core.arrays import Doubles, Floats
from neurosim.core.errors import InputError
from neurosim.models.model import Model
from neurosim.simulation import run
from neurosim.stimuli.images import load_image

FIXATIONS = 8
"""How many of a model's fixations are scored."""
SEPARATION = 60.0
"""A fixation within this many pixels of an earlier one scores 0."""


def gaze_score(
    human: Doubles,
    fixations: ArrayLike,
    count: int = FIXATIONS,
    separation: float = SEPARATION,
) -> float:
    """Average a `human_map` at the first `count` of (n, 2) fixations, given as x and y.

    One that is missing, off the image, or within `separation` pixels of an earlier one scores 0.
    """
    xy = as_pairs(fixations)[:count]
    near = np.linalg.norm(xy[:, None] - xy, axis=-1) <= separation
    counted = on_image(xy, human.shape[1::-1]) & ~np.tril(near, -1).any(axis=1)
    return float(values_at(human, xy[counted]).sum() / count)


def score_folder(
    folder: Table,
    model: Callable[[Floats], ArrayLike],
    *,
    sigma: float = SIGMA,
    count: int = FIXATIONS,
    separation: float = SEPARATION,
    progress: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """Score a function from an image to its (x, y) fixations on every image of a gaze table.

    `folder` and any further options are those of `measures`. The result has a row for each image:
    its `score`, its number of `human_fixations`, and how many of those were left out as
    `off_image`.
    """
    viewings = viewings_of(folder, **reading)
    return _scores(viewings, lambda _, image: model(image), sigma, count, separation, progress)


def scanpath(model: Model, image: Floats, seed: int = 0) -> list[tuple[float, float]]:
    """Run a model, and give the x and y of each fixation."""
    return [(fixation.x, fixation.y) for fixation in run(model, image, seed=seed).fixations]


def score_model(
    folder: Table,
    model: Model | Maps,
    seed: int = 0,
    count: int = FIXATIONS,
    *,
    sigma: float = SIGMA,
    separation: float = SEPARATION,
    progress: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """Score a model's first `count` fixations, with the options of `score_folder`.

    Saliency maps, given as to `measures`, are scored by their `greedy_fixations`.
    """
    viewings = viewings_of(folder, **reading)
    source = model if isinstance(model, Model) else map_reader(model, viewings)

    def fixate(viewing: Viewing, image: Floats) -> ArrayLike:
        if isinstance(source, Model):
            return scanpath(at_scale(source, viewing).replace(fixations=count), image, seed)
        return greedy_fixations(source(viewing, image), image.shape, count, separation)

    return _scores(viewings, fixate, sigma, count, separation, progress)


def mean_interval(scores: ArrayLike) -> tuple[float, float, float]:
    """Give the mean of per-image scores, and the ends of its 95% t interval (NaN for one image)."""
    values = np.asarray(scores, float)
    half = stats.t.ppf(0.975, values.size - 1) * stats.sem(values) if values.size > 1 else np.nan
    return float(values.mean()), float(values.mean() - half), float(values.mean() + half)


def greedy_fixations(
    saliency: Floats, shape: tuple[int, ...], count: int = FIXATIONS, radius: float = SEPARATION
) -> Doubles:
    """Take a map's maxima in turn, each more than `radius` from those before: (n, 2), x and y.

    The map covers an image of `shape`, in whose pixels the radius and the result are.
    """
    y, x = (
        (np.arange(cells) + 0.5) * pixels / cells - 0.5
        for cells, pixels in zip(saliency.shape, shape[:2], strict=True)
    )
    left = saliency.astype(float)
    found = []
    for _ in range(count):
        row, column = np.unravel_index(left.argmax(), left.shape)
        if left[row, column] == -np.inf:
            break
        found.append((x[column], y[row]))
        left[(x - x[column]) ** 2 + (y[:, None] - y[row]) ** 2 <= radius**2] = -np.inf
    return np.array(found).reshape(-1, 2)


def _scores(
    viewings: list[Viewing],
    fixate: Callable[[Viewing, Floats], ArrayLike],
    sigma: float,
    count: int,
    separation: float,
    progress: bool,
) -> pd.DataFrame:
    rows = []
    for viewing in tqdm(viewings, unit=" images", disable=not progress):
        name, path, fixations = viewing
        image, points = load_image(path), fixations[["x", "y"]].to_numpy()
        try:
            human = human_map(points, image.shape, sigma)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        score = gaze_score(human, fixate(viewing, image), count, separation)
        rows.append((name, score, len(points), np.sum(~on_image(points, image.shape[1::-1]))))
    return pd.DataFrame(rows, columns=["image", "score", "human_fixations", "off_image"])
