import json
import subprocess
import sys

import numpy as np
import pytest

import neurosim
from experiments.singular_plural import all_right
from neurosim import InputError, Simulation, SingularPlural
from neurosim.models.singular_plural.classifier import load_classifier
from neurosim.models.singular_plural.regions import Inhibition, salient_regions
from neurosim.models.singular_plural.saliency import saliency_maps
from neurosim.stimuli.scenes import KINDS, compose, figure, group, random_scene, single
from neurosim.stimuli.shapes import NAMES

SCENE = compose(
    [group(["cross"] * 4), single("arm"), single("triangle", "large"), figure("square", "ell")],
    [(35, 47), (20, 100), (85, 15), (85, 85)],
)


def alone(item):
    return compose([item], [(20, 24)], (64, 72)).image


def names(run):
    return [(fixation.shape, fixation.number) for fixation in run.fixations]


@pytest.mark.parametrize("wta", ["random", "decay", "direct-max"])
@pytest.mark.parametrize("style", ["plain", "light on dark", "faint", "colour"])
def test_a_scene_is_reported_whole(wta, style):
    image = {
        "plain": SCENE.image,
        "light on dark": 1 - SCENE.image,
        "faint": 0.4 + 0.1 * SCENE.image,
        "colour": SCENE.image[..., None] * [1, 0.8, 0.2],
    }[style]
    run = neurosim.run(SingularPlural(wta=wta), image)
    assert all_right(run.fixations, SCENE.truth)
    assert (run.complete, run.stop_reason) == (True, "nothing left to attend")


@pytest.mark.parametrize("gap", [3, 5, 7, 10])
@pytest.mark.parametrize("large", NAMES)
def test_a_large_shape_does_not_swallow_its_neighbour(large, gap):
    unlike = single("arm" if large == "ell" else "ell", "large")
    for other, y in ((single("cross"), 26), (single("arm"), 20), (unlike, 22)):
        scene = compose([single(large, "large"), other], [(10, 20), (27 + gap, y)], (60, 70))
        assert all_right(neurosim.run(SingularPlural(), scene.image).fixations, scene.truth)


@pytest.mark.parametrize("blemish", ["bright pixel", "dark frame"])
def test_a_blemish_does_not_flip_figure_and_ground(blemish):
    image = 0.5 * compose([single("ell", "large")], [(50, 50)]).image
    if blemish == "bright pixel":
        image[5, 5] = 1
    else:
        image = np.pad(image[1:-1, 1:-1], 1)
    named = [each for each in names(neurosim.run(SingularPlural(), image)) if each[0]]
    assert named == [("ell", "singular")]


@pytest.mark.parametrize("contrast", [0.35, 0.6, 0.9])
@pytest.mark.parametrize("faint", [0, 1])
def test_a_faint_group_is_still_plural_and_competes_by_its_contrast(contrast, faint):
    scene = compose([group(["cross"] * 4)] * 2, [(20, 20), (90, 20)], (60, 128))
    image = scene.image.copy()
    half = np.s_[:, 64 * faint : 64 * faint + 64]
    image[half] = 1 - contrast * (1 - image[half])
    fixations = neurosim.run(SingularPlural(wta="direct-max"), image).fixations
    assert all_right(fixations, scene.truth)
    assert (fixations[0].x < 64) == faint


def test_the_plies_have_the_reports_sizes():
    sim = Simulation(SingularPlural(), SCENE.image)
    features, cells = [5, 25, 25, 32, 32, 32, 32, 7, 7], [31, 30, 15, 14, 7, 6, 3, 2, 1]
    assert [sim.activation(n).shape for n in range(9)] == list(
        zip(features, cells, cells, strict=True)
    )
    assert [len(sim.unit(n, 0, 0, 0).inputs) for n in (1, 2, 3)] == [20, 4, 100]


def test_the_maps_settle_on_those_of_the_equations():
    sim = Simulation(SingularPlural(), SCENE.image)
    sim.step(3)
    maps = saliency_maps(SCENE.image, SingularPlural(), load_classifier())
    np.testing.assert_array_equal(sim.activation("saliency"), [maps.high, maps.low])
    np.testing.assert_array_equal(sim.activation("master")[0], 1 * maps.high + maps.low)


