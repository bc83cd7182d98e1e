"""A step of the decay rule, against Brian2."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

import neurosim
from experiments.benchmarks.environments import own_python
from experiments.benchmarks.timing import Row, best, seconds
from neurosim import wta
from neurosim.engine import Network

THETA = 0.05
BASELINE = "Brian2 2.9, Cython, run loop only"


def brian_python():
    """Brian2 2.9 needs an older NumPy, so it gets an environment of its own on first use."""
    return own_python("brian2", "brian2==2.9.0", "numpy<2.3", "cython", "setuptools")


def in_engine(rule, activity, steps, path):
    """Give the time to step a competition, record it, and write it all to the file."""
    network = Network()
    recorder = neurosim.Recorder(network, path, force=True)

    def work():
        network.process(network.hold(rule.competition(activity)))
        network.step(steps)
        recorder.close()

    return seconds(work)


def stepped(rule, activity, history):
    """Sort, and step into a history that is already in memory, so that no page fault is timed."""
    competition = rule.competition(activity)
    for row in history:
        competition.step()
        row[:] = competition.activity


def compare(size, rate, least_alive, targets, folder):
    """Time the steps of a competition, to its end or while a share of its units is alive."""
    activity = np.random.default_rng(size).random(size)
    rule = wta.Decay(theta=THETA, relative=False, rate=rate)
    competition, alive = rule.competition(activity), []
    while not competition.settled and np.count_nonzero(competition.activity) >= least_alive * size:
        alive.append(np.count_nonzero(competition.activity))
        competition.step()
    winners = np.count_nonzero(activity >= activity.max() - THETA)
    steps, history = len(alive), np.ones((len(alive), size))
    job, answer, path = (folder / name for name in ("job.npz", "answer.npz", "run.h5"))
    np.savez(job, activity=activity, theta=THETA, rate=rate, steps=steps)
    script = Path(__file__).with_name("brian2_decay.py")
    subprocess.run([brian_python(), script, job, answer], check=True)
    (alone,) = best(lambda: stepped(rule, activity, history), repeats=50)
    with np.load(answer) as brian:
        np.testing.assert_allclose(history, brian["history"], atol=1e-9)
        theirs = brian["seconds"] / steps
    recorded = min(in_engine(rule, activity, steps, path) for _ in range(7))
    with neurosim.open(path) as recording:
        np.testing.assert_array_equal(recording.competition(0).sortby("x")[1:], history)
    losers = int(np.median(alive)) - winners
    work = f"decay step, {size:,} units; alive: {winners} winners, {losers:,} losers"
    yield Row(work, BASELINE, theirs, alone / steps, targets[0])
    yield Row("the same, in the engine, recorded", "", theirs, recorded / steps, targets[1])


def measure():
    with tempfile.TemporaryDirectory() as folder:
        yield from compare(900, 0.2 / 900, 0, (50, 20), Path(folder))
        yield from compare(4096, 0.2 / 4096, 0, (400, 150), Path(folder))
        yield from compare(4096, 0.001 / 4096, 0.9, (150, 150), Path(folder))
