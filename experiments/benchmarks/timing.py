"""Timing two things side by side."""

import time
from typing import NamedTuple


class Row(NamedTuple):
    """One comparison, in seconds unless `unit` says bytes.

    `target` is the least speed-up. A negative one is the most that ours may cost, as a multiple.
    """

    work: str
    baseline: str
    theirs: float
    ours: float
    target: float
    unit: str = "s"


def seconds(function):
    """Time one call."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def best(*functions, repeats=7):
    """Give each function's least time, taking turns after a call to warm up."""
    rounds = [[seconds(function) for function in functions] for _ in range(repeats + 1)]
    return [min(times[1:]) for times in zip(*rounds, strict=True)]
