"""Drawings of any size, things that are no shape, and photographs."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

import neurosim
from experiments.drawings import other_drawing, shape_drawing
from experiments.samples import grey
from experiments.singular_plural import all_right
from neurosim import Simulation, SingularPlural
from neurosim.models.singular_plural.zoom import zoomed
from neurosim.stimuli.images import resize
from neurosim.stimuli.scenes import Item, compose, figure, group, scatter, single
from neurosim.stimuli.shapes import NAMES, SIZES, shape

FIXTURES = Path(__file__).parents[1] / "fixtures"


def named(image, **changes):
    fixations = neurosim.run(SingularPlural(**changes), image).fixations
    return sorted((each.shape, each.number) for each in fixations if each.shape)


def enlarged(item, zoom):
    return np.pad(np.kron(item.ink, np.ones((zoom, zoom))), 12)


@pytest.mark.parametrize("layout", ["alone", "block", "staggered rows"])
@pytest.mark.parametrize("sides", [(5, 7), (8, 20), (21, 40)], ids=str)
def test_shapes_are_named_in_their_number_however_they_are_drawn(layout, sides):
    rng, right = np.random.default_rng(sides), []
    for name in NAMES * 2:
        image, truth = shape_drawing(name, int(rng.integers(*sides, endpoint=True)), layout, rng)
        right.append(all_right(neurosim.run(SingularPlural(), image).fixations, truth))
    assert np.mean(right) >= 0.9


@pytest.mark.parametrize("kind", ["disc", "hexagon", "blob"])
def test_other_things_are_looked_at_and_not_named(kind):
    rng = np.random.default_rng(0)
    runs = [neurosim.run(SingularPlural(), other_drawing(kind, n, rng)) for n in range(14, 41, 2)]
    assert np.mean([[each.shape for each in run.fixations] == [None] for run in runs]) >= 0.9


@pytest.mark.parametrize("name", ["ell", "cross"])
def test_members_that_grey_edges_have_fused_are_still_plural(name):
    fused = ndimage.shift(enlarged(group([name] * 4), 1), 0.5, order=1)
    assert ndimage.label(fused > 0.3)[1] < 4
    assert named(fused) == [(name, "plural")]


@pytest.mark.parametrize("zoom", [1, 3, 8])
def test_grouping_goes_by_the_gap_over_the_size(zoom):
    assert named(enlarged(group(["arm"] * 3, gap=3), zoom)) == [("arm", "plural")]
    assert named(enlarged(group(["arm"] * 3, gap=5), zoom)) == [("arm", "singular")] * 3
    assert named(enlarged(figure("cross", "ell"), zoom)) == [
        ("cross", "singular"),
        ("ell", "plural"),
    ]


@pytest.mark.parametrize("name", NAMES)
def test_a_smoothly_enlarged_picture_is_read_as_before(name):
    image = compose([single(name), group([name] * 4)], [(4, 4), (18, 4)], (19, 33)).image
    assert named(resize(image, (19 * 7, 33 * 7))) == [(name, "plural"), (name, "singular")]


def test_like_members_of_a_mixed_group_are_singular_at_any_size():
    for zoom, (pair, odd) in enumerate(list(permutations(NAMES, 2))[::3]):
        image = enlarged(group([pair, pair, odd], 2), 1 + zoom % 5)
        assert named(image) == sorted((name, "singular") for name in (pair, pair, odd))


def test_a_boundary_keeps_unlike_groups_apart():
    items = [group([name] * 4) for name in ("ell", "cross")]
    image = compose(items, [(10, 10), (24, 10)], (32, 48)).image
    assert named(image) == [("cross", "plural"), ("ell", "plural")]
    assert {number for _, number in named(image, beta=0)} == {"singular"}


@pytest.mark.parametrize("item", [group(["cross"] * 9, columns=9), group(["ell"] * 49)])
def test_a_group_may_exceed_the_input_ply(item):
    scene = scatter([item])
    assert all_right(neurosim.run(SingularPlural(), scene.image).fixations, scene.truth)


def test_a_shape_in_fragments_is_one_shape():
    images = {name: scatter([single(name, "large", 1 / 3)]).image for name in NAMES}
    assert all(named(image) == [(name, "singular")] for name, image in images.items())


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.sampled_from(NAMES), st.integers(2, 6), st.floats(0, 1), st.floats(0.2, 1))
def test_the_input_hardly_depends_on_size_offset_or_strength(name, zoom, offset, strength):
    item = single(name, "large")
    other = strength * ndimage.shift(enlarged(item, zoom), offset, order=1)
    assert np.abs(zoomed(other, 31) - zoomed(enlarged(item, 3), 31)).mean() < 0.02


@pytest.mark.parametrize("zoom", [1, 8])
def test_receptive_fields_grow_with_what_is_attended(zoom):
    sim = Simulation(SingularPlural(), np.pad(enlarged(single("square"), zoom), 20))
    (fixation,) = sim.run().fixations
    left, top, right, bottom = sim.unit(8, "square", 0, 0).receptive_field
    assert ((left + right) / 2, (top + bottom) / 2) == pytest.approx(
        (fixation.x, fixation.y), abs=1
    )
    assert (
        right - left + 1 == sim.activation("window")[2].item() == pytest.approx(10 * zoom, rel=0.1)
    )


@pytest.mark.parametrize("name", ["stretched", "ink", "contrast", "texture", "saliency"])
def test_with_a_map_silenced_nothing_is_named(name):
    sim = Simulation(SingularPlural(), enlarged(single("ell"), 1))
    sim.ply(name).lesion()
    assert not any(each.shape for each in sim.run().fixations)


def test_a_photograph_has_few_names_and_a_small_recording(tmp_path):
    image = np.pad(
        np.hstack([grey("camera"), grey("grass")])[:, :800], ((0, 88), (0, 0)), "reflect"
    )
    run = neurosim.run(SingularPlural(), image, tmp_path / "run.h5")
    assert sum(each.shape is not None for each in run.fixations) <= 3 < len(run.fixations)
    assert run.path.stat().st_size < 100e6


def test_a_shape_is_found_in_gravel_that_is_not_looked_at_stone_by_stone():
    corners = [(12 * x, 12 * y) for x, y in np.ndindex(20, 20)]
    items = [single("arrow"), *[Item(np.ones((2, 5), bool), ())] * 399]
    run = neurosim.run(SingularPlural(), compose(items, corners, (240, 240)).image)
    assert [each.shape for each in run.fixations if each.shape] == ["arrow"]
    assert len(run.fixations) < 100


def test_a_region_keeps_its_number_while_those_within_it_are_inhibited():
    frame = Item(np.pad(np.zeros((110, 110), bool), 2, constant_values=True), ())
    corners = [(7, 7), (40, 40), (80, 40), (40, 80), (80, 80)]
    image = compose([frame, *[single("ell")] * 4], corners).image
    sim = Simulation(SingularPlural(wta="direct-max"), image)
    sim.cue(60, 60, radius=35, gain=100)
    regions, suppression = (
        sim.probe(sim.ply(name).cell(7, 60)) for name in ("regions", "suppression")
    )
    assert [each.shape for each in sim.run().fixations[:4]] == ["ell"] * 4
    assert len(np.unique(regions.values)) == 2
    assert suppression.values.sum() <= 2


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("weights-*.npz")), ids=lambda path: path.name)
def test_weights_of_every_format_name_both_sizes(path):
    for size in SIZES:
        image = np.hstack([np.pad(shape(name, size), 20) for name in NAMES]).astype(float)
        assert named(image, weights=path) == sorted((name, "singular") for name in NAMES)
