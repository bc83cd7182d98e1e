import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data

import neurosim
from neurosim import SelectiveTuning, Simulation
from neurosim.engine import Connection
from neurosim.engine.geometry import Windows
from neurosim.models.selective_tuning import receptive_fields as rf
from neurosim.models.selective_tuning.search import search
from tests.selective_tuning import oracles

PHOTOGRAPH = data.camera()[::6, ::6]
RULES = ["decay", "direct-max", "leaky", "random"]


def test_the_top_layer_is_the_history_of_eq_3_2(texture):
    model = SelectiveTuning(competitors="units", rate=0.01, orientations=(0, 60), fixations=1)
    sim = Simulation(model, texture)
    sim.step(3)
    probe = sim.probe(sim.ply(2))
    sim.run()
    for pyramid in range(2):
        start = probe.values[0, pyramid].ravel().astype(float)
        expected = oracles.decay_history(start, 0.05 * start.max(), rate=0.01)
        seen = probe.values[: len(expected), pyramid].reshape(expected.shape)
        assert len(expected) > 10
        np.testing.assert_allclose(seen, expected, atol=1e-6)


@pytest.mark.parametrize("image", [PHOTOGRAPH, neurosim.stimuli.square_and_hexagon()])
def test_in_a_slow_selection_the_layers_move_at_most_steps(image):
    sim, moved = Simulation(SelectiveTuning.preset("slow", fixations=2), image), [False]
    while not sim.finished:
        before = [sim.activation(layer) for layer in range(3)]
        sim.step()
        moved.append(any((sim.activation(n) != before[n]).any() for n in range(3)))
    for fixation in sim.fixations:
        assert np.mean(moved[fixation.onset_step + 1 : fixation.end_step + 1]) >= 0.8


@settings(max_examples=40)
@given(
    st.integers(0, 2**32),
    st.fixed_dictionaries(
        {"wta": st.sampled_from(RULES), "combine": st.sampled_from(["teh", "tsotsos"])},
        optional={
            "competitors": st.sampled_from(["units", "peaks"]),
            "recovery": st.just(15),
            "wta_noise": st.just(0.02),
            "dwell": st.integers(0, 4),
            "min_saliency": st.just(0.2),
        },
    ),
)
def test_gating_moves_no_fixation_and_no_step(seed, changes):
    image = np.random.default_rng(seed).random((17, 22))
    model = SelectiveTuning(fixations=5, orientations=(0, 60, 135), steps=900, **changes)
    runs = [neurosim.run(model.replace(gating=g), image, seed=seed) for g in (0, 0.4, 1)]
    assert len({(tuple(run.fixations), run.steps, run.stop_reason) for run in runs}) == 1


@pytest.mark.parametrize("at", range(4, 16))
def test_a_restart_waits_for_the_opened_gates_to_reach_the_top(at, texture):
    def fixations(gating, dwell=None):
        sim = Simulation(SelectiveTuning(gating=gating, dwell=dwell, fixations=1), texture)
        sim.step(at)
        sim.ply(2).lesion(np.s_[:, :3])
        return sim.run().fixations

    assert fixations(1) == fixations(0)
    assert [(f.x, f.y) for f in fixations(1, 0)] == [(f.x, f.y) for f in fixations(0, 0)]


def literal_shares(activity, drive, settled, won):
    if settled:
        return won.astype(float)
    if not activity.max():
        return np.ones(drive.size)
    return np.clip((activity / activity.max()) / (drive / drive.max()), 0, 1)


