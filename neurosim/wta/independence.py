"""Finding out whether a rule keeps the trials of a batch apart."""

from collections.abc import Callable
from typing import Any

import numpy as np

from neurosim.core.arrays import Array
from neurosim.core.errors import InputError
from neurosim.wta.batch import as_rows
from neurosim.wta.competition import ask
from neurosim.wta.rule import Rule, takes_rows

_LEVELS = (0.03, 1, 30, 1e3, 3e4)  # Of activity, so that some rows straddle any likely threshold.
_REMEDY = (
    "competitors lie along the last axis and each row is a trial, so reduce with "
    "`axis=-1, keepdims=True`, count with `shape[-1]`, and choose with `np.where` rather than `if`"
)


def check_batchable(rule: Rule, competitors: int = 5) -> None:
    """Raise an `InputError` if the rule would mix the trials of a batch, or cannot take one.

    This tries each of its methods on a few small batches with that many competitors. It finds slips
    such as ``activity.max()`` for ``activity.max(axis=-1, keepdims=True)``, but it is not a proof.
    """
    if not takes_rows(rule):
        return
    # A square batch would hide a missing `keepdims`.
    rng, trials = np.random.default_rng(0), 8 + (competitors == 8)
    for level in _LEVELS:
        drive, activity = rng.uniform(0.1, 1, (2, trials, competitors))
        activity *= level * np.geomspace(0.01, 1, trials)[:, None]
        activity[-2, 1:] = 0  # Some rules settle when only one is left.
        with np.errstate(all="ignore"):
            _check(rule, "start", drive)
            _check(rule, "step", activity, drive)
            _check(rule, "winners", activity)


def _check(rule: Rule, method: str, *arrays: Array) -> None:
    def answer(rows: Any, seed: int = 0) -> tuple[Array, list[Any]]:
        """Give the method's answer for some rows, and the random numbers that it drew."""
        rng = _Noting(seed)
        given: list[Array] = [as_rows(array[rows]) for array in arrays]
        mind = rule.begin(given[-1].copy())
        return ask(rule, mind, method, *given, *[rng] * (method == "step")), rng.draws

    def refusal(fault: str, remedy: str = _REMEDY) -> InputError:
        return InputError(f"`{method}` of the rule {rule.name} {fault}; {remedy}")

    rows = np.arange(len(arrays[0]))
    try:
        alone = [answer(row) for row in rows]
    except Exception:
        return  # The rule may never meet such values. If it does, the run will report the error.
    try:
        together, draws = answer(rows)
        copies, _ = answer(0 * rows)
        crowds = [answer(np.full(50, rows[-1]), seed)[0] for seed in (1, 2) if draws]
    except Exception as error:
        raise refusal(f"works on one competition, but not on several at once ({error})") from error
    comparable = [row for row in rows.tolist() if _same_luck(alone[row][1], draws, row)]
    if not np.array_equal(together[0], copies[0]) or not all(
        _close(together[row], alone[row][0]) for row in comparable
    ):
        raise refusal("lets one trial of a batch affect another")
    if crowds and all((each == each[0]).all() for each in crowds) and not _close(*crowds):
        raise refusal(
            "gives every trial of a batch the same random numbers",
            "draw them with `size=activity.shape`, or `(*activity.shape[:-1], 1)` for one a trial",
        )


def _same_luck(alone: list[Any], together: list[Any], row: int) -> bool:
    """Say whether a row drew the same numbers in the batch as by itself, as it did if none."""
    return len(alone) == len(together) and all(
        np.ndim(whole) and len(whole) > row and np.array_equal(own, whole[row])
        for own, whole in zip(alone, together, strict=True)
    )


def _close(one: Array, other: Array) -> bool:
    """Allow for float32 sums that were taken in another order."""
    one, other = one.astype(np.float64), other.astype(np.float64)
    return bool(np.abs(one - other).max() <= 1e-4 * np.abs(other).max())


class _Noting(np.random.Generator):
    """Notes its draws, and seeds each afresh.

    A Poisson draw, for one, uses up more bits for some values than for others. In one stream, the
    other rows would change the first row's later luck without any fault in the rule.
    """

    def __init__(self, seed: int) -> None:
        super().__init__(np.random.PCG64(seed))
        self.seed = seed
        self.draws: list[Any] = []

    def __getattribute__(self, name: str) -> Any:
        found = super().__getattribute__(name)
        if name.startswith("_") or not callable(found):
            return found
        fresh: Callable[..., Any] = getattr(
            np.random.default_rng([self.seed, len(self.draws)]), name
        )

        def draw(*arguments: Any, **named: Any) -> Any:
            values = fresh(*arguments, **named)
            self.draws.append(np.copy(values))
            return values

        return draw
