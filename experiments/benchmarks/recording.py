"""What a default recording costs."""

import tempfile
from pathlib import Path

from skimage import data

import neurosim
from experiments.benchmarks.timing import Row, best
from neurosim import SelectiveTuning

# Each run lasts a second or more.
MODELS = {
    "decay": SelectiveTuning(fixations=None, min_saliency=0.001),
    "direct-max": SelectiveTuning(wta="direct-max", fixations=None, min_saliency=0),
    "slow": SelectiveTuning.preset("slow", fixations=500),
}


def compare(name, model, path):
    image = data.camera()
    plain, recorded = best(
        lambda: neurosim.run(model, image),
        lambda: (path.unlink(missing_ok=True), neurosim.run(model, image, path)),
        repeats=3,
    )
    with neurosim.open(path) as recording:
        dense = sum(recording.signal(layer).nbytes for layer in recording.layers)
        work = f"recorded run, {name}, {len(recording.fixations):,} fixations"
    yield Row(work, "unrecorded", plain, recorded, -2)
    yield Row("its file", "the layers at every step", dense, path.stat().st_size, 20, "B")


def measure():
    with tempfile.TemporaryDirectory() as folder:
        for name, model in MODELS.items():
            yield from compare(name, model, Path(folder) / "run.h5")
