"""Finding out whether a rule keeps the trials of a batch apart."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from neurosim.core.arrays import Array
from neurosim.core.errors import InputError
from neurosim.wta.batch import as_rows
from neurosim.wta.competition import ask
from neurosim.wta.rule import Rule, takes_rows

_Answer = tuple[Array, list[Array]]
_TRIALS = 8
_CROWD = 50  # Equal trials that would not all have the same luck by chance.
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
    rng = np.random.default_rng(0)
    # The first row is watched most closely, so others are both above and below it.
    scales = np.roll(np.geomspace(0.01, 1, _TRIALS), _TRIALS // 2)[:, None]
    for level in _LEVELS:
        drive, activity = rng.uniform(0.1, 1, (2, _TRIALS, competitors))
        activity *= level * scales
        activity[-2, 1:] = 0  # Some rules settle when only one is left.
        with np.errstate(all="ignore"):
            _check(rule, "start", drive)
            _check(rule, "step", activity, drive)
            _check(rule, "winners", activity)


def _check(rule: Rule, method: str, *arrays: Array) -> None:
    def answer(rows: Any, seed: int = 0) -> _Answer:
        """Give the method's answer for some rows, and the random numbers that it drew."""
        rng = _Noting(seed)
        given: list[Array] = [as_rows(array[rows]) for array in arrays]
        mind = rule.begin(given[-1].copy())
        return ask(rule, mind, method, *given, *[rng] * (method == "step")), rng.draws

    def refusal(fault: str, remedy: str = _REMEDY) -> InputError:
        return InputError(f"`{method}` of the rule {rule.name} {fault}; {remedy}")

    def by_itself(row: int) -> _Answer | None:
        with suppress(Exception):
            return answer(row)
        with suppress(Exception):  # The rule may be written for batches only.
            values, draws = answer([row])
            return values[0], [draw[0] if draw.ndim else draw for draw in draws]
        return None  # The rule may never meet such values. If it does, the run reports the error.

    alone = {row: own for row in range(len(arrays[0])) if (own := by_itself(row))}
    if not alone:
        return
    # A square batch would hide a missing `keepdims`.
    rows = np.resize(list(alone), _TRIALS + (arrays[0].shape[1] == _TRIALS))
    try:
        together, draws = answer(rows)
        copies, _ = answer(np.full_like(rows, rows[0]))
        crowds = [answer(np.full(_CROWD, rows[0]), seed)[0] for seed in (1, 2) if draws]
    except Exception as error:
        raise refusal(f"works on one competition, but not on several at once ({error})") from error
    if not np.array_equal(together[0], copies[0]) or not all(
        _close(together[place], alone[row][0])
        for place, row in enumerate(rows)
        if _same_luck(alone[row][1], draws, place)
    ):
        raise refusal("lets one trial of a batch affect another")
    if crowds and all((each == each[0]).all() for each in crowds) and not _close(*crowds):
        raise refusal(
            "gives every trial of a batch the same random numbers",
            "draw them with `size=activity.shape`, or `(*activity.shape[:-1], 1)` for one a trial",
        )


def _same_luck(alone: list[Array], together: list[Array], row: int) -> bool:
    """Say whether a row drew the same numbers in the batch as by itself, as it did if none."""
    return len(alone) == len(together) and all(
        whole.ndim and len(whole) > row and np.array_equal(own, whole[row])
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
        self.draws: list[Array] = []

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