@pytest.mark.parametrize(
    ("weights", "seed"), [("extended", 1), ("extended", 3), *(("paper", n) for n in range(3))]
)
def test_regions_updated_near_each_inhibition_equal_those_found_afresh(weights, seed):
    crowded = random_scene(7, seed, KINDS, (70, 90), spacing=2).image
    image = crowded if seed % 2 else np.random.default_rng(seed).random((36, 36)) > 0.25
    model, compared = SingularPlural(weights=weights), 0
    sim = Simulation(model, image, seed=seed)
    maps = saliency_maps(np.float32(image), model, load_classifier(weights))
    while not sim.finished:
        selecting = sim.network.stage == "select"
        sim.step()
        if selecting:
            expected = salient_regions(maps, Inhibition(*sim.activation("inhibition") > 0), model)
            shown = sim.activation("regions")
            pairs = set(zip(shown.sum(axis=0).ravel(), expected.suppression.ravel(), strict=True))
            assert len(pairs - {(0, 0)}) == len(expected.regions)
            for region in expected.regions:
                assert shown[int(region.scale == "low")][region.gate()].all()
            compared += 1
    assert compared > 5


def test_random_choice_is_seeded_and_the_other_rules_go_by_contrast():
    def first(seed, **changes):
        model = SingularPlural(fixations=1, **changes)
        (fixation,) = neurosim.run(model, SCENE.image, seed=seed).fixations
        return fixation.x, fixation.y

    assert first(3) == first(3)
    assert len({first(seed) for seed in range(20)}) == 4
    pair = compose([single("ell", "large"), single("square", "large")], [(10, 10), (80, 80)]).image
    for wta in ("decay", "direct-max"):
        for seed in range(3):
            assert names(neurosim.run(SingularPlural(wta=wta), pair, seed=seed))[0][0] == "square"


def test_a_gate_takes_effect_at_a_step_and_climbs_a_ply_a_step(tmp_path):
    live = {}
    with Simulation(SingularPlural(), alone(single("cross")), tmp_path / "run.h5") as sim:
        while not sim.finished:
            live[sim.now] = {name: sim.activation(name) for name in sim.network.plies}
            sim.step()
    with neurosim.open(tmp_path / "run.h5") as recording:
        (opened,) = recording.stored("gate").change_steps
        assert recording.activation("scale_gate", opened).values.ravel().tolist() == [1, 0]
        for layer in range(9):
            assert recording.stored(layer).change_steps[-1] == opened + 1 + layer
        assert recording.fixations[0].end_step == opened + 9
        assert recording.fixations == sim.fixations
        for step, plies in live.items():
            for name, values in plies.items():
                np.testing.assert_array_equal(recording.stored(name).at(step), values)


def test_suppression_is_lifted_and_inhibition_stays():
    sim = Simulation(SingularPlural(), alone(single("ell")))
    suppression, inhibition = sim.probe(sim.ply("suppression")), sim.probe(sim.ply("inhibition"))
    sim.run()
    assert suppression.values.any(axis=(1, 2, 3)).sum() == 1
    assert inhibition.values[-1].any()
    assert not sim.activation("master").any()
    assert not sim.activation("regions").any()


def test_receptive_fields_follow_attention():
    sim = Simulation(SingularPlural.preset("paper", fixations=1), alone(single("ell")))
    (fixation,) = sim.run().fixations
    left, top, right, bottom = sim.unit(8, "ell", 0, 0).receptive_field
    assert ((left + right) / 2, (top + bottom) / 2) == (fixation.x, fixation.y) == (22, 26)


@pytest.mark.parametrize("weights", ["extended", "paper"])
@pytest.mark.parametrize("layer", range(9))
def test_lesioning_any_ply_removes_shape(layer, weights):
    sim = Simulation(SingularPlural(weights=weights), SCENE.image)
    sim.ply(layer).lesion()
    assert set(names(sim.run())) == {(None, None)}


def test_shape_is_whatever_the_output_ply_says():
    sim = Simulation(SingularPlural(), alone(group(["cross"] * 4)))
    sim.ply(8).lesion()
    sim.unit(8, "arm", 0, 0).clamp(1)
    assert names(sim.run()) == [("arm", "singular"), ("arm", "plural")]


def test_without_the_low_frequency_there_is_no_plural():
    sim = Simulation(SingularPlural(), alone(group(["cross"] * 4, gap=2)))
    sim.ply("saliency").lesion(1)
    assert names(sim.run()) == [("cross", "singular")] * 4


