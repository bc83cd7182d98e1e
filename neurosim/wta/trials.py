"""Running many competitions of one size to their ends, outside any network."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from neurosim.core.arrays import Array, Ints, Mask
from neurosim.core.errors import InputError
from neurosim.wta.alone import (
    MAX_STEPS,
    ConvergenceWarning,
    as_numbers,
    check_max_steps,
    check_values,
)
from neurosim.wta.independence import check_batchable
from neurosim.wta.rule import Rule, takes_rows

_BLOCK = 65_536  # Competitors at a time, so that a step's arrays stay in the cache.
_SINGLE = np.finfo(np.float32)


@dataclass(frozen=True)
class BatchResult:
    """The outcomes of many competitions.

    Attributes
    ----------
    winners
        A mask of shape (trials, competitors). A row is all False if none of its competitors was
        driven, or if it did not converge.
    steps
        Each trial's number of updates.
    converged
        For each trial, False if the step cap came first.
    """

    winners: Mask
    steps: Ints
    converged: Mask


def settle_batch(
    rule: Rule, drive: ArrayLike, noise: float = 0.0, seed: int = 0, *, max_steps: int = MAX_STEPS
) -> BatchResult:
    """Run an independent competition on each row of a fixed drive, keeping only the outcomes.

    Parameters
    ----------
    rule
        Any rule. One whose methods would mix the trials is refused; see `check_batchable`.
    drive
        Non-negative inputs of shape (trials, competitors). To repeat one competition, use
        `numpy.broadcast_to`, which takes no memory.
    noise
        The σ that is added to each activity before each step.
    seed
        The same seed and drive give the same result. It is not the noise that `settle` would draw.
    max_steps
        The step cap. If any trial reaches it, there is one `ConvergenceWarning`.

    Notes
    -----
    Most rules run in float32 here, so competitors that differ by a part in ten million can tie.

    Examples
    --------
    >>> from neurosim.wta import Leaky
    >>> result = settle_batch(Leaky(), [[0.9, 0.5, 0.0], [0.1, 0.2, 0.3]])
    >>> result.winners.argmax(axis=1), result.steps
    (array([0, 2]), array([2, 6]))
    >>> drive = np.broadcast_to([0.6, 0.4], (10_000, 2))
    >>> settle_batch(Leaky(), drive, noise=0.2).winners.mean(axis=0).round(1)
    array([0.8, 0.2])
    """
    drive = _checked(drive)
    check_max_steps(max_steps)
    if not 0 <= noise < np.inf:
        raise InputError(f"noise must be finite and at least 0, not {noise}")
    trials, competitors = drive.shape
    check_batchable(rule, competitors)
    result = BatchResult(
        np.zeros(drive.shape, bool), np.zeros(trials, np.int64), np.ones(trials, bool)
    )
    rng, size = np.random.default_rng(seed), max(_BLOCK // competitors, 1)
    for first in range(0, trials, size):
        rows = _driven(rule, drive, first, first + size)
        batch = rule.batch(drive[rows], noise, rng)
        while not (batch.settled or batch.stalled) and batch.elapsed < max_steps:
            batch.step()
        result.winners[rows] = batch.won.reshape(-1, competitors)
        result.steps[rows], result.converged[rows] = batch.steps, ~batch.going
    if unsettled := trials - np.count_nonzero(result.converged):
        warnings.warn(
            f"{rule.name} had not converged in {unsettled:,} of {trials:,} trials; raise its rate "
            "or max_steps",
            ConvergenceWarning,
            stacklevel=2,
        )
    return result


def _checked(drive: ArrayLike) -> Array:
    # An array of numbers keeps its type, since a copy could be larger than the result.
    dtype = drive.dtype if isinstance(drive, np.ndarray) and drive.dtype.kind in "fiub" else float
    array = as_numbers("drive", drive, dtype)
    if array.ndim != 2:
        raise InputError(
            f"drive must have shape (trials, competitors), not {array.shape}; use `settle` for "
            "one competition"
        )
    check_values("drive", array)
    return array


def _driven(rule: Rule, drive: Array, first: int, end: int) -> Ints:
    """Give the rows in a range that have a driven competitor."""
    greatest = np.asarray(drive[first:end], np.float64, order="F").max(axis=1)
    unfit = (greatest > _SINGLE.max) | ((greatest > 0) & (greatest < _SINGLE.tiny))
    if takes_rows(rule) and unfit.any():
        raise InputError(
            f"drive[{first + unfit.argmax()}] is outside the range of float32, in which "
            f"{rule.name} runs a batch; rescale it"
        )
    return first + np.flatnonzero(greatest)
