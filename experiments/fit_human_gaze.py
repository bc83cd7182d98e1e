"""Fit the retina and the timing of the human-gaze preset, and print the values.

    python -m experiments.fit_human_gaze FOLDER

The retina and inhibition are fitted by the likelihood of each next fixation. Each rule's speed and
`ms_per_step` are then fitted to the distribution of durations. `fit-gaze` fits the readout.
"""

import argparse

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.stats import wasserstein_distance

import neurosim
from neurosim.analysis import gaze
from neurosim.analysis.density import Density

PICTURES = 64  # So many maps are remembered, and need not be measured again.
# `inhibition_strength` is not fitted. It would go to 1, where the little that recovers during a
# descent would matter, and the density would no longer say what the beam does.
RETINA = (
    "retina_radius",
    "retina_falloff",
    "retina_aspect",
    "acuity_radius",
    "momentum",
    "familiarity",
    "familiarity_spread",
    "inhibition_spread",
    "recovery",
)
SPEEDS = {
    "decay": [{"rate": rate} for rate in (0.07, 0.1, 0.12, 0.14, 0.17)],
    "direct-max": [{}],
    "leaky": [
        {"wta.threshold": threshold, "wta.urgency": urgency}
        for threshold in (0.1, 0.5, 2)
        for urgency in (0.05, 0.15)
    ],
}


def log_likelihoods(model, pictures):
    """Give the bits, over uniform, of each fixation after an observer's first."""
    bits = []
    for image, fixations in pictures:
        density = Density(model, image)
        for _, own in fixations.sort_values("index").groupby("subject"):
            places = own[["x", "y"]].to_numpy()
            for number in range(1, len(places)):
                odds = density.of_units(places[:number])
                cell = (places[number, ::-1] + 0.5) / image.shape[:2] * odds.shape
                row, column = np.clip(cell.astype(int), 0, np.subtract(odds.shape, 1))
                bits.append(np.log2(odds[row, column] * odds.size))
    return np.array(bits)


def fit_retina(model, pictures, rounds=3):
    """Take Newton steps in the parameters' logarithms, with the curvature of Berndt et al. 1974."""
    coarse, nudge = model.replace(layers=(64, 16, 4)), 0.02
    for _ in range(rounds):
        values = {name: getattr(coarse, name) for name in RETINA}
        base = log_likelihoods(coarse, pictures)
        nudged = (coarse.replace(**{name: values[name] * np.exp(-nudge)}) for name in RETINA)
        scores = np.log(2) / nudge * np.array([base - log_likelihoods(m, pictures) for m in nudged])
        step = np.linalg.solve(scores @ scores.T + 4 * np.eye(len(RETINA)), scores.sum(axis=1))
        values = dict(zip(RETINA, [*values.values()] * np.exp(step.clip(-0.4, 0.4)), strict=True))
        coarse = coarse.replace(**values)
    return {name: float(f"{getattr(coarse, name):.3g}") for name in RETINA}


def fit_timing(model, rule, pictures):
    """Give the settings under which a rule's durations are nearest to people's, and the distance.

    A step's length and a delay of `dwell` steps only scale and shift the durations, so one set of
    runs serves for all of them.
    """
    people = pd.concat(fixations.query("index > 0").duration_ms for _, fixations in pictures)
    found = []
    for speed in SPEEDS[rule]:
        tried = model.replace(wta=rule, dwell=0, fixations=8, **speed)
        runs = [neurosim.run(tried, image, seed=n) for n, (image, _) in enumerate(pictures)]
        steps = np.array([f.duration_ms for run in runs for f in run.fixations]) / model.ms_per_step
        for dwell in range(0, 16):
            best = minimize_scalar(
                lambda ms, steps=steps + dwell: wasserstein_distance(ms * steps, people),
                bounds=(1, 50),
                options={"xatol": 0.02},
            )
            ms_per_step = round(float(best.x), 1)
            recovery = round(model.recovery * model.ms_per_step / ms_per_step)
            timing = {"dwell": dwell, "ms_per_step": ms_per_step, "recovery": recovery}
            found.append((speed | timing, float(best.fun)))
    # Of those within 3 ms of the best, the one with the longest steps runs quickest.
    least = min(distance for _, distance in found)
    return max((f for f in found if f[1] < least + 3), key=lambda f: f[0]["ms_per_step"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="images, and fixations with subject, index and duration_ms")
    viewings = gaze.read_gaze(parser.parse_args().folder)[:PICTURES]
    pictures = [(neurosim.load_image(each.path), each.fixations) for each in viewings]
    model = neurosim.SelectiveTuning.preset("human-gaze")
    print(retina := fit_retina(model, pictures), flush=True)
    for rule in SPEEDS:
        settings, distance = fit_timing(model.replace(**retina), rule, pictures)
        print(f"{rule}: {settings}, {distance:.1f} ms from people's durations", flush=True)


if __name__ == "__main__":
    main()
