"""The GIF against running and encoding it, and `plot` against a bare figure of the same panels."""

import compileall
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image, ImageSequence
from skimage import data

import neurosim
from experiments.benchmarks.startup import python
from experiments.benchmarks.timing import Row, best
from neurosim.stimuli.polygons import square_and_hexagon
from neurosim.viewer.lettering import stencil

BARE_FIGURE = """
import sys, h5py, numpy, PIL.Image
from matplotlib.figure import Figure

image = numpy.asarray(PIL.Image.open(sys.argv[1]))
figure = Figure((13, 9.4), dpi=110, layout="constrained")
top, bottom = figure.subfigures(2, 1, height_ratios=[5.6, 3.8])
picture, curves = top.subplots(1, 2)
picture.imshow(image)
curves.plot(image[:4, :16, 0], ".-")
for ax, stride in zip(bottom.subplots(1, 3), (17, 5, 2)):
    bottom.colorbar(ax.imshow(image[::stride, ::stride, 0], "gray_r"), ax=ax)
figure.savefig(sys.argv[2])
"""


def animate(path, out):
    stencil.cache_clear()  # A user's one call finds no text already drawn.
    with neurosim.open(path) as recording:
        neurosim.viewer.animate(recording, out, force=True)


def encode(frames, out):
    """Write a GIF in Pillow's quickest way: one palette for all the frames, and no dithering."""
    palette = frames[len(frames) // 2].quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(out, save_all=True, append_images=rest, duration=120, loop=0)


def animation(name, image, folder):
    path, out = folder / "slow.h5", folder / "slow.gif"
    run = partial(neurosim.run, neurosim.SelectiveTuning.preset("slow"), image, path, force=True)
    run()
    animate(path, out)
    with Image.open(out) as gif:
        frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(gif)]
    bare = partial(encode, frames, folder / "bare.gif")
    running, encoding, ours = best(run, bare, partial(animate, path, out), repeats=3)
    work = f"GIF of a `slow` run on {name}, {len(frames)} frames"
    return Row(work, "the recorded run, and Pillow encoding them", running + encoding, ours, -3)


def figure(folder):
    compileall.compile_dir(Path(neurosim.__file__).parent, quiet=1)  # As pip does.
    photo, path, out = (folder / name for name in ("photo.png", "run.h5", "run.png"))
    Image.fromarray(data.astronaut()).save(photo)
    neurosim.run(neurosim.SelectiveTuning(), photo, path)
    ours, theirs = best(
        partial(python, "-m", "neurosim", "plot", path, "--out", out, "--force"),
        partial(python, "-c", BARE_FIGURE, photo, out),
    )
    return Row("`plot` of a default run", "a matplotlib script of five panels", theirs, ours, -2)


def measure():
    with tempfile.TemporaryDirectory() as name:
        yield animation("polygons", square_and_hexagon(), Path(name))
        yield animation("a photograph", data.astronaut(), Path(name))
        yield figure(Path(name))
