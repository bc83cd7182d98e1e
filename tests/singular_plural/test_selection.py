"""Selection without rescaling, under weights of format 1 that were trained on groups."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from neurosim.models.singular_plural.classifier import load_classifier
from neurosim.models.singular_plural.gating import input_ply
from neurosim.models.singular_plural.model import SingularPlural
from neurosim.models.singular_plural.regions import Inhibition, salient_regions
from neurosim.models.singular_plural.saliency import saliency_maps
from neurosim.models.singular_plural.selection import attend
from neurosim.stimuli.scenes import KINDS, figure, group, random_scene, scatter, single
from neurosim.stimuli.shapes import NAMES

CLASSIFIER = load_classifier(Path(__file__).parents[1] / "fixtures" / "weights-1-extended.npz")


def report(image, read=None):
    """Attend to every region in turn, and give (shape, number, x, y) for each shape named."""
    model, classifier = SingularPlural(), CLASSIFIER
    maps = saliency_maps(image, model, classifier)
    inhibition, named = Inhibition.none(image.shape), set()
    while regions := salient_regions(maps, inhibition, model).regions:
        region, name = regions[0], None
        looks = attend(region, maps)
        try:
            while look := looks.send(name):
                output = classifier.output(input_ply(maps.ink, look.gate, look.scale))
                if name := (read or classifier.read)(output):
                    named.add((name, look.number, look.x, look.y))
        except StopIteration as end:
            inhibition = Inhibition(
                *(old | region.gate(new) for old, new in zip(inhibition, end.value, strict=True))
            )
    return named


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_object_is_reported(kind):
    scenes = [random_scene(1, seed, [kind], (64, 80)) for seed in range(40)]
    assert np.mean([report(scene.image) == set(scene.truth) for scene in scenes]) >= 0.9


@pytest.mark.parametrize(
    "item",
    [
        figure("cross", "square"),
        group(["cross"] * 9, columns=9),
        group(["ell"] * 49),
        group(["ell", "square", "square", "ell"]),
    ],
    ids=["figure", "row wider than the input", "field larger than the input", "confusable"],
)
def test_hard_cases(item):
    scene = scatter([item])
    assert report(scene.image) == set(scene.truth)


@pytest.mark.parametrize("columns", [2, 3])
def test_like_members_of_a_mixed_group_are_not_a_plural(columns):
    for pair, odd in permutations(NAMES, 2):
        scene = scatter([group([pair, pair, odd], 2, columns)], size=(48, 48))
        assert "plural" not in {number for _, number, _, _ in report(scene.image)}


def test_without_the_output_ply_nothing_is_named():
    assert report(random_scene(5, 0, KINDS).image, lambda output: None) == set()


@pytest.mark.parametrize("name", NAMES)
def test_a_solid_shape_is_never_plural_whatever_the_classifier_says(name):
    named = report(scatter([single(name, "large")]).image, lambda output: "anything")
    assert [each[:2] for each in named] == [("anything", "singular")]


def test_attention_ends_on_noise():
    image = np.random.default_rng(0).random((40, 40), np.float32)
    assert report(image, lambda output: None) == set()
