import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.distance import pdist
from skimage import data

import neurosim
from experiments.pop_out import KINDS, found_at, random_display
from neurosim import InputError, SelectiveTuning, Simulation
from neurosim.models.selective_tuning.inhibition import discs
from neurosim.models.selective_tuning.receptive_fields import family
from neurosim.stimuli import search

POP_OUT = SelectiveTuning.preset("pop-out", fixations=2)


def first(model, image):
    (fixation,) = neurosim.run(model.replace(fixations=1), image).fixations
    return fixation


def blob(x, y, shape=(60, 80)):
    rows, columns = np.indices(shape)
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 30)


@pytest.mark.parametrize("kind", KINDS)
def test_pop_out_finds_singletons(kind):
    rng = np.random.default_rng(11)
    displays = [random_display(kind, size, rng) for size in (4, 8, 16, 32, 48) * 2]
    assert sum(found_at(POP_OUT, display) > 0 for display in displays) >= 9


def test_pop_out_finds_the_p3_target(shared):
    name = "image_circle_90_20_36_16.png"
    fixation = first(POP_OUT, shared / "popout" / "images" / name)
    mask = neurosim.load_image(shared / "popout" / "target_masks" / name)
    assert mask[round(fixation.y), round(fixation.x)].all()


def test_separate_pyramids_name_the_singletons_feature():
    image, target, _ = search.search_display(*search.colour_singleton(), 16)
    fixation = first(POP_OUT.replace(master=False), image)
    assert (fixation.feature, fixation.length) == ("red", fixation.thickness)
    assert target.contains(fixation.x, fixation.y)


def test_priors_guide_a_conjunction_search():
    displays = [search.search_display(*search.conjunction(), 32, seed=n) for n in range(6)]
    guided = POP_OUT.replace(feature_priors={"red": 3}, orientation_priors={90: 3})
    assert [found_at(guided, display) for display in displays] == [1] * 6
    assert sum(found_at(POP_OUT, display) > 0 for display in displays) <= 3


def test_free_viewing_spreads_its_fixations_and_starts_on_the_face():
    image = np.asarray(Image.fromarray(data.astronaut()[:384]).resize((800, 600)))
    fixations = neurosim.run(SelectiveTuning.preset("free-viewing", fixations=8), image).fixations
    assert pdist([(f.x, f.y) for f in fixations]).min() > 60
    assert min(np.hypot(f.x - 350, f.y - 180) for f in fixations[:3]) < 90


@pytest.mark.parametrize("form", ["array", "function", "coarse", "npy", "png", "tiny values"])
def test_a_map_of_ones_own_is_attended(form, tmp_path):
    np.save(tmp_path / "map.npy", blob(60, 20))
    Image.fromarray(np.uint8(255 * blob(60, 20))).save(tmp_path / "map.png")
    source = {
        "array": blob(60, 20),
        "function": lambda image: blob(60, 20, image.shape),
        "coarse": blob(60, 20)[1::2, 1::2],
        "npy": tmp_path / "map.npy",
        "png": str(tmp_path / "map.png"),
        "tiny values": 1e-9 * blob(60, 20),
    }[form]
    model = SelectiveTuning(features=[], maps={"depth": source}, fixations=1)
    run = neurosim.run(model, np.zeros((60, 80)), tmp_path / "run.h5")
    (fixation,) = run.fixations
    assert fixation.feature == "depth"
    assert np.hypot(fixation.x - 60, fixation.y - 20) < 2
    with neurosim.open(run.path) as recording:
        assert isinstance(recording.parameters["maps"]["depth"], str)


def test_several_maps_join_the_edges_and_take_priors():
    model = SelectiveTuning(maps={"net": [blob(20, 20), 0.6 * blob(60, 40)]})
    blank = np.zeros((60, 80))
    assert Simulation(model, blank).ply(0).features[-3:] == ("edge 150", "net 0", "net 1")
    assert first(model, blank).feature == "net 0"
    assert first(model.replace(feature_priors={"net 1": 2}), blank).feature == "net 1"


def test_location_priors_weight_places_and_outlast_a_cue():
    image = blob(8, 8) + 0.7 * blob(42, 30) + 0.5 * blob(70, 50)
    model = SelectiveTuning(features="intensity")
    assert first(model, image).x == 8
    assert first(model.replace(centre_prior=0.3), image).x == pytest.approx(42, abs=1)
    sim = Simulation(model.replace(location_prior=[[1, 1, 9]], fixations=1), image)
    sim.cue(8, 8, 5), sim.uncue()
    assert sim.run().fixations[0].x == 70


@given(st.integers(0, 20), st.integers(0, 25), st.integers(1, 4), st.floats(0.1, 30))
def test_a_disc_holds_the_units_within_its_radius(y, x, side, radius):
    painted, square = np.zeros((24, 29), bool), np.array([[0, y, x, side, side]])
    squares = family(SelectiveTuning(), [None], painted.shape, 1)
    for top, bottom, left, right in discs(square, squares, radius, painted.shape).boxes:
        painted[top:bottom, left:right] = True
    rows, columns = np.indices(painted.shape) - (side - 1) / 2
    distance = np.hypot(rows - y, columns - x)
    assert painted[distance < radius - 1e-6].all()
    assert not painted[distance > radius + 1e-6].any()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"maps": {"m": -blob(5, 5)}}, "at least 0"),
        ({"maps": {"m": np.ones(4)}}, r"\(y, x\)"),
        ({"maps": {"m": np.ones((60, 80, 3))}}, "axis first"),
        ({"maps": {"m": "absent.npy"}}, "absent.npy"),
        ({"maps": {"edge": blob(5, 5)}}, "another name"),
        ({"features": []}, "features is empty"),
        ({"features": "colour", "feature_priors": {"rde": 2}}, "did you mean 'red'"),
        ({"features": "gaze", "gaze_weights": "absent.npz"}, "not a gaze readout"),
    ],
)
def test_bad_maps_and_priors_are_named(values, message):
    with pytest.raises(InputError, match=message):
        Simulation(SelectiveTuning(**values), blob(5, 5))


def test_the_gaze_command_rewards_looking_where_people_look(cli, tmp_path):
    for name in ("=hit.png", "miss.png"):
        Image.fromarray(np.uint8(255 * blob(200, 60, (200, 300)))).save(tmp_path / name)
    (tmp_path / "fixations.csv").write_text("image,x,y\n=hit.png,200,60\nmiss.png,40,160\n")
    status, out, _ = cli("gaze", ".", "--fixations", 1, "--json", "--out", "scores.csv")
    hit, miss = (row["score"] for row in json.loads(out)["images"])
    assert (status, hit > 4, miss < 0) == (0, True, True)
    assert cli("gaze", ".", "--out", "fixations.csv", "--force")[0] == 2
    assert pd.read_csv("scores.csv").image.tolist() == ["'=hit.png", "miss.png"]
