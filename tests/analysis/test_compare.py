import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import neurosim
from neurosim import SelectiveTuning, SingularPlural
from neurosim.analysis import compare, selections


def save(image, name):
    Path(name).parent.mkdir(exist_ok=True)
    Image.fromarray(np.uint8(255 * image)).save(name, "PNG")


def place(selection):
    return selection.fixation.x, selection.fixation.y


@pytest.mark.parametrize(
    "changes",
    [{}, {"competitors": "units"}, {"combine": "tsotsos"}, {"noise": 0.3}, {"recovery": 20}],
    ids=str,
)
def test_without_theta_or_ties_the_rules_agree_from_one_state(texture, changes):
    summary = compare(SelectiveTuning(theta=0, fixations=8, **changes), texture, 3).summary()
    assert summary["same_state"] == {
        "selections": 8,
        "agreement": 1,
        "contained": 1,
        "overlap": 1,
        "distance": 0,
    }
    if "recovery" in changes:
        assert summary["divergence"]["cause"] == "timing"
    else:
        assert summary["free"] == summary["same_state"]
        assert summary["divergence"] is None


@pytest.mark.parametrize("model", [SelectiveTuning(theta=0), SingularPlural()], ids=["st", "sp"])
def test_on_frames_each_state_is_that_of_its_moment(model):
    noise = np.random.default_rng(0).random((3, 80, 80), np.float32) / 10
    scenes = [neurosim.stimuli.random_scene(2, seed, size=(80, 80)).image for seed in range(3)]
    frames = neurosim.Frames(scenes + noise, frame_steps=60)
    result = compare(model, frames)
    free = result.selections["direct-max"]
    assert free[-1].fixation.onset_step > 120
    for rule, run in result.runs.items():
        assert run.fixations == neurosim.run(model.replace(wta=rule), frames).fixations
    assert result.summary()["same_state"]["agreement"] == 1
    # The free run also sees inhibition fade during a descent, which can tip a close choice.
    matched = [pair[1].agrees(own) for pair, own in zip(result.same_state, free, strict=True)]
    assert np.mean(matched) > 0.8


def test_same_state_choices_are_those_of_a_new_run_given_that_inhibition(texture):
    model = SelectiveTuning(fixations=6)
    result = compare(model, texture)
    inhibited = np.zeros(texture.shape, bool)
    for (decay, direct), free in zip(
        result.same_state, result.selections["direct-max"], strict=True
    ):
        with neurosim.Simulation(model, texture) as sim:
            sim.ply("inhibition").set(inhibited)
            expected = next(selections(sim))
        assert place(decay) == place(expected)
        assert np.array_equal(decay.zone, expected.zone)
        assert np.array_equal(direct.zone, free.zone)
        inhibited |= free.zone
    assert result.summary()["free"]["agreement"] < result.summary()["same_state"]["agreement"]


def test_the_cause_is_a_competition_in_the_recording(tmp_path):
    image = neurosim.stimuli.square_and_hexagon()
    paths = tmp_path / "decay.h5", tmp_path / "direct.h5"
    result = compare(SelectiveTuning(fixations=4), image, recordings=paths)
    found = result.divergence
    assert (found.cause, found.origin) == ("already attended", 0)
    with neurosim.open(paths[0]) as recording:
        assert recording.fixations == neurosim.run(SelectiveTuning(fixations=4), image).fixations
        table = recording.table("competitions")
        number = table.query("fixation == 0 and label == 'across'").index[-1]
        second, best = np.sort(recording.competition(number)[0])[-2:]
        assert (found.signal, found.winners) == tuple(table.loc[number, ["signal", "winners"]])
        assert found.margin == pytest.approx(1 - second / best)
        assert np.array_equal(recording.pass_zone(0), result.selections["decay"][0].zone)
    summary = result.summary()["decay"]
    assert summary["winners_per_competition"] == pytest.approx(table.winners.mean())
    assert summary["steps_to_settle"] == pytest.approx(table.steps.mean())


