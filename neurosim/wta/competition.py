"""A competition while it runs."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from neurosim.core.arrays import Array, Doubles, Ints, Mask
from neurosim.core.errors import InputError
from neurosim.core.jit import kernel

Outcome = Literal["unfinished", "settled", "restarted", "not converged"]


class Competition:
    """Competitors under one rule, in one group or in several independent ones that step together.

    Make one with `Rule.competition`. This class calls the rule's methods for each group in turn.

    Attributes
    ----------
    drive, activity
        Each competitor's input and activity now. A step replaces these arrays, and edits neither.
    won
        The winners of the groups that have settled.
    bounds
        Group g holds the competitors from ``bounds[g]`` up to ``bounds[g + 1]``. None is empty.
    going, steps, theta
        For each group: whether it has yet to settle, the steps that it has taken, and decay's θ.
    settled, stalled
        Whether every group has settled, and whether it is known that one never will.
    signal, label, competitors, by_feature
        For observers: the ply that holds it; what it is for; a row for each competitor (feature, y
        and x of its first unit, length, thickness); and whether each group is one feature's.
    entrants
        How many each group stands for, if only its leading competitors are simulated.
    draws
        If set, the noise comes from this and not from `rng`. Given `going`, it gives a standard
        normal number for each competitor of those groups, as (group, competitor).
    """

    signal = label = ""
    competitors: Ints | None = None
    entrants: Ints | None = None
    draws: Callable[[Mask], Array] | None = None
    by_feature = settled = stalled = False
    outcome: Outcome = "unfinished"

    def __init__(
        self,
        rule: Any,
        drive: Doubles,
        bounds: Ints | None = None,
        noise: float = 0.0,
        rng: np.random.Generator | None = None,
    ) -> None:
        self.rule, self.noise, self._rng = rule, noise, rng
        self.activity = self.drive = drive
        self.bounds = np.array([0, drive.size]) if bounds is None else bounds
        groups = self.bounds.size - 1
        self.won, self.going = np.zeros(drive.size, bool), np.ones(groups, bool)
        self.steps, self.theta = np.zeros(groups, np.int64), np.zeros(groups)
        self.elapsed = 0
        self._start()

    @property
    def rng(self) -> np.random.Generator:
        """The run's generator, or one seeded with 0 if none was given."""
        self._rng = self._rng or np.random.default_rng(0)
        return self._rng

    @property
    def winners(self) -> Ints:
        """The winners' indices, in order."""
        return self.won.nonzero()[0]

    def step(self) -> None:
        """Add noise to the groups that have yet to settle, and apply the rule to them once."""
        activity = self.activity.copy()
        if self.noise and self.draws:
            activity[self.each(self.going)] += self.noise * self.draws(self.going).ravel()
        elif self.noise:
            going = self.each(self.going)
            activity[going] += self.rng.normal(0, self.noise, np.count_nonzero(going))
        self._advance(activity)
        self.activity = activity
        self.elapsed += 1

    def reopen(self) -> None:
        """Before the first step, let groups that began settled take it too, with its noise."""
        self.going[:], self.won[:], self.settled = True, False, False

    def each(self, values: Array) -> Array:
        """Give each competitor its group's value."""
        return values.repeat(self.bounds[1:] - self.bounds[:-1])

    def greatest(self, values: Array) -> Array:
        """Give the greatest of its competitors' values for each group."""
        return np.maximum.reduceat(values, self.bounds[:-1])

    def shares(self) -> Doubles:
        """Give (activity / greatest activity) / (drive / greatest drive), from 0 to 1.

        That is 1 for 0/0. Once a group has settled, it is 1 for its winners and 0 for the rest.
        """
        return _shares(self.activity, self.drive, self.bounds, self.going, self.won)

    def _start(self) -> None:
        """Give the first activities, and note the groups that have settled already."""
        self._groups = [slice(*ends) for ends in pairwise(self.bounds.tolist())]
        self._minds = [self.rule.begin(self.drive[group].copy()) for group in self._groups]
        self.activity = np.empty_like(self.drive)
        for index, group in enumerate(self._groups):
            self._judge(index, self.activity, "start", self.drive[group].copy())
        self.settled = not self.going.any()

    def _advance(self, activity: Doubles) -> None:
        """Step the groups that are going, in place."""
        self.steps += self.going
        for index in self.going.nonzero()[0].tolist():
            group = self._groups[index]
            self._judge(
                index, activity, "step", activity[group], self.drive[group].copy(), self.rng
            )
        self.settled = not self.going.any()

    def _judge(self, index: int, activity: Doubles, method: str, *arguments: object) -> None:
        """Have the rule give a group's activities, and ask it who has won."""
        group, mind = self._groups[index], self._minds[index]
        activity[group] = ask(self.rule, mind, method, *arguments)
        won: Mask = ask(self.rule, mind, "winners", activity[group].copy())
        self.won[group], self.going[index] = won, not won.any()


def ask(rule: Any, mind: Any, method: str, *arguments: Any) -> Array:
    """Call a method of what the rule's `begin` gave, and check its answer."""
    shape, kinds = arguments[0].shape, "b" if method == "winners" else "fiub"
    try:
        values = getattr(mind, method)(*arguments)
    except Exception as error:
        error.add_note(f"in `{method}` of the rule {rule.name}, among {shape[-1]} competitor(s)")
        raise
    array = np.asarray(values)
    if array.shape != shape or array.dtype.kind not in kinds:
        got = "None" if values is None else f"{array.dtype} of shape {array.shape}"
        raise InputError(
            f"the rule {rule.name} gave {got} from `{method}`; it must give "
            f"{'True or False' if kinds == 'b' else 'a number'} for each competitor, which "
            f"here is shape {shape}"
        )
    if method != "winners":
        check_finite(rule, method, array)
    return array


def check_finite(rule: Any, method: str, array: Array) -> None:
    if not np.isfinite(array).all():
        fault = "NaN" if np.isnan(array).any() else "an infinite value"
        raise InputError(f"the rule {rule.name} gave {fault} from `{method}`")


@kernel
def _shares(activity: Doubles, drive: Doubles, bounds: Ints, going: Mask, won: Mask) -> Doubles:
    shares = won.astype(np.float64)
    for group in range(going.size):
        if going[group]:
            members, most_active, most_driven = range(bounds[group], bounds[group + 1]), 0.0, 0.0
            for i in members:
                most_active, most_driven = max(most_active, activity[i]), max(most_driven, drive[i])
            for i in members:
                kept, due = max(activity[i], 0.0) * most_driven, drive[i] * most_active
                shares[i] = kept / due if kept < due else 1.0
    return shares