@pytest.mark.parametrize("at", [1, 3, 4, 8, 13])
def test_a_new_stimulus_before_the_output_is_read_changes_the_answer(at):
    sim = Simulation(SingularPlural(), alone(single("cross")))
    sim.step(at)
    sim.present(alone(single("ell", "large")))
    assert names(sim.run()) == [("ell", "singular")]


@pytest.mark.parametrize("wta", ["random", "decay", "direct-max"])
def test_a_cue_draws_attention(wta):
    sim = Simulation(SingularPlural(wta=wta, fixations=1), SCENE.image)
    sim.cue(40, 52, radius=15, gain=1000)
    assert sim.run().fixations[0].x == 40


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (50, 50)])
def test_blank_and_odd_images_end(shape):
    assert neurosim.run(SingularPlural(), np.ones(shape)).fixations == []
    noise = np.random.default_rng(0).random(shape)
    assert neurosim.run(SingularPlural(), noise).stop_reason == "nothing left to attend"


def test_an_image_past_the_limit_is_refused():
    with pytest.raises(InputError, match="4,200,000"):
        Simulation(SingularPlural(), np.zeros((2100, 2100), np.uint8))


def test_larger_scenes_of_every_kind_work():
    scene = random_scene(8, 1, KINDS, size=(200, 330), spacing=30)
    assert all_right(neurosim.run(SingularPlural(), scene.image).fixations, scene.truth)


def test_from_stimulus_to_report_and_plot(cli):
    objects = "4:cross", "large:ell", "square:of:arm", "cross+ell", "triangle"
    status, out, _ = cli("stimulus", *objects, "--size", 160, 140, "--out", "scene.png", "--json")
    truth = json.loads(out)["truth"]
    assert (status, neurosim.load_image("scene.png").shape) == (0, (140, 160))
    out = cli("run", "scene.png", "--model", "singular-plural", "--out", "run.h5")[1]
    assert f"crosses (plural) at {truth[0]['x']:.0f}, {truth[0]['y']:.0f}" in out
    fixations = json.loads(cli("inspect", "run.h5", "--json")[1])["fixations"]
    named = [{key: f[key] for key in truth[0]} for f in fixations if f["shape"]]
    assert sorted(named, key=str) == sorted(truth, key=str)
    assert cli("plot", "run.h5", "--out", "run.png", "--fixation", 2)[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["crosses"], "did you mean 'cross'"),
        (["big:cross"], "size"),
        (["0:cross"], "at least 2"),
        (["a:b:c"], "cannot draw"),
        (["cross", "--size", 3, 3], "no room"),
        (["cross", "--size", 99999, 99999], "pixels"),
    ],
)
def test_a_stimulus_that_cannot_be_drawn_is_explained(cli, arguments, message):
    status, _, err = cli("stimulus", *arguments, "--out", "scene.png")
    assert status == 2
    assert message in err


def test_trained_weights_run(cli):
    small = "--regime", "paper", "--epochs", 1, "--set", "noise=5"
    assert cli("train", *small, "--out", "mine.npz")[0] == 0
    assert cli("train", *small, "--out", "mine.npz")[0] == 2
    run = neurosim.run(SingularPlural(weights="mine.npz"), alone(single("ell")))
    assert len(run.fixations) == 1


def test_running_needs_no_torch():
    script = (
        "import sys; sys.modules['torch'] = sys.modules['matplotlib'] = None; import neurosim;"
        "image = neurosim.stimuli.random_scene(1).image;"
        "assert neurosim.run(neurosim.SingularPlural(), image).fixations"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_regions_compete_in_a_ply_that_a_probe_can_watch(tmp_path):
    image = neurosim.stimuli.random_scene(4, seed=2).image
    model = neurosim.SingularPlural.preset("slow", fixations=1)
    with neurosim.Simulation(model, image, tmp_path / "run.h5") as sim:
        probe = sim.probe(sim.ply("candidates"))
        sim.run()
    with neurosim.open(tmp_path / "run.h5") as recording:
        held = recording.competition(0)
    seen = probe.values[:, 0, held.y, held.x]
    assert (held.signal, len(held) > 25) == ("candidates", True)
    np.testing.assert_allclose(seen[held.step.values], held, atol=1e-6)
    np.testing.assert_array_equal(seen[-1], held[0])
