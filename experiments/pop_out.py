"""Is a singleton among the first two maxima of the search maps' sum?

    python experiments/pop_out.py > results/pop_out.csv

The maps' constants were chosen on other displays from these distributions.
"""

import argparse
import sys
from itertools import combinations

import numpy as np
import pandas as pd

from neurosim.analysis.gaze import greedy_fixations
from neurosim.filters.colour import opponent
from neurosim.selective_tuning.conspicuity import search_maps
from neurosim.stimuli import search
from neurosim.stimuli.images import resize

KINDS = ("colour, discs", "colour, bars", "orientation")
SET_SIZES = (4, 8, 16, 32, 48)
WORKING_SIZE = 256
MIN_COLOUR_DIFFERENCE = 25


def random_display(kind: str, set_size: int, rng: np.random.Generator) -> search.Display:
    """Draw colours, angles and a size at random. Half the backgrounds are grey, 30% are noisy."""
    grey = rng.random() < 0.5
    while True:
        colours = rng.random((3, 3))
        if grey:
            colours[2] = rng.choice([0, 0.2, 0.5, 0.8, 1])
        lab = 100 * opponent(colours[None])[:, 0].T
        if min(np.linalg.norm(a - b) for a, b in combinations(lab, 2)) > MIN_COLOUR_DIFFERENCE:
            break
    target, distractor, background = map(tuple, colours)
    angle = rng.uniform(0, 180)
    if kind == "orientation":
        items = search.orientation_singleton(rng.uniform(20, 160), angle, colour=target)
    else:
        orientation = angle if kind == "colour, bars" else None
        items = search.colour_singleton(target, distractor, orientation=orientation)
    display = search.search_display(
        *items,
        set_size,
        length=rng.uniform(16, 64),
        background=background,
        seed=rng.integers(2**32),
    )
    if rng.random() < 0.3:
        shading = np.linspace(-0.06, 0.06, len(display.image))[:, None, None]
        noise = rng.normal(0, 0.04, display.image.shape)
        display.image[:] = np.clip(display.image + shading + noise, 0, 1)
    return display


def hits(display: search.Display) -> list[bool]:
    """Say whether the target is found by the first maximum, and by the second."""
    small = resize(display.image, (WORKING_SIZE, WORKING_SIZE))
    master = sum(search_maps((small - small.min()) / np.ptp(small)).values())
    points = greedy_fixations(master, display.image.shape, 2, len(display.image) / 16)
    return np.logical_or.accumulate([display.target.contains(x, y) for x, y in points]).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100, help="for each kind and set size")
    parser.add_argument("--seed", type=int, default=3)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    rows = [
        (kind, set_size, *hits(random_display(kind, set_size, rng)))
        for kind in KINDS
        for set_size in SET_SIZES
        for _ in range(arguments.trials)
    ]
    table = pd.DataFrame(rows, columns=["kind", "set_size", "first", "within_two"])
    table.groupby(["kind", "set_size"]).mean().to_csv(sys.stdout, float_format="%.2f")


if __name__ == "__main__":
    main()
