"""Does a cue's early facilitation turn into inhibition of return?"""

from itertools import product

import numpy as np
import pandas as pd

import neurosim
from experiments.findings import markdown, options, publish
from neurosim.analysis.gaze import mean_interval
from neurosim.stimuli import search

DELAYS = (2, 5, 10, 15, 20, 30, 50, 80, 120, 200)
RULES = ("decay", "direct-max")
PATIENCE = 400
CONTRAST = 0.4
MODEL = neurosim.SelectiveTuning(
    features="intensity", layers=(64, 26), inhibition_radius=0.1, onset_gain=3, recovery=100
)
# Steady marks down the midline give the target something to compete with.
MARKS = search.draw(
    [search.Item(search.WHITE, None, 63.5, y, 10) for y in range(12, 128, 26)], 128, search.BLACK
)


def latency(wta, delay, valid, seed):
    """Give the steps from the target's onset to the end of the first fixation on it."""
    cue_onset = int(np.random.default_rng([2027, seed]).integers(60, 160))
    side = ("left", "right")[seed % 2]
    trial = search.posner_trial(
        delay,
        valid=valid,
        side=side,
        cue_onset=cue_onset,
        cue_duration=15,
        contrast=CONTRAST,
        size=128,
    )
    frames = neurosim.Frames(np.maximum(trial.frames, MARKS), trial.onsets)
    sim = neurosim.Simulation(MODEL.replace(wta=wta, steps=trial.target_onset + PATIENCE), frames)
    sim.step(trial.target_onset)
    while not sim.finished:
        sim.step()
        last = sim.fixations[-1]
        if last.onset_step > trial.target_onset and trial.target.contains(last.x, last.y):
            break
    return sim.now - trial.target_onset


def verdict(part):
    """Name the delays at which the cue's effect has an interval that excludes 0."""
    faster, slower = (
        ", ".join(map(str, part.delay[shown])) or "none" for shown in (part.low > 0, part.high < 0)
    )
    return f"faster at delays of {faster}; slower at {slower}"


def main():
    args = options("posner", __doc__).parse_args()
    trials, delays = (2, (5, 30)) if args.quick else (20, DELAYS)
    rows = []
    for wta, delay in product(RULES, delays):
        cued, uncued = (
            np.array([latency(wta, delay, valid, seed) for seed in range(trials)])
            for valid in (True, False)
        )
        rows.append((wta, delay, cued.mean(), uncued.mean(), *mean_interval(uncued - cued)))
    table = pd.DataFrame(rows, columns=["wta", "delay", "cued", "uncued", "benefit", "low", "high"])

    figure = neurosim.viewer.figure(10, 3.8)
    left, right = figure.subplots(1, 2, sharex=True)
    for index, (wta, part) in enumerate(table.groupby("wta")):
        left.plot(part.delay, part.cued, "o-", color=f"C{index}", label=f"{wta}, cued")
        left.plot(part.delay, part.uncued, "o:", color=f"C{index}", label=f"{wta}, uncued")
        right.plot(part.delay, part.benefit, "o-", label=wta)
        right.fill_between(part.delay, part.low, part.high, alpha=0.2)
    right.axhline(0, color="0.5", lw=0.8)
    left.set(xscale="log", xlabel="cue-target delay (steps)", ylabel="latency (steps)")
    right.set(xlabel="cue-target delay (steps)", ylabel="uncued − cued, with 95% interval")
    left.legend()

    text = (
        f"# Posner cueing\n\nA grey cue lasts 15 steps. A faint target ({CONTRAST:g} of white) "
        "follows at its place or opposite, among five steady marks, and latency is the steps to "
        f"its first fixation (at most {PATIENCE}). Each cell has {trials} trials, which differ in "
        "side and in when the cue comes. People are faster at the cued place for delays under "
        "about 200 ms, and slower after about 300 ms, by some tens of milliseconds; a step stands "
        "for 10 ms.\n\n"
    )
    for wta, part in table.groupby("wta"):
        text += f"- With {wta}, the cued target is {verdict(part)}.\n"
    text += (
        "\nThe model's cost begins as soon as it has fixated the cue, and a new onset soon "
        "outweighs what inhibition is left, so both effects come and go far earlier than in "
        "people. There is no noise, so many cells do not vary at all.\n"
    )
    publish(args, table, figure, text + "\n" + markdown(table.round(1)))


if __name__ == "__main__":
    main()
