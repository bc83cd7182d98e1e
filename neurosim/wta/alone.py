"""Running one competition by itself, outside any network."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from neurosim.core.arrays import Array, Doubles, Ints
from neurosim.core.errors import InputError
from neurosim.wta.competition import Competition
from neurosim.wta.rule import Rule

MAX_STEPS = 100_000
MAX_COMPETITORS = 50_000_000
MAX_HISTORY = 250_000_000  # values, so 2 GB


class ConvergenceWarning(RuntimeWarning):
    """A competition reached `max_steps` without settling. Its result has `converged` false."""


@dataclass(frozen=True)
class Result:
    """The outcome of a competition.

    Attributes
    ----------
    winners
        The winners' indices. Empty if no competitor was driven.
    steps
        The number of updates.
    history
        Activities of shape (steps + 1, n); row 0 is the start.
    converged
        False if the step cap came first. `winners` then holds all that were still active.
    """

    winners: Ints
    steps: int
    history: Doubles
    converged: bool


def settle(
    rule: Rule, drive: ArrayLike, noise: float = 0.0, seed: int = 0, *, max_steps: int = MAX_STEPS
) -> Result:
    """Run any rule on a fixed drive until it settles, keeping its history."""
    drive = checked("drive", drive)
    if not drive.any():
        return Result(np.empty(0, np.int64), 0, drive[None].copy(), True)
    return to_the_end(rule.competition(drive, None, noise, np.random.default_rng(seed)), max_steps)


def to_the_end(competition: Competition, max_steps: int = MAX_STEPS) -> Result:
    """Step a competition to its end, keeping its history."""
    check_max_steps(max_steps)
    rows = [competition.activity]
    while not competition.settled and len(rows) <= max_steps:
        if len(rows) * rows[0].size > MAX_HISTORY:
            raise InputError(
                f"the history would hold more than {MAX_HISTORY:,} values; raise the rate, or "
                "call step() on rule.competition(drive), which keeps none"
            )
        competition.step()
        if competition.stalled:
            break
        rows.append(competition.activity)
    steps, winners = len(rows) - 1, competition.winners
    if not competition.settled:
        winners = np.flatnonzero(rows[-1] > 0)
        warnings.warn(
            f"{competition.rule.name} had not converged after {steps} steps; raise its rate or "
            "max_steps",
            ConvergenceWarning,
            stacklevel=3,
        )
    return Result(winners, steps, np.array(rows), competition.settled)


def check_max_steps(max_steps: int) -> None:
    if max_steps < 0:
        raise InputError(f"max_steps must be at least 0, not {max_steps}")


def checked(name: str, values: ArrayLike, size: int | None = None) -> Doubles:
    """Give a user's numbers as an array of one dimension, or say what is wrong with them."""
    array = as_numbers(name, values)
    if array.ndim != 1:
        raise InputError(f"{name} must have one dimension, not shape {array.shape}; ravel it")
    if size not in (None, array.size):
        raise InputError(f"there are {array.size} {name} for {size} activities; give one each")
    check_values(name, array)
    return np.ascontiguousarray(array)


def as_numbers(name: str, values: ArrayLike, dtype: DTypeLike = np.float64) -> Array:
    """Give a user's numbers as an array that is not empty, without a copy if they are one."""
    try:
        array = np.asarray(values, dtype)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a list or array of numbers") from None
    if array.size == 0:
        raise InputError(f"{name} is empty; a competition needs at least one competitor")
    return array


def check_values(name: str, array: Array) -> None:
    """Refuse too many competitors, or name the first value that none may have."""
    if (count := array.shape[-1]) > MAX_COMPETITORS:
        raise InputError(f"{count:,} competitors is over the limit of {MAX_COMPETITORS:,}")
    if not 0 <= array.min() <= array.max() < np.inf:
        index = np.unravel_index(np.argmin((array >= 0) & (array < np.inf)), array.shape)
        fault = "NaN" if np.isnan(array[index]) else "negative" if array[index] < 0 else "infinite"
        place = ", ".join(map(str, index))
        raise InputError(f"{name}[{place}] is {fault}; values must be finite and at least 0")
