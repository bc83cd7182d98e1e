"""Whole commands, against importing the libraries that they need."""

import compileall
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image
from skimage import data

import neurosim
from experiments.benchmarks.timing import Row, best, seconds
from neurosim.stimuli.images import save_image

LIBRARIES = "import h5py, numba, numpy, simpy, PIL.Image; from pydantic import BaseModel"


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def measure():
    compileall.compile_dir(Path(neurosim.__file__).parent, quiet=1)  # As pip does.
    command = partial(python, "-m", "neurosim")
    with tempfile.TemporaryDirectory() as name:
        photo, shapes, out = (Path(name) / file for file in ("photo.png", "shapes.png", "run.h5"))
        Image.fromarray(data.camera()).resize((256, 256)).save(photo)
        save_image(neurosim.stimuli.random_scene(5, seed=31, size=(256, 256)).image, shapes)
        run = "run", photo, "--out", out, "--force"
        scene = "run", shapes, "--model", "singular-plural", "--out", out, "--force"
        for work, arguments, imports, target in (
            ("`--help`", ["--help"], "import numpy", 2),
            ("`run --help`", ["run", "--help"], "import numpy", 2),
            ("`run`, 256², recorded", run, LIBRARIES, 1.5),
            ("the same, singular-plural", scene, f"{LIBRARIES}; import scipy.ndimage", 1.5),
        ):
            ours, theirs = best(partial(command, *arguments), partial(python, "-c", imports))
            baseline = "`import numpy`" if imports == "import numpy" else "importing its libraries"
            yield Row(work, baseline, theirs, ours, -target)
        first = seconds(partial(command, *run, NUMBA_CACHE_DIR=str(Path(name) / "empty")))
        yield Row("the first `run`, which compiles", "the limit", 15, first, -1)
