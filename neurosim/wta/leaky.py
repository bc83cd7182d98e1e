"""The leaky competing accumulator of Usher and McClelland (2001)."""

import math
from typing import ClassVar

import numpy as np
from pydantic import Field

from neurosim.core.arrays import Doubles, Mask
from neurosim.wta.rule import Rule


class Leaky(Rule):
    """Competitors gather their drive from 0, leak, and inhibit each other, until one has enough."""

    name: ClassVar[str] = "leaky"

    leak: float = Field(0.2, ge=0)
    """How fast a competitor loses its own activity."""

    inhibition: float = Field(0.2, ge=0)
    """How much each competitor's activity takes from every other's."""

    dt: float = Field(0.5, gt=0)
    """A step, in the accumulators' time."""

    threshold: float = Field(1.0, gt=0)
    """The first to reach this wins."""

    urgency: float = Field(0.1, ge=0)
    """The threshold falls as exp(−urgency × steps), so that weak or tied competitors are chosen
    in the end. With 0 it is fixed, as in the original, and they may never be."""

    def start(self, drive: Doubles) -> Doubles:
        return np.zeros_like(drive)

    def step(self, activity: Doubles, drive: Doubles, rng: np.random.Generator) -> Doubles:
        # Each is inhibited by the total, so its own part in that is given back.
        risen: Doubles = activity + self.dt * (drive + (self.inhibition - self.leak) * activity)
        weight, count = self.dt * self.inhibition, activity.shape[-1]
        if weight * (count - 1) + self.dt * self.leak <= 1:
            total: Doubles = activity.sum(axis=-1, keepdims=True)
        else:  # So many would overshoot and flicker. They are inhibited by the total to come.
            sums = np.sort(risen)[..., ::-1].cumsum(axis=-1) / (
                1 + weight * np.arange(1, count + 1, dtype=risen.dtype)
            )
            total = sums.max(axis=-1, keepdims=True, initial=0)
        return np.maximum(risen - weight * total, 0)

    def winners(self, activity: Doubles) -> Mask:
        # Of those who cross in one step, the highest crossed first.
        highest: Doubles = activity.max(axis=-1, keepdims=True)
        return activity >= np.maximum(highest, self.threshold)

    def begin(self, drive: Doubles) -> "_Hurried":
        return _Hurried(self)

    def _remembers_rows(self) -> bool:
        return type(self).begin is not Leaky.begin


class _Hurried:
    """Remembers how far the threshold has fallen, for competitions that began together."""

    def __init__(self, rule: Leaky) -> None:
        self._rule, self._steps, self.start = rule, 0, rule.start

    def step(self, activity: Doubles, drive: Doubles, rng: np.random.Generator) -> Doubles:
        self._steps += 1
        return self._rule.step(activity, drive, rng)

    def winners(self, activity: Doubles) -> Mask:
        boost = math.exp(min(self._rule.urgency * self._steps, 300))
        # The boost outgrows float32, so the product is a double whatever the activities are.
        return self._rule.winners(activity if boost == 1 else activity * np.float64(boost))
