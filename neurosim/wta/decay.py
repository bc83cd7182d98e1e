"""The decay rule (Teh §3.1.2)."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from neurosim.core.arrays import Doubles, Ints, Mask
from neurosim.core.jit import kernel
from neurosim.wta.alone import MAX_STEPS, Result, checked, to_the_end
from neurosim.wta.competition import Competition
from neurosim.wta.rule import Rule, as_groups

_FAINTEST = np.finfo(np.float64).tiny
_SMALL_GROUP = 32  # Up to here, comparing every pair in a group is quicker than one sort of all.


class Decay(Rule):
    """Each competitor is inhibited by all that exceed it by more than θ (eqs. 3.1–3.3)."""

    name: ClassVar[str] = "decay"
    ignores_drive: ClassVar[bool] = True
    always_settles: ClassVar[bool] = True
    shorthand: ClassVar[Mapping[str, str]] = {
        "theta": "theta",
        "rate": "rate",
        "min_wta_steps": "min_steps",
    }

    theta: float = Field(0.05, ge=0)
    """The threshold θ."""

    relative: bool = True
    """Whether θ is a fraction of the strongest competitor. In the paper it is absolute."""

    rate: float = Field(1.0, gt=0)
    """Scales the summed inhibition. 1 is the paper's rule; less is slower."""

    min_steps: int = Field(0, ge=0)
    """Lower a competition's rate as far as is needed for it to last this many steps."""

    @model_validator(mode="after")
    def _a_fraction(self) -> Self:
        if self.relative and self.theta >= 1:
            raise ValueError(f"theta = {self.theta}: input should be less than 1, being a fraction")
        return self

    def step(self, activity: Doubles, drive: Doubles, rng: np.random.Generator) -> Doubles:
        decaying = _Decaying(self, *as_groups(np.maximum(activity, 0)))
        if self.min_steps:  # How far the rate is lowered depends on where it all began.
            decaying.rate = _Decaying(self, *as_groups(drive)).rate
        decaying.step()
        return decaying.activity.reshape(np.shape(activity))

    def winners(self, activity: Doubles) -> Mask:
        return _Decaying(self, *as_groups(np.maximum(activity, 0))).won.reshape(np.shape(activity))

    def winning_band(self) -> float | None:
        return self.theta if self.relative else None

    def competition(self, drive: Doubles, *others: Any, **named: Any) -> Competition:
        return _Decaying(self, drive, *others, **named)


def decay(
    activity: ArrayLike,
    theta: float,
    weights: ArrayLike | None = None,
    rate: float = 1.0,
    *,
    max_steps: int = MAX_STEPS,
) -> Result:
    """Run the decay rule until only its winners are active.

    At each step unit i loses ``rate * (w[j]*a[j] - w[i]*a[i])`` for every j where that difference
    exceeds θ. The winners are the active units within θ of the weighted maximum.

    Parameters
    ----------
    activity
        Non-negative activities.
    theta
        The absolute threshold θ.
    weights
        Non-negative prior weights, 1 by default.
    rate
        Scales the summed inhibition. 1 is the paper's rule.
    max_steps
        The step cap. Reaching it gives a `ConvergenceWarning` and ``converged=False``.

    Notes
    -----
    Eq. 3.1 is printed with its sign reversed; this follows the paper's prose.

    Examples
    --------
    >>> decay([1, 0.95, 0.8, 0.5], theta=0.1).history.round(2)
    array([[1.  , 0.95, 0.8 , 0.5 ],
           [1.  , 0.95, 0.45, 0.  ],
           [1.  , 0.95, 0.  , 0.  ]])
    """
    activity = checked("activity", activity)
    weights = None if weights is None else checked("weights", weights, activity.size)
    rule = Decay(theta=theta, relative=False, rate=rate)
    return to_the_end(_Decaying(rule, activity, weights=weights), max_steps)


class _Decaying(Competition):
    """Decay in every group at once. It remembers each group's order, strongest first.

    With equal weights and no noise the order never changes, so it is found once, and the dead
    drop off its end.
    """

    def __init__(self, *arguments: Any, weights: Doubles | None = None, **named: Any) -> None:
        self._weights = weights
        super().__init__(*arguments, **named)

    def _start(self) -> None:
        self._small_groups = self.going.size > 1 and np.diff(self.bounds).max() <= _SMALL_GROUP
        rule, strength = self.rule, self._rank(self.activity)
        self.rate = np.full(self.theta.size, rule.rate)
        self.theta += rule.theta * (self.greatest(strength) if rule.relative else 1)
        if rule.min_steps:
            _slow_down(strength[self._order], self.bounds, self.theta, rule.min_steps, self.rate)
        self._conclude(self.activity, strength)

    def _advance(self, activity: Doubles) -> None:
        strength = self._strength(activity)
        if self.noise:
            # Noise neither kills nor revives, or a large competition would never settle.
            activity[:] = np.where(self.activity > 0, np.maximum(activity, _FAINTEST), 0)
            strength = self._rank(activity)
        ranked = self._order, self.bounds, self._alive, self.theta, self.going
        self.stalled = not _inhibit(activity, strength, *ranked, self.rate, self.steps)
        self.stalled &= not self.noise
        self._conclude(activity, activity if self._weights is None else self._rank(activity))

    def _strength(self, activity: Doubles) -> Doubles:
        return activity if self._weights is None else self._weights * activity

    def _rank(self, activity: Doubles) -> Doubles:
        """Find the order anew, and give the strengths w·a."""
        strength = self._strength(activity)
        if self._small_groups:
            self._order, self._alive = _by_counting(strength, self.bounds, self.going)
        else:
            self._order, self._alive = _by_group(strength.argsort(), self.bounds)
        return strength

    def _conclude(self, activity: Doubles, strength: Doubles) -> None:
        ranked = self._order, self.bounds, self._alive, self.theta, self.going
        self.settled = _settle(activity, strength, *ranked, self.won)


