"""Fitting frames of any length to whole steps, without stretching the film or losing a frame."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from math import ceil, floor

import numpy as np

from neurosim.core.arrays import Array
from neurosim.stimuli.images import as_image


class Timeline:
    """When a film's pictures appear.

    A change between frames that both last a step or more moves to the nearest step. A step that
    holds any other change shows the mean of its frames, weighted by their time in it.

    >>> Timeline([40, 33, 2, 25], ms_per_step=10).schedule
    [0, 4, 7, 8, 10]
    """

    def __init__(self, milliseconds: Sequence[float], ms_per_step: float) -> None:
        # Rounding keeps the error of a long sum from putting a change just beside a step.
        times = [round(ms / ms_per_step, 6) for ms in accumulate(milliseconds, initial=0.0)]
        whole = [end - start > 1 - 1e-5 for start, end in pairwise(times)]
        changes = [
            _nearest(time) if all(sides) else time
            for time, sides in zip(times[1:-1], pairwise(whole), strict=True)
        ]
        self._end = max(times[-1], 1e-6)
        self._spans = list(pairwise([0, *changes, self._end]))
        steps = {0, *map(floor, changes), *map(ceil, changes)}
        onsets = sorted(step for step in steps if step < self._end)
        self.schedule = [*onsets, max(_nearest(self._end), onsets[-1] + 1)]

    def shown(self, frames: Iterator[Array]) -> Iterator[Array]:
        """Give the picture for each onset, holding one frame at a time."""
        timed = zip(self._spans, frames, strict=True)
        (start, end), frame = next(timed)
        for onset, until in pairwise([*self.schedule[:-1], self._end]):
            while end <= onset:
                (start, end), frame = next(timed)
            if end >= until:
                yield frame
                continue
            mean = (end - onset) * np.atleast_3d(as_image(frame))
            while end < until:
                (start, end), frame = next(timed)
                mean = mean + (min(end, until) - start) * np.atleast_3d(as_image(frame))
            yield as_image(mean / (until - onset))


def _nearest(time: float) -> int:
    # Python's rounding to even would put 1.5 and 2.5 on the same step.
    return floor(time + 0.5)
