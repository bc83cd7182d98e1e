"""The usual summary of reaction times: each observer's quantiles, averaged, with the error rate."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from neurosim.core.arrays import Doubles
from neurosim.core.errors import InputError

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
COLUMNS = [f"q{round(100 * each)}" for each in QUANTILES]
LIMITS = (200, 8000)
FEWEST = len(QUANTILES)
"""An observer with fewer trials in a condition would pull its outer quantiles to the middle."""

_log = logging.getLogger("neurosim")
_INVERTED = 60  # Percent errors. Guessing gives 50.


def summarise(
    trials: pd.DataFrame, by: Sequence[str], limits: tuple[float, float] = LIMITS
) -> pd.DataFrame:
    """Summarise each condition, giving every observer the same weight.

    Only trials within `limits` (ms, inclusive) count, and `trials` is their number. `q10` to `q90`
    and `mean_ms` are of the correct ones, averaged over `observers`. `errors` is a percentage.
    What has no trial to rest on is NaN. A table without `subject` is one observer's.

    >>> trials = pd.DataFrame({"valid": 1, "correct": [1, 1, 0, 1], "rt_ms": [300, 400, 500, 90]})
    >>> summarise(trials, ["valid"]).loc[1, ["q10", "q50", "trials"]].tolist()
    [310.0, 350.0, 3.0]
    """
    if "subject" in trials:
        return average(by_observer(trials, by, limits))
    return _cells(trials, by, limits).drop(columns="correct")


def by_observer(
    trials: pd.DataFrame, by: Sequence[str], limits: tuple[float, float] = LIMITS
) -> pd.DataFrame:
    """Give `summarise`'s columns before averaging, indexed by the conditions and then `subject`.

    An observer with under five correct trials in a condition has NaN for its times, and with under
    five trials for its errors too, unless nobody there has more.
    """
    cells = _cells(_with_subject(trials), [*by, "subject"], limits)
    counts = cells[["correct", "trials"]]
    few = counts < counts.groupby(level=list(by)).transform("max").clip(upper=FEWEST)
    cells.loc[few.correct, [*COLUMNS, "mean_ms"]] = np.nan
    cells.loc[few.correct, "observers"] = 0
    cells.loc[few.trials, "errors"] = np.nan
    return cells.drop(columns="correct")


def average(observers: pd.DataFrame) -> pd.DataFrame:
    """Average rows of `by_observer` into a summary. A row that is repeated counts each time."""
    groups = observers.groupby(level=observers.index.names[:-1])
    return (
        groups[[*COLUMNS, "mean_ms", "errors"]].mean().join(groups[["trials", "observers"]].sum())
    )


def halves(trials: pd.DataFrame, by: Sequence[str], seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split each observer's trials in each condition at random. An odd one goes to either half."""
    rng = np.random.default_rng(seed)
    cell, index = _numbered(_with_subject(trials), [*by, "subject"])
    turn = np.empty(len(trials), int)
    turn[np.lexsort((rng.random(len(trials)), cell))] = np.arange(len(trials))
    first = (turn + rng.integers(2, size=len(index))[cell]) % 2 == 0
    return trials[first], trials[~first]


def rmse(model_summary: pd.DataFrame, data_summary: pd.DataFrame) -> float:
    """Give the root-mean-square error, in ms, over the quantiles that the data have.

    It is infinite if the model lacks one, so that a fit gains nothing by failing to answer.
    """
    data = data_summary[COLUMNS].dropna()
    if model_summary.index.nlevels > 1:
        model_summary = model_summary.reorder_levels(data.index.names)
    misses = model_summary[COLUMNS].reindex(data.index).to_numpy() - data.to_numpy()
    return float(
        np.sqrt(np.mean(misses**2)) if misses.size and np.isfinite(misses).all() else np.inf
    )


def check_usable(
    trials: pd.DataFrame, by: Sequence[str], limits: tuple[float, float] = LIMITS
) -> None:
    """Stop if a table cannot be fitted, and warn of observers who may bias its summary."""
    if trials.empty:
        raise InputError("the table has no trials; give it a row for each")
    within, span = trials.rt_ms.between(*limits), f"{limits[0]:g} to {limits[1]:g} ms"
    if within.mean() < 0.5:
        raise InputError(
            f"{1 - within.mean():.0%} of the times lie outside {span}, and their median is "
            f"{trials.rt_ms.median():g} ms; check their unit (--column rt_s=HEADING reads seconds)"
        )
    if (errors := 100 * (1 - trials.correct[within].mean())) > _INVERTED:
        raise InputError(
            f"{errors:.0f}% of the trials are errors, so `correct` looks inverted; write 1 for a "
            "correct response and 0 for an error"
        )
    cells = _cells(_with_subject(trials), [*by, "subject"], limits)
    counts = cells.correct.groupby(level=list(by)).agg(["median", "max"])
    if (none := counts["max"] == 0).any():
        raise InputError(
            f"{_named(by, none.idxmax())} has no correct trial from {span}; check how `correct` "
            "is coded there, or remove that condition"
        )
    if (few := counts["median"] < 2 * FEWEST).any():
        raise InputError(
            f"{_named(by, few.idxmax())} has a median of {counts['median'][few].iloc[0]:g} correct "
            f"trials for each observer, but quantiles of each half need {2 * FEWEST}; remove that "
            "condition, merge it with another, or pool observers with --condition subject=all"
        )
    _warn_of_observers(cells, trials, by)


