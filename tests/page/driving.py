"""Using the page as a reader does."""

import io
import re

import numpy as np
import pytest
from PIL import Image

from experiments.browser import drawn
from neurosim import stimuli

SCENE = stimuli.square_and_hexagon()
SHAPES = stimuli.compose(
    [stimuli.group(["cross"] * 4), stimuli.single("triangle", "large")], [(8, 10), (30, 45)]
).image
RUNS = "const { runs, draw } = await import('neurosim/main.js');"


def inside(page, script, argument=None):
    """Run some lines that see the page's `runs` and a value `given`."""
    return page.evaluate(f"async (given) => {{ {RUNS} {script} }}", argument)


def text(page, selector):
    return page.inner_text(selector).replace("\N{NO-BREAK SPACE}", " ")


def scrub(page, position):
    page.fill("#scrub", str(position))
    drawn(page)


def press(page, key):
    page.keyboard.press(key)
    drawn(page)
    return steps(page)


def steps(page):
    return [int(text.split()[1]) for text in page.locator(".now").all_inner_texts()]


def on_screen(page, panel, x, y, run=0):
    """Give where some values of a panel's axes are. `panel` is a card's class, or a signal."""
    script = """
        const [name, x, y, run] = given;
        const { panels, maps } = runs[run];
        const { plot } = maps.panels.find((each) => each.signal.name === name)
            ?? panels.find((each) => each.node.classList.contains(name));
        plot.canvas.scrollIntoView({ block: "nearest" });
        const box = plot.canvas.getBoundingClientRect();
        return [box.x + plot.x(x), box.y + plot.y(y)];"""
    return inside(page, script, [panel, float(x), float(y), run])


def click(page, panel, x, y, run=0):
    page.mouse.click(*on_screen(page, panel, x, y, run))
    drawn(page)


def pixels(page, selector=None):
    shot = (page.locator(selector).first if selector else page).screenshot()
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).astype(int)


def colour_at(page, panel, x, y, run=0):
    column, row = map(int, on_screen(page, panel, x, y, run))
    return pixels(page)[row, column]


def check_unit(page, recording, step):
    """Check the unit panel's values. Gives the unit, and the step that they are from."""
    name, feature = re.fullmatch(r"Unit.*?: (.+?), (.+)", text(page, ".unit h2")).groups()
    facts = text(page, ".unit .caption")
    y, x, error = re.search(r"row (\d+), column (\d+).* ± (\S+)", facts).groups()
    step = int(stale[1]) if (stale := re.search(r"as at step (\d+)", facts)) else step
    signal, unit = (
        recording.stored(name),
        (recording.stored(name).features.index(feature), int(y), int(x)),
    )
    exact = {"drive": signal.drive.at(step)[unit]}
    if not stale:
        exact["activation"] = signal.at(step)[unit]
        exact["gate"] = signal.gate.at(step)[unit] if signal.gate else 1
    for part, value in exact.items():
        shown = float(page.inner_text(f".unit output[name={part}]"))
        assert shown == pytest.approx(
            value, abs=0.00051 if part == "gate" else 1.001 * float(error)
        )
    return (name, feature, int(y), int(x)), step


def field(page):
    ends = re.search(r"RF x (\d+)…(\d+), y (\d+)…(\d+)", text(page, ".unit .caption")).groups()
    left, right, top, bottom = map(int, ends)
    return left, top, right, bottom


def stories(page):
    """Give the first run's sentence at each position."""
    script = """
        const scrub = document.getElementById("scrub");
        return Array.from({ length: Number(scrub.max) + 1 }, (_, position) => {
            runs[0].view.position = position;
            draw();
            return document.querySelector(".story").textContent.replaceAll("\\u00a0", " ");
        });"""
    return inside(page, script)


def sweep(page):
    """Visit every tab and click in it, at both ends of the run."""
    end = int(page.get_attribute("#scrub", "max"))
    for tab in page.locator(".choices button").all():
        tab.click()
        drawn(page)
        for run in page.locator(".run").all():
            if run.locator(".panel").count():
                run.locator(".panel canvas").first.click()
        scrub(page, end)
    scrub(page, 0)
