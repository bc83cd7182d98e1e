"""From a decision to a key press and its time."""

import numpy as np

from neurosim.core.arrays import Doubles, Ints
from neurosim.engine.streams import Streams
from neurosim.models.participant.parameters import Participant
from neurosim.models.participant.plies import Layout

GAVE_UP, NO_DECISION = -1, -2
NO_RESPONSE = -1


class Responder:
    """What varies from trial to trial outside the network.

    Attributes
    ----------
    alertness
        For each trial, how many samples of evidence it takes in a step.
    """

    def __init__(self, who: Participant, layout: Layout, streams: Streams) -> None:
        self._who, self._layout = who, layout
        self.alertness: Doubles = (-np.log2(streams.uniform())) ** who.variability
        self._guess, self._lapse, self._slip = (streams.uniform() for _ in range(3))

    def keys(self, decision: Ints) -> Ints:
        """Give each trial's place in the layout's `responses`, or `NO_RESPONSE`."""
        responses, absent = self._layout.responses, self._layout.absent
        count = len(responses)
        unfound = responses.index(absent) if absent else (self._guess * count).astype(np.int64)
        meant = np.where(decision == GAVE_UP, unfound, decision)
        other = (meant + 1 + (self._slip * (count - 1)).astype(np.int64)) % count
        pressed = np.where(self._lapse < self._who.lapses, other, meant)
        return np.where(decision == NO_DECISION, NO_RESPONSE, pressed)

    def times(self, decision: Ints, steps: Ints, motor_ms: Doubles | float) -> Doubles:
        """Give each trial's reaction time in ms, or NaN."""
        who = self._who
        slowness = self.alertness**-who.slowing
        soonest = np.where(decision == GAVE_UP, who.give_up_ms * slowness, 0)
        times = np.maximum(steps * who.ms_per_step, soonest) + motor_ms * slowness
        return np.where(decision == NO_DECISION, np.nan, times)