def _warn_of_observers(cells: pd.DataFrame, trials: pd.DataFrame, by: Sequence[str]) -> None:
    counts = cells.correct.unstack("subject")
    # Different people often do different tasks, so only a gap within a task is remarked on.
    tasks = [name for name in by if not pd.api.types.is_numeric_dtype(trials[name])]
    took_part = counts.groupby(level=tasks).transform("count") > 0 if tasks else True
    gaps = (counts.fillna(0) < FEWEST) & took_part
    if gaps.any(axis=None):
        _log.warning(
            "neurosim: some conditions, such as %s, are averaged without observers who have under "
            "%d correct trials there (%.200s), so differences between conditions are partly "
            "differences between people",
            _named(by, gaps.any(axis=1).idxmax()),
            FEWEST,
            ", ".join(map(str, gaps.columns[gaps.any()])),
        )
    totals = cells[["correct", "trials"]].groupby(level="subject").sum()
    wrong = 100 * (totals.trials - totals.correct) > _INVERTED * totals.trials
    if wrong.any():
        _log.warning(
            "neurosim: some observers are mostly wrong (%.200s); check if their keys were swapped",
            ", ".join(map(str, totals.index[wrong])),
        )


def _named(by: Sequence[str], condition: object) -> str:
    values = condition if isinstance(condition, tuple) else (condition,)
    return ", ".join(f"{name} = {value}" for name, value in zip(by, values, strict=True))


def _with_subject(trials: pd.DataFrame) -> pd.DataFrame:
    return trials if "subject" in trials else trials.assign(subject="1")


def _numbered(trials: pd.DataFrame, by: Sequence[str]) -> tuple[NDArray[np.intp], pd.Index]:
    """Give each row the number of its combination of `by`, and those combinations, sorted."""
    levels, codes = [], []
    for name in by:
        code, values = pd.factorize(trials[name], use_na_sentinel=False)
        # Plain values, so that categorical and text columns give the same index.
        rank, level = pd.factorize(pd.Index(values.tolist()), sort=True, use_na_sentinel=False)
        levels.append(level)
        codes.append(rank[code])
    shape = [max(len(level), 1) for level in levels]
    cell, found = pd.factorize(np.ravel_multi_index(codes, shape), sort=True)
    index = pd.MultiIndex(levels, np.unravel_index(found, shape), names=by)
    return cell, index if len(by) > 1 else index.get_level_values(0)


def _cells(trials: pd.DataFrame, by: Sequence[str], limits: tuple[float, float]) -> pd.DataFrame:
    """Summarise each combination of `by` as one observer's, and count its `correct` trials."""
    cell, index = _numbered(trials, by)
    times = trials.rt_ms.to_numpy(float)
    within = (times >= limits[0]) & (times <= limits[1])
    total = np.bincount(cell[within], minlength=len(index))
    kept = np.flatnonzero(within & trials.correct.to_numpy(bool))
    cell, times = cell[kept], times[kept]
    correct = np.bincount(cell, minlength=len(index))
    with np.errstate(invalid="ignore"):
        summary = dict(zip(COLUMNS, _quantiles(times, cell, correct).T, strict=True)) | {
            "mean_ms": np.bincount(cell, times, len(index)) / correct,
            "errors": 100 * (total - correct) / total,
            "trials": total,
            "observers": np.minimum(correct, 1),
            "correct": correct,
        }
    return pd.DataFrame(summary, index)


def _quantiles(times: Doubles, cell: NDArray[np.intp], counts: NDArray[np.intp]) -> Doubles:
    """Interpolate as `numpy.quantile` does, for all cells at once: a fit calls this very often."""
    # NumPy sorts small integers by radix.
    grouped = times[np.argsort(cell.astype(np.min_scalar_type(len(counts))), kind="stable")]
    starts = np.cumsum(counts) - counts
    for part in np.split(grouped, starts[1:]):
        part.sort()
    places = starts[:, None] + np.outer(counts - 1, QUANTILES)
    found = np.interp(places, np.arange(len(grouped)), grouped) if len(grouped) else places
    return np.where(counts[:, None] > 0, found, np.nan)
