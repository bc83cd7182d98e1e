"""How much does spatial gating help to name a shape in clutter?"""

import numpy as np
import pandas as pd

import neurosim
from experiments.findings import markdown, options, publish
from experiments.proportions import percentages, proportion
from neurosim.stimuli.scenes import compose, single
from neurosim.stimuli.shapes import NAMES

CENTRE, PITCH = 32, 12
AROUND = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]


def cluttered(distractors, rng):
    """Put a small shape in the middle, and shapes of other kinds within the classifier's view."""
    target, *others = rng.permutation(NAMES).tolist()
    places = [(0, 0), *rng.permutation(AROUND)[:distractors]]
    items = [single(name) for name in [target, *rng.choice(others, distractors)]]
    corners = [(CENTRE - 2 + PITCH * dx, CENTRE - 2 + PITCH * dy) for dx, dy in places]
    return target, compose(items, corners, (2 * CENTRE, 2 * CENTRE)).image


def named_singly(model, target, image):
    """Does a look at the middle shape name it?"""
    return any(
        (f.shape, f.number, f.scale, f.x, f.y) == (target, "singular", "high", CENTRE, CENTRE)
        for f in neurosim.run(model, image).fixations
    )


def main():
    args = options("gating", __doc__).parse_args()
    trials, rows = 3 if args.quick else 200, []
    for distractors in (0, 1, 2, 4, 8):
        rng = np.random.default_rng([2027, distractors])
        displays = [cluttered(distractors, rng) for _ in range(trials)]
        for gating in ("on", "off"):
            model = neurosim.SingularPlural(spatial_gating=gating == "on")
            right = (named_singly(model, *display) for display in displays)
            rows.append({"distractors": distractors, "gating": gating, **proportion(right)})
    table = pd.DataFrame(rows)

    figure = neurosim.viewer.figure(6, 3.8)
    ax = figure.add_subplot()
    for gating, part in table.groupby("gating", sort=False):
        ax.plot(part.distractors, part.share, "o-", label=f"gating {gating}")
        ax.fill_between(part.distractors, part.low, part.high, alpha=0.2)
    ax.set(xlabel="other shapes in the classifier's view", ylabel="target named, with 95% interval")
    ax.legend()

    summary = table.assign(text=percentages(table)).pivot_table(
        "text", "distractors", "gating", "first", sort=False
    )
    text = (
        f"# Gating in clutter\n\nA small shape has others of different kinds {PITCH} pixels away, "
        "centre to centre. With gating off, attention still selects it, but the classifier sees "
        f"all 31×31 pixels round it, rescaled as one figure. The default weights were taught that "
        f"such a cluster is no shape. Both conditions get the same {trials} displays in a row.\n\n"
    )
    publish(args, table, figure, text + markdown(summary.add_prefix("gating ").reset_index()))


if __name__ == "__main__":
    main()
