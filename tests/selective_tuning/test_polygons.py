import numpy as np
import pytest

import neurosim
from experiments.scenes import polygon_scene, sides_attended
from neurosim import SelectiveTuning
from neurosim.stimuli.polygons import SQUARE_AND_HEXAGON, Polygon, distances, draw

SCENES = [
    (SQUARE_AND_HEXAGON, (187, 187)),
    ((Polygon(200, 240, 260, 4), Polygon(620, 250, 150, 6, 30)), (480, 840)),
    ((Polygon(48, 48, 60, 3),), (96, 96)),
    *(polygon_scene(np.random.default_rng([7, seed])) for seed in range(25)),
]


@pytest.mark.parametrize(("polygons", "shape"), SCENES)
def test_direct_max_first_fixates_each_side_once(polygons, shape):
    sides = np.concatenate([polygon.sides for polygon in polygons])
    model = SelectiveTuning(wta="direct-max", fixations=len(sides))
    fixations = neurosim.run(model, draw(polygons, shape)).fixations
    apart = distances(sides, [f.x for f in fixations], [f.y for f in fixations])
    assert sorted(apart.argmin(axis=0)) == list(range(len(sides)))
    assert apart.min(axis=0).max() < 1.5 * max(1, max(shape) / 256)
    taken = sides[apart.argmin(axis=0)]
    for index, (fixation, side) in enumerate(zip(fixations, taken, strict=True)):
        dx, dy = side[1] - side[0]
        assert fixation.orientation == round(np.degrees(np.arctan2(-dy, dx))) % 180
        # A side whose neighbours both came first has lost its ends to their inhibition.
        trimmed = all(np.isclose(taken[:index], end).all(axis=-1).any() for end in side)
        assert fixation.length == pytest.approx(np.hypot(dx, dy), rel=0.4 if trimmed else 0.3)


@pytest.mark.parametrize(("polygons", "shape"), SCENES)
def test_decays_pass_zones_cover_the_sides_before_anything_else(polygons, shape):
    covered = set()
    for sides, on_sides in sides_attended(SelectiveTuning(), polygons, shape):
        assert on_sides >= 0.9
        assert sides - covered
        covered |= sides
    assert len(covered) == sum(polygon.corners for polygon in polygons)


@pytest.mark.parametrize("corners", [3, 4, 6])
@pytest.mark.parametrize("shape", [(187, 187), (150, 256)])
def test_sides_that_differ_by_more_than_theta_get_separate_fixations(corners, shape):
    height, width = shape
    contrast = 1 - 2 * SelectiveTuning().theta
    polygons = [
        Polygon(width // 4, height // 2, 190 / corners, corners),
        Polygon(3 * width // 4, height // 2, 190 / corners, corners, contrast=contrast),
    ]
    steps = [sides for sides, _ in sides_attended(SelectiveTuning(), polygons, shape, share=0.5)]
    assert set().union(*steps) == set(range(2 * corners))
    for side in range(corners):
        strong, weak = (
            next(i for i, s in enumerate(steps) if n in s) for n in (side, side + corners)
        )
        assert strong != weak


def test_equal_sides_can_win_together_under_decay():
    found = sides_attended(SelectiveTuning(), [Polygon(93, 93, 90, 4)], (187, 187))
    assert [sides for sides, _ in found] == [{0, 1, 2, 3}]


def test_culhanes_factor_gives_shorter_rfs():
    def lengths(factor):
        model = SelectiveTuning(wta="direct-max", size_factor=factor, fixations=10)
        run = neurosim.run(model, neurosim.stimuli.square_and_hexagon())
        return np.mean([fixation.length for fixation in run.fixations])

    assert lengths("culhane") < lengths("teh")


@pytest.mark.parametrize(("preset", "low", "high"), [(None, 2, 3), ("slow", 20, 100)])
def test_how_long_competitions_take(preset, low, high, tmp_path):
    model = SelectiveTuning.preset(preset) if preset else SelectiveTuning()
    neurosim.run(model, neurosim.stimuli.square_and_hexagon(), tmp_path / "run.h5")
    with neurosim.open(tmp_path / "run.h5") as recording:
        steps = recording.table("competitions").query("competitors > winners").steps
    assert steps.between(low, high).mean() >= (1 if preset else 0.75)