@pytest.mark.parametrize("gating", [1, 0.5])
@pytest.mark.parametrize(
    "changes",
    [
        {"rate": 0.05},
        {"wta": "direct-max"},
        {"wta": "leaky"},
        {"wta": "leaky", "competitors": "rfs"},
    ],
    ids=str,
)
@pytest.mark.parametrize("combine", ["teh", "tsotsos"])
def test_a_unit_takes_the_greatest_share_that_covers_it(changes, combine, gating, tmp_path):
    angles, image = (0, 60), np.random.default_rng(5).random((14, 16))
    model = SelectiveTuning(
        orientations=angles, layers=(16, 8), fixations=1, gating=gating, combine=combine, **changes
    )
    neurosim.run(model, image, tmp_path / "run.h5")
    with neurosim.open(tmp_path / "run.h5") as recording:
        pruned, table = (
            recording.layout["competitors"] == "rfs" and model.rule.ignores_drive,
            recording.table("competitions"),
        )
        assert set(table.label) == {"within", "across"}
        for number, row in table.iterrows():
            held, gate = recording.competition(number), recording.signal(f"gate{row.signal[-1]}")
            places = np.c_[held.feature, held.y, held.x, held.length, held.thickness].tolist()
            covers = [
                (f, oracles.rf_units(angles[f], gate.shape[2:], *place)) for f, *place in places
            ]
            for step in held.step.values[1:]:
                settled = step == held.step[-1]
                shares = literal_shares(
                    held.sel(step=step).values, held.drive.values, settled, held.won.values
                )
                if pruned:
                    shares[~held.won.values] = shares[row.winners :][0]
                expected = {}
                for (feature, units), share in zip(covers, shares, strict=True):
                    for unit in units:
                        expected[feature, *unit] = max(share, expected.get((feature, *unit), 0))
                seen = gate.sel(step=step).values[tuple(np.transpose(list(expected)))]
                wanted = 1 - gating * (1 - np.array(list(expected.values())))
                np.testing.assert_allclose(seen, wanted, atol=1e-6)
        for layer in range(2):
            end = recording.fixations[0].end_step
            zone, gate = (recording.activation(f"{name}{layer}", end) for name in ("zone", "gate"))
            assert (gate.values[zone != 1] == 1).all()
            assert (gate.values[zone == 1] == 1 - gating).all()


def test_the_gates_are_the_same_whatever_is_recorded(tmp_path):
    model, image = (
        SelectiveTuning(rate=0.1, fixations=2, orientations=(0, 45)),
        PHOTOGRAPH[30:54, 30:60],
    )

    def gates(*recording):
        sim = Simulation(model, image, *recording)
        probes = [sim.probe(sim.ply(layer), "gate") for layer in range(3)]
        sim.run()
        return np.concatenate([probe.values.ravel() for probe in probes])

    plain = gates()
    assert ((plain > 0) & (plain < 1)).any()
    np.testing.assert_array_equal(plain, gates(tmp_path / "some.h5"))
    np.testing.assert_array_equal(plain, gates(tmp_path / "all.h5", 0, "all"))


def test_a_loser_decays_and_comes_back_when_the_gates_open(tmp_path):
    run = neurosim.run(
        SelectiveTuning.preset("slow", fixations=1), PHOTOGRAPH, tmp_path / "a.h5", record="layer2"
    )
    with neurosim.open(run.path) as recording:
        top, drive = recording.signal(2), recording.drive(2)
        untouched = (top[3] == top[-1]) & (top[run.fixations[0].end_step] == 0)
        unit = np.unravel_index(np.argmax((top[3] * untouched).values), top.shape[1:])
        trace = recording.trace(2, *map(int, unit)).values[3:]
        assert recording.signals == ["layer2"]
        assert drive[(10, *unit)] == trace[0] == trace[-1] > 0
    falling = trace[: np.argmax(trace == 0) + 1]
    assert np.unique(falling).size > 20
    assert (np.diff(falling) <= 0).all()


def test_a_top_winner_comes_to_answer_to_the_attended_bar_alone():
    def answer(*columns, attended):
        image = np.zeros((24, 24))
        for column in columns:
            image[2:22, column] = {4: 1, 18: 0.5}[column]
        image[0, 0] = 1  # Fixes the scale.
        model = SelectiveTuning(
            features="intensity",
            layers=(24, 1),
            thickness=(1, 1),
            competitors="units",
            fixations=1,
            theta=0.01,
        )
        sim = Simulation(model, image)
        sim.cue(attended, 12, 6, gain=4)
        while not sim.fixations:
            sim.step()
        return sim.unit(1, 0, 0, 0).activation

    assert answer(4, 18, attended=4) == answer(4, attended=4)
    assert answer(4, 18, attended=18) == answer(18, attended=18)
    assert answer(18, attended=18) == pytest.approx(answer(4, attended=4) / 2, rel=1e-4)


