"""The retina, shot noise and `density`. These need no network, since the map is given."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import neurosim
from neurosim import InputError, SelectiveTuning, density
from neurosim.analysis.density import Density

BLANK = np.zeros((90, 130), np.float32)
BUMPY = np.random.default_rng(0).random((6, 8)) ** 3 + 0.02


def eyes(**changes):
    return SelectiveTuning.preset("human-gaze", features=[], maps={"own": BUMPY}, **changes)


def unit_of(fixation, shape):
    row, column = (np.array([fixation.y, fixation.x]) + 0.5) / BLANK.shape * shape
    return int(row) * shape[1] + int(column)


@pytest.mark.parametrize("rule", ["decay", "direct-max", "leaky"])
def test_fixations_are_distributed_as_the_density_says(rule):
    """Each fixation's rank under the density for its own history must be uniform."""
    quick = {"rate": 1, "ms_per_step": 20, "recovery": 50}
    quick |= {"wta.threshold": 0.05, "wta.urgency": 1} if rule == "leaky" else {}
    model = eyes(wta=rule, layers=(32, 8, 2), fixations=10, **quick)
    odds, rng, ranks, stale = Density(model, BLANK), np.random.default_rng(0), [], []
    for seed in range(70):
        history = []
        for fixation in neurosim.run(model, BLANK, seed=seed).fixations:
            for found, now in (
                (ranks, odds.of_units(history)),
                (stale, odds.of_units(history[:-1])),
            ):
                own = now.flat[unit_of(fixation, now.shape)]
                found.append(now[now < own].sum() + rng.random() * own)
            history.append((fixation.x, fixation.y))
    assert stats.kstest(ranks, "uniform").pvalue > 0.001
    assert stats.kstest(stale, "uniform").pvalue < 1e-4


def test_first_fixations_fall_on_each_unit_with_its_odds():
    model = eyes(layers=(6, 3), fixations=1, wta="direct-max", retina=False)
    odds = Density(model, BLANK).of_units([]).astype(float)
    runs = (neurosim.run(model, BLANK, seed=seed) for seed in range(600))
    counts = Counter(unit_of(run.fixations[0], odds.shape) for run in runs)
    observed = [counts[unit] for unit in range(odds.size)]
    assert stats.chisquare(observed, 600 * odds.ravel() / odds.sum()).pvalue > 0.001


@settings(max_examples=15)
@given(st.integers(1, 400), st.integers(1, 400))
def test_tiled_layers_count_every_unit_once_at_any_shape(height, width):
    with neurosim.Simulation(eyes(), np.zeros((height, width))) as simulation:
        simulation.step(3)
        bottom, _, top = (simulation.activation(layer)[0] for layer in range(3))
    blocks = bottom.reshape(len(top), 16, -1, 16).mean(axis=(1, 3))
    np.testing.assert_allclose(top, blocks, rtol=1e-5)


def test_the_density_is_the_bottom_layers_drive_when_the_next_selection_begins():
    model = eyes(recovery=None)
    with neurosim.Simulation(model, BLANK, seed=2) as simulation:
        while len(simulation.fixations) < 4:
            simulation.step()
        simulation.step(3)
        drive = simulation.ply(0).drive[0]
        history = [(each.x, each.y) for each in simulation.fixations]
    np.testing.assert_allclose(
        Density(model, BLANK).of_units(history), drive / drive.sum(), rtol=1e-4
    )


def test_the_retina_follows_its_formula():
    plain = {"acuity_radius": 1e6, "centre_prior": None, "pixels_per_degree": 5, "recovery": 100}
    model = eyes(**plain).replace(maps={"own": np.ones((6, 8))})
    history = [(20.0, 70.0), (60.0, 40.0)]
    odds = Density(model, BLANK).of_units(history)

    def weight(row, column):
        x, y = (column + 0.5) * 130 / odds.shape[1] - 0.5, (row + 0.5) * 90 / odds.shape[0] - 0.5
        old, (right, down) = np.hypot(x - 20, y - 70) / 5, ((x - 60) / 5, (y - 40) / 5)
        new, far = np.hypot(right, down), abs(right) + model.retina_aspect * abs(down)
        gain = (1 + (far / model.retina_radius) ** 2) ** -model.retina_falloff
        gain *= np.exp(model.momentum * (0.8 * right - 0.6 * down) / np.sqrt(new**2 + 0.1))
        gain *= 1 + model.familiarity * np.exp(-0.5 * (old / model.familiarity_spread) ** 2)
        first, second = (
            model.inhibition_strength * np.exp(-0.5 * (each / model.inhibition_spread) ** 2)
            for each in (old, new)
        )
        return gain * (1 - first * np.exp(-220 / model.ms_per_step / 100)) * (1 - second)

    expected = np.fromfunction(weight, odds.shape)
    np.testing.assert_allclose(odds, expected / expected.sum(), rtol=1e-3)


