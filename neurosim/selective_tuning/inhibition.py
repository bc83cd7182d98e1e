"""Inhibition of return (Teh §3.1.3, §3.2.5)."""

from collections.abc import Sequence
from math import exp

import numpy as np

from neurosim.arrays import Doubles
from neurosim.engine import Ply, spans
from neurosim.engine.clock import Process
from neurosim.selective_tuning.features import Channel
from neurosim.selective_tuning.model import SelectiveTuning
from neurosim.selective_tuning.receptive_fields import Boxes
from neurosim.selective_tuning.zones import paint

RECOVERED = 1e-3  # Inhibition that has faded below this is gone, so that the layers can rest.


def closeness(channels: Sequence[Channel], width: float) -> Doubles:
    """Give the inhibition that a winner in each pyramid sends to each, falling off with angle."""
    angles = np.array([channel.orientation for channel in channels], float)
    difference = np.abs((angles[:, None] - angles + 90) % 180 - 90)
    return np.where(np.isnan(difference), 1.0, np.maximum(1 - difference / width, 0))


class InhibitionOfReturn:
    """Inhibits what has been attended, and lets it recover if the model says so."""

    def __init__(self, model: SelectiveTuning, ply: Ply, channels: Sequence[Channel]) -> None:
        self._ply, self._recovery = ply, model.recovery
        width = model.inhibition_width
        self._amounts = closeness(channels, width) if width else np.ones((len(channels), 1))
        if self._recovery:
            ply.network.process(self._recover(exp(-1 / self._recovery)))

    def inhibit(self, winners: Boxes) -> None:
        """Inhibit the winners' units from the next step."""
        paint(self._ply, winners, self._amounts)

    def _recover(self, factor: float) -> Process:
        ply, clock = self._ply, self._ply.network.env
        whole = spans.everything(ply.shape)
        while True:
            if not ply.drive.any():
                yield ply.next_change()
            else:
                yield clock.next("evolve")
            ply.drive *= np.float32(factor)
            ply.drive *= ply.drive >= RECOVERED
            ply.fresh[:] = whole
            ply.wake()
