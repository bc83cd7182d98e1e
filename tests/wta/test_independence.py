"""The guard against rules that would mix the trials of a batch."""

import numpy as np
import pytest
from scipy import stats

from neurosim import InputError, wta

ROWS = {"axis": -1, "keepdims": True}
MIXES, ONE_ONLY, SAME_LUCK = "affect another.*axis=-1", "not on several.*axis=-1", "same random"


def rule_with(method, function):
    class Mine(wta.Rule):
        def step(self, activity, drive, rng):
            return activity + drive

        def winners(self, activity):
            return activity >= 3

    setattr(Mine, method, staticmethod(function))
    return Mine()


@pytest.mark.parametrize("competitors", [3, 8])
@pytest.mark.parametrize(
    ("method", "function", "fault"),
    [
        ("start", lambda d: d / d.sum(), MIXES),
        ("step", lambda a, d, rng: a + d - 0.1 * a.max(), MIXES),
        ("step", lambda a, d, rng: a + d - 1e-4 * a.mean(), MIXES),
        ("step", lambda a, d, rng: a + d - a[0], MIXES),
        ("step", lambda a, d, rng: a + d / len(d), MIXES),
        ("step", lambda a, d, rng: a + rng.normal(d) / len(d), MIXES),
        ("step", lambda a, d, rng: a + rng.poisson(20 * d / d.sum()), MIXES),
        ("step", lambda a, d, rng: np.log(a) - a.min(), MIXES),
        ("step", lambda a, d, rng: a + d[:, :1] - a.max(), MIXES),
        ("winners", lambda a: (a == a.max()) & (a > 500), MIXES),
        ("winners", lambda a: (a == a.max(**ROWS)) & (a.max() > 2), MIXES),
        ("winners", lambda a: (a > 0) & (np.count_nonzero(a) == 1), MIXES),
        ("step", lambda a, d, rng: a + d - a.mean(axis=-1), ONE_ONLY),
        ("winners", lambda a: a >= max(max(a), 1), ONE_ONLY),
        ("winners", lambda a: np.arange(len(a)) == a.argmax(), ONE_ONLY),
        ("step", lambda a, d, rng: a + d + rng.normal(size=a.shape[-1]), SAME_LUCK),
        ("step", lambda a, d, rng: a + d * rng.random(), SAME_LUCK),
    ],
)
def test_a_slip_is_named(method, function, fault, competitors):
    with pytest.raises(InputError, match=f"(?s)`{method}` of the rule Mine .*{fault}"):
        wta.check_batchable(rule_with(method, function), competitors)


@pytest.mark.parametrize("competitors", [1, 4, 19])
@pytest.mark.parametrize(
    "step",
    [
        lambda a, d, rng: a + d - a.mean(**ROWS),
        lambda a, d, rng: a + d - a @ np.full((a.shape[-1],) * 2, 0.1),
        lambda a, d, rng: a + rng.poisson(20 * d) - rng.poisson(5 * d),
        lambda a, d, rng: a + rng.normal(size=(2, *a.shape)).sum(axis=0),
        lambda a, d, rng: a + (rng.random(a.shape) < 0.01),
        lambda a, d, rng: a + rng.binomial(1, a),
        lambda a, d, rng: a + stats.norm.rvs(size=a.shape, random_state=rng),
        lambda a, d, rng: a + rng.spawn(1)[0].normal(size=a.shape),
    ],
)
def test_a_sound_rule_is_accepted(step, competitors):
    wta.check_batchable(rule_with("step", step), competitors)


@pytest.mark.parametrize("name", wta.RULES)
def test_the_shipped_rules_are_accepted(name):
    for competitors in range(1, 21):
        wta.check_batchable(wta.RULES[name](), competitors)


def test_settle_batch_refuses_a_rule_that_mixes_trials():
    rule = rule_with("winners", lambda a: a >= max(a.max(), 3))
    with pytest.raises(InputError, match=MIXES):
        wta.settle_batch(rule, [[1, 2], [2, 1]])
