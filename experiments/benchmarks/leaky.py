"""A batch of four-way `leaky` competitions, against the LCA of ssm-simulators.

That adds a step's noise after the leak and inhibition, and neurosim adds it before. The two differ
by a share of the noise that is of the order of dt, and the outcomes must agree within sampling
error.
"""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from experiments.benchmarks.environments import own_python
from experiments.benchmarks.timing import Row, best
from neurosim import wta

BASELINE = "ssm-simulators 0.12, its compiled LCA alone"
DRIVE = np.array([1.2, 1.0, 0.8, 0.6])
SIGMA = 1.0  # Of the noise in unit time.
QUANTILES = 0.1, 0.3, 0.5, 0.7, 0.9
REPEATS = 3


def in_ssm(rule, trials):
    """Give the baseline's choices, their steps, and its least time."""
    python = own_python("ssm", "ssm-simulators==0.12.5")
    with tempfile.TemporaryDirectory() as folder:
        job, answer = Path(folder, "job.npz"), Path(folder, "answer.npz")
        np.savez(job, drive=DRIVE, sigma=SIGMA, trials=trials, repeats=REPEATS, **rule.as_json())
        subprocess.run([python, Path(__file__).with_name("ssm_leaky.py"), job, answer], check=True)
        with np.load(answer) as ssm:
            return ssm["choices"], np.rint(ssm["times"] / rule.dt), float(ssm["seconds"])


def check_agreement(ours, theirs):
    """Compare the shares of each choice, and of the trials that have ended by each quantile."""
    limits = np.quantile(np.concatenate([ours[1], theirs[1]]), QUANTILES)
    mine, other = (
        np.vstack([choices == np.arange(DRIVE.size)[:, None], steps <= limits[:, None]])
        for choices, steps in (ours, theirs)
    )
    error = np.sqrt((mine.var(axis=1) + other.var(axis=1)) / mine.shape[1])
    gaps = (mine.mean(axis=1) - other.mean(axis=1)) / error
    if not (np.abs(gaps) < 4).all():
        raise AssertionError(
            f"the choices and then the quantiles differ by {gaps.round(1)} standard errors"
        )


def compare(dt, trials):
    rule = wta.Leaky(leak=0.2, inhibition=0.2, dt=dt, threshold=1.5, urgency=0)
    drive = np.broadcast_to(DRIVE, (trials, DRIVE.size))
    run = partial(wta.settle_batch, rule, drive, SIGMA * dt**0.5)
    *outcomes, theirs = in_ssm(rule, trials)
    result = run()
    check_agreement((result.winners.argmax(axis=1), result.steps), outcomes)
    (ours,) = best(run, repeats=REPEATS)
    work = f"{trials:,} four-way `leaky` trials, dt {dt:g}, mean {result.steps.mean():.0f} steps"
    return Row(work, BASELINE, theirs, ours, 3)


def measure():
    yield compare(0.01, 100_000)
    yield compare(0.001, 20_000)
