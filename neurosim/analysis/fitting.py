"""Fitting a participant to people's reaction times, by simulation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from tqdm import tqdm

from neurosim.analysis import fit_files, free_parameters
from neurosim.analysis.conditions import blocks_of, levels_of
from neurosim.analysis.experiment import Experiment
from neurosim.analysis.predicting import Predictor
from neurosim.analysis.quantiles import COLUMNS, LIMITS, check_usable, halves, rmse, summarise
from neurosim.analysis.trial_data import read_trials
from neurosim.core.arrays import Doubles
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike
from neurosim.models.participant.parameters import Participant
from neurosim.stimuli.task import Task
from neurosim.stimuli.tasks import make_task
from neurosim.wta import check_batchable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Round(NamedTuple):
    """The trials for a slope and for a value, over all conditions; and the most values to try."""

    slope: int
    value: int
    attempts: int


ON_HALF = Round(7_200, 48_000, 20), Round(14_400, 96_000, 7)
ON_ALL = (Round(24_000, 192_000, 5),)
TO_REPORT = 480_000
_BAD_START = (
    "at the start of the fit, some condition gets no correct response within the limits; start "
    "from other parameters, with --set or --fit"
)


@dataclass(frozen=True)
class Fit:
    """A fitted participant, and how near it comes.

    Attributes
    ----------
    participant, free
        The fit to all the trials, and the parameters that were adjusted, with their values.
    errors
        A row for each block. `held_out_rmse_ms` is the error of a fit to half of the trials
        against the other half, and `held_out_error_points` its worst miss of an error rate.
        `halves_rmse_ms` sets one half against the other, as a model could at best. `rmse_ms`
        and `error_points` are those of `participant` against all the trials.
    data, predicted
        The summaries of all the trials, and of `participant`.
    left_out
        How many rows of the table had no response, or a time outside the limits.
    """

    task: Task
    participant: Participant = field(repr=False)
    free: dict[str, float]
    errors: pd.DataFrame
    data: pd.DataFrame = field(repr=False)
    predicted: pd.DataFrame = field(repr=False)
    left_out: int

    def save(self, path: PathLike, force: bool = False, data: str = "") -> None:
        """Write the TOML file that `--fit` takes. `data` says what was fitted, to give credit."""
        report = {"data": data} if data else {}
        apart = {"free": "free block", "data": "data block"}  # Blocks may have these names too.
        errors = self.errors.rename(index=apart).round(1).to_dict("index")
        fit_files.write(
            path, self.task, self.participant, report | {"free": [*self.free]} | errors, force
        )

    def figure(self) -> Figure:
        """Draw the participant's quantiles and error rates over the data's."""
        from neurosim.viewer.quantiles import quantile_figure

        return quantile_figure(self.data, {self.participant.rule.name: self.predicted})


def fit(
    task: Task | str,
    data: PathLike | pd.DataFrame,
    start: Participant | None = None,
    *,
    free: Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    fixed: Mapping[str, str] | None = None,
    limits: tuple[float, float] = LIMITS,
    seed: int = 0,
    effort: float = 1.0,
    workers: int | None = None,
    progress: bool = True,
) -> Fit:
    """Fit a participant to a table of trials: first to half of them, to test it, and then to all.

    What is fitted is the average observer: five quantiles of the correct times and the error rate,
    in each condition of the table.

    Parameters
    ----------
    data, columns, fixed
        The table, its own headings, and any conditions that it lacks, as `read_trials` takes them.
    start
        Where the search starts, with the rule and all that is not free. By default, the shipped
        fit of decay. `participant` gives others.
    free
        The parameters to adjust. By default, the task's `free` and the rule's.
    limits
        Times outside these, in ms, are left out of the data and the simulations alike.
    seed
        Seeds the split into halves and the simulations.
    effort
        Scales the number of simulated trials. Less is quicker and rougher.
    workers
        How many processes simulate. By default, one for each core.
    """
    task = make_task(task)
    _check(limits, seed, effort)
    factors = levels_of(task)
    by, trials = list(factors), read_trials(data, factors, columns, fixed)
    check_usable(trials, by, limits)
    blocks = blocks_of(task, trials).unique().tolist()
    who = start or fit_files.participant(task)
    if len(blocks) > 1 and not isinstance(who.motor_ms, Mapping):
        who = who.replace(motor_ms=dict.fromkeys(blocks, who.motor_ms))
    names = free_parameters.usual(task, who) if free is None else free
    names = free_parameters.chosen(who, [names] if isinstance(names, str) else names, blocks)
    check_batchable(who.rule)
    experiment = Experiment(task, trials[by], progress)
    half, other, whole = (summarise(t, by, limits) for t in (*halves(trials, by, seed), trials))
    with (
        Predictor(experiment, limits, workers) as predictor,
        tqdm(
            total=sum(each.attempts for each in ON_HALF + ON_ALL),
            desc="fitting",
            leave=False,
            disable=None if progress else True,
        ) as bar,
    ):
        search = _Search(predictor, names, effort / len(whole), seed, bar)
        who = search.run(who, Misses(task, half), ON_HALF)
        half_predicted = search.predicted(who)
        who = search.run(who, Misses(task, whole), ON_ALL)
        predicted = search.predicted(who)
    errors = pd.concat(
        [
            block_errors(task, half_predicted, other).add_prefix("held_out_"),
            block_errors(task, half, other).rmse_ms.rename("halves_rmse_ms"),
            block_errors(task, predicted, whole),
        ],
        axis=1,
    )
    values = {name: free_parameters.numbers(who)[name] for name in names}
    left_out = trials.attrs["left_out"] + int((~trials.rt_ms.between(*limits)).sum())
    return Fit(task, who, values, errors, whole, predicted, left_out)


def block_errors(task: Task, model: pd.DataFrame, data: pd.DataFrame) -> pd.DataFrame:
    """Give each block's RMSE of the quantiles, and its worst miss of an error rate."""
    blocks = blocks_of(task, data.index.to_frame()).replace("", task.name).to_numpy()
    rows = {
        block: {
            "rmse_ms": rmse(model, own),
            "error_points": (model.errors.reindex(own.index) - own.errors).abs().max(),
        }
        for block, own in data.groupby(blocks)
    }
    return pd.DataFrame.from_dict(rows, orient="index")


