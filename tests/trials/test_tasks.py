"""Displays, what is measured in them, and tasks of a user's own."""

import runpy
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import color, measure

from neurosim import InputError, Priors
from neurosim.analysis import Experiment, participant
from neurosim.models.participant.measuring import Eye
from neurosim.stimuli import CueingTask, SearchTask
from neurosim.stimuli.search import BLACK, GREEN, RED, Item, draw
from tests.manual import files

ONE = {"task": ["feature"], "set_size": [3], "present": [1]}


@settings(max_examples=25)
@given(
    st.sampled_from(SearchTask.conditions["task"]),
    st.integers(1, 25),
    st.booleans(),
    st.integers(0, 99),
)
def test_every_search_item_is_found_and_only_the_target_leads(task, size, present, seed):
    condition = {"task": task, "set_size": size, "present": present}
    (image,) = SearchTask().trial(condition, seed, np.random.default_rng(seed)).frames
    regions = measure.regionprops(measure.label(image.any(axis=2)))
    measured = Eye(SearchTask().priors(condition), 10)([image])
    assert len(regions) == size == measured.cells((5, 5)).size
    centres = [np.reshape(region.bbox, (2, 2)).mean(axis=0) for region in regions]
    np.testing.assert_allclose(measured.places[0] * 225, centres)
    assert (measured.lead > 0).sum() == present
    assert (measured.hue_gap + measured.form_gap < 1e-6).sum() == present


def bar(colour, angle, scale=10, shift=0.0):
    middle = 3 * scale + shift
    return draw([Item(colour, angle, middle, middle, 4 * scale)], 6 * scale + 1, BLACK)


def test_the_lead_is_the_distance_in_lab_whatever_the_scale_or_the_pixel_grid():
    red, green = color.rgb2lab(np.array([[RED, GREEN]]))[0] / 100
    sharp = np.linalg.norm(red - green) * np.sqrt(4 * 1)  # The bar covers 4 square degrees.
    leads = [
        Eye(Priors({"yes": [bar(RED, 90, n)]}, [bar(GREEN, 90, n)]), n)(
            [bar(RED, 90, n)]
        ).lead.item()
        for n in (10, 20, 40)
    ]
    assert 0.8 * sharp < min(leads) <= max(leads) < sharp  # Blur takes a little.
    assert np.ptp(leads) < 0.08 * sharp
    eye = Eye(Priors({"yes": [bar(RED, 45)]}, [bar(RED, 90)]), 10)
    assert eye([bar(RED, 45, shift=0.4)]).lead > 0.8 * eye([bar(RED, 45)]).lead > 0


@pytest.mark.parametrize("valid", [0, 1])
@pytest.mark.parametrize("number", range(4))
def test_cueing_shows_a_cue_a_brief_target_and_masks(valid, number):
    task = CueingTask()
    trial = task.trial({"soa_ms": 100, "valid": valid}, number, None)
    assert np.diff(trial.onsets_ms[1:]).tolist() == [50, 50, 50]
    measured = Eye(task.priors({}), 10)(trial.frames)
    ((frame, side, tilt),) = np.argwhere(measured.lead[0] > 0)
    assert (frame, ["left", "right"][tilt]) == (trial.timed_from, trial.answer)
    (cued,) = np.flatnonzero(measured.change[0, 1] > 0.01)
    assert (cued == side) == valid
    assert np.diff(measured.places[0, :, 1]) * trial.frames[0].shape[1] == pytest.approx(200)


def test_the_manuals_singleton_captures_only_one_who_heeds_salience(tmp_path):
    script = tmp_path / "capture.py"
    script.write_text(files(Path(__file__).parents[2] / "docs" / "trials.md")["capture.py"])
    task = runpy.run_path(str(script))["Capture"]()
    experiment, costs = Experiment(task), []
    for changes in ({}, {"salience": 0, "form_guidance": 1}):
        table = experiment.run(3000, participant(task, **changes))
        assert table.correct.mean() > 0.95
        costs.append(np.diff(table.groupby("singleton").rt_ms.median())[0])
    assert costs[0] > 15
    assert abs(costs[1]) < 10


