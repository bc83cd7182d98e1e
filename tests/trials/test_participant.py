"""The participant does what the manual says, alone and in a batch."""

from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import neurosim
from neurosim import InputError, Participant
from neurosim.analysis import Experiment, experiment, participant
from neurosim.engine import Network, Unitwise
from neurosim.engine.sheet import Cause
from neurosim.engine.streams import Streams
from neurosim.stimuli import SearchTask
from tests.trials import oracles

SMALL = {"set_size": [3, 12]}


@cache
def ready(task):
    return Experiment(task, SMALL if task == "search" else {"soa_ms": [30, 100, 400]})


def test_the_generator_is_splitmix64():
    # The first outputs for the state 1234567, as its reference implementation gives them.
    known = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert list(islice(oracles.splitmix(1234567), 3)) == known
    streams = Streams([3, 2**53 - 1], purpose=1, shape=(2,))
    ours = [streams.uniform((np.array([1]), np.array([1])))[0] for _ in range(4)]
    assert ours == list(islice(oracles.uniforms(2**53 - 1, 1, 1), 4))


def test_noise_is_normal_and_independent_across_trials_units_draws_and_purposes():
    one, other = (Streams(np.arange(20_000), purpose, (2,)) for purpose in (0, 1))
    draws = np.column_stack([one.normal(), one.normal(), other.normal()])
    assert stats.kstest(draws.ravel(), "norm").pvalue > 0.001
    with_neighbours = np.column_stack([draws[1:], draws[:-1]])
    assert np.abs(np.corrcoef(with_neighbours.T) - np.eye(12)).max() < 0.03


@pytest.mark.parametrize(("rule", "give_up"), [("decay", 0.93), ("direct-max", 0.8)])
def test_a_batch_follows_the_equations_trial_by_trial(rule, give_up):
    who, search = Participant(wta=rule, give_up=give_up, lapses=0.1), ready("search")
    table = search.run(24, who, seed=3, details=True)
    select = oracles.decay if rule == "decay" else oracles.direct_max
    same = 0
    for batch in search.batches(24, who, 3):
        for row, shown, seed in zip(batch.rows, batch.shown, batch.seeds.tolist(), strict=True):
            display = type(batch.pool)(*(each[[shown]] for each in vars(batch.pool).values()))
            response, rt_ms = oracles.search_trial(who, display, seed, select)
            same += response == table.response[row] and rt_ms == pytest.approx(table.rt_ms[row])
    assert same >= len(table) - 1  # The plies are float32, so one may fall the other way.
    assert table.selections.max() > 3


@settings(max_examples=30)
@given(
    st.sampled_from(["search", "cueing"]),
    st.sampled_from(["decay", "direct-max", "leaky"]),
    st.sampled_from([{}, {"gating": 0.9}, {"recovery": 50}, {"ms_per_step": 20}]),
    st.integers(0, 47),
    st.integers(0, 9),
)
def test_any_row_is_the_same_when_it_runs_alone(task, rule, changes, row, seed):
    who = participant(task, rule, **changes)
    expected = ready(task).run(8, who, seed, details=True).iloc[row]
    run = ready(task).trial(row, 8, who, seed).run()
    last = run.fixations[-1]
    assert (last.response, last.rt_ms) == (expected.response, pytest.approx(expected.rt_ms))
    assert len(run.fixations) == expected.selections
    assert sum(each.items for each in run.fixations) == expected.inspected


def test_a_trial_depends_on_its_seed_and_not_on_its_company(monkeypatch):
    whole = ready("search").run(30, seed=1)
    alone = Experiment("search", {"task": ["2-vs-5"], "set_size": [12], "present": [1]})
    np.testing.assert_array_equal(alone.run(10, seed=1).rt_ms, whole.rt_ms[-30:-20])
    assert not np.isin(alone.run(10, seed=2).rt_ms, whole.rt_ms).any()
    monkeypatch.setattr(experiment, "BATCH_UNITS", 2000)
    assert max(each.rows.size for each in ready("search").batches(30, Participant(), 1)) <= 80
    pd.testing.assert_frame_equal(ready("search").run(30, seed=1), whole)


