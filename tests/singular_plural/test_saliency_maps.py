import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from neurosim.models.singular_plural import texture
from neurosim.models.singular_plural.classifier import load_classifier
from neurosim.models.singular_plural.contrast import ink_map, local_contrast
from neurosim.models.singular_plural.model import SingularPlural
from neurosim.models.singular_plural.regions import Inhibition, salient_regions
from neurosim.models.singular_plural.saliency import saliency_maps
from neurosim.stimuli.scenes import KINDS, compose, group, random_scene, single
from neurosim.stimuli.shapes import NAMES, shape
from neurosim.vision.gabor import line_filter
from neurosim.vision.log import convolve
from tests.singular_plural import oracles

MODEL = SingularPlural.preset("paper")
TEMPLATES = texture.make_templates([shape(name) for name in NAMES])
quick = settings(max_examples=15, derandomize=True, deadline=None)
seeds = st.integers(0, 10**6)


def analyse(image, model=MODEL):
    return saliency_maps(image, model, load_classifier(model.weights))


def regions_of(maps, inhibition=None):
    return salient_regions(maps, inhibition or Inhibition.none(maps.ink.shape), MODEL)


@quick
@given(seeds)
def test_convolution_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    image, kernel = rng.random(rng.integers(1, 20, 2)), rng.normal(size=rng.integers(1, 25, 2))
    expected = ndimage.convolve(image, kernel, mode="constant")
    np.testing.assert_allclose(convolve(image, kernel), expected, atol=1e-4)


@pytest.mark.parametrize("sigma", [1, 15])
def test_contrast_is_the_rectified_equation(sigma):
    image = compose([group(["ell", "arm"])], [(0, 3)], (20, 30)).image * 0.5 + 0.2
    expected = np.maximum(-oracles.filtered(image, sigma), 0) / 128
    np.testing.assert_allclose(local_contrast(ink_map(image), sigma), expected, atol=1e-5)


def test_line_filters_prefer_their_own_orientation():
    y, x = np.indices((9, 9)) - 4
    lines = [abs(y) <= 2, abs(x + y) <= 3, abs(x) <= 2, abs(x - y) <= 3]
    responses = [[(line_filter(o) * line).sum() for line in lines] for o in (0, 45, 90, 135)]
    np.testing.assert_allclose(np.diag(responses), 1)
    assert np.argmax(responses, 1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("noisy", [False, True])
def test_texture_and_boundaries_match_the_literal_procedure(noisy, monkeypatch):
    monkeypatch.setattr(texture, "_PIXELS_AT_ONCE", 300)
    grey = compose([group(NAMES)], [(0, 1)], (18, 26)).image * 255
    if noisy:
        grey = np.abs(grey - np.random.default_rng(0).integers(0, 3, grey.shape))
    ours = texture.texture_map((1 - grey / 255).astype(np.float32), TEMPLATES)
    category, distance = oracles.texture_map(grey, TEMPLATES)
    np.testing.assert_array_equal(ours.category, category)
    np.testing.assert_allclose(ours.chi_squared, distance, atol=1e-9)
    expected = oracles.boundary_map(category, distance, [(1, 2), (4, 3)])
    np.testing.assert_array_equal(texture.boundary_map(ours, [(1, 2), (4, 3)]), expected)


def test_polarity_gain_colour_and_faint_noise_change_nothing():
    image = random_scene(4, 0).image
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, image.shape)
    for other in (1 - image, 0.3 * image + 0.1, np.dstack([image] * 3), image + noise):
        for ours, expected in zip(analyse(other), analyse(image), strict=True):
            np.testing.assert_array_equal(ours, expected)


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (128, 128)])
def test_a_uniform_image_has_no_regions(size):
    assert regions_of(analyse(np.full(size, 0.5, np.float32))).regions == []


@pytest.mark.parametrize("name", NAMES)
def test_scale_follows_size(name):
    items = [single(name), single(name, "large"), group([name] * 4)]
    scene = compose(items, [(0, 0), (50, 30), (100, 5)], (60, 120))
    found = {(r.x, r.y): r.scale for r in regions_of(analyse(scene.image)).regions}
    assert found == {(2, 2): "high", (58, 38): "low", (105, 10): "low"}


def test_homogeneity_separates_unlike_shapes():
    image = compose([group(["ell", "cross"], gap=2)], [(20, 20)], (48, 48)).image
    counts = [len(regions_of(analyse(image, MODEL.replace(beta=b))).regions) for b in (0, 1.45)]
    assert counts == [1, 2]


def test_inhibiting_the_low_frequency_frees_the_members():
    maps = analyse(compose([group(["arm"] * 6)], [(9, 9)], (40, 40)).image)
    [whole] = regions_of(maps).regions
    members = regions_of(maps, Inhibition.none((40, 40))._replace(low=whole.gate())).regions
    assert [member.scale for member in members] == ["high"] * 6


@quick
@given(seeds)
def test_regions_partition_the_master_map(seed):
    maps = analyse(random_scene(4, seed, KINDS, (70, 90), spacing=2).image)
    inhibited = np.zeros((70, 90), bool)
    inhibited[:, : seed % 50] = True
    found = regions_of(maps, Inhibition(inhibited, inhibited))
    cover = sum(region.gate().astype(int) for region in found.regions) + np.zeros((70, 90))
    assert cover.max() <= 1
    assert cover[found.master > 0].all()
    assert not cover[inhibited].any()
    np.testing.assert_array_equal(found.suppression > 0, cover)
