"""The parameters that a fit adjusts, as a vector."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from neurosim.core.arrays import Doubles
from neurosim.core.errors import InputError, unknown_name
from neurosim.models.parameters import OF_RULE
from neurosim.models.participant.parameters import OF_BLOCK, Participant
from neurosim.stimuli.task import Task
from neurosim.wta import RULES

REACH = 40  # How many of its steps a parameter may move in one round.
_OF_SHIPPED_RULES = {"decay": ["theta"], "leaky": ["wta.threshold"]}
_NOT_SMOOTH = ("ms_per_step",)


def usual(task: Task, who: Participant) -> list[str]:
    """Name the task's free parameters and the rule's: all its real fields, if it is a user's."""
    rule = who.rule
    if RULES.get(rule.name) is type(rule):
        return [*task.free, *_OF_SHIPPED_RULES.get(rule.name, [])]
    return [*task.free, *(OF_RULE + name for name in _real_fields(rule))]


def numbers(who: Participant) -> dict[str, Any]:
    """Give every parameter that a fit could adjust, by name. Some may be None."""
    rule = who.rule
    own = [name for name in _real_fields(who) if name not in {*who.idle, *_NOT_SMOOTH}]
    values = {name: getattr(who, name) for name in own}
    if isinstance(who.motor_ms, Mapping):
        values |= {OF_BLOCK + block: ms for block, ms in who.motor_ms.items()}
    else:
        values["motor_ms"] = who.motor_ms
    return values | {OF_RULE + name: getattr(rule, name) for name in _real_fields(rule)}


def chosen(who: Participant, names: Sequence[str], blocks: Sequence[str]) -> list[str]:
    """Check the names, and let `motor_ms` stand for the time of each block."""
    values, short = numbers(who), {OF_RULE + own: key for key, own in who.rule.shorthand.items()}
    times = ["motor_ms"] if "motor_ms" in values else [OF_BLOCK + block for block in blocks]
    expanded = [each for name in names for each in (times if name == "motor_ms" else [name])]
    for name in expanded:
        if name not in values:
            raise unknown_name("parameter to fit", name, values)
        if name.startswith(OF_BLOCK) and name not in times:
            raise InputError(f"the table has no trials for {name}; free {', '.join(times)}")
        if values[name] is None:
            raise InputError(f"{name} is none, so it cannot be fitted; give it a start with --set")
    if not expanded:
        raise InputError("no parameter is free; name at least one")
    return list(dict.fromkeys(short.get(name, name) for name in expanded))


class Neighbourhood:
    """Participants near one. A vector counts steps from it: a tenth of each value, as a rule."""

    def __init__(self, centre: Participant, names: Sequence[str]) -> None:
        self._centre, self._names, values = centre, names, numbers(centre)
        self._values = np.array([values[name] for name in names])
        given = [centre.fit_steps.get(name.partition(".")[0]) for name in names]
        self._steps = np.array(
            [
                step or max(abs(value) / 10, 0.002)
                for step, value in zip(given, self._values, strict=True)
            ]
        )
        limits = np.transpose([_limits(centre, name) for name in names])
        self._limits = limits
        self.low, self.high = ((limits - self._values) / self._steps).clip(-REACH, REACH)

    def __getitem__(self, vector: Doubles) -> Participant:
        values = (self._values + self._steps * vector).clip(*self._limits)
        return self._centre.adjusted(dict(zip(self._names, values.tolist(), strict=True)))

    def slopes(self, vector: Doubles, measure: Callable[[list[Participant]], Doubles]) -> Doubles:
        """Give central differences, as (value, parameter). `measure` gives a row a participant."""
        steps = np.eye(vector.size)
        ends = np.concatenate([vector + steps, vector - steps]).clip(self.low, self.high)
        above, below = np.split(measure([self[end] for end in ends]), 2)
        return np.asarray((above - below).T / np.subtract(*np.split(ends, 2)).diagonal())


def _real_fields(parameters: Any) -> list[str]:
    fields = type(parameters).model_fields.items()
    return [name for name, field in fields if field.annotation in (float, float | None)]


def _limits(who: Participant, name: str) -> tuple[float, float]:
    """Give the least and the greatest value that a parameter's field allows."""
    if name.startswith("motor_ms"):
        return 0, 1e5
    owner = who.rule if name.startswith(OF_RULE) else who
    low, high = -math.inf, math.inf
    for limit in type(owner).model_fields[name.removeprefix(OF_RULE)].metadata:
        low = max(low, getattr(limit, "ge", low), getattr(limit, "gt", -math.inf) + 1e-6)
        high = min(high, getattr(limit, "le", high), getattr(limit, "lt", math.inf) - 1e-6)
    return low, high
