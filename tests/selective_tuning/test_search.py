import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neurosim import SelectiveTuning
from neurosim.engine.geometry import Windows
from neurosim.models.selective_tuning import receptive_fields as rf
from neurosim.models.selective_tuning.census import count_driven
from neurosim.models.selective_tuning.search import search
from tests.selective_tuning import oracles

seeds = st.integers(0, 2**32)
angles = st.sampled_from([0, 30, 45, 90, 135, 150]) | st.floats(0, 179.9)


def random_layer(rng, count):
    shape = tuple(rng.integers(2, 11, 2).tolist())
    values = rng.random((count, *shape), np.float32) ** 3
    return values * (rng.random(values.shape) < rng.choice([0.2, 1])), shape


def units_of(areas):
    return [
        {
            (y, x)
            for top, bottom, left, right in areas.boxes[start:stop]
            for y in range(top, bottom)
            for x in range(left, right)
        }
        for start, stop in zip(areas.bounds, areas.bounds[1:], strict=False)
    ]


def found_in(competitors, pyramid):
    rows = np.flatnonzero(competitors.rfs[:, 0] == pyramid)
    assert not rows.size or {rows[0], rows[-1] + 1} <= set(competitors.bounds)
    found = dict(
        zip(map(tuple, competitors.rfs[rows, 1:]), competitors.saliency[rows], strict=True)
    )
    assert len(found) == rows.size, "an RF competes twice"
    return found


def strips(thicknesses):
    return [(length, t) for t in thicknesses for length in range(t, 12)]


@given(seeds, angles, st.integers(1, 3))
def test_the_thin_family_holds_the_best_of_all_rfs(seed, angle, least):
    layer, shape = random_layer(np.random.default_rng(seed), 1)
    family = rf.family(SelectiveTuning(), [angle], shape, least)
    found = search(layer, family, rf.whole(shape), True, 0, 1)
    everywhere = [set(np.ndindex(shape))]
    scores = oracles.every_rf(
        layer[0], angle, strips(range(least, 11)), oracles.teh_factor, everywhere
    )
    assert found.saliency.max(initial=0) == pytest.approx(max(scores.values(), default=0), 1e-9)


@settings(max_examples=150)
@given(
    seeds,
    st.lists(angles | st.none(), min_size=1, max_size=3),
    st.integers(1, 2),
    st.sampled_from(["teh", "culhane"]),
    st.booleans(),
    st.sampled_from([0, 0.05, 0.4]),
    st.sampled_from([1, 5, None]),
)
def test_the_search_equals_exhaustive_search_within_areas(
    seed, orientations, least, factor, shared, theta, losers
):
    rng = np.random.default_rng(seed)
    layer, shape = random_layer(rng, len(orientations))
    family = rf.family(SelectiveTuning(size_factor=factor), orientations, shape, least)
    singles = search(np.ones_like(layer), family, rf.whole(shape), True, 0, None).rfs
    if len(singles) == 0:
        return
    chosen = singles[np.sort(rng.choice(len(singles), 6))]
    areas = rf.areas(rf.outermost(chosen, family), family, shape)
    competitors = search(layer, family, areas, shared, theta, losers)
    for pyramid, angle in enumerate(orientations):
        allowed = [
            set(oracles.rf_units(orientations[owner], shape, *place))
            for owner, *place in chosen.tolist()
            if shared or owner == pyramid
        ]
        if angle is None:
            sides = {round(least * multiple) for multiple in (1, 1.5, 2, 3, 4)}
            sizes, weight = [(side, side) for side in sides], oracles.culhane_factor
        elif factor == "teh":
            sizes, weight = strips(range(least, 2 * least)), oracles.teh_factor
        else:
            sizes, weight = strips(range(least, 11)), oracles.culhane_factor
        scores = oracles.every_rf(layer[pyramid], angle, sizes, weight, allowed)
        ranked = sorted(scores.values(), reverse=True)
        if ranked and losers is not None:
            winners = sum(score >= ranked[0] * (1 - theta) * (1 - 1e-12) for score in ranked)
            last = ranked[min(winners + losers, len(ranked)) - 1]
            scores = {key: score for key, score in scores.items() if score >= last * (1 - 1e-12)}
        assert found_in(competitors, pyramid) == pytest.approx(scores, rel=1e-9)


@given(seeds, angles)
def test_an_rfs_inputs_are_the_least_sheared_rectangle_round_its_windows(seed, angle):
    rng = np.random.default_rng(seed)
    above = tuple(rng.integers(3, 9, 2).tolist())
    below = tuple(round(size * rng.uniform(1, 3)) for size in above)
    upper, lower = (rf.family(SelectiveTuning(), [angle], shape, 1) for shape in (above, below))
    every = search(np.ones((1, *above), np.float32), upper, rf.whole(above), True, 0, None).rfs
    winner = every[[rng.integers(len(every))]]
    rows, columns = (Windows.spread(*sizes, 3) for sizes in zip(below, above, strict=True))
    inputs = rf.inputs(rf.outermost(winner, upper), upper, lower, rows, columns)
    windows = {
        (row, column)
        for y, x in oracles.rf_units(angle, above, *winner[0, 1:])
        for row in oracles.window(y, below[0], above[0], 3)
        for column in oracles.window(x, below[1], above[1], 3)
    }
    steep = 45 < angle < 135
    line = oracles.rf_units(angle, below, 0, 0, max(below), 1)

    def sheared(y, x):
        return (y, x - line[y][1]) if steep else (x, y - line[x][0])

    corners = np.array([sheared(*unit) for unit in windows])
    low, high = corners.min(axis=0), corners.max(axis=0)
    hull = {
        u for u in np.ndindex(below) if (low <= sheared(*u)).all() and (sheared(*u) <= high).all()
    }
    assert units_of(rf.areas(inputs, lower, below)) == [hull]


@given(seeds, angles, st.booleans(), st.integers(1, 3))
def test_the_census_counts_every_driven_rf(seed, angle, shared, least):
    rng = np.random.default_rng(seed)
    layer = (rng.random((2, *rng.integers(6, 14, 2))) < 0.1).astype(np.float32)
    family = rf.family(SelectiveTuning(), [angle, None], layer.shape[1:], least)
    areas = rf.Boxes(np.arange(2), np.arange(3), np.array([[0, 5, 0, 6], [1, 6, 2, 6]]))
    for within in (areas, rf.whole(layer.shape[1:])):
        every = search(layer, family, within, shared, 0, None).rfs[:, rf.FEATURE]
        expected = np.bincount(every, minlength=2)
        assert count_driven(layer, family, within, shared).tolist() == expected.tolist()