def test_the_participant_is_told_neither_the_answer_nor_the_condition():
    told = []

    class Lying(SearchTask):
        def priors(self, block):
            told.append(block)
            return super().priors(block)

        def trial(self, condition, number, rng):
            honest = super().trial(condition, number, rng)
            return replace(honest, answer="present" if honest.answer == "absent" else "absent")

    honest, lying = (
        each.run(20, Participant(), details=True)
        for each in (ready("search"), Experiment(Lying(), SMALL))
    )
    pd.testing.assert_frame_equal(lying[["response", "rt_ms"]], honest[["response", "rt_ms"]])
    assert (lying.correct == 1 - honest.correct).all()
    assert told == [{"task": task} for task in SearchTask.conditions["task"]]


@pytest.mark.parametrize("rule", ["decay", "direct-max", "leaky"])
def test_a_fainter_target_is_slower(rule):
    only = {"task": ["feature"], "set_size": [6], "present": [1]}
    tables = [
        Experiment(SearchTask(contrast=contrast), only).run(300, participant("search", rule))
        for contrast in (1, 0.5, 0.25)
    ]
    means = [table.rt_ms[table.correct == 1].mean() for table in tables]
    assert np.diff(means).min() > 5
    assert tables[-1].correct.mean() > 0.8


def test_a_lesion_of_the_targets_unit_hides_it():
    search, who = ready("search"), Participant(lapses=0)
    row = search.run(5, who, details=True).query("task == 'conjunction' and response == 'present'")
    found = search.trial(row.index[-1], 5, who).run().fixations[-1]
    with search.trial(row.index[-1], 5, who) as simulation:
        simulation.ply("priority").lesion((0, int(found.y // 45), int(found.x // 45)))
        assert simulation.run().fixations[-1].response == "absent"


def test_evidence_passes_only_through_the_gate():
    who = Participant(wta="direct-max", give_up=0.5)
    touched = []
    for gating in (1, 0.5):
        with ready("search").trial(10, 1, who.replace(gating=gating)) as simulation:
            simulation.step(4)
            touched.append(np.count_nonzero(simulation.activation("evidence")))
    assert touched == [1, 12]


def test_a_trial_that_runs_out_of_steps_is_wrong_and_has_no_time():
    table = ready("search").run(10, Participant(steps=20), details=True)
    late = table.response.isna()
    assert 0 < late.sum() < len(table)
    assert (table.rt_ms.isna() == late).all()
    assert not table.correct[late].any()


def test_nothing_is_answered_before_the_clock_starts():
    jumpy = participant("cueing", evidence_start=0.9, evidence_noise=0.5, motor_ms=0, give_up_ms=0)
    assert ready("cueing").run(100, jumpy).rt_ms.min() == 10


class Race(neurosim.wta.Rule):
    threshold: float = 1.3

    def step(self, activity, drive, rng):
        return activity + 0.2 * drive

    def winners(self, activity):
        return activity >= self.threshold


class Mixing(Race):
    def winners(self, activity):
        return activity >= activity.max()


def test_a_users_rule_runs_in_a_batch_as_it_does_alone():
    who = Participant(wta=Race(threshold=0.9), give_up=0.7)  # Some begin over the threshold.
    table = ready("search").run(4, who)
    alone = [ready("search").trial(row, 4, who).run().fixations[-1] for row in range(0, 48, 5)]
    np.testing.assert_allclose([each.rt_ms for each in alone], table.rt_ms[::5])
    assert table.correct.mean() > 0.8


@pytest.mark.parametrize(
    ("rule", "message"), [(Mixing(), "axis=-1"), (Race(threshold=1e9), "Race did not settle")]
)
def test_a_rule_that_cannot_do_trials_is_named(rule, message):
    with pytest.raises(InputError, match=message):
        ready("search").run(2, Participant(wta=rule, max_wta_steps=20))


def test_parameters_that_a_trial_would_ignore_are_refused():
    with pytest.raises(InputError, match="dwell has no meaning"):
        Participant(dwell=3)


def test_unitwise_follows_sparse_changes_and_a_ply_fades_what_is_shown_at_once():
    network = Network()
    fading, steady = network.ply("fading", (3, 2, 2)), network.ply("steady", (3, 2, 2), 2.0)
    fading.fade(10)
    product = network.ply("product", (3, 2, 2)).connect(Unitwise(np.multiply, fading, steady))
    network.step(3)
    fading.show(np.array([5]), np.float32(1), Cause.GRADUAL)
    network.step(6)
    expected = np.zeros(12)
    expected[5] = 2 * np.exp(-5 / 10)
    np.testing.assert_allclose(product.activation.ravel(), expected, rtol=1e-5)
