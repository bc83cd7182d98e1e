"""Batches of competitions, against the same competitions held one by one."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from neurosim import InputError, wta


class Race(wta.Rule):
    def step(self, activity, drive, rng):
        drive *= 0.25  # In place, as users will.
        activity += drive
        return activity

    def winners(self, activity):
        activity -= 1
        return activity >= 0


class Momentum(Race):
    """Remembers a speed for each competitor, and works on one competition only."""

    def begin(self, drive):
        return Moving(np.zeros(len(drive)))


class Moving:
    def __init__(self, speed):
        self.speed = speed

    def start(self, drive):
        return drive

    def step(self, activity, drive, rng):
        self.speed += drive / 8
        return activity + self.speed

    def winners(self, activity):
        return activity >= max(activity.max(), 1)


class LeakyWithMomentum(wta.Leaky):
    begin = Momentum.begin


class HalvedDecay(wta.Decay):
    def start(self, drive):
        return drive / 2


class HighestLot(np.random.Generator):
    """Gives every competition the same lot, in whatever order they draw."""

    def random(self, size):
        return np.full(size, 1 - 2**-53)


RULES = [
    wta.Decay(),
    wta.Decay(rate=0.3, min_steps=4),
    wta.DirectMax(),
    wta.Leaky(),
    wta.Leaky(inhibition=0.9, urgency=0.03),
    wta.Random(),
    Race(),
    Momentum(),
    LeakyWithMomentum(),
    HalvedDecay(),
]


@st.composite
def drives(draw):
    """Give multiples of 1/64, which tie often and are exact in float32. Some are 0."""
    shape = draw(st.integers(1, 7)), draw(st.integers(1, 19))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    drive = rng.integers(1, 65, shape) * (rng.random(shape) < 0.7)
    drive[np.arange(shape[0]), rng.integers(shape[1], size=shape[0])] += 8
    dtype, order = draw(st.sampled_from([np.float32, np.float64])), draw(st.sampled_from("CF"))
    return np.array(drive / 64, dtype, order=order)


def assert_same(batch, singles):
    def joined(read):
        return np.concatenate([read(single) for single in singles])

    for name in ("going", "steps", "won", "theta", "drive"):
        expected = np.concatenate([getattr(single, name) for single in singles])
        np.testing.assert_array_equal(getattr(batch, name), expected, name)
    np.testing.assert_allclose(batch.activity, joined(lambda one: one.activity), atol=1e-5)
    np.testing.assert_allclose(batch.shares(), joined(lambda one: one.shares()), atol=1e-4)
    assert batch.settled == all(single.settled for single in singles)
    assert batch.elapsed == singles[0].elapsed


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
@given(drive=drives(), change_at=st.integers(0, 8))
def test_a_batch_equals_its_competitions_one_by_one(rule, drive, change_at):
    lots, before = HighestLot(np.random.PCG64(0)), drive.copy()
    batch = rule.batch(drive, rng=lots)
    singles = [rule.competition(row.astype(float), rng=lots) for row in drive]
    assert batch.bounds.tolist() == list(range(0, drive.size + 1, drive.shape[1]))
    assert_same(batch, singles)
    for step in range(6):
        if step == change_at:
            batch.drive = drive[::-1].astype(float).ravel()
            for single, row in zip(singles, drive[::-1], strict=True):
                single.drive = row.astype(float)
        for competition in (batch, *singles):
            competition.step()
        assert_same(batch, singles)
    np.testing.assert_array_equal(drive, before)


def test_a_changed_drive_reaches_the_rows_that_are_left():
    batch = wta.Leaky(urgency=0).batch(np.array([[9, 0], [0.3, 0.1], [0.3, 0.1]]))
    batch.step()
    earlier, values = batch.activity, batch.activity.tolist()
    batch.drive = np.array([0, 9, 0, 9, 9, 0.0])
    batch.step()
    assert batch.winners.tolist() == [0, 3, 4]
    assert batch.steps.tolist() == [1, 2, 2]
    assert earlier.tolist() == values


def test_leaky_is_called_once_a_step_on_the_rows_that_are_going():
    calls = []

    class Watched(wta.Leaky):
        def step(self, activity, drive, rng):
            calls.append(len(activity))
            for array in (activity, drive):
                assert array.dtype == np.float32
                assert array.flags.f_contiguous
            return super().step(activity, drive, rng)

    rule = Watched(leak=0, inhibition=0, dt=1, urgency=0)
    batch = rule.batch(np.array([[0.25, 0], [1, 0], [0, 0.5], [0, 0.25]]), noise=0)
    for _ in range(6):
        batch.step()
    assert calls == [4, 3, 2, 2]


def test_urgency_may_outgrow_float32():
    rule, drive = wta.Leaky(urgency=50, threshold=1e30), [1e-20, 2e-20, 0]
    result = wta.settle_batch(rule, [drive])
    assert result.winners.tolist() == [[False, True, False]]
    assert result.steps[0] == wta.settle(rule, drive).steps == 3


def test_random_chooses_in_proportion_to_the_drive():
    result = wta.settle_batch(wta.Random(), np.broadcast_to([1, 0, 3], (20_000, 3)))
    assert (result.winners.sum(axis=1) == 1).all()
    np.testing.assert_allclose(result.winners.mean(axis=0), [0.25, 0, 0.75], atol=0.01)


def test_noisy_decay_ranks_small_groups_as_it_does_large_ones():
    # A large group that has settled draws no noise, but has all the groups sorted together.
    small = np.random.default_rng(0).integers(1, 9, (40, 6)) / 8
    drive, bounds = np.append(small, np.ones(100)), np.append(np.arange(0, 241, 6), 340)
    rule = wta.Decay(rate=0.2)
    batch = rule.batch(small, 0.05, np.random.default_rng(1))
    sorted_together = rule.competition(drive, bounds, 0.05, np.random.default_rng(1))
    while not batch.settled:
        batch.step()
        sorted_together.step()
        np.testing.assert_array_equal(batch.activity, sorted_together.activity[:240])
    np.testing.assert_array_equal(batch.won, sorted_together.won[:240])


def usher_and_mcclelland(drive, leak, inhibition, sigma, dt, threshold, trials):
    """dx_i = (ρ_i − k x_i − β Σ_{j≠i} x_j) dt + ξ_i √dt, and then x_i = max(x_i, 0)."""
    rng, count = np.random.default_rng(1), len(drive)
    x, choices, steps, step = np.zeros((trials, count)), [], [], 0
    while len(x):
        dx, step = np.empty_like(x), step + 1
        for i in range(count):
            others = sum(x[:, j] for j in range(count) if j != i)
            xi = rng.normal(0, sigma, len(x))
            dx[:, i] = (drive[i] - leak * x[:, i] - inhibition * others) * dt + xi * dt**0.5
        x = np.maximum(x + dx, 0)
        ended = x.max(axis=1) >= threshold
        choices.extend(x[ended].argmax(axis=1))
        steps.extend([step] * ended.sum())
        x = x[~ended]
    return np.bincount(choices), steps


def test_noisy_leaky_follows_usher_and_mcclelland():
    drive, sigma, trials = [1.2, 1.0, 0.6], 0.7, 10_000
    fields = {"leak": 0.3, "inhibition": 0.6, "dt": 0.01, "threshold": 1.0}
    counts, steps = usher_and_mcclelland(drive, sigma=sigma, trials=trials, **fields)
    rule = wta.Leaky(urgency=0, **fields)
    result = wta.settle_batch(rule, np.broadcast_to(drive, (trials, 3)), sigma * rule.dt**0.5)
    assert stats.chi2_contingency([counts, result.winners.sum(axis=0)]).pvalue > 0.001
    assert stats.ks_2samp(steps, result.steps, method="asymp").pvalue > 0.001


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda activity: activity * np.nan, "gave NaN from `step`"),
        (lambda activity: activity * np.float64(1e300), "gave an infinite value from `step`"),
        (lambda activity: None, "gave None from `step`"),
        (lambda activity: activity[0], r"float32 of shape \(3,\).* here is shape \(2, 3\)"),
    ],
)
def test_a_bad_answer_is_named(answer, message):
    class Faulty(Race):
        def step(self, activity, drive, rng):
            return answer(activity)

    with np.errstate(over="ignore"), pytest.raises(InputError, match=f"Faulty.*{message}"):
        Faulty().batch(np.full((2, 3), 0.5)).step()


@pytest.mark.parametrize("rule", [wta.Decay(), wta.Leaky(), Momentum()], ids=lambda rule: rule.name)
def test_settle_batch_equals_settle_across_blocks(rule):
    drive = np.zeros((10, 20_000))  # Three rows to a block, and one block with none driven.
    drive[[0, 2, 6, 7, 8, 9], :3] = np.random.default_rng(0).uniform(0.2, 1, (6, 3))
    result = wta.settle_batch(rule, drive)
    for trial, row in enumerate(drive):
        single = wta.settle(rule, row)
        np.testing.assert_array_equal(result.winners[trial].nonzero()[0], single.winners)
        assert (result.steps[trial], result.converged[trial]) == (single.steps, True)


def test_the_seed_sets_the_noise_and_blocks_do_not_repeat_it():
    drive = np.ones((32_768, 4))
    one, again, other = (wta.settle_batch(wta.Leaky(), drive, 0.3, seed) for seed in (1, 1, 2))
    assert np.array_equal(one.winners, again.winners)
    assert not np.array_equal(one.winners, other.winners)
    assert not np.array_equal(*np.split(one.winners, 2))


def test_trials_that_reach_the_cap_are_marked():
    with pytest.warns(wta.ConvergenceWarning, match="1 of 2 trials"):
        result = wta.settle_batch(wta.Leaky(urgency=0), [[0.01, 0], [0, 3]], max_steps=20)
    assert result.converged.tolist() == [False, True]
    assert result.steps.tolist() == [20, 1]
    assert result.winners.tolist() == [[False, False], [False, True]]


def test_memory_does_not_grow_beyond_the_result():
    def spare(trials):
        drive = np.broadcast_to(np.float32([3, 1, 1, 1]), (trials, 4))
        tracemalloc.start()
        result = wta.settle_batch(wta.Leaky(), drive)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - sum(array.nbytes for array in vars(result).values())

    assert spare(1_000_000) < spare(50_000) + 500_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"drive": [1, 2]}, r"shape \(trials, competitors\)"),
        ({"drive": [[1, 2], [3]]}, "array of numbers"),
        ({"drive": np.ones((0, 3))}, "empty"),
        ({"drive": [[1, 2], [-1, 2]]}, r"drive\[1, 0\] is negative"),
        ({"drive": [[1, np.nan]]}, r"drive\[0, 1\] is NaN"),
        ({"drive": [[1, 2], [1e-60, 0]]}, r"drive\[1\] is outside the range of float32"),
        ({"drive": [[1e60, 2]]}, r"drive\[0\] is outside the range of float32"),
        ({"noise": -1}, "noise must be"),
        ({"noise": np.nan}, "noise must be"),
        ({"max_steps": -1}, "max_steps must be"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        wta.settle_batch(wta.Leaky(), **{"drive": [[1, 2]], **arguments})
