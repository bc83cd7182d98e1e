"""A step of the decay rule, against Brian2."""

import subprocess
import tempfile
import venv
from pathlib import Path

import numpy as np

import neurosim
from experiments.benchmarks.timing import Row, best, seconds
from neurosim import wta
from neurosim.engine import Contest, Network

THETA = 0.05
BASELINE = "Brian2 2.9, Cython, run loop only"


def brian_python():
    """Brian2 2.9 needs an older NumPy, so it gets an environment of its own on first use."""
    folder = Path(__file__).parents[2] / ".venv-brian2"
    if not folder.exists():
        venv.create(folder, with_pip=True)
        packages = "brian2==2.9.0", "numpy<2.3", "cython", "setuptools"
        subprocess.run([folder / "bin" / "pip", "install", "-q", *packages], check=True)
    return folder / "bin" / "python"


def in_engine(activity, rate, path):
    """Give the time to step and record a competition, and to write it all to the file."""
    network = Network()
    recorder = neurosim.Recorder(network, path, force=True)

    def work():
        contest = Contest(wta.Decay(activity, THETA, rate=rate))
        network.process(contest.run(network))
        while contest.outcome == "unfinished":
            network.step()
        recorder.close()

    return seconds(work)


def compare(size, targets, folder):
    activity, rate = np.random.default_rng(size).random(size), 0.2 / size
    result = wta.decay(activity, THETA, rate=rate)
    job, answer, path = (folder / name for name in ("job.npz", "answer.npz", "run.h5"))
    np.savez(job, activity=activity, theta=THETA, rate=rate, steps=result.steps)
    script = Path(__file__).with_name("brian2_decay.py")
    subprocess.run([brian_python(), script, job, answer], check=True)
    with np.load(answer) as brian:
        np.testing.assert_allclose(result.history[1:], brian["history"], atol=1e-9)
        theirs = brian["seconds"] / result.steps
    (alone,) = best(lambda: wta.decay(activity, THETA, rate=rate), repeats=50)
    recorded = min(in_engine(activity, rate, path) for _ in range(7))
    with neurosim.open(path) as recording:
        np.testing.assert_array_equal(recording.competition(0).sortby("x"), result.history)
    work = f"decay step with history, {size:,} units"
    yield Row(work, BASELINE, theirs, alone / result.steps, targets[0])
    yield Row("the same, in the engine, recorded", "", theirs, recorded / result.steps, targets[1])


def measure():
    with tempfile.TemporaryDirectory() as folder:
        yield from compare(900, (50, 20), Path(folder))
        yield from compare(4096, (400, 150), Path(folder))
