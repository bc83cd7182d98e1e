"""Visible persistence: what appears in a film is seen for a while, however soon it goes."""

import numpy as np

from neurosim.core.arrays import Floats
from neurosim.engine import Ply
from neurosim.engine.sheet import Cause

SPENT = 0.15  # What stays on view until its trace has fallen to this fraction leaves none behind.


class Trace:
    """Keeps the `trace` ply. The bottom layer's input is the greater of it and the feature map.

    A trace fades from the moment that a thing appears, not from when it goes. So a flash outlasts
    its frame, and a thing that has been on view for long goes at once.
    """

    def __init__(self, ply: Ply, persistence: float) -> None:
        self._ply = ply
        ply.fade(persistence)

    def follow(self, before: Floats, after: Floats) -> None:
        """Add whatever has risen from one frame's feature maps to the next's."""
        changed = np.flatnonzero(before != after)
        before, after = before.take(changed), after.take(changed)

        def renewed(trace: Floats) -> Floats:
            trace = trace * (trace >= SPENT * before)
            return np.maximum(trace, np.minimum(after, trace + (after - before)))

        self._ply.change(changed, renewed, Cause.GRADUAL)

    def clear(self) -> None:
        """Forget the frames so far."""
        self._ply.set(0, abrupt=False)