def test_acuity_falls_with_eccentricity():
    stripes = np.tile([1.0, 0.2], (96, 64))
    model = eyes(retina_falloff=0, centre_prior=None, inhibition_strength=0, acuity_radius=5)
    row = Density(model.replace(maps={"own": stripes}), BLANK).of_units([(10, 45)])[48]
    near, far = row[10] / row[11], row[110] / row[111]
    assert near > 4
    assert 1 < far < 1.1


def test_saccades_are_in_degrees():
    def median(scale):
        model = eyes(pixels_per_degree=scale, fixations=60, wta="direct-max")
        places = [(each.x, each.y) for each in neurosim.run(model, BLANK).fixations]
        return np.median(np.hypot(*np.diff(places, axis=0).T))

    assert median(0.3) < median(4) / 1.5


def test_every_fixation_lasts_until_the_next_is_chosen_and_the_eye_is_recorded(tmp_path):
    model = eyes(fixations=4)
    run = neurosim.run(model, BLANK, tmp_path / "run.h5", seed=1)
    longer = neurosim.run(model.replace(fixations=5), BLANK, seed=1).fixations
    assert run.fixations == longer[:4]
    landings = [each.end_step * model.ms_per_step for each in longer]
    np.testing.assert_allclose([each.duration_ms for each in run.fixations], np.diff(landings))
    assert len({each.duration_ms for each in run.fixations}) > 1
    with neurosim.open(run.path) as recording:
        assert recording.fixations == run.fixations
        eye = recording.stored("eye")
        np.testing.assert_allclose(eye.at(0).ravel(), (64.5, 44.5))
        for each in run.fixations:
            np.testing.assert_allclose(eye.at(each.end_step + 1).ravel(), (each.x, each.y), 1e-6)
        with neurosim.Simulation(model, BLANK, seed=1) as simulation:
            simulation.step(late := run.fixations[2].end_step + 6)
            np.testing.assert_array_equal(recording.activation(2, late), simulation.activation(2))


def test_a_recording_never_holds_a_duration_that_was_yet_to_come(tmp_path, monkeypatch):
    monkeypatch.setattr("neurosim.recording.recorder.COMMIT_SECONDS", 0)
    steps = neurosim.run(eyes(fixations=2), BLANK).fixations[1].end_step + 2
    run = neurosim.run(eyes(steps=steps), BLANK, tmp_path / "run.h5")
    assert [each.duration_ms is None for each in run.fixations] == [False, True]
    with neurosim.open(run.path) as recording:
        assert recording.fixations == run.fixations


def test_a_lesion_and_a_cue_still_act():
    with neurosim.Simulation(eyes(fixations=12), BLANK) as simulation:
        simulation.ply(0).lesion(np.s_[:, :, :64])
        assert min(each.x for each in simulation.run().fixations) > 64
    with neurosim.Simulation(eyes(fixations=12), BLANK) as simulation:
        simulation.cue(15, 15, 8, gain=1e6)
        assert max(each.x for each in simulation.run().fixations) < 25


@pytest.mark.parametrize("preset", ["paper", "pop-out", "free-viewing"])
def test_any_selective_tuning_has_a_density_that_avoids_what_it_has_seen(preset):
    model, image = SelectiveTuning.preset(preset), neurosim.stimuli.square_and_hexagon()
    before = density(model, image)
    y, x = np.unravel_index(before.argmax(), before.shape)
    after = density(model, image, [(x, y)])
    assert before.shape == after.shape == image.shape
    assert (before.sum(), after.sum()) == pytest.approx((1, 1))
    assert after[y, x] < 0.01 * before[y, x]
    np.testing.assert_allclose(density(model, np.ones((4, 5))), 1 / 20, rtol=1e-6)


@pytest.mark.parametrize("history", [[1, 2], [(1, 2, 3)], [(1, np.nan)], "centre"])
def test_a_faulty_history_is_explained(history):
    with pytest.raises(InputError, match="pairs"):
        density(eyes(), BLANK, history)


def test_other_models_have_no_density_and_tiles_must_fit():
    with pytest.raises(InputError, match=r"needs a neurosim\.SelectiveTuning"):
        density(neurosim.SingularPlural(), BLANK)
    with pytest.raises(InputError, match="tiled needs layers"):
        eyes(layers=(100, 30))
