"""Does the singular-plural model get both the shape and the number right, in whole scenes?"""

from itertools import combinations

import numpy as np
import pandas as pd

import neurosim
from experiments.findings import markdown, options, publish
from experiments.proportions import percentages, proportion
from neurosim.stimuli.scenes import group, random_scene, scatter
from neurosim.stimuli.shapes import NAMES

CONFUSABLE = {frozenset(pair) for pair in neurosim.SingularPlural().confusable}
UNLIKE = [
    names
    for size in (2, 3)
    for names in combinations(NAMES, size)
    if CONFUSABLE.isdisjoint(map(frozenset, combinations(names, 2)))
]


def mixed_scene(rng):
    """Pack 2 to 6 shapes of two or three kinds, no two of which are confusable."""
    kinds = UNLIKE[rng.integers(len(UNLIKE))]
    names = rng.permutation(np.resize(kinds, rng.integers(len(kinds), 7))).tolist()
    return scatter([group(names, int(rng.integers(1, 3)))], rng)


SCENES = {
    "lone small": (lambda rng: random_scene(1, rng, ["small"]), 0.95),
    "lone large": (lambda rng: random_scene(1, rng, ["large"]), 0.95),
    "like group of 2–9": (lambda rng: random_scene(1, rng, ["like"]), 0.95),
    "scene of 2–5": (lambda rng: random_scene(int(rng.integers(2, 6)), rng), 0.95),
    "figure of small shapes": (lambda rng: random_scene(1, rng, ["figure"]), 0.9),
    "mixed group": (mixed_scene, None),
}


def all_right(fixations, truth, within=3):
    """Is everything named, in its number and within some pixels, and nothing else?"""
    named = [fixation for fixation in fixations if fixation.shape]
    return len(named) == len(truth) and all(
        any(
            (f.shape, f.number) == t[:2] and np.hypot(f.x - t.x, f.y - t.y) <= within for f in named
        )
        for t in truth
    )


def main():
    args = options("singular_plural", __doc__).parse_args()
    trials, rows = 3 if args.quick else 400, []
    for weights in ("extended", "paper"):
        model = neurosim.SingularPlural(weights=weights)
        for index, (kind, (make, target)) in enumerate(SCENES.items()):
            scenes = [make(np.random.default_rng([2027, index, n])) for n in range(trials)]
            runs = [neurosim.run(model, s.image, seed=n).fixations for n, s in enumerate(scenes)]
            right = map(all_right, runs, (scene.truth for scene in scenes))
            rows.append({"weights": weights, "scenes": kind, "target": target, **proportion(right)})
        false = (any(f.number == "plural" for f in fixations) for fixations in runs)
        rows.append({"weights": weights, "scenes": "mixed: a false plural", **proportion(false)})
    table = pd.DataFrame(rows)

    figure = neurosim.viewer.figure(8, 4)
    ax = figure.add_subplot()
    for shift, (weights, part) in zip((-0.12, 0.12), table.groupby("weights"), strict=True):
        spread = np.abs([part.share - part.low, part.high - part.share])
        ax.errorbar(part.share, np.arange(len(part)) + shift, xerr=spread, fmt="o", label=weights)
    ax.scatter(part.target, range(len(part)), 300, "0.3", marker="|", label="target")
    ax.set_yticks(range(len(part)), part.scenes)
    ax.set(xlabel="share of scenes, with 95% interval", title="Everything named, in its number")
    ax.invert_yaxis()
    ax.legend(title="weights")

    summary = table.assign(text=percentages(table)).pivot_table(
        "text", "scenes", "weights", "first", sort=False
    )
    text = (
        f"# Type and number, end to end\n\nEach row has {trials} fresh scenes. A scene counts only "
        "if every object is named, in its number and within 3 pixels, and nothing else is. A "
        "figure must give its global singular and its local plural, and a mixed group each member "
        "singly. The last row is an error rate.\n\nThe `extended` weights were trained on these "
        "kinds of group and figure, so their column does not test generalisation; [another "
        "experiment](../generalisation/findings.md) does. The `paper` weights have seen only "
        "single shapes, and attention does not rescale for them.\n\n"
    )
    publish(args, table, figure, text + markdown(summary.reset_index()))


if __name__ == "__main__":
    main()
