import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from skimage import data

import neurosim
from neurosim import SelectiveTuning, Simulation
from neurosim.models.selective_tuning import receptive_fields as rf
from neurosim.models.selective_tuning.search import search

MODELS = {
    "decay": SelectiveTuning(),
    "direct-max": SelectiveTuning(wta="direct-max"),
    "leaky": SelectiveTuning(wta="leaky", fixations=4),
    "tsotsos": SelectiveTuning(combine="tsotsos", orientations=(0, 22.5, 70, 110, 157.5)),
    "units": SelectiveTuning(competitors="units"),
    "discs": SelectiveTuning(features="intensity", inhibition_radius=0.05),
    "odd layers": SelectiveTuning(layers=(60, 27, 13), inhibition_width=60, recovery=50),
    "weights": SelectiveTuning(layers=(60, 27, 13), pooling_weights=(1, 4, 6, 4, 1)),
}


def assert_mirrored(model, image):
    ours, mirrored = (neurosim.run(model, each).fixations for each in (image, image[:, ::-1]))
    assert len(ours) >= 3
    np.testing.assert_allclose(
        [(f.x, f.y, f.end_step, f.orientation or 0) for f in ours],
        [
            (image.shape[1] - 1 - f.x, f.y, f.end_step, -(f.orientation or 0) % 180)
            for f in mirrored
        ],
        atol=1e-6,
    )


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=10)
@given(st.integers(0, 2**32), st.integers(50, 110), st.integers(50, 110))
def test_a_mirrored_picture_gives_the_mirrored_scanpath(name, seed, height, width):
    image = gaussian_filter(np.random.default_rng(seed).random((height, width)), 1.5)
    assert_mirrored(MODELS[name], image)


@pytest.mark.parametrize("preset", ["paper", "pop-out", "free-viewing"])
@pytest.mark.parametrize("width", [451, 277])
def test_a_mirrored_photograph_does_so_under_each_preset(preset, width):
    assert_mirrored(SelectiveTuning.preset(preset), data.chelsea()[:, :width])


def test_windows_keep_their_size_unless_the_width_is_fixed_and_cannot_be_centred():
    def middle(**values):
        top = Simulation(SelectiveTuning(**values), np.zeros((100, 100))).ply(-1)
        return top.shape[1:], len(top.unit(0, 12, 12).inputs)

    assert middle() == ((25, 26), 25)
    assert middle(layers=(100, 50, 25)) == ((25, 25), 30)
    assert middle(layers=(100, 51, 25)) == ((25, 25), 25)


def test_a_crowd_that_is_thinned_favours_neither_side():
    shape = 120, 131
    family = rf.family(SelectiveTuning(), [0], shape, 2)
    rfs = search(np.ones((1, *shape), np.float32), family, rf.whole(shape), True, 0.3, 1).rfs
    places = set(map(tuple, rfs[:, [rf.X, rf.LENGTH]]))
    assert (1, 100) not in places
    assert places == {(shape[1] - x - length, length) for x, length in places}
