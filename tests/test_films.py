"""What attention makes of moving stimuli, and how they are recorded."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

import neurosim
from neurosim import Frames, SelectiveTuning, Simulation, SingularPlural
from neurosim.stimuli import compose, group, single
from neurosim.stimuli.polygons import Polygon, draw

SHAPE = 72, 96
FLASH, OLD = Polygon(76, 36, 14, 4), Polygon(24, 36, 24, 6)
RULES = ["decay", "direct-max", "leaky"]


def on(thing, run):
    return [f for f in run.fixations if np.hypot(f.x - thing.x, f.y - thing.y) < thing.side]


@pytest.mark.parametrize("wta", RULES)
@pytest.mark.parametrize("others", [[], [OLD]], ids=["alone", "beside another"])
@pytest.mark.parametrize("steps", [1, 10, 15])
def test_a_flash_is_attended(wta, others, steps):
    rest, flash = draw(others, SHAPE), draw([*others, FLASH], SHAPE)
    run = neurosim.run(SelectiveTuning(wta=wta), Frames([rest, flash, rest], [0, 33, 33 + steps]))
    assert 33 < on(FLASH, run)[0].end_step < 33 + 80


def test_a_flash_on_a_photograph_or_in_the_first_frame_is_attended():
    rest = data.camera()[100:388:4, 100:484:4] / 255
    flash = np.where(draw([FLASH], SHAPE) != draw([], SHAPE), 0, rest)
    assert on(
        FLASH, neurosim.run(SelectiveTuning(steps=100), Frames([rest, flash, rest], [0, 50, 60]))
    )
    first = Frames([draw([FLASH], SHAPE), draw([], SHAPE)], [0, 10])
    assert on(FLASH, neurosim.run(SelectiveTuning(), first))
    assert not neurosim.run(SelectiveTuning(persistence=None), first).fixations


@pytest.mark.parametrize("wta", RULES)
@pytest.mark.parametrize("steps", [4, 6])
def test_a_square_that_jumps_is_attended_where_it_has_just_been(wta, steps):
    places = np.random.default_rng(steps).uniform(12, [84, 60], (240 // steps, 2))
    film = Frames([draw([Polygon(*xy, 14, 4)], SHAPE) for xy in places], frame_steps=steps)
    fixations = neurosim.run(SelectiveTuning(wta=wta, steps=240), film).fixations
    assert len(fixations) >= 3
    for f in fixations:
        lately = places[max(f.onset_step - 50, 0) // steps : f.end_step // steps + 1]
        assert np.hypot(*(lately - (f.x, f.y)).T).min() < 11


def test_the_trace_fades_from_the_onset_and_restarts_nothing(tmp_path):
    blank, flash = draw([], SHAPE), draw([FLASH], SHAPE)
    model = SelectiveTuning(onset_gain=0, min_saliency=100, gating=0)
    still = Simulation(model, flash)
    still.step()
    with Simulation(model, Frames([blank, flash, blank], [0, 5, 15]), tmp_path / "r.h5") as sim:
        for step in (16, 30, 60):
            sim.step(step - sim.now)
            expected = still.activation(0) * np.exp(-(step - 7) / 25)
            np.testing.assert_allclose(sim.activation(0), expected, atol=1.1e-3)
    with neurosim.open(sim.path) as recording:
        assert recording.table("events").query("kind == 'restart'").step.max() < 20


@pytest.mark.parametrize("frame_steps", [4, 52])
def test_what_has_long_been_on_view_leaves_no_trace(frame_steps):
    frames = [draw([FLASH], SHAPE)] * (52 // frame_steps) + [draw([], SHAPE)]
    sim = Simulation(SelectiveTuning(), Frames(frames, frame_steps=frame_steps))
    sim.step(54)
    assert not sim.activation(0).any()


def test_present_replaces_the_stimulus_in_a_film_too():
    sim = Simulation(SelectiveTuning(), Frames([draw([FLASH], SHAPE)] * 2))
    sim.step(5)
    sim.present(draw([], SHAPE))
    sim.step(2)
    assert not sim.activation(0).any()


def test_rules_that_are_compared_see_the_same_trace():
    film = Frames([draw([FLASH], SHAPE), draw([], SHAPE)], [0, 10])
    runs = neurosim.analysis.compare(SelectiveTuning(), film, rules=("decay", "leaky")).runs
    assert [run.model.persistence for run in runs.values()] == [75, 75]


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.sampled_from([0.0, 3.0]))
def test_a_film_is_recorded_exactly(tmp_path_factory, seed, onset_gain):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("film") / "run.h5"
    frames = [rng.random((30, 44, 3), np.float32)]
    for _ in range(20):
        frames.append(np.atleast_3d(frames[-1]).repeat(3, 2)[..., :3].copy())
        y, x, side = rng.integers(0, 24), rng.integers(0, 40), rng.choice([0, 2, 6, 44])
        frames[-1][y : y + side, x : x + side] = rng.random(3)
        if rng.random() < 0.15:
            frames[-1] = frames[-1][..., 0]
    model = SelectiveTuning(onset_gain=onset_gain, orientations=(0, 90), steps=90)
    with Simulation(model, Frames(frames, frame_steps=3), path) as sim:
        probes = {name: sim.probe(ply) for name, ply in sim.network.plies.items()}
        sim.step(70)
        sim.present(frames[3])
        sim.run()
    with neurosim.open(path) as recording:
        for name, probe in probes.items():
            np.testing.assert_array_equal(recording.signal(name).values, probe.values)
        np.testing.assert_array_equal(
            recording.trace(0, 1, 9, 9), probes["layer0"].values[:, 1, 9, 9]
        )
        for number, frame in enumerate(frames):
            np.testing.assert_array_equal(recording.stimulus(3 * number + 1), frame)


def test_the_size_of_a_recording_follows_what_changed(tmp_path):
    frames = [
        np.dstack([draw([Polygon(20 + 2.6 * n, 80, 20, 3)], (160, 240))] * 3) for n in range(75)
    ]
    run = neurosim.run(SelectiveTuning(), Frames(frames, frame_steps=4), tmp_path / "run.h5")
    assert run.path.stat().st_size < 10e6


@pytest.mark.parametrize("steps", [1, 10])
def test_the_singular_plural_model_names_a_flash_unless_a_mask_follows(steps):
    items = [], [group(["cross"] * 4)], [single("ell", "large")]
    blank, flash, mask = (compose(each, [(20, 20)] * len(each), (64, 64)).image for each in items)
    for after, nouns in ((blank, {"crosses"}), (mask, {"ell"})):
        film = Frames([blank, flash, after, after], [0, 20, 20 + steps, 35])
        assert {f.noun for f in neurosim.run(SingularPlural(), film).fixations} - {None} == nouns
