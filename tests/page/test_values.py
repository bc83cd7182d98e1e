"""The page, in headless Chromium, against the recordings that it shows."""

import base64
import re

import numpy as np
import pytest
from matplotlib import colormaps
from PIL import Image

import neurosim
from experiments.browser import drawn
from neurosim import SelectiveTuning, SingularPlural
from neurosim.engine import Network
from neurosim.stimuli.frames import Frames
from neurosim.viewer.canvas import WINNER
from neurosim.viewer.tuning import winning_pyramid
from tests.page.driving import (
    SHAPES,
    check_unit,
    click,
    colour_at,
    field,
    inside,
    scrub,
    stories,
    sweep,
    text,
)

MARKUP = "<img src=x onerror=alert(1)>&amp;$data^$"


def lesioned(sim):
    sim.step(6)
    sim.ply(1).lesion(np.s_[:, :9])
    sim.unit(1, 0, 12, 12).clamp(0.7)
    sim.run()


def colour_bar_top(page, name):
    """Give the number that is written at the top of a map's colour bar."""
    script = """
        const { plot } = runs[0].maps.panels.find((panel) => panel.signal.name === given);
        const [written, usual] = [[], plot.text];
        plot.text = (text, ...rest) => written.push(text) && usual.call(plot, text, ...rest);
        plot.shown = null;
        draw();
        return written.at(-2);"""
    return float(inside(page, script, name))


@pytest.mark.parametrize(
    "model", [SelectiveTuning(fixations=3), SingularPlural()], ids=["st", "sp"]
)
def test_every_unit_agrees_with_the_recording_whichever_way_time_moves(show, record, model):
    recording = record(model, SHAPES, lesioned)
    order = np.random.default_rng(0).permutation(recording.steps + 1)[:3].tolist()
    script = """
        const text = ({ buffer }) => btoa(new Uint8Array(buffer).reduce(
            (sofar, byte) => sofar + String.fromCharCode(byte), ""));
        const planes = (signal) => signal.features.map((_, each) => text(signal.plane(each)));
        return [...runs[0].signals].map(([name, signal]) => (
            [name, signal.error, given.map((step) => planes(signal.seek(step)))]));"""
    found = inside(show(recording), script, order)
    assert [name for name, *_ in found] == recording.signals
    for name, error, frames in found:
        peak = np.abs(recording.signal(name).values).max()
        assert error <= max(peak, np.abs(recording.drive(name).values).max()) / 500 or peak == 0
        for step, planes in zip(order, frames, strict=True):
            shown = np.frombuffer(b"".join(map(base64.b64decode, planes)), "<f4")
            exact = recording.activation(name, step).values.ravel()
            np.testing.assert_allclose(shown, exact, rtol=0, atol=1.01 * error)


def test_a_clicked_unit_shows_its_drive_gate_activation_field_and_colour(show, record):
    recording = record(SelectiveTuning.preset("slow", fixations=2))
    page, first, top = show(recording), recording.fixations[0], recording.stored(2)
    feature = top.features.index(f"edge {first.orientation:g}")
    values = top.at(3)[feature]
    y, x = map(int, np.unravel_index((values * (top.y[:, None] > 110)).argmax(), values.shape))
    high = colour_bar_top(page, "layer2")
    assert 1 <= high / recording.signal(2).max().item() < 1.1
    for step in (3, 22):  # By then this loser has faded.
        scrub(page, step)
        expected = colormaps["cividis"](top.at(step)[feature, y, x] / high, bytes=True)[:3]
        np.testing.assert_allclose(colour_at(page, "layer2", top.x[x], top.y[y]), expected, atol=4)
    click(page, "layer2", top.x[x], top.y[y])
    assert 0.05 < float(page.inner_text("output[name=gate]")) < 0.95
    assert field(page) == top.receptive_field(y, x)
    for step in (22, recording.steps, 0, first.end_step, first.end_step + 5):
        scrub(page, step)
        assert check_unit(page, recording, step) == (("layer2", top.features[feature], y, x), step)
    page.get_by_label("Pyramid", exact=True).select_option(label="edge 30")
    drawn(page)
    assert page.locator(".panel h3", has_text="edge 30").count() == 3
    assert check_unit(page, recording, step)[0] == ("layer2", "edge 30", y, x)