def test_a_clamp_holds_against_the_gate(texture):
    sim = Simulation(SelectiveTuning(fixations=1), texture)
    unit = sim.unit(2, 0, 0, 0)
    unit.clamp(0.001)
    seen, gate = sim.probe(unit), sim.probe(unit, "gate")
    sim.run()
    assert (seen.values[1:] == np.float32(0.001)).all()
    assert gate.values.min() == 0


@given(st.integers(0, 2**32), st.sampled_from([0, 30, 90, 120, None]), st.integers(1, 6))
def test_peaks_are_the_strongest_rfs_that_overlap_none_stronger(seed, angle, most):
    rng = np.random.default_rng(seed)
    layer = rng.random((1, *rng.integers(4, 11, 2)), np.float32) ** 3
    family, everywhere = (
        rf.family(SelectiveTuning(), [angle], layer.shape[1:], 2),
        rf.whole(layer.shape[1:]),
    )
    every, taken, expected = search(layer, family, everywhere, True, 0, None), set(), []
    for index in np.argsort(-every.saliency):
        units = oracles.rf_units(angle, layer.shape[1:], *every.rfs[index, 1:])
        if len(expected) < most and taken.isdisjoint(units):
            taken.update(units)
            expected.append(every.rfs[index].tolist())
    found = search(layer, family, everywhere, True, 0, None, peaks=most)
    assert found.rfs.tolist() == expected
    np.testing.assert_allclose(rf.saliencies(layer, found.rfs, family), found.saliency, rtol=1e-9)


@pytest.mark.parametrize("recovery", [None, 9])
def test_pooling_weights_are_summed_as_given_and_recorded(recovery, texture, tmp_path):
    weights = np.random.default_rng(1).random((3, 4))
    model = SelectiveTuning(
        pooling_weights=weights, layers=(52, 20), fixations=2, recovery=recovery
    )
    with Simulation(model, texture, tmp_path / "run.h5") as sim:
        below, above = sim.probe(sim.ply(0)), sim.probe(sim.ply(1), "drive")
        sim.run()
    height, width = above.values.shape[2:]
    for y, x in np.ndindex(height, width):
        rows, columns = oracles.window(y, 40, height, 3), oracles.window(x, 52, width, 4)
        expected = (below.values[:-1, :, rows][..., columns] * weights).sum(axis=(2, 3))
        np.testing.assert_allclose(above.values[1:, :, y, x], expected, rtol=1e-6)
    with neurosim.open(tmp_path / "run.h5") as recording:
        np.testing.assert_array_equal(recording.drive(1), above.values)
        np.testing.assert_array_equal(recording.drive(1)[:, 2, 3, 4], above.values[:, 2, 3, 4])


class Strongest(Connection):
    """The maximum of 2×2 blocks."""

    def attach(self, target):
        super().attach(target)
        self.rows, self.columns = (Windows(2 * np.arange(size), 2) for size in target.shape[1:])

    def compute(self, changed):
        features, height, width = self.target.shape
        return None, self.sources[0].activation.reshape(features, height, 2, width, 2).max((2, 4))


class MaxPooled(SelectiveTuning):
    def pooling(self, below):
        return Strongest(below)


@pytest.mark.parametrize(
    ("model", "inputs"),
    [(MaxPooled(), 4), (SelectiveTuning(pooling_weights=[[0, 0, 0], [0, 1, 1], [0, 0, 0]]), 2)],
)
def test_the_beam_descends_through_the_inputs_that_the_connection_names(model, inputs):
    model = model.replace(
        features="intensity", layers=(16, 8), competitors="units", wta="direct-max"
    )
    sim = Simulation(model, np.random.default_rng(2).random((16, 16)))
    while not sim.fixations:
        sim.step()
    assert np.count_nonzero(sim.activation("zone0")) == inputs
    (winner,), drive = np.argwhere(sim.activation("zone1") == 2), sim.ply(0).drive
    beam = drive[sim.activation("zone0") > 0]
    assert drive[sim.activation("zone0") == 2] == beam.max() == sim.unit(1, *winner).activation
