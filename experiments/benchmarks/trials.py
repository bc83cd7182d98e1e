"""Reaction-time trials: their time, and how it and their memory grow."""

import tracemalloc

from experiments.benchmarks.timing import Row, best
from neurosim.analysis import Experiment, participant


def beyond_the_table(experiment, trials):
    """Give the most memory that a run holds, less its table with the details."""
    tracemalloc.start()
    table = experiment.run(trials, details=True)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak - table.memory_usage().sum()


def measure():
    experiment = Experiment("search", progress=False)
    for rule in ("decay", "direct-max", "leaky"):
        who = participant("search", rule)
        (ours,) = best(lambda who=who: experiment.run(1000, who), repeats=3)
        yield Row(f"24,000 search trials under {rule}", "the limit", 2, ours, -1)
    usual, tenfold = best(lambda: experiment.run(1000), lambda: experiment.run(10_000), repeats=1)
    yield Row("240,000 search trials", "24,000", usual, tenfold, -10)
    usual, tenfold = (beyond_the_table(experiment, trials) for trials in (2000, 20_000))
    yield Row("memory beyond the table, 480,000 trials", "48,000", usual, tenfold, -2, "B")