def test_the_beam_is_seen_to_narrow(show, record):
    recording = record(SelectiveTuning(fixations=1))
    page = show(recording)
    scrub(page, recording.fixations[0].end_step)
    said = page.locator(".panel .caption").all_inner_texts()
    shares = [float(re.match(r"beam ([\d.]+)%", each)[1]) for each in said]
    winner = winning_pyramid(recording, 0)
    exact = [
        (recording.stored(f"zone{n}").at(recording.fixations[0].end_step)[winner] > 0).mean()
        for n in (2, 1, 0)
    ]
    assert shares == pytest.approx(100 * np.array(exact), rel=0.05)


def test_the_running_competition_is_the_recorded_one_and_counts_all_who_lost(show, record):
    model = SelectiveTuning.preset("slow", fixations=1, orientations=(0, 60, 90))
    recording = record(model, SHAPES)
    page, everyone = show(recording), record(model, SHAPES, record="all").table("competitions")
    winner = winning_pyramid(recording, 0)
    for number, row in everyone[everyone.feature.isin([-1, winner])].iterrows():
        exact = recording.competition(number)
        scrub(page, row.start_step + 1)
        said = text(page, ".competition")
        assert f"after {row.steps} step" in said
        assert f"{row.winners:,} winner" in said
        assert f"{row.competitors - row.winners:,} losers ({int((~exact.won).sum())} drawn)" in said
        assert f"θ = {exact.theta:.3g}" in said
        shown = inside(page, "return runs[0].contest.drawn.filter((each) => !each.won)")
        losers = exact.values[:, ~exact.won.values].T
        curves = [each["curve"][: len(exact)] for each in shown]
        np.testing.assert_allclose(curves, losers, atol=0.000501 * exact.values.max())


def test_a_classifier_unit_looks_through_the_window(show, record):
    recording = record(SingularPlural(), SHAPES)
    page, last = show(recording), recording.fixations[-1]
    page.get_by_role("button", name="Classifier").click()
    scrub(page, last.end_step)
    assert page.locator(".grid .panel").count() == 9
    click(page, "ply0", 15, 15)
    check_unit(page, recording, last.end_step)
    with neurosim.Simulation(SingularPlural(), SHAPES) as sim:
        sim.step(last.end_step)
        assert field(page) == tuple(sim.unit("ply0", 0, 15, 15).receptive_field)
    page.click(".outputs canvas")
    drawn(page)
    assert check_unit(page, recording, last.end_step)[0][0] == "ply8"


@pytest.mark.parametrize(
    ("model", "options", "says"),
    [
        (SelectiveTuning(), {"image": np.zeros((20, 30))}, "No fixations"),
        (SelectiveTuning(), {"image": np.eye(1)}, "No fixations"),
        (SelectiveTuning(), {"script": lambda sim: sim.step(6)}, "incomplete"),
        (SelectiveTuning(), {"script": lambda sim: None}, "incomplete"),
        (SelectiveTuning(fixations=2), {"record": "competitions"}, "No signal was recorded"),
        (SelectiveTuning(fixations=2), {"record": "zone*"}, "No competition was recorded"),
        (
            SelectiveTuning.preset("pop-out", fixations=2, layers=(40, 9), thickness=(3, 1)),
            {},
            "9×9",
        ),
        (SingularPlural(), {"image": SHAPES, "record": "ply3"}, "ply3"),
    ],
)
def test_whatever_was_recorded_makes_a_page_and_a_gif(show, record, model, options, says, tmp_path):
    recording = record(model, **options)
    page = show(recording)
    assert says in page.inner_text("body")
    assert not [each for each in stories(page) if re.search(r"undefined|NaN|null|^\.?$", each)]
    sweep(page)
    neurosim.viewer.animate(recording, tmp_path / "run.gif", frames=2)
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == min(2, recording.steps + 1)