def test_a_task_may_score_in_its_own_way():
    class Hurried(SearchTask):
        def score(self, trials):
            return super().score(trials).assign(correct=lambda t: t.correct * (t.rt_ms < 400))

    table = Experiment(Hurried(), ONE).run(200)
    assert table.correct[table.rt_ms < 400].mean() > 0.9
    assert table.correct[table.rt_ms >= 400].mean() == 0


NOISE = np.random.default_rng(0).random((225, 225)) > 0.99


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"answer": "yes"}, "answer is 'yes', but the responses are"),
        ({"frames": np.zeros((9, 9))}, "a list of frames"),
        ({"frames": [np.zeros((9, 9))]}, "has 0 separate items"),
        ({"frames": [NOISE]}, "on a plain background"),
        ({"onsets_ms": [0, 50]}, "need as many onsets_ms"),
        ({"timed_from": 1}, "name a frame"),
    ],
)
def test_a_faulty_trial_is_explained(changes, message):
    class Faulty(SearchTask):
        def trial(self, *arguments):
            return replace(super().trial(*arguments), **changes)

    with pytest.raises(InputError, match=message):
        Experiment(Faulty(), ONE)


def test_a_coarse_grid_and_faulty_priors_are_explained():
    class Coarse(SearchTask):
        grid: ClassVar = (1, 2)

    with pytest.raises(InputError, match="finer `grid`"):
        Experiment(Coarse(), ONE)
    with pytest.raises(InputError, match="a list of pictures"):
        Eye(Priors({"yes": bar(RED, 0)}, [bar(GREEN, 0)]), 10)
    with pytest.raises(InputError, match="shows 0 items"):
        Eye(Priors({"yes": [np.ones((5, 5))]}, [bar(GREEN, 0)]), 10)


@pytest.mark.parametrize(
    ("task", "conditions", "message"),
    [
        ("serach", {}, "did you mean 'search'"),
        ("search", {"size": [3]}, "did you mean 'set_size'"),
        ("search", {"task": ["features"]}, "did you mean 'feature'"),
        ("search", {"present": [2]}, "value of present"),
        ("search", {"set_size": [26]}, "1 to 25 items"),
        ("search", {"set_size": [2.5]}, "1 to 25 items"),
        ("search", {"set_size": []}, "1 to 1,000 conditions"),
        ("search", {"set_size": [(3, 6)]}, "a word or a number"),
        ("cueing", {"soa_ms": [None]}, "a word or a number"),
        ("cueing", {"soa_ms": ["long"]}, "give numbers"),
        ("cueing", {"soa_ms": [-100]}, "must follow the cue"),
    ],
)
def test_impossible_conditions_are_explained(task, conditions, message):
    with pytest.raises(InputError, match=message):
        Experiment(task, conditions)


def test_every_delay_that_a_monitor_gives_can_be_shown():
    delays = [round(frames * 1000 / 60, 1) for frames in range(1, 8)] + [52, 59]
    table = Experiment("cueing", {"soa_ms": delays}).run(2)
    assert table.soa_ms.unique().tolist() == delays
    assert table.rt_ms.notna().all()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("pool", 0, "pool = 0"),
        ("grid", 7, "grid = 7"),
        ("pixels_per_degree", 0, "pixels_per_degree = 0"),
        ("blocked", "task", "blocked = 'task'"),
        ("absent", 0, "absent = 0"),
        ("priors", lambda self, block: {"present": []}, "a list of pictures"),
        ("score", lambda self, trials: trials, "add `correct`"),
        ("score", lambda self, trials: trials.assign(correct=1)[1:], "every row"),
    ],
)
def test_a_faulty_task_is_explained(name, value, message):
    faulty = type("Faulty", (SearchTask,), {"__module__": __name__, "pool": 1, name: value})
    with pytest.raises(InputError, match=message):
        Experiment(faulty(), ONE).run(2)


def test_a_display_that_cannot_be_drawn_again_is_not_recorded_as_the_rows():
    own = np.random.default_rng(0)

    class Wayward(SearchTask):
        def trial(self, condition, number, rng):
            return super().trial(condition, number, own)

    with pytest.raises(InputError, match="from the `rng`"):
        Experiment(Wayward(), ONE).trial(0, 1)


def test_a_tasks_settings_may_name_its_usual_rule():
    class Leaking(SearchTask):
        settings: ClassVar = {"wta": "leaky"}

    assert [participant(Leaking(), wta).rule.name for wta in (None, "decay")] == ["leaky", "decay"]
