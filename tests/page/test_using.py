"""Moving through the page, choosing, saving and sharing, in each browser that is installed."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from experiments.browser import drawn
from neurosim import SelectiveTuning
from tests.page.driving import check_unit, click, inside, pixels, press, scrub, steps, text

pytestmark = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)
PICKED, HELD = (0, 179, 134), (228, 26, 28)


def where_coloured(page, selector, colour):
    return np.argwhere((np.abs(pixels(page, selector) - colour) < 25).all(axis=2))


def test_it_opens_as_the_first_selection_begins_and_keys_buttons_and_mouse_move_time(show, record):
    recording = record(SelectiveTuning(fixations=3))
    page, ends = show(recording), [each.end_step for each in recording.fixations]
    assert steps(page) == [recording.fixations[0].onset_step]
    assert press(page, "PageDown") == ends[:1]
    assert f"{recording.fixations[0].saliency:.3f}" in page.inner_text(".facts")
    moves = {
        "ArrowRight": ends[0] + 1,
        "Shift+ArrowRight": ends[1],
        "ArrowLeft": ends[1] - 1,
        "Shift+ArrowLeft": ends[0],
        "End": recording.steps,
        "Home": 0,
    }
    assert {key: press(page, key)[0] for key in moves} == moves
    page.click("#scrub")
    drawn(page)
    (middle,) = steps(page)
    assert abs(middle - recording.steps / 2) <= 1
    page.focus("#speed")
    page.select_option("#speed", "200")
    assert (press(page, "ArrowRight"), page.input_value("#speed")) == ([middle + 1], "200")
    page.click("#back")
    page.keyboard.press("Space")
    page.wait_for_selector(f".now:has-text('step {recording.steps} ')")
    assert page.inner_text("#play") == "Play"


def test_the_keyboard_alone_chooses_a_unit_and_a_competitor(show, record):
    recording = record(SelectiveTuning(fixations=1))
    page, top = show(recording), recording.stored(2)

    def tab_to(label):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.ariaLabel ?? ''").startswith(label):
                return
        pytest.fail(f"Tab never reaches {label}")

    tab_to("Competition")
    press(page, "ArrowDown")
    assert "Chosen: the RF at" in text(page, ".competition")
    tab_to("layer2")
    press(page, "Enter")
    (_, feature, y, x), _ = check_unit(page, recording, 3)
    plane = top.at(3)[top.features.index(feature)]
    assert plane[y, x] == pytest.approx(plane.max(), abs=0.001)
    assert [press(page, key) for key in ("ArrowDown", "ArrowLeft", ".")] == [[3], [3], [4]]
    assert check_unit(page, recording, 4)[0] == ("layer2", feature, y + 1, x - 1)
    assert [press(page, key) for key in ("Escape", "ArrowRight")] == [[4], [5]]


def test_a_click_on_an_attended_edge_gives_its_own_pyramids_unit_by_its_place(show, record):
    recording = record(SelectiveTuning(wta="direct-max", fixations=6))
    page = show(recording)
    for fixation in recording.fixations[::2]:
        click(page, "image", fixation.x, fixation.y)
        (name, feature, y, x), _ = check_unit(page, recording, 3)
        assert (name, feature) == ("layer0", f"edge {fixation.orientation:g}")
        assert max(abs(x - fixation.x), abs(y - fixation.y)) < 2
        assert text(page, ".unit h2").startswith(f"Unit at x {x}, y {y} px")
        assert page.locator(".panel h3", has_text=feature).count() == 3


def test_a_clicked_curve_is_picked_out_on_the_image_and_the_layer(show, record):
    recording = record(SelectiveTuning.preset("slow", fixations=1))
    page, number = show(recording), recording.table("competitions").index[-1]
    loser = recording.competition(number).isel(competitor=-1)
    scrub(page, loser.start_step + 1)
    assert not where_coloured(page, "[data-signal=layer0]", PICKED).size
    click(page, "competition", loser.step[10], loser[10])
    assert "Chosen: the RF of edge" in text(page, ".competition")
    corners = np.array(inside(page, "return runs[0].contest.corners(runs[0].picked)"))
    row, column = np.rint(corners.mean(axis=0)[::-1]).astype(int)
    feature = inside(page, "return runs[0].pyramid")
    assert recording.stored(0).drive.at(3)[feature, row, column] > 0.5
    for selector in (".image canvas", "[data-signal=layer0] canvas"):
        marked = where_coloured(page, selector, PICKED)
        height, width = np.ptp(marked, axis=0)
        assert height / width == pytest.approx(np.divide(*np.ptp(corners, axis=0)[::-1]), rel=0.3)


def test_the_address_brings_back_the_step_the_unit_and_the_pyramid(show, record):
    page = show(record(SelectiveTuning(fixations=2)))
    scrub(page, 25)
    page.get_by_label("Pyramid", exact=True).select_option(label="edge 60")
    drawn(page)
    click(page, "layer1", 90, 110)
    seen, address = page.inner_text("body"), page.evaluate("location.href")
    assert "layer1, edge 60" in seen
    page.goto("about:blank")
    page.goto(address)
    drawn(page)
    assert page.inner_text("body") == seen
    page.goto(
        address.split("#")[0] + "#step=1e9&unit=7,x,-1&competitor=0,0,99&pyramid=?&features=:"
    )
    drawn(page)
    assert page.inner_text(".unit h2") == "Unit"


def test_interventions_are_all_listed_easy_to_find_and_drawn_where_they_act(show, record):
    def disturb(sim):
        sim.step(30)
        sim.ply(0).lesion(np.s_[:, 100:140, 10:60])
        sim.cue(150, 40, 20)
        sim.run()

    page = show(record(SelectiveTuning(fixations=3), script=disturb))
    assert not where_coloured(page, ".image canvas", HELD).size
    assert page.locator("#interventions option").count() == 1 + 2
    assert press(page, "i") == [31]
    for selector in (".image canvas", "[data-signal=layer0] canvas"):
        height, width = np.ptp(where_coloured(page, selector, HELD), axis=0)
        assert height / width == pytest.approx(40 / 50, abs=0.07)
    assert where_coloured(page, ".image canvas", (230, 159, 0)).size
    scrub(page, 30)
    assert "lesion layer0: 16000 units; cue x 150, y 40" in text(page, ".events")


SAVED = """
    const blobs = [];
    const usual = URL.createObjectURL;
    URL.createObjectURL = (blob) => blobs.push(blob) && usual(blob);
    HTMLAnchorElement.prototype.click = function () { blobs.push(this.download) };
    [...document.querySelectorAll(`${given[0]} .saving button`)][given[1]].click();
    while (blobs.length < 2) await new Promise(requestAnimationFrame);
    return [blobs[1], [...new Uint8Array(await blobs[0].slice(0, 600000).arrayBuffer())].join()];"""


def test_each_panel_saves_a_picture_and_its_numbers(show, record, tmp_path):
    own = {"=1+1": np.random.default_rng(0).random((12, 16))}
    recording = record(SelectiveTuning(features=[], maps=own, layers=(16, 6)), np.zeros((24, 32)))
    page = show(recording)
    scrub(page, 4)
    click(page, "layer0", 10, 10)
    (_, _, y, x), tables = check_unit(page, recording, 4)[0], {}
    for panel in ("image", "maps", "competition", "unit"):
        for button in (0, 1):
            name, contents = inside(page, SAVED, [f".{panel}", button])
            (tmp_path / name).write_bytes(bytes(map(int, contents.split(","))))
        tables[panel] = pd.read_csv(tmp_path / f"run0-{panel}-step-4.csv")
        with Image.open(tmp_path / f"run0-{panel}-step-4.png") as picture:
            seen = pixels(page, f".{panel}")
            saved = np.asarray(picture.convert("RGB").resize(seen.shape[1::-1], Image.BOX))
        assert np.abs(saved - seen).mean() < 0.4 * np.abs(255 - seen).mean() + 3
    np.testing.assert_allclose(tables["image"].x, [f.x for f in recording.fixations], rtol=1e-5)
    np.testing.assert_allclose(tables["unit"].activation, recording.trace(0, 0, y, x), atol=0.001)
    bottom = tables["maps"].query("signal == 'layer0'")
    np.testing.assert_allclose(bottom.activation, recording.stored(0).at(4).ravel(), atol=0.001)
    assert set(bottom.feature) == {"'=1+1"}
    held = recording.competition(tables["competition"].competition[0])
    first = tables["competition"].query("competitor == 0")
    np.testing.assert_allclose(first.activity[: len(held)], held[:, 0], atol=0.001)