def test_a_page_that_would_be_too_large_is_thinned_and_says_so(show, record, tmp_path):
    frames = np.random.default_rng(0).random((40, 64, 64, 3), np.float32)

    def film(sim):
        for frame in frames:
            sim.step(2)
            sim.present(frame if sim.now % 4 else frame[..., 0])

    recording = record(SelectiveTuning(recovery=20), frames[0], film)
    page, bottom = show(recording, megabytes=1), recording.stored(0)
    assert (tmp_path / "page0.html").stat().st_size <= 1e6
    page.get_by_role("button", name="Reduced").click()
    assert re.search(
        rf"layer0: \d+ of its {bottom.drive.change_steps.size} ", page.inner_text(".notes")
    )
    page.keyboard.press("Escape")
    click(page, "layer0", 30, 30)
    lags = []
    for step in (0, 1, 9, 30, 31, 55, 70):
        scrub(page, step)
        lags.append(step - check_unit(page, recording, step)[1])
        assert ("as at" in page.inner_text("[data-signal=layer0]")) == (lags[-1] > 0)
    assert min(lags) == 0 < max(lags)
    for fit in (False, True):
        page.get_by_label("fit colours").set_checked(fit)
        drawn(page)
        shown = inside(page, "return [...runs[0].signals.get('layer2').plane(runs[0].pyramid)]")
        high, top = colour_bar_top(page, "layer2"), recording.stored(2)
        assert high >= max(shown) > (0.9 * high if fit else 0)
        expected = colormaps["cividis"](shown[2 * top.x.size + 2] / high, bytes=True)[:3]
        np.testing.assert_allclose(colour_at(page, "layer2", top.x[2], top.y[2]), expected, atol=4)


def test_a_moving_stimulus_shows_each_frame_from_its_onset(show, record):
    colours = np.array([(1, 0, 0), (0, 0, 0), (0, 0.4, 1)], np.float32)
    frames = np.broadcast_to(colours[:, None, None], (3, 20, 20, 3))
    page = show(record(SelectiveTuning(), Frames(frames, frame_steps=6)))
    for step in (12, 0, 6, 5, 11):
        scrub(page, step)
        middle = colour_at(page, "image", 10, 10)
        np.testing.assert_allclose(middle, 255 * colours[step // 6], atol=1)


def test_names_stay_text(show, tmp_path):
    network = Network()
    ply = network.ply("__proto__", (2, 3, 3), features=[f"</script>{MARKUP}", "__proto__"])
    path = tmp_path / "&lt;b&gt; $title.h5"
    with neurosim.Recorder(network, path):
        ply.set(-2.5)
        network.note("note", MARKUP)
        network.step(2)
    with neurosim.open(path) as recording:
        page = show(recording)
        assert page.title().startswith(path.name)
        assert page.inner_text("h1") == path.name
        assert page.locator(".panel h3").first.inner_text() == f"__proto__ · </script>{MARKUP}"
        sweep(page)
        assert MARKUP in page.inner_text(".events")
        assert page.locator("img").count() == 0
        neurosim.viewer.animate(recording, tmp_path / "run.gif")


def test_phases_and_zones_are_named_and_coloured_as_in_the_figures(record, show):
    page = show(record(SelectiveTuning(fixations=1)))
    assert "between pyramids at layer 0" in page.inner_text("#phases")
    keys = page.locator(".legend > span", has_text="pass zone").locator("i")
    colour = "rgb({}, {}, {})".format(*bytes.fromhex(WINNER[1:]))
    assert keys.evaluate_all("keys => keys.map(key => key.style.background)") == [colour] * 2
