"""Running many trials to their ends, with nothing recorded."""

from typing import NamedTuple

import numpy as np

from neurosim.core.arrays import Array, Doubles, Ints
from neurosim.engine import Network
from neurosim.engine.clock import Process
from neurosim.models.participant.measuring import Measured
from neurosim.models.participant.parameters import Participant
from neurosim.models.participant.plies import ItemPlies, Layout
from neurosim.models.participant.trials import Trials


class Outcomes(NamedTuple):
    """How each trial ended. `key` is a place in the layout's `responses`, or −1 for none."""

    key: Ints
    rt_ms: Doubles
    selections: Ints
    inspected: Ints


def run_batch(
    who: Participant, layout: Layout, pool: Measured, shown: Ints, seeds: Array, motor_ms: Doubles
) -> Outcomes:
    """Run a trial for each seed, on the display of the pool that `shown` names."""
    network = Network(int(seeds[0]))
    trials = Trials(network, who, layout, ItemPlies(network, who, layout, pool, shown), seeds)

    def attend() -> Process:
        while trials.going:
            yield network.env.next("attend")
            trials.step()

    try:
        network.env.run(network.process(attend()))
    finally:
        network.dismantle()
    responder, decision = trials.responder, trials.decision
    rt_ms = responder.times(decision, trials.decided_at, motor_ms)
    return Outcomes(
        responder.keys(decision), rt_ms, trials.selections, np.asarray(trials.inspected)
    )
