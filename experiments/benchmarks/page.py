"""The page's size, load time and frame time, against its limits. This needs Chromium."""

import base64
import json
import re
import tempfile
import zlib
from functools import partial
from pathlib import Path

import numpy as np
from skimage import data

import neurosim
from experiments.benchmarks.timing import Row, best
from experiments.browser import LAPTOP, drawn, launched
from neurosim.stimuli.polygons import Polygon, draw

FRAMES = 300
# Step through the run, and time each step's drawing, with the layout that it causes.
STEP = """async (frames) => {
    const { runs, draw } = await import("neurosim/main.js");
    const times = [];
    for (let position = 0; position < frames; position++) {
        const start = performance.now();
        runs[0].view.position = position;
        draw();
        document.body.offsetHeight;
        // The browser paints a canvas late unless it is asked for a pixel.
        for (const canvas of document.querySelectorAll("canvas")) await createImageBitmap(canvas);
        times.push((performance.now() - start) / 1000);
        await new Promise(requestAnimationFrame);
    }
    return times;
}"""


def against_limits(browser, name, model, folder):
    path = folder / "page.html"
    neurosim.run(model, data.astronaut(), folder / "run.h5", force=True)
    with neurosim.open(folder / "run.h5") as recording:
        neurosim.viewer.write_page(recording, path, force=True)
        work = f"page of {name} ({len(recording.fixations)} fixations)"
    page = browser.new_page(viewport=LAPTOP)
    (load,) = best(lambda: (page.goto(path.as_uri()), drawn(page)), repeats=3)
    page.locator("[data-signal=layer0] canvas").first.click()
    yield Row(work, "the limit", 5e6, path.stat().st_size, -1, "B")
    yield Row("loading it", "the limit", 1, load, -1)
    step = np.quantile(np.min([page.evaluate(STEP, FRAMES) for _ in range(3)], axis=0), 0.95)
    yield Row("a step in it, gates included (95th percentile)", "the limit", 0.016, step, -1)
    page.close()


def writing(name, frames, folder):
    """Time a film's page against its recorded run plus the compressing of the page's values."""
    path, film = folder / "page.html", neurosim.Frames(frames, frame_steps=4)
    run = partial(neurosim.run, neurosim.SelectiveTuning(), film, folder / "run.h5", force=True)

    def write():
        with neurosim.open(folder / "run.h5") as recording:
            neurosim.viewer.write_page(recording, path, force=True)

    running, ours = best(run, write, repeats=2)
    text = re.search(r'octet-stream">([^<]+)', path.read_text("utf-8"))[1]
    whole = zlib.decompress(base64.b64decode(text))
    parts = [each["drive"] for each in json.loads(whole)["runs"][0]["signals"]]
    values = [zlib.decompress(base64.b64decode(each)) for part in parts for each in part["streams"]]
    (packing,) = best(lambda: list(map(zlib.compress, [whole, *values])), repeats=2)
    yield Row(
        f"writing the page of {name}", "the run, and compressing", running + packing, ours, -3
    )


def measure():
    default = neurosim.SelectiveTuning()
    longer = neurosim.SelectiveTuning(fixations=10 * default.fixations)
    with tempfile.TemporaryDirectory() as folder, launched() as browser:
        for name, model in (("a default run", default), ("a run ten times as long", longer)):
            yield from against_limits(browser, name, model, Path(folder))
        moving = [draw([Polygon(20 + 0.9 * n, 80, 20, 3)], (160, 240)) for n in range(220)]
        yield from writing("a 9 s film of a triangle", moving, Path(folder))
        photograph = data.astronaut()
        panning = [photograph[100:340, n : n + 320] for n in range(75)]
        yield from writing("a 3 s pan over a photograph", panning, Path(folder))
