"""How well do the default model and the free-viewing preset predict where people look?

    python -m experiments.gaze --data FOLDER

Each image is scored with a readout that was fitted to the other folds, never with the shipped one.
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

import neurosim
from experiments.findings import markdown, options, publish, with_data
from neurosim.analysis import gaze
from neurosim.models.selective_tuning.pyramids import centre_prior
from neurosim.stimuli.images import luminance

FOLDS = 5
BASELINE_CENTRE_SIGMA = 0.25
BASELINES = {
    "OpenCV spectral residual": cv2.saliency.StaticSaliencySpectralResidual_create,
    "OpenCV fine-grained": cv2.saliency.StaticSaliencyFineGrained_create,
}


def one_against_the_others(fixations, shape):
    """Score each observer on the map of the rest, without the 60 px rule."""
    scores = []
    for subject, own in fixations.groupby("subject"):
        others = gaze.human_map(fixations[fixations.subject != subject][["x", "y"]], shape)
        scores.append(gaze.gaze_score(others, own[["x", "y"]], separation=-1))
    return float(np.mean(scores))


def scanpaths(image, weights):
    """Give each method's name, whether it has a centre prior, and its fixations."""
    model = neurosim.SelectiveTuning.preset("free-viewing", gaze_weights=weights, fixations=8)
    for name, changes, shown in (
        ("free-viewing", {}, image),
        ("free-viewing, direct-max", {"wta": "direct-max"}, image),
        ("free-viewing, on grey copies", {}, luminance(image)),
    ):
        yield name, False, gaze.scanpath(model.replace(centre_prior=None, **changes), shown)
        yield name, True, gaze.scanpath(model.replace(**changes), shown)
    default = neurosim.SelectiveTuning(fixations=8)
    yield "the default model (edges)", False, gaze.scanpath(default, image)
    prior = centre_prior(image.shape, BASELINE_CENTRE_SIGMA)
    bgr = np.rint(np.atleast_3d(image)[..., ::-1] * 255).astype(np.uint8)
    for name, method in BASELINES.items():
        saliency = method().computeSaliency(bgr)[1]
        yield name, False, gaze.greedy_fixations(saliency, image.shape)
        yield name, True, gaze.greedy_fixations(saliency * prior, image.shape)
    yield "no image", True, gaze.greedy_fixations(prior, image.shape)


def scores(viewing, weights):
    image = neurosim.load_image(viewing.path)
    human = gaze.human_map(viewing.fixations[["x", "y"]], image.shape)
    for name, prior, fixations in scanpaths(image, weights):
        yield name, prior, gaze.gaze_score(human, fixations)
    if "subject" in viewing.fixations and viewing.fixations.subject.nunique() > 1:
        score = one_against_the_others(viewing.fixations, image.shape)
        yield "one human against the others", False, score


def main():
    parser = options("gaze", __doc__)
    if not (args := with_data(parser, "gaze", "images and their fixations.csv")):
        return
    viewings = gaze.read_gaze(args.data)[: 8 if args.quick else None]
    if len(viewings) < 8:
        parser.error("cross-validation needs at least 8 images")
    order, rows = np.random.default_rng(0).permutation(len(viewings)), []
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder) / "readout.npz"
        for held_out in np.array_split(order, FOLDS)[: 1 if args.quick else None]:
            others = [viewings[index] for index in np.setdiff1d(order, held_out)]
            gaze.fit_readout(others, weights, "free-viewing", force=True)
            rows += [row for index in held_out for row in scores(viewings[index], weights)]
    data = pd.DataFrame(rows, columns=["method", "centre_prior", "score"])
    groups = data.groupby(["method", "centre_prior"], sort=False)
    summary = [(*key, *gaze.mean_interval(group.score)) for key, group in groups]
    table = pd.DataFrame(summary, columns=[*data.columns, "low", "high"])

    figure = neurosim.viewer.figure(7.5, 3.8)
    ax, methods = figure.add_subplot(), list(table.method.unique())
    for prior, part in table.groupby("centre_prior"):
        places = part.method.map(methods.index) + (0.12 if prior else -0.12)
        label = "with a centre prior" if prior else "alone"
        ax.errorbar(part.score, places, xerr=part.high - part.score, fmt="o", label=label)
    ax.set_yticks(range(len(methods)), methods)
    ax.set(xlabel="gaze score, with 95% interval", xlim=(0, None), ylim=(len(methods) - 0.5, -0.5))
    ax.legend()

    cells = table.apply(lambda r: f"{r.score:.2f} ({r.low:.2f}–{r.high:.2f})", axis=1)
    wide = table.assign(text=cells).pivot_table(
        "text", "method", "centre_prior", "first", sort=False
    )
    wide = wide.rename(columns={False: "alone", True: "with a centre prior"}).fillna("")
    text = (
        "# Human gaze\n\nMean [gaze score](../../docs/gaze.md) over "
        f"{len(viewings)} photographs, with 95% intervals. The readout is cross-validated in "
        f"{FOLDS} folds by image. The baselines take a map's maxima in turn, more than 60 px "
        f"apart, and their centre prior has σ = {BASELINE_CENTRE_SIGMA} of each side. The human "
        "row has no 60 px rule.\n\n"
    )
    publish(args, table, figure, text + markdown(wide.reset_index()))


if __name__ == "__main__":
    main()
