"""What a second core gives a sweep, start-up and the table included."""

import tempfile
from itertools import count
from pathlib import Path

from PIL import Image
from skimage import data

from experiments.benchmarks.timing import Row, best
from neurosim.analysis import Sweep, sweep

REPLICATES = 200


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder, turns = Path(name), count()
        Image.fromarray(data.camera()).save(folder / "camera.png")
        plan = Sweep(
            images="camera.png",
            folder=folder,
            parameters={"noise": 0.1},
            grid={"wta": ["decay", "direct-max"]},
            replicates=REPLICATES,
        )
        tables = set()

        def run(workers):
            result = sweep(plan, folder / str(next(turns)), workers, progress=False)
            assert not result.failed
            tables.add(result.path.read_bytes())

        one, two = best(lambda: run(1), lambda: run(2), repeats=2)
        assert len(tables) == 1
    yield Row(f"sweep of {2 * REPLICATES} jobs, 2 workers", "1 worker", one, two, 1.7)
