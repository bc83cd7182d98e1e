"""Time and memory at ten times the usual size, and on a 24-megapixel photograph."""

import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data

import neurosim
from experiments.benchmarks.timing import Row, best
from neurosim import SelectiveTuning, SingularPlural


def peak(function):
    """Give the most memory that a call holds at once."""
    tracemalloc.start()
    function()
    size = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size


def photograph(width, height):
    return Image.fromarray(data.astronaut()).resize((round(width), round(height)))


def recorded(folder, model, image):
    return partial(neurosim.run, model, image, folder / "run.h5", force=True)


def jobs(folder, scale):
    """Give each job's name, its target, and the job at a scale of 1 or 10."""
    side = scale**0.5
    photo = np.asarray(photograph(800 * side, 600 * side))
    yield "pixels, selective tuning", 12, recorded(folder, SelectiveTuning(), photo)
    grown = SelectiveTuning(working_size=round(256 * side))
    yield "pixels and `working_size`", 15, recorded(folder, grown, photo)
    scene = neurosim.stimuli.random_scene(5 * scale, 31, size=(round(160 * side),) * 2).image
    yield "pixels and objects, singular-plural", 12, recorded(folder, SingularPlural(), scene)
    small = np.asarray(photograph(32, 32))
    endless = SelectiveTuning(recovery=30, fixations=None, steps=10_000 * scale)
    yield "steps (to 100,000), recorded", 12, recorded(folder, endless, small)
    for units in (4096, 100_000):
        activity = np.random.default_rng(0).random(units * scale)
        yield (
            f"units (from {units:,}), `wta.decay`",
            12,
            partial(neurosim.wta.decay, activity, 0.05),
        )


def large_photograph(folder):
    path = folder / "large.jpg"
    grain = np.random.default_rng(0).integers(0, 8, (4000, 6000, 3), np.uint8)
    Image.fromarray(np.minimum(photograph(6000, 4000), 247) + grain).save(path, quality=92)

    def decode():
        with Image.open(path) as image:
            image.load()

    ours, theirs = best(recorded(folder, SelectiveTuning(), path), decode, repeats=3)
    yield Row("a 24-megapixel JPEG, recorded", "Pillow decoding it", theirs, ours, -5)
    script = (
        "import neurosim, sys; neurosim.run(neurosim.SelectiveTuning(), sys.argv[1]);"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    kilobytes = int(subprocess.check_output([sys.executable, "-c", script, path]))
    yield Row("its peak memory", "the limit", 2e9, 1024 * kilobytes, -1, "B")


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for (work, target, usual), (_, _, large) in zip(
            jobs(folder, 1), jobs(folder, 10), strict=True
        ):
            times = best(usual, large, repeats=1 if "steps" in work else 3)
            yield Row(f"10× the {work}", "the usual size", *times, -target)
            yield Row("its memory", "", peak(usual), peak(large), -target, "B")
        yield from large_photograph(folder)