@kernel
def _by_group(rising: Ints, bounds: Ints) -> tuple[Ints, Ints]:
    """Deal the competitors out to their groups, strongest first. Also give each group's end."""
    group, order, ends = np.empty_like(rising), np.empty_like(rising), bounds[:-1].copy()
    for each in range(ends.size):
        for i in range(np.uint64(bounds[each]), np.uint64(bounds[each + 1])):
            group[i] = each
    for rank in range(rising.size - 1, -1, -1):
        own = np.uint64(group[np.uint64(rising[rank])])
        order[np.uint64(ends[own])] = rising[rank]
        ends[own] += 1
    return order, ends


@kernel
def _by_counting(strength: Doubles, bounds: Ints, going: Mask) -> tuple[Ints, Ints]:
    """Do as `_by_group` does for the groups that are going, by counting who is ahead of each."""
    order = np.arange(strength.size)
    for group in range(going.size):
        if going[group]:
            first, end = bounds[group], bounds[group + 1]
            for i in range(first, end):
                own, rank = strength[np.uint64(i)], first
                for j in range(first, end):
                    other = strength[np.uint64(j)]
                    rank += (other > own) | ((other == own) & (j > i))
                order[np.uint64(rank)] = i
    return order, bounds[1:].copy()


@kernel
def _inhibit(
    activity: Doubles,
    strength: Doubles,
    order: Ints,
    bounds: Ints,
    alive: Ints,
    theta: Doubles,
    going: Mask,
    rate: Doubles,
    steps: Ints,
) -> bool:
    """Apply eqs. 3.1–3.3, and say whether anything changed.

    Strongest first, a unit's inhibitors are a prefix that only grows.
    """
    before, changed = np.empty(order.size), False
    for group in range(going.size):
        if not going[group]:
            continue
        steps[group] += 1
        first = ahead = bounds[group]
        # Distances below the leader keep their precision where sums of activities would cancel.
        best, behind = strength[order[first]], 0.0
        for rank in range(first, alive[group]):
            i = np.uint64(order[np.uint64(rank)])
            before[np.uint64(rank)] = own = strength[i]
            if best - own <= theta[group]:
                continue
            while before[ahead] - own > theta[group]:
                behind += best - before[ahead]
                ahead += 1
            loss = (ahead - first) * (best - own) - behind
            after = max(activity[i] - rate[group] * loss, 0.0)
            changed |= after != activity[i]
            activity[i] = after
    return changed


@kernel
def _settle(
    activity: Doubles,
    strength: Doubles,
    order: Ints,
    bounds: Ints,
    alive: Ints,
    theta: Doubles,
    going: Mask,
    won: Mask,
) -> bool:
    """Drop the dead. A group has settled when all who are left are within θ of its strongest."""
    settled = True
    for group in range(going.size):
        if not going[group]:
            continue
        first = bounds[group]
        while alive[group] > first and activity[order[alive[group] - 1]] == 0:
            alive[group] -= 1
        weakest = order[max(alive[group] - 1, first)]
        going[group] = strength[order[first]] - strength[weakest] > theta[group]
        settled &= not going[group]
        for i in range(first, first if going[group] else bounds[group + 1]):
            won[i] = activity[i] > 0
    return settled


@kernel
def _slow_down(ranked: Doubles, bounds: Ints, theta: Doubles, steps: int, rate: Doubles) -> None:
    """Cap each rate by the leading loser's lifetime in continuous time, which steps only exceed.

    While k winners inhibit it, its gap to their mean grows as exp(k·rate·t).
    """
    for group in range(theta.size):
        first = loser = bounds[group]
        while loser < bounds[group + 1] and ranked[first] - ranked[loser] <= theta[group]:
            loser += 1
        if loser == bounds[group + 1] or ranked[loser] == 0:
            continue
        level, total, lifetime = ranked[loser], 0.0, 0.0
        for i in range(first, loser):
            total += ranked[i]
            count = i + 1 - first
            joins = max(ranked[i + 1] - theta[group], 0.0) if i + 1 < loser else 0.0
            if joins < level:
                lifetime += math.log((total / count - joins) / (total / count - level)) / count
                level = joins
        rate[group] = min(rate[group], lifetime / steps)
