"""Time the exact texture map against the report's per-pixel procedure.

python -m experiments.benchmarks.texture [--quick]
"""

import argparse
import time
import timeit
from functools import partial

import numpy as np
from skimage import data

from neurosim.singular_plural.contrast import ink_map
from neurosim.singular_plural.texture import make_templates, texture_map
from neurosim.stimuli.images import as_image, resize
from neurosim.stimuli.scenes import random_scene
from neurosim.stimuli.shapes import NAMES, shape
from tests.singular_plural import oracles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="use a corner of each image")
    side = 40 if parser.parse_args().quick else 128
    templates = make_templates([shape(name) for name in NAMES])
    images = {
        "five-object scene": random_scene(5, seed=0).image,
        "photograph": resize(as_image(data.camera()), (128, 128)),
    }
    print("| image | literal (s) | ours (ms) | ratio |\n|---|---|---|---|")
    for name, image in images.items():
        ink = ink_map(image)[:side, :side]
        start = time.perf_counter()
        category, distance = oracles.texture_map(np.rint(255 * (1 - ink)), templates)
        literal = time.perf_counter() - start
        texture = texture_map(ink, templates)
        np.testing.assert_array_equal(texture.category, category)
        np.testing.assert_allclose(texture.chi_squared, distance, atol=1e-9)
        ours = min(timeit.repeat(partial(texture_map, ink, templates), number=1, repeat=9))
        print(f"| {name} | {literal:.2f} | {1000 * ours:.2f} | {literal / ours:,.0f}× |")


if __name__ == "__main__":
    main()
