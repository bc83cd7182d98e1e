"""Which rule comes nearest to people's reaction times: decay, direct-max or the leaky accumulator?

    python -m experiments.reaction_times --data FOLDER

The folder holds search.csv and cueing.csv, which docs/fitting.md describes. Each rule is fitted to
half of the trials and judged on the rest. With --ship, the fits to all the trials replace the
shipped ones. This takes about half an hour.
"""

import neurosim
from neurosim.analysis import fit, free_parameters
from neurosim.stimuli.tasks import make_task

RULES = ("decay", "direct-max", "leaky")
ALONE = "decay, θ = 0"
# With one winner at a time, the give-up unit has no band to clear, so it starts lower.
SERIAL = {"give_up": 0.77, "form_guidance": 0.05, "gain": 0.14, "impatience": 0.1}
STARTS = {
    "search": {
        "decay": {},
        "direct-max": {"wta": "direct-max", **SERIAL},
        "leaky": {"wta": "leaky", "wta.threshold": 0.6, **SERIAL, "give_up": 0.65},
        ALONE: {"theta": 0, **SERIAL, "gain": 0.2},
    },
    "cueing": {
        "decay": {},
        "direct-max": {"wta": "direct-max"},
        "leaky": {"wta": "leaky", "wta.threshold": 0.8},
    },
}


def fitted(name, label, data, effort):
    """Fit from round numbers, and not from a shipped fit, which has seen every trial."""
    task = make_task(name)
    start = neurosim.Participant(**{**task.settings, **STARTS[name][label]})
    free = task.free if label == ALONE else free_parameters.usual(task, start)
    return fit(task, data, start, free=free, effort=effort)
