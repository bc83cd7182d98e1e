"""Recorded trials for the viewer's tests. Their participants owe nothing to the shipped fits."""

from functools import cache

import neurosim
from neurosim.analysis import Experiment

TRIALS = 12
CONDITIONS = {
    "search": {"task": ["2-vs-5"], "set_size": [6], "present": [1]},
    "cueing": {"soa_ms": [100, 10], "valid": [0]},
}
STEADY = {
    "theta": 0.14,
    "wta_noise": 0.05,
    "form_guidance": 0.08,
    "inhibition": 1,
    "give_up": 0.8,
    "impatience": 0.1,
    "gain": 0.2,
    "evidence_start": 0.6,
    "evidence_noise": 0.05,
    "variability": 0.1,
    "motor_ms": 100,
    "lapses": 0,
}


@cache
def experiment(task):
    return Experiment(task, CONDITIONS[task], progress=False)


def record_trial(path, task, wanted="selections >= 0", **changes):
    """Record the first trial that meets a query, and give its row of the table."""
    who = neurosim.Participant(**STEADY | changes)
    row = experiment(task).run(TRIALS, who, details=True).query(wanted).iloc[0]
    experiment(task).trial(int(row.name), TRIALS, who, out=path).run()
    return row
