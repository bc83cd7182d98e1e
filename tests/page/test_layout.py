"""No text is clipped or lies over other text, in the document or on a canvas."""

import numpy as np
import pytest
from skimage import data

from experiments.browser import drawn
from neurosim import SelectiveTuning, SingularPlural
from tests.page.driving import SHAPES, click, scrub, text

pytestmark = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)
SIZES = (768, 1024), (1024, 768), (1280, 720)

WATCH_CANVASES = """
const { fillText, reset } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.reset = function () {
    this.canvas.wiped = true;
    reset.call(this);
};
CanvasRenderingContext2D.prototype.fillText = function (text, x, y, room) {
    const { canvas } = this;
    const size = `${canvas.width} ${canvas.height}`;
    if (canvas.wiped || canvas.size !== size) canvas.words = [];
    Object.assign(canvas, { size, wiped: false });
    const ink = this.measureText(text);
    const squeeze = Math.min(1, (room ?? Infinity) / ink.width);
    const [a, b] = [
        [x - squeeze * ink.actualBoundingBoxLeft, y - ink.actualBoundingBoxAscent],
        [x + squeeze * ink.actualBoundingBoxRight, y + ink.actualBoundingBoxDescent],
    ].map(([x, y]) => this.getTransform().transformPoint({ x, y }));
    canvas.words.push([String(text), new DOMRect(a.x, a.y, b.x - a.x, b.y - a.y)]);
    fillText.call(this, text, x, y, room);
};"""
FAULTS = """() => {
    const faults = [];
    const check = (words) => words.forEach(([text, a, frame], index) => {
        const beyond = [frame.left - a.left, a.right - frame.right];
        beyond.push(frame.top - a.top, a.bottom - frame.bottom);
        if (Math.max(...beyond) > 1) faults.push(`clipped: ${text}`);
        for (const [other, b] of words.slice(0, index)) {
            const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
            const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
            if (across > 1 && down > 2) faults.push(`${text} lies over ${other}`);
        }
    });
    for (const { words = [], width, height } of document.querySelectorAll("canvas")) {
        check(words.map((word) => [...word, new DOMRect(0, 0, width, height)]));
    }
    for (const part of document.querySelectorAll("#heads, #runs, footer")) {
        if (part.scrollWidth > part.clientWidth) faults.push(`${part.id} is too wide`);
        const [nodes, words] = [document.createTreeWalker(part, NodeFilter.SHOW_TEXT), []];
        while (nodes.nextNode()) {
            const [node, range] = [nodes.currentNode, new Range()];
            if (node.parentElement.closest("select") || !node.data.trim()) continue;
            range.selectNode(node);
            const frame = node.parentElement.closest("button, .panel, .card, .head, footer");
            for (const box of range.getClientRects()) {
                words.push([node.data, box, frame.getBoundingClientRect()]);
            }
        }
        for (const each of part.querySelectorAll("canvas, select:not([hidden])")) {
            const frame = each.closest(".panel, .card, footer");
            words.push([each.tagName, each.getBoundingClientRect(), frame.getBoundingClientRect()]);
        }
        check(words);
    }
    const { scrollWidth, scrollHeight } = document.documentElement;
    if (scrollWidth > innerWidth || scrollHeight > innerHeight) faults.push("the page overflows");
    return faults;
}"""


def faults_at_each_size(page, positions):
    found = []
    for width, height in SIZES:
        page.set_viewport_size({"width": width, "height": height})
        for position in positions:
            scrub(page, position)
            found += [(width, position, fault) for fault in page.evaluate(FAULTS)]
    return found


@pytest.fixture(autouse=True)
def watched(show):
    show.page.add_init_script(WATCH_CANVASES)


def test_a_long_scanpath_is_readable_and_says_what_it_leaves_out(show, record):
    def disturb(sim):
        sim.step(8)
        sim.cue(200, 100, 40), sim.ply(1).lesion(np.s_[:, :5])
        sim.run()

    recording = record(SelectiveTuning(fixations=45, working_size=128), data.coffee(), disturb)
    page = show(recording)
    click(page, "layer0", 300, 200)
    assert faults_at_each_size(page, [9, recording.steps]) == []
    assert "Fixations 0 to 24 are not drawn" in text(page, ".image .caption")
    written = page.evaluate("document.querySelector('.image canvas').words.map(([word]) => word)")
    assert set(map(str, range(25, 45))) <= set(written)
    page.add_style_tag(content=".competition h2 { white-space: nowrap; letter-spacing: 2em }")
    assert page.evaluate(FAULTS)


def test_fixations_on_one_spot_that_cannot_all_be_numbered_are_counted(show, record):
    spot = np.pad(np.ones((3, 3)), [(1, 1), (0, 397)])
    model = SelectiveTuning(features="intensity", recovery=1, fixations=20, layers=(400, 100))
    recording = record(model, spot)
    page = show(recording)
    assert faults_at_each_size(page, [recording.steps]) == []
    assert "not numbered, for lack of room" in text(page, ".image .caption")


def test_two_runs_are_readable(show, record):
    page = show(
        record(SelectiveTuning(fixations=3)), record(SelectiveTuning(wta="leaky", fixations=2))
    )
    click(page, "layer1", 85, 50)
    assert faults_at_each_size(page, [40]) == []


def test_the_singular_plural_model_is_readable_in_every_tab(show, record):
    recording = record(SingularPlural(), SHAPES)
    page = show(recording)
    for tab in page.locator(".choices button").all():
        tab.click()
        drawn(page)
        assert faults_at_each_size(page, [recording.fixations[1].end_step]) == []
