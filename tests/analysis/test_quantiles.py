from itertools import product
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurosim.analysis.quantiles import (
    average,
    by_observer,
    check_usable,
    halves,
    rmse,
    summarise,
)
from neurosim.core.errors import InputError

BY = ["task", "size"]


def drawn(seed, count, spread=1.5):
    rng = np.random.default_rng(seed)
    columns = {
        "subject": rng.choice(list("abc"), count),
        "task": rng.choice(["hard", "easy"], count),
        "size": rng.choice([12, 3], count),
        "correct": (rng.random(count) < 0.8).astype(int),
        "rt_ms": rng.lognormal(6.5, spread, count).round(-2),
    }
    return pd.DataFrame(columns)


def literal(trials):
    """The summary, one condition and one observer at a time."""
    cells = {}
    for row in trials.itertuples():
        own = cells.setdefault((row.task, row.size), {}).setdefault(row.subject, [])
        if 200 <= row.rt_ms <= 8000:
            own.append(row)
    summary = {}
    for condition, observers in sorted(cells.items()):
        every = list(observers.values())
        right = [[row.rt_ms for row in rows if row.correct] for rows in every]
        times = [
            [*np.percentile(each, [10, 30, 50, 70, 90]), fmean(each)] for each in enough(right)
        ]
        errors = [fmean(100 * (1 - row.correct) for row in rows) for rows in enough(every)]
        summary[condition] = [
            *(np.mean(times, axis=0) if times else [np.nan] * 6),
            fmean(errors or [np.nan]),
            sum(map(len, every)),
            len(times),
        ]
    return summary


def enough(samples):
    return [each for each in samples if each and len(each) >= min(5, max(map(len, samples)))]


@given(st.integers(0, 999), st.integers(1, 150), st.booleans())
def test_the_summary_is_the_literal_one(seed, count, simulated):
    trials = drawn(seed, count)
    expected = literal(trials.assign(subject="one") if simulated else trials)
    if simulated:
        words = pd.CategoricalDtype(["unused", "hard", "easy"])
        trials = trials.drop(columns="subject").astype({"task": words, "correct": bool})
    summary = summarise(trials, BY)
    assert " ".join(summary) == "q10 q30 q50 q70 q90 mean_ms errors trials observers"
    assert list(summary.index) == list(expected)
    np.testing.assert_allclose(summary.to_numpy(), list(expected.values()))


def test_no_usable_trial_gives_nan():
    summary = summarise(drawn(0, 50), ["size"], limits=(1, 2))
    assert list(summary.index) == [3, 12]
    assert summary.loc[:, :"errors"].isna().all(axis=None)
    assert summarise(drawn(0, 0), BY).empty


def test_an_observer_drawn_twice_counts_twice():
    trials = drawn(1, 400)
    each = by_observer(trials, BY)
    again = pd.concat([each, each.query("subject == 'a'")])
    twin = pd.concat([trials, trials[trials.subject == "a"].assign(subject="twin")])
    np.testing.assert_allclose(average(again).to_numpy(), list(literal(twin).values()))


@given(st.integers(0, 999), st.integers(40, 150))
def test_halves_share_out_each_observers_conditions(seed, count):
    trials = drawn(seed, count)
    first, second = halves(trials, BY, seed)
    assert sorted([*first.index, *second.index]) == list(range(count))
    for _, cell in trials.groupby([*BY, "subject"]):
        assert abs(2 * cell.index.isin(first.index).sum() - len(cell)) <= 1
    assert first.equals(halves(trials, BY, seed)[0])
    assert not first.equals(halves(trials, BY, seed + 1)[0])


def test_halves_ignore_order_and_favour_neither_side():
    trials = pd.DataFrame({"size": [3, 3, 3, 3, 6]})
    seen = {tuple(halves(trials, ["size"], seed)[0].index) for seed in range(80)}
    assert len(seen) == 6 * 2


def test_rmse_is_over_the_datas_conditions():
    trials = drawn(2, 400)
    model = summarise(trials, BY[::-1])
    data = summarise(trials[trials.task == "easy"], BY)
    data.loc[("easy", 3), ["q10", "q90", "mean_ms"]] += [30, -40, 999]
    assert rmse(model, data) == pytest.approx((2500 / 10) ** 0.5)
    assert rmse(model.drop((3, "easy")), data) == np.inf
    data.loc[("easy", 3), "q10":"q90"] = np.nan
    assert rmse(model, data) == pytest.approx(0)


@pytest.fixture
def usable():
    rows = product("abc", ["easy", "hard"], [3, 12], [1], range(400, 410))
    return pd.DataFrame(rows, columns=["subject", *BY, "correct", "rt_ms"])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t[:0], "no trials"),
        (lambda t: t.assign(rt_ms=t.rt_ms / 1000), "100% of the times lie outside 200 to 8000"),
        (lambda t: t.assign(correct=1 - t.correct), "looks inverted"),
        (lambda t: t.assign(correct=t.task == "easy"), "task = hard, size = 3 has no correct"),
        (lambda t: t[(t["size"] == 3) | (t.rt_ms > 400)], "easy, size = 12 has a median of 9 "),
    ],
)
def test_a_table_that_cannot_be_fitted_is_refused(usable, spoil, message):
    with pytest.raises(InputError, match=message):
        check_usable(spoil(usable), BY)


def test_observers_who_may_bias_the_summary_are_named(usable, caplog):
    check_usable(usable.query("subject != 'a' or task == 'easy'"), BY)
    check_usable(usable.drop(columns="subject"), ["size"])
    assert not caplog.text
    check_usable(usable.query("subject != 'b' or size == 3"), ["size"])
    assert "size = 12, are averaged without" in caplog.text
    assert "(b)" in caplog.text
    check_usable(usable.assign(correct=usable.subject != "c"), BY)
    assert "mostly wrong (c)" in caplog.text


def test_the_published_cueing_effects_come_out(shared):
    trials = pd.read_csv(shared / "trials" / "cueing.csv")
    check_usable(trials, ["soa_ms", "valid"])
    means = summarise(trials, ["soa_ms", "valid"], (0, np.inf)).mean_ms.unstack()
    assert list(means[0] - means[1]) == pytest.approx([69, -15, -11], abs=1)
