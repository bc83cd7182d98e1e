"""How well does the free-viewing map predict human gaze? Needs torch and OpenCV contrib.

    python experiments/gaze.py FOLDER > results/gaze.csv

Each image is scored with a readout fitted to the other folds, never with the shipped weights.
"""

import argparse
import sys
from collections.abc import Iterator, Mapping

import cv2
import numpy as np
import pandas as pd
from fit_gaze_readout import CENTRE_SIGMA, as_seen, example, fit

from neurosim.analysis import gaze
from neurosim.arrays import Floats
from neurosim.selective_tuning.free_viewing import centre_prior, gaze_map
from neurosim.stimuli.images import load_image, luminance

FOLDS = 5
BASELINE_CENTRE_SIGMA = 0.25


def maps(image: Floats, weights: Mapping[str, Floats]) -> Iterator[tuple[str, Floats, float]]:
    """Give each method's name, its map and the width of its centre prior."""
    yield "free-viewing map", gaze_map(as_seen(image), weights), CENTRE_SIGMA
    yield "free-viewing map on grey", gaze_map(as_seen(luminance(image)), weights), CENTRE_SIGMA
    bgr = np.rint(np.atleast_3d(image)[..., ::-1] * 255).astype(np.uint8)
    for name, method in (
        ("OpenCV spectral residual", cv2.saliency.StaticSaliencySpectralResidual_create()),
        ("OpenCV fine-grained", cv2.saliency.StaticSaliencyFineGrained_create()),
    ):
        yield name, method.computeSaliency(bgr)[1], BASELINE_CENTRE_SIGMA


def one_against_the_others(fixations: pd.DataFrame, shape: tuple[int, ...]) -> float:
    """Score each observer on the map of the rest, without the 60 px rule."""
    scores = []
    for subject, own in fixations.groupby("subject"):
        others = gaze.human_map(fixations[fixations.subject != subject][["x", "y"]], shape)
        scores.append(gaze.gaze_score(others, own[["x", "y"]], separation=-1))
    return float(np.mean(scores))


def scores(
    viewing: gaze.Viewing, weights: Mapping[str, Floats]
) -> Iterator[tuple[str, bool, float]]:
    image = load_image(viewing.path)
    human = gaze.human_map(viewing.fixations[["x", "y"]], image.shape)

    def score(saliency: Floats) -> float:
        return gaze.gaze_score(human, gaze.greedy_fixations(saliency, image.shape))

    for name, saliency, sigma in maps(image, weights):
        yield name, False, score(saliency)
        yield name, True, score(saliency * centre_prior(saliency.shape, sigma))
    yield "centre prior alone", True, score(centre_prior(image.shape, BASELINE_CENTRE_SIGMA))
    if "subject" in viewing.fixations and viewing.fixations.subject.nunique() > 1:
        human_score = one_against_the_others(viewing.fixations, image.shape)
        yield "one human against the others", False, human_score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="images and their fixations.csv")
    parser.add_argument("--seed", type=int, default=0, help="of the folds and the fits")
    arguments = parser.parse_args()
    viewings = gaze.read_gaze(arguments.folder)
    if len(viewings) < FOLDS:
        parser.error(f"cross-validation needs at least {FOLDS} images")
    examples = [example(viewing) for viewing in viewings]
    rows = []
    order = np.random.default_rng(arguments.seed).permutation(len(viewings))
    for held_out in np.array_split(order, FOLDS):
        weights = fit([examples[i] for i in np.setdiff1d(order, held_out)], arguments.seed)
        rows += [row for index in held_out for row in scores(viewings[index], weights)]
    table = pd.DataFrame(rows, columns=["method", "centre_prior", "score"])
    summary = [
        (*key, *gaze.mean_interval(group.score))
        for key, group in table.groupby(["method", "centre_prior"], sort=False)
    ]
    columns = ["method", "centre_prior", "score", "low_95", "high_95"]
    pd.DataFrame(summary, columns=columns).to_csv(sys.stdout, index=False, float_format="%.2f")


if __name__ == "__main__":
    main()
