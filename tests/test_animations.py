"""Animations show the frames that a browser does, for as long."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import neurosim
from neurosim import Frames, InputError, SelectiveTuning, SingularPlural
from neurosim.stimuli.images import as_image
from neurosim.stimuli.timeline import Timeline
from tests.picture_files import apng

GREYS = [np.full((6, 8), level, np.uint8) for level in (10, 90, 170, 250)]


def save(path, frames=GREYS, **options):
    first, *others = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=others, **options)
    return path


@pytest.mark.parametrize("seed", range(8))
def test_apng_frames_are_composed_as_the_standard_says_without_the_default(seed, tmp_path):
    rng = np.random.default_rng(seed)
    canvas, frames, expected = Image.new("RGBA", (8, 6)), [], []
    for _ in range(6):
        x, y, disposal, blend = rng.integers([4, 3, 3, 2]).tolist()
        pixels = rng.integers(0, 256, (3, 4, 4), np.uint8)
        pixels[0, :2, 3] = 0, 255
        frames.append((pixels, x, y, disposal, blend))
        before = canvas.copy()
        (canvas.alpha_composite if blend else canvas.paste)(Image.fromarray(pixels), (x, y))
        expected.append(as_image(canvas))
        if disposal == 1:
            canvas.paste((0, 0, 0, 0), (x, y, x + 4, y + 3))
        canvas = before if disposal == 2 else canvas
    path = tmp_path / "a.png"
    path.write_bytes(apng(np.full((6, 8, 4), 200, np.uint8), frames))
    assert_allclose([as_image(frame) for frame in Frames(path)], expected, atol=0.01)
    assert_allclose(neurosim.load_image(path), expected[0], atol=0.01)
    assert Frames(path).schedule(10) == list(range(0, 31, 5))


def test_an_apng_keeps_16_bits(tmp_path):
    default, *film = np.random.default_rng(0).integers(0, 65536, (3, 6, 8, 3), np.uint16)
    (tmp_path / "a.png").write_bytes(apng(default, [(frame, 0, 0, 0, 1) for frame in film]))
    assert_array_equal(list(Frames(tmp_path / "a.png")), film)


@pytest.mark.parametrize(
    ("suffix", "durations", "schedule"),
    [
        ("gif", 0, [0, 10, 20, 30, 40]),
        ("gif", [10, 20, 0, 50], [0, 10, 12, 22, 27]),
        ("png", [10, 20, 0, 50], [0, 1, 3, 13, 18]),
        ("webp", [10, 20, 0, 50], [0, 1, 3, 13, 18]),
    ],
)
def test_frames_that_state_no_time_last_a_tenth_of_a_second(suffix, durations, schedule, tmp_path):
    assert Frames(save(tmp_path / f"a.{suffix}", duration=durations)).schedule(10) == schedule


def test_a_gif_ends_at_its_trailer_and_nowhere_else(tmp_path):
    path = save(tmp_path / "a.gif", duration=50, comment=b"\0;" * 9)
    whole = path.read_bytes()
    path.write_bytes(whole + b"<!-- served by a web host, with thanks! -->" * 99)
    assert [frame.max() for frame in Frames(path)] == [10, 90, 170, 250]
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"a\.gif"):
            Frames(path)


def test_a_gif_frame_that_overhangs_is_cut(tmp_path):
    path = save(tmp_path / "a.gif", GREYS[:2])
    before, _, after = path.read_bytes().rpartition(b"," + struct.pack("<4H", 0, 0, 8, 6))
    path.write_bytes(before + b"," + struct.pack("<4H", 5, 0, 8, 6) + after)
    assert_array_equal(list(Frames(path))[1][..., 0], [[10] * 5 + [90] * 3] * 6)


def test_a_flash_shorter_than_a_step_is_dimmed_and_not_lost(tmp_path):
    black, white = np.zeros((6, 8), np.uint8), np.full((6, 8), 255, np.uint8)
    frames = Frames(save(tmp_path / "a.png", [black, white, black], duration=[503, 4, 493]))
    assert frames.schedule(10) == [0, 50, 51, 100]
    assert [as_image(frame).mean() for frame in frames.shown(10)] == pytest.approx([0, 0.4, 0])
    assert len(list(frames.shown(1))) == len(frames) == 3
    assert neurosim.run(SelectiveTuning(), frames).complete


def pictures(milliseconds):
    """Each frame lights a pixel of its own, so a picture holds its frames' weights."""
    timeline = Timeline(milliseconds, 10)
    frames = iter(np.eye(len(milliseconds))[:, None])
    return timeline.schedule, np.array([each[0] for each in timeline.shown(frames)])


@given(st.lists(st.integers(1, 45) | st.floats(0.1, 45), min_size=1, max_size=12))
def test_any_timing_keeps_its_length_and_every_frame(milliseconds):
    schedule, weights = pictures(milliseconds)
    assert schedule[0] == 0
    assert np.diff(schedule).min() >= 1
    assert abs(schedule[-1] - sum(milliseconds) / 10) <= 1
    assert_allclose(weights.sum(axis=1), 1, 1e-5)
    assert weights.max(axis=0).min() > 0
    assert_allclose(np.diff(schedule) @ weights, np.divide(milliseconds, 10), atol=1.5)
    if min(milliseconds) >= 10:
        assert_array_equal(weights, np.eye(len(milliseconds)))


@given(st.lists(st.integers(1, 9), min_size=1, max_size=30))
def test_brief_frames_are_averaged_by_their_time_in_each_step(milliseconds):
    each_ms = np.repeat(np.eye(len(milliseconds)), milliseconds, axis=0)
    expected = [each_ms[at : at + 10].mean(axis=0) for at in range(0, len(each_ms), 10)]
    schedule, weights = pictures(milliseconds)
    assert_allclose(np.repeat(weights, np.diff(schedule), axis=0), expected, atol=1e-5)


@pytest.mark.parametrize(
    "model",
    [SelectiveTuning(), SelectiveTuning.preset("pop-out", working_size=60), SingularPlural()],
)
@pytest.mark.parametrize("grey_at", [0, 1])
def test_frames_may_change_between_grey_and_colour(model, grey_at, tmp_path):
    film = np.full((2, 40, 60, 3), 255, np.uint8)
    film[0, 10:15, 10:15] = film[1, 20:25, 40:45] = 0
    film[1 - grey_at, 28:33, 20:25] = 255, 0, 0
    mixed = [frame[..., 0] if at == grey_at else frame for at, frame in enumerate(film)]
    path = save(tmp_path / "a.tif", mixed)
    found, expected = (
        neurosim.run(model.replace(steps=75), each, out).fixations
        for each, out in ((path, tmp_path / "run.h5"), (film, None))
    )
    assert expected
    assert [(f.x, f.y) for f in found] == [(f.x, f.y) for f in expected]
    with neurosim.open(tmp_path / "run.h5") as recording:
        for step, frame in zip((0, 60), film, strict=True):
            assert np.abs(np.atleast_3d(recording.stimulus(step)) - frame / 255).max() < 1e-6


def test_listed_frames_of_two_sizes_are_refused_at_once():
    with pytest.raises(InputError, match=r"differ in size.*\(6, 8\) and \(5, 8\)"):
        Frames([*GREYS, GREYS[0][1:]])