class Misses:
    """What a fit makes small: a model's distances from a summary of data, on one scale.

    Times count in twentieths of their block's mean spread from the first quantile to the last, so
    that a slow task does not outweigh a quick one. Error rates count in fourteenths of their
    block's binomial σ, which is a point at 2% errors.
    """

    def __init__(self, task: Task, data: pd.DataFrame) -> None:
        self._data = data[[*COLUMNS, "errors"]]
        blocks = blocks_of(task, data.index.to_frame()).to_numpy()
        spread = (data[COLUMNS[-1]] - data[COLUMNS[0]]).groupby(blocks).transform("mean")
        errors = data.errors.groupby(blocks).transform("mean").clip(1, 50)
        times = [spread.clip(lower=20) / 20] * len(COLUMNS)
        self.scale = np.column_stack([*times, np.sqrt(errors * (100 - errors)) / 14])

    def __call__(self, model: pd.DataFrame | InputError) -> Doubles:
        """Give NaN where the model has no answer, which turns the optimiser back."""
        if isinstance(model, InputError):
            model = self._data * np.nan
        misses = (model.reindex_like(self._data) - self._data).to_numpy() / self.scale
        return np.asarray(misses[self._data.notna().to_numpy()])


class _Search:
    """Trust-region least squares, with slopes from differences between runs on the same noise."""

    def __init__(
        self, predictor: Predictor, names: list[str], share: float, seed: int, bar: Any
    ) -> None:
        self._predictor, self._names, self._share, self._bar = predictor, names, share, bar
        # Well away from the seeds with which a user may have simulated the data.
        self._seeds = count((seed + 1) * 2**32)

    def predicted(self, who: Participant) -> pd.DataFrame:
        (summary,) = self._predictor([who], self._trials(TO_REPORT), next(self._seeds))
        if isinstance(summary, InputError):
            raise summary
        return summary

    def run(self, who: Participant, misses: Misses, rounds: Sequence[Round]) -> Participant:
        for each in rounds:
            end = self._bar.n + each.attempts
            who = self._round(free_parameters.Neighbourhood(who, self._names), misses, each)
            self._bar.update(end - self._bar.n)
        rounded = {name: float(f"{free_parameters.numbers(who)[name]:.4g}") for name in self._names}
        return who.adjusted(rounded)

    def _round(
        self, near: free_parameters.Neighbourhood, misses: Misses, plan: Round
    ) -> Participant:
        seed, calls = next(self._seeds), count()

        def value(vector: Doubles) -> Doubles:
            (summary,) = self._predictor([near[vector]], self._trials(plan.value), seed)
            found = misses(summary)
            if next(calls) == 0 and np.isnan(found).any():
                raise summary if isinstance(summary, InputError) else InputError(_BAD_START)
            self._bar.update()
            return found

        def measure(tried: list[Participant]) -> Doubles:
            summaries = self._predictor(tried, self._trials(plan.slope), next(self._seeds))
            return np.array(list(map(misses, summaries)))

        def slopes(vector: Doubles) -> Doubles:
            return np.nan_to_num(near.slopes(vector, measure))

        # The optimiser must start inside the bounds, and sizes its first step by the start.
        origin = np.zeros(len(self._names))
        result = least_squares(
            value,
            origin,
            slopes,
            (near.low - 1e-3, near.high + 1e-3),
            ftol=0.005,
            xtol=0.02,
            max_nfev=plan.attempts,
        )
        return near[result.x]

    def _trials(self, total: int) -> int:
        return max(20, round(total * self._share))


def _check(limits: tuple[float, float], seed: int, effort: float) -> None:
    if not (len(limits) == 2 and 0 <= limits[0] < limits[1]):
        raise InputError(f"the limits are the least and the greatest time in ms, not {limits}")
    if not (isinstance(seed, int) and seed >= 0):
        raise InputError(f"seed must be a whole number of at least 0, not {seed!r}")
    if not 0 < effort <= 40:
        raise InputError(f"effort must be above 0 and at most 40, not {effort}")
