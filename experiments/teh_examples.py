"""Which of Teh's claims about selective tuning reproduce, on the three examples of his §6?"""

import tempfile
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

import neurosim
from experiments.findings import markdown, options, publish
from experiments.samples import SEED, band, grey, means, photographs, pick, quote
from neurosim.analysis import selections
from neurosim.stimuli.images import resize
from neurosim.stimuli.polygons import SQUARE_AND_HEXAGON, Polygon, draw

PAPER = neurosim.SelectiveTuning.preset("paper")
OFFSETS = (0, 2.5, 5, 7.5, 10, 12.5, 15)


def examples():
    """His building and hand are not available, so a launch pad and a horse stand in.

    The pad is cropped above its floodlights, which are points and not edges.
    """
    pad, horse = grey("rocket")[:340, 150:490], np.pad(grey("horse"), ((36, 36), (0, 0)), "edge")
    return {
        "square and hexagon": (neurosim.stimuli.square_and_hexagon(), (187, 80, 30), 15),
        "launch pad": (resize(pad.copy(), (256, 256)), (256, 100, 30), 15),
        "horse": (resize(horse, (128, 128)), (128, 64, 32), 22),
    }


def first(polygons, model=PAPER):
    return neurosim.run(model.replace(fixations=1), draw(polygons, (187, 187))).fixations[0]


def controlled(rng):
    """Set two squares against each other, and turn one away from the chosen orientations."""
    side, (near, far) = rng.uniform(35, 55), rng.permutation([48, 138]) + rng.uniform(-4, 4, 2)
    rivals = {
        "longer first": (Polygon(near, near, 1.3 * side, 4), Polygon(far, far, side, 4)),
        "stronger first": (Polygon(near, near, side, 4), Polygon(far, far, side, 4, 0, 0.8)),
        "stronger before longer": (
            Polygon(near, near, side, 4),
            Polygon(far, far, 1.3 * side, 4, 0, 0.7),
        ),
    }
    winners = {name: first(two) for name, two in rivals.items()}
    sharp = [
        Polygon(round(each.x) + 0.5, round(each.y) + 0.5, 2 * round(each.side / 2), 4)
        for each in rivals["longer first"]
    ]
    winners["longer first, sharp"] = first(sharp)
    winners["longer first, no pyramid"] = first(rivals["longer first"], PAPER.replace(layers=187))
    winners["longer first, both"] = first(sharp, PAPER.replace(layers=187))
    yield "two squares", {name: abs(winner.x - near) < 44 for name, winner in winners.items()}
    x, y, side = *rng.uniform(88, 98, 2), rng.uniform(90, 120)
    for offset in OFFSETS:
        yield f"turned {offset}", {"share": first([Polygon(x, y, side, 4, offset)]).length / side}


def sizes(model, image):
    """Measure the RFs chosen as he did, with orientations every 5°, and with Culhane's factor."""
    usual, dense, culhane = (
        pd.DataFrame(neurosim.run(model.replace(**changes), image).fixations)
        for changes in ({}, {"orientations": range(0, 180, 5)}, {"size_factor": "culhane"})
    )
    return {
        "rank correlation of order and length": spearmanr(usual.index, usual.length).statistic,
        "length of the first four": usual.length[:4].mean(),
        "length of the last four": usual.length[-4:].mean(),
        "what 36 orientations add to those": dense.length[-4:].mean() - usual.length[-4:].mean(),
        "median length": usual.length.median(),
        "median length, Culhane": culhane.length.median(),
        "median aspect": (usual.length / usual.thickness).median(),
        "median aspect, Culhane": (culhane.length / culhane.thickness).median(),
    }


def offers(selection):
    """Give each pyramid's best saliency in the bottom layer's competition."""
    bottom = (each for each in selection.competitions if each.signal == "layer0")
    return pd.Series({each.pyramid: each.best for each in bottom if each.pyramid is not None})


