"""What a default recording costs."""

import tempfile
from itertools import count
from pathlib import Path

from skimage import data

import neurosim
from experiments.benchmarks.timing import Row, best
from neurosim import SelectiveTuning

# Each run lasts a second or more.
MODELS = {
    "decay": SelectiveTuning(fixations=None, min_saliency=0),
    "direct-max": SelectiveTuning(wta="direct-max", fixations=None, min_saliency=0),
    "slow": SelectiveTuning.preset("slow", fixations=900),
}


def compare(name, model, folder):
    image, paths = data.camera(), (folder / f"{n}.h5" for n in count())
    path = folder / "0.h5"
    plain, recorded = best(
        lambda: neurosim.run(model, image),
        lambda: neurosim.run(model, image, next(paths)),
        repeats=3,
    )
    with neurosim.open(path) as recording:
        dense = sum(recording.signal(layer).nbytes for layer in recording.layers)
        work = f"recorded run, {name}, {len(recording.fixations):,} fixations"
    yield Row(work, "unrecorded", plain, recorded, -2)
    yield Row("its file", "the layers at every step", dense, path.stat().st_size, 20, "B")


def measure():
    for name, model in MODELS.items():
        with tempfile.TemporaryDirectory() as folder:
            yield from compare(name, model, Path(folder))
