"""Does the model name drawings that training never saw, and leave other things unnamed?"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import neurosim
from experiments.drawings import other_drawing, shape_drawing
from experiments.findings import markdown, options, publish
from experiments.proportions import percentages, proportion
from experiments.samples import PHOTOGRAPHS, grey
from experiments.singular_plural import all_right
from neurosim.models.singular_plural.rescaled_examples import LARGEST
from neurosim.stimuli.shapes import NAMES

SIZES = (5, 5), (6, 8), (9, 16), (17, LARGEST), (LARGEST + 1, 40), (41, 80)
NEW_LAYOUTS = "long row", "slanting line", "staggered rows", "wide field"
OTHERS, NEW_OTHERS = ("disc", "hexagon", "blob"), ("star", "crescent", "heart", "letter")


def shapes(layout, sizes, n, rng, gap=None):
    side = int(rng.integers(*sizes, endpoint=True))
    return shape_drawing(NAMES[n % len(NAMES)], side, layout, rng, gap)


def others(kind, n, rng):
    return other_drawing(kind, int(rng.integers(14, 41)), rng), ()


def conditions():
    """Yield each condition's name, what training saw of it, and a function that draws it."""
    for layout in ("alone", "block"):
        for low, high in SIZES:
            name = f"{layout}, {low}{f'–{high}' * (high > low)} px"
            yield (
                name,
                "new size" if low > LARGEST else "seen",
                partial(shapes, layout, (low, high)),
            )
    yield "block, 5 px, gaps of 1 px", "seen", partial(shapes, "block", (5, 5), gap=1)
    for layout in NEW_LAYOUTS:
        yield f"{layout}, 5–40 px", "new layout", partial(shapes, layout, (5, 40))
    for kind in OTHERS + NEW_OTHERS:
        yield f"no shape: {kind}", "seen" if kind in OTHERS else "new kind", partial(others, kind)


def outcome(model, image, truth):
    # A rescaled tip can be too faint to count, which moves a large group's centre.
    return all_right(neurosim.run(model, image).fixations, truth, max(3, 0.02 * max(image.shape)))


def photograph(name):
    with tempfile.TemporaryDirectory() as folder:
        run = neurosim.run(neurosim.SingularPlural(), grey(name), Path(folder) / "run.h5")
        named = sum(fixation.shape is not None for fixation in run.fixations)
        return name, len(run.fixations), named, round(run.path.stat().st_size / 1e6)


def main():
    args = options("generalisation", __doc__).parse_args()
    trials, rows = 1 if args.quick else 240, []
    for index, (name, seen, draw) in enumerate(conditions()):
        drawn = [draw(n, np.random.default_rng([2027, index, n])) for n in range(trials)]
        for weights, share in (("extended", 1), ("paper", 4)):
            model = neurosim.SingularPlural(weights=weights)
            right = (outcome(model, *each) for each in drawn[: max(trials // share, 1)])
            rows.append({"drawings": name, "training": seen, "weights": weights})
            rows[-1] |= proportion(right)
    table = pd.DataFrame(rows)
    photographs = pd.DataFrame(
        map(photograph, PHOTOGRAPHS[: 1 if args.quick else None]),
        columns=["photograph", "looks", "named", "recording (MB)"],
    )

    figure = neurosim.viewer.figure(8, 7.5)
    ax = figure.add_subplot()
    for shift, (weights, part) in zip((-0.12, 0.12), table.groupby("weights"), strict=True):
        spread = np.abs([part.share - part.low, part.high - part.share])
        ax.errorbar(part.share, np.arange(len(part)) + shift, xerr=spread, fmt="o", label=weights)
    ax.axvline(0.9, color="0.3", lw=1, label="target")
    labels = part.drawings + part.training.map(lambda seen: f" ({seen})" * (seen != "seen"))
    ax.set_yticks(range(len(part)), labels)
    ax.set(xlabel="share of drawings, with 95% interval", title="Named rightly, or left unnamed")
    ax.invert_yaxis()
    figure.legend(title="weights", loc="outside lower center", ncols=3)

    summary = table.assign(text=percentages(table)).pivot_table(
        "text", ["drawings", "training"], "weights", "first", sort=False
    )
    text = f"""# Drawings that training never saw

Each row has {trials} drawings, of which the `paper` weights get the first quarter. A shape is its \
polygon, or either of its bitmaps rescaled by one of five filters, with hard or soft edges. \
It lies at a random fraction of a pixel, \
in black, grey, colour, light on dark or JPEG. A group's gaps are 0.2 to 0.6 of a \
member's side. A drawing counts if the shape is named in its number and place, and nothing else \
is. A place is right within 3 pixels, or 2% of a larger image's side. \
Things that are no shape are 14 to 40 pixels long, at any angle but for letters, and count \
if nothing is named.

The code that draws these is not training's. The second column says how they stand to the \
`extended` regime, which draws shapes of up to {LARGEST} pixels, and groups on grids of up to 5×5 \
or in loose clusters. Its non-shapes include ellipses, polygons and blots, so discs, hexagons and \
blobs count as seen. It draws none of the new kinds, though a random polygon or \
scribble may resemble one.

{markdown(summary.reset_index())}

## Photographs

These are scikit-image's, with the default weights. Training saw no photograph. Any name counts as \
an error, though a patch may really have that shape.

{markdown(photographs)}"""
    publish(args, table, figure, text)


if __name__ == "__main__":
    main()
