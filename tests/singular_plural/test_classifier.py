import json
import subprocess
import sys

import numpy as np
import pytest

from neurosim.core.errors import InputError
from neurosim.models.singular_plural.classifier import LAYERS, load_classifier, ply_shapes, window
from neurosim.models.singular_plural.gating import input_ply, open_gate
from neurosim.models.singular_plural.parameters import Training
from neurosim.stimuli.scenes import compose, single
from neurosim.stimuli.shapes import NAMES, shape
from tests.singular_plural import oracles


def ink_of(items, corners):
    return compose(items, corners, (64, 64), light_on_dark=True).image


EVERYWHERE = np.ones((64, 64), bool)


def test_each_ply_matches_the_literal_units():
    classifier = load_classifier()
    assert sum(w.size + b.size for w, b in classifier.layers) == 8980
    ply = np.random.default_rng(0).random(ply_shapes()[0], np.float32)
    for layer in range(LAYERS):
        expected = oracles.next_ply(layer, ply, *classifier.layers[layer])
        ply = classifier.step(layer, ply)
        assert (ply.shape, ply.dtype) == (ply_shapes()[layer + 1], np.float32)
        np.testing.assert_allclose(ply, expected, atol=1e-4)


@pytest.mark.parametrize("layer", [0, 1])
def test_a_cell_sees_only_its_window(layer):
    ply = np.full(ply_shapes()[layer], np.nan, np.float32)
    ply[:, *window(layer, 3, 5)] = 0
    assert np.argwhere(np.isfinite(load_classifier().step(layer, ply)[0])).tolist() == [[3, 5]]


@pytest.mark.parametrize("weights", ["paper", "extended"])
def test_shipped_weights_name_every_shape_unless_a_ply_is_silenced(weights):
    classifier = load_classifier(weights)
    trained = Training(**json.loads(classifier.training))
    # The paper's regime has no groups.
    assert trained == Training(
        regime=weights, groups=trained.groups if weights == "paper" else 40_000
    )
    assert classifier.rescaled == (weights == "extended")
    for name in NAMES:
        for size, scale in (("small", "high"), ("large", "low")):
            ink = ink_of([single(name, size)], [(40, 0)])
            ply = input_ply(ink, EVERYWHERE, scale, classifier.rescaled)
            assert classifier.read(classifier.output(ply)) == name
    for start, size in enumerate(ply_shapes()):
        assert classifier.read(classifier.output(np.zeros(size, np.float32), start)) is None


def test_gates_pass_one_place_and_one_scale():
    ink = ink_of([single("ell"), single("cross")], [(0, 0), (8, 0)])
    gate = np.zeros_like(EVERYWHERE)
    gate[:7, :7] = True
    high, low = (input_ply(ink * 0.6, gate, scale) for scale in ("high", "low"))
    np.testing.assert_array_equal(high[0], np.pad(shape("ell"), 13))
    assert not high[1:].any()
    assert not low[0].any()
    assert low[1:].max((1, 2)).min() > 0.1
    assert input_ply(ink, open_gate(gate), "high").sum() == ink.sum()


@pytest.mark.parametrize(("x", "expected"), [(26, 32), (27, 0)])
def test_ink_that_does_not_fit_is_never_cropped(x, expected):
    ink = ink_of([single("ell")] * 2, [(0, 0), (x, 0)])
    assert input_ply(ink, EVERYWHERE, "high").sum() == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "upgrade"),
        ({"bias_2": np.zeros(3)}, "wrong sizes"),
        ({"bias_0": np.full(25, np.nan)}, "not finite"),
        ({"sketch_sides": np.zeros(3)}, "sketches have the wrong sizes"),
        ({"names": np.array([{}], object)}, "allow_pickle"),
    ],
)
def test_faulty_weights_are_refused(tmp_path, change, message):
    np.savez(tmp_path / "w.npz", **{**load_classifier().arrays(), **change})
    with pytest.raises(InputError, match=message):
        load_classifier(tmp_path / "w.npz")


def test_other_files_are_refused(tmp_path):
    (tmp_path / "text.npz").write_text("not weights")
    for name in ("text.npz", "missing.npz"):
        with pytest.raises(InputError, match=name):
            load_classifier(tmp_path / name)


def test_imports_are_light():
    code = (
        "import sys, neurosim.models.singular_plural.model; assert 'numpy' not in sys.modules;"
        "from neurosim.models.singular_plural import selection, training;"
        "assert not {'torch', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