def local_minima(model, image, combine):
    """Set each fixation against the best RF of the whole bottom layer, in the same state."""
    flat, missed, shares = model.replace(layers=model.layers[:1], fixations=1), [], []
    stuck, before = [], pd.Series(dtype=float)
    with neurosim.Simulation(model.replace(combine=combine), image) as sim:
        for selection in selections(sim):
            with neurosim.Simulation(flat, image) as oracle:
                oracle.ply(0).clamp(sim.ply(0).drive)
                ideal = next(selections(oracle))
            best, offered = ideal.fixation, offers(selection)
            unchanged = np.isclose(offered, before.reindex(offered.index))
            stuck.append(np.mean(unchanged & (offered / offers(ideal)[offered.index] < 0.95)))
            before = offered
            shares.append(selection.fixation.saliency / best.saliency)
            missed.append((best.x, best.y) if shares[-1] < 0.95 else None)
    waits = [len(list(run)) for place, run in groupby(missed) if place]
    return {
        f"stuck pyramids, {combine}": np.mean(stuck[1:]),
        f"passes over a better RF, {combine}": np.mean([bool(place) for place in missed]),
        f"share of the best saliency, {combine}": np.mean(shares),
        f"longest wait, {combine}": max(waits, default=0),
    }


def measures(image, layers, fixations):
    model = PAPER.replace(layers=layers, fixations=fixations)
    minima = local_minima(model, image, "teh") | local_minima(model, image, "tsotsos")
    return sizes(model, image) | minima


def hexagon_lead():
    """Find how much weaker the square must be for the hexagon to come first, in per cent."""
    square, hexagon = SQUARE_AND_HEXAGON
    weakened = ((n, first([replace(square, contrast=1 - n / 100), hexagon])) for n in range(100))
    return next(n for n, fixation in weakened if fixation.y > 88)


def picture(table):
    figure = neurosim.viewer.figure(14, 8)
    grid = figure.subplots(2, 4)
    with tempfile.TemporaryDirectory() as folder:
        for column, (name, (image, layers, fixations)) in enumerate(examples().items()):
            for row, factor in enumerate(("teh", "culhane")):
                model = PAPER.replace(layers=layers, fixations=fixations, size_factor=factor)
                run = neurosim.run(model, image, Path(folder) / f"{name} {factor}.h5")
                with neurosim.open(run.path) as recording:
                    ax = neurosim.viewer.plot_fixations(recording, grid[row, column])
                ax.set_title(f"{name}: {'Culhane’s factor' if row else 'eq. 3.4'}")
    turned, minima = grid[:, 3]
    band(turned, OFFSETS, pick(table, measure="share"), color="#0072B2")
    turned.set(title="First RF's length ÷ the edge's", ylim=(0, 1.05))
    turned.set_xlabel("degrees from the nearest orientation")
    for shift, combine in ((-0.2, "teh"), (0.2, "tsotsos")):
        rows = table[(table.stimulus == "photographs") & table.measure.str.endswith(combine)][:2]
        errors = np.abs([rows["mean"] - rows.low, rows.high - rows["mean"]])
        minima.bar(np.arange(2) + shift, rows["mean"], 0.4, yerr=errors, label=combine)
    minima.set_xticks([0, 1], ["pyramids\nthat are stuck", "fixations that pass\nover a better RF"])
    minima.set(title="Local minima on photographs", ylim=(0, 1))
    minima.legend(title="combine", ncols=2)
    return figure


