"""Which θ keeps decay's pass zones on the edges, separates unequal edges and settles quickly?"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import neurosim
from experiments.findings import markdown, options, publish
from experiments.scenes import polygon_scene, sides_attended
from neurosim.stimuli.polygons import Polygon, draw

THETAS = (0.01, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2)


def sides_first(model, polygons, shape):
    covered = set()
    for sides, on_sides in sides_attended(model, polygons, shape):
        if on_sides < 0.9 or not sides - covered:
            return False
        covered |= sides
    return len(covered) == sum(polygon.corners for polygon in polygons)


def separated(model, rng):
    """Do two squares, one a tenth weaker, never share a fixation?"""
    side, y = 2 * rng.integers(20, 35), rng.integers(60, 120)
    left, right = rng.integers(45, 75), rng.integers(175, 210)
    squares = Polygon(left, y, side, 4), Polygon(right, y, side, 4, contrast=0.9)
    found = sides_attended(model, squares, (187, 256))
    return all(len({side // 4 for side in sides}) <= 1 for sides, _ in found)


def steps_to_settle(model, polygons, shape):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.h5"
        neurosim.run(model.replace(fixations=5), draw(polygons, shape), path, record="competitions")
        with neurosim.open(path) as recording:
            return recording.table("competitions").query("steps > 0").steps


def main():
    args = options("default_theta", __doc__).parse_args()
    count = 4 if args.quick else 200
    scenes = [polygon_scene(np.random.default_rng([2027, seed])) for seed in range(count)]
    rows = []
    for theta in THETAS:
        model, rng = neurosim.SelectiveTuning(theta=theta), np.random.default_rng(2027)
        steps = pd.concat([steps_to_settle(model, *scene) for scene in scenes[: count // 4]])
        rows.append(
            {
                "theta": theta,
                "sides first": np.mean([sides_first(model, *scene) for scene in scenes]),
                "separates a 10% difference": np.mean([separated(model, rng) for _ in scenes]),
                "settles within 3 steps": (steps <= 3).mean(),
                "most steps": steps.max(),
            }
        )
    table = pd.DataFrame(rows)
    figure = neurosim.viewer.figure(6.5, 4)
    ax = figure.add_subplot()
    table.set_index("theta").drop(columns="most steps").plot(ax=ax, marker="o")
    ax.axvline(neurosim.SelectiveTuning().theta, color="0.6", ls=":", label="default")
    ax.set(xlabel="θ, as a fraction of the strongest competitor", ylabel="share", ylim=(0, 1.03))
    ax.legend()
    text = (
        f"# The default θ\n\nShares of {count} random scenes of two polygons, other than those on "
        "which the default was chosen. *Sides first*: the pass zones cover every side before "
        "anything else, each lying 90% on the sides. *Separates*: two squares whose contrasts "
        "differ by a tenth never share a fixation. Steps are those of competitions with a "
        f"loser.\n\n{markdown(table.round(2))}"
    )
    publish(args, table, figure, text)


if __name__ == "__main__":
    main()