def test_a_runner_up_above_can_hide_the_best_unit_below():
    """A broad patch leads the top layer by 2%, but a narrow one is brighter."""
    image = np.zeros((20, 20), np.float32)
    image[:5, :5], image[10:15, 10:15], image[12, 12] = 0.5, (0.49 * 25 - 1) / 24, 1
    model = SelectiveTuning(features="intensity", competitors="units", layers=(20, 4), fixations=1)
    result = compare(model, image)
    assert [place(side) for side in result.same_state[0]] == [(12, 12), (0, 0)]
    found = result.divergence
    assert (found.cause, found.signal, found.winners) == ("different choice", "layer1", 2)
    assert found.margin == pytest.approx(0.02, abs=1e-3)
    assert compare(model.replace(theta=0.01), image).same_state[0][0].fixation.x == 0


def test_a_run_that_ends_first_disagrees_from_there_on():
    image = np.zeros((20, 20), np.float32)
    image[2, 2], image[12, 12] = 1, 0.99
    model = SelectiveTuning(features="intensity", competitors="units", layers=20)
    free = compare(model, image).table().query("condition == 'free'")
    assert free.agree.tolist() == [True, False]
    assert free.contained.tolist() == [True, False]
    assert free.overlap.tolist() == [0.5, 0]


def test_a_region_read_at_two_scales_is_one_selection():
    image = neurosim.stimuli.random_scene(3, seed=1, kinds=["like", "large"]).image
    result = compare(SingularPlural(theta=0.5), image)
    direct = result.selections["direct-max"]
    assert 3 <= len(direct) < len(result.runs["direct-max"].fixations)
    for pair, free in zip(result.same_state, direct, strict=True):
        assert place(pair[0]) == place(pair[1]) == place(free)
        assert np.array_equal(pair[0].zone, free.zone)
        assert free.zone.any()
    assert result.summary()["decay"]["winners_per_competition"] > 1
    assert result.divergence is None


@pytest.mark.parametrize("model", ["selective-tuning", "singular-plural"])
def test_the_command_writes_everything(cli, model):
    save(neurosim.stimuli.random_scene(2, size=(80, 80)).image, "=a$x^$.png")
    save(np.ones((40, 40)), "blank/=a$x^$.png")
    command = "compare", "=a$x^$.png", "blank/=a$x^$.png", "--out", "out", "--model", model
    status, out, _ = cli(*command, "--fixations", 3, "--json")
    assert status == 0
    scene, blank = json.loads(out)["images"]
    assert blank["same_state"]["agreement"] is None
    table = pd.read_csv("out/comparison.csv")
    assert set(table.image) == {"'=a$x^$.png"}
    assert table.query("condition == 'free'").agree.mean() == scene["free"]["agreement"]
    assert len(list(Path("out").iterdir())) == 7
    with neurosim.open("out/=a$x^$-direct-max.h5") as recording:
        assert recording.complete
        assert recording.parameters["wta"] == "direct-max"
    status, _, err = cli(*command)
    assert status == 2
    assert "--force" in err


def test_a_bad_image_leaves_earlier_output_as_it_was(cli, texture):
    save(texture, "good.png")
    Path("bad.png").write_text("not an image")
    status, out, _ = cli("compare", "good.png", "--out", "out")
    assert status == 0
    assert "They part at selection" in out
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    status, _, err = cli("compare", "good.png", "bad.png", "--out", "out", "--force", "--steps", 40)
    assert status == 2
    assert "bad.png" in err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"max_wta_steps": 1}, "not converged"),
        ({"steps": 30}, "step limit"),
        ({"theta": 0, "noise": 0.2, "recovery": 20, "fixations": 8}, "timing"),
    ],
    ids=str,
)
def test_no_competitions_winners_are_blamed_for_a_stop_or_for_timing(changes, cause):
    result = compare(SelectiveTuning(**changes), neurosim.stimuli.square_and_hexagon())
    assert (result.divergence.cause, result.divergence.winners) == (cause, None)
    assert "agree" not in result.verdict


@pytest.mark.parametrize("timing", [("--onsets", "0,30"), ("--frame-steps", 30)], ids=str)
def test_the_command_times_frames_as_run_does(cli, texture, timing):
    save(texture, "film/1.png"), save(texture[::-1], "film/2.png")
    assert cli("compare", "film", "--out", "out", *timing)[0] == 0
    assert cli("run", "film", "--out", "run.h5", *timing)[0] == 0
    with neurosim.open("out/film-decay.h5") as compared, neurosim.open("run.h5") as alone:
        assert compared.table("frames").step.tolist() == [0, 30]
        assert compared.fixations == alone.fixations