def findings(table, count):
    def crops(measure, form=".0f"):
        return quote(table, form, stimulus="photographs", measure=measure)

    def row(measure, stimulus="photographs"):
        return pick(table, stimulus=stimulus, measure=measure).iloc[0]

    def verdict(holds):
        return "reproduces" if holds else "does not reproduce"

    def pairs(measure):
        return quote(table, stimulus="two squares", measure=measure)

    passes = "passes over a better RF, "
    ordered = min(row(m, "two squares").low for m in ("longer first", "stronger first")) > 0.5
    shrinks = row("share", "turned 15").high < row("share", "turned 0").low / 2
    cured = row("what 36 orientations add to those").low > 0
    squarish = row("median aspect, Culhane").high < 2 and row("median length, Culhane").high < 10
    avoided = row("stuck pyramids, tsotsos").high < row("stuck pyramids, teh").low
    lead = hexagon_lead()
    wide = table[table.stimulus.isin([*examples(), "photographs"])]
    wide = wide.pivot_table("mean", "measure", "stimulus", sort=False).round(2).reset_index()
    return f"""# Teh's examples and claims

Direct-max at his layer sizes. His pictures are not available: the square and hexagon are redrawn, \
and scikit-image's launch pad and horse stand in for the building and the hand. Each claim is also \
tried on {count} seeded drawings, or {count} crops of photographs at layers of 187, 80 and 30. \
Brackets are 95% bootstrap intervals, and lengths are in pixels. The criteria for Culhane's factor \
and for Tsotsos' way were settled after a trial run, so those two verdicts are not blind.

- **Longer and stronger edges come first (§6.1): {verdict(ordered)}.** Of two squares, the one 30% \
longer is first in {pairs("longer first")} of trials. Two things can outweigh that length: a side \
that splits a pixel is blurred, and the coarse layers favour some places. The share is \
{pairs("longer first, sharp")} with sharp sides, {pairs("longer first, no pyramid")} with the \
bottom layer alone, and {pairs("longer first, both")} with both. \
The one 25% stronger is first in {pairs("stronger first")}. \
A stronger one beats a longer one of 0.7 its contrast in \
{pairs("stronger before longer")}. On photographs, the rank correlation of order and length is \
{crops("rank correlation of order and length", ".2f")}.
- **The hexagon comes before the square (§6.1): {verdict(lead == 0)}.** His filters answered its \
oblique sides more strongly. Ours favour no orientation, and our square's sides are longer and \
sharper. The hexagon comes first once the square is \
{lead}% weaker.
- **An edge that misses the orientations gets a small RF (§6.2): {verdict(shrinks)}.** The first \
RF spans {quote(table, stimulus="turned 0")} of an aligned edge, and \
{quote(table, stimulus="turned 15")} of one 15° off.
- **That is why late RFs are small (§6.2): {verdict(cured)} on our photographs.** The first four \
RFs are {crops("length of the first four")} long and the last four \
{crops("length of the last four")}. An orientation every 5° should then lengthen the last four; it \
adds {crops("what 36 orientations add to those", ".1f")}.
- **Culhane's factor gives small, squarish RFs (§3.2.2): {verdict(squarish)}.** On photographs the \
median length is {crops("median length, Culhane")} against {crops("median length")} under eq. 3.4, \
and length ÷ thickness is {crops("median aspect, Culhane", ".1f")} against \
{crops("median aspect", ".1f")}. We take small and squarish to be under 10 and under 2.
- **His way of combining pyramids has local minima (§3.2.4): \
{verdict(row("stuck pyramids, teh").low > 0)}.** At each fixation, \
{crops("stuck pyramids, teh", ".0%")} of pyramids are stuck: they offer the same RF as before, \
though they hold one over 5% better. {crops(passes + "teh", ".0%")} of fixations fall that far \
short of the bottom layer's best RF, whose longest wait in a run is \
{crops("longest wait, teh", ".1f")} fixations.
- **The way of Tsotsos et al. avoids them (§3.2.4): {verdict(avoided)}.** \
{crops("stuck pyramids, tsotsos", ".0%")} of pyramids are stuck. But the coarse top layer then \
says where all of them look: {crops(passes + "tsotsos", ".0%")} of fixations fall short, and the \
longest wait is {crops("longest wait, tsotsos", ".1f")}.

{markdown(wide)}"""


def main():
    args = options("teh_examples", __doc__).parse_args()
    count = 1 if args.quick else 48
    trials = [
        {"stimulus": name, "source": name} | measures(*example)
        for name, example in examples().items()
    ]
    for source, image in photographs(count):
        found = measures(image, (187, 80, 30), 15)
        trials.append({"stimulus": "photographs", "source": source} | found)
    for source in range(count):
        for stimulus, found in controlled(np.random.default_rng([SEED, 4, source])):
            trials.append({"stimulus": stimulus, "source": source} | found)
    table = means(trials, ["stimulus"])
    publish(args, table, picture(table), findings(table, count))


if __name__ == "__main__":
    main()
