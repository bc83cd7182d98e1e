"""The page's size, load time and frame time, against its limits. This needs Chromium."""

import tempfile
from pathlib import Path

from skimage import data

import neurosim
from experiments.benchmarks.timing import Row, best
from experiments.browser import LAPTOP, launched, drawn

FRAMES = 300
# Drag from end to end, one move for each frame that the browser draws.
SCRUB = """async (frames) => {
    const scrub = document.getElementById("scrub");
    const start = performance.now();
    for (let frame = 0; frame < frames; frame++) {
        scrub.value = Math.round((scrub.max * frame) / (frames - 1));
        scrub.dispatchEvent(new Event("input"));
        await new Promise(requestAnimationFrame);
    }
    return (performance.now() - start) / 1000 / frames;
}"""


def against_limits(browser, name, model, folder):
    path = folder / "page.html"
    neurosim.run(model, data.astronaut(), folder / "run.h5", force=True)
    with neurosim.open(folder / "run.h5") as recording:
        neurosim.viewer.write_page(recording, path, force=True)
        work = f"page of {name} ({len(recording.fixations)} fixations)"
    page = browser.new_page(viewport=LAPTOP)
    (load,) = best(lambda: (page.goto(path.as_uri()), drawn(page)), repeats=3)
    page.locator("[data-signal=layer0] canvas").click()
    yield Row(work, "the limit", 5e6, path.stat().st_size, -1, "B")
    yield Row("loading it", "the limit", 1, load, -1)
    frame = page.evaluate(SCRUB, FRAMES)
    yield Row("a frame while scrubbing, at most 60 a second", "30 a second", 1 / 30, frame, -1)
    page.close()


def measure():
    default = neurosim.SelectiveTuning()
    longer = neurosim.SelectiveTuning(fixations=10 * default.fixations)
    with tempfile.TemporaryDirectory() as folder, launched() as browser:
        for name, model in (("a default run", default), ("a run ten times as long", longer)):
            yield from against_limits(browser, name, model, Path(folder))
