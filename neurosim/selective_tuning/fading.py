"""Traces that fade with time."""

from math import exp

import numpy as np

from neurosim.engine import Ply, spans
from neurosim.engine.clock import Process

GONE = 1e-3  # A trace that has faded below this is removed, so that the layers can rest.


def fade(ply: Ply, time_constant: float) -> Process:
    """Let a ply's values fall as exp(−steps / time_constant). This restarts no competition."""
    clock, whole = ply.network.env, spans.everything(ply.shape)
    factor = np.float32(exp(-1 / time_constant))
    while True:
        yield (
            clock.next("evolve") if ply.activation.any() and ply.drive.any() else ply.next_change()
        )
        ply.drive *= factor
        ply.drive *= ply.drive >= GONE
        ply.fresh[:] = whole
        ply.wake()
