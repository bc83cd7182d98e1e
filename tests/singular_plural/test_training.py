import numpy as np
import pytest
from PIL import Image

from neurosim.core.errors import InputError
from neurosim.models.singular_plural import examples, rescaled_examples
from neurosim.models.singular_plural.classifier import load_classifier
from neurosim.models.singular_plural.gating import scale_gate
from neurosim.models.singular_plural.likeness import distances, sketch
from neurosim.models.singular_plural.non_shapes import NonShapes
from neurosim.models.singular_plural.parameters import Training
from neurosim.models.singular_plural.repertoire import Repertoire, load_repertoire
from neurosim.models.singular_plural.training import train
from neurosim.stimuli.shapes import shape
from tests.singular_plural import oracles

torch = pytest.importorskip("torch")
rprop = pytest.importorskip("neurosim.models.singular_plural.rprop")
adam = pytest.importorskip("neurosim.models.singular_plural.adam")
LEARNERS = {"paper": rprop.Rprop, "extended": adam.Adam}


def draw(path, ink, zoom=1):
    Image.fromarray(~np.pad(ink, 2).repeat(zoom, 0).repeat(zoom, 1)).convert("L").save(path)


@pytest.fixture
def brief(tmp_path):
    """A few epochs on two shapes of the user's own."""
    folder = tmp_path / "shapes"
    folder.mkdir()
    draw(folder / "hook.png", shape("ell"), zoom=8)
    draw(folder / "ring-small.PNG", shape("square"))
    draw(folder / "ring-large.bmp", shape("square", "large"))
    (folder / "notes.txt").write_text("not a shape")
    return Training(shapes=str(folder), epochs=3, noise=8, groups=60)


def test_the_papers_regime_shows_a_third_of_the_positions():
    shapes = load_repertoire()
    seen, unseen = (list(examples.single_shapes(shapes, 0, held)) for held in (False, True))
    assert len(seen) == 6 * (27**2 + 4 * 15**2) // 3 == len(unseen) // 2
    solid = [{e.retina.tobytes() for e, ablation in s if not ablation} for s in (seen, unseen)]
    assert not solid[0] & solid[1]
    for density in examples.ABLATIONS[1:]:
        kept = [e.retina.sum() / shapes.large[e.label].sum() for e, a in seen if a == density]
        assert np.mean(kept) == pytest.approx(1 - density, abs=0.01)


def test_the_fast_gradient_is_plain_torchs(brief):
    shapes = load_repertoire(brief.shapes)
    ours, plain = rprop.Rprop(brief, shapes), rprop.Rprop(brief, shapes)
    batch = examples.fixed_examples(brief, shapes)[::9]
    plies = torch.from_numpy(np.stack([scale_gate(e.retina, e.scale) for e in batch]))
    loss = oracles.plain_torch_loss(plain.layers, plies, torch.tensor([e.label for e in batch]))
    loss.backward()
    assert ours.gradient(list(rprop.chunks(batch))) == pytest.approx(loss.item(), rel=1e-4)
    for mine, theirs in zip(ours.parameters, plain.parameters, strict=True):
        assert (mine.grad - theirs.grad).norm() < 1e-3 * theirs.grad.norm()


@pytest.mark.parametrize("regime", LEARNERS)
def test_training_lowers_the_loss(brief, regime):
    learner = LEARNERS[regime](brief, load_repertoire(brief.shapes))
    losses = [learner.cycle(epoch) for epoch in range(8)]
    assert losses[-1] < 0.8 * losses[0]


@pytest.mark.parametrize("regime", LEARNERS)
def test_interrupted_training_resumes_exactly(brief, regime, tmp_path, monkeypatch):
    monkeypatch.setattr(rescaled_examples, "_LOT", 20)
    monkeypatch.setattr(rescaled_examples, "_SKETCHES", 5)
    brief = brief.replace(regime=regime)
    out, cycle, epochs = tmp_path / "mine.npz", LEARNERS[regime].cycle, []
    unbroken = train(brief, progress=False)

    def interrupted_once(learner, epoch):
        epochs.append(epoch)
        if epochs == [0, 1, 2]:
            raise KeyboardInterrupt
        return cycle(learner, epoch)

    monkeypatch.setattr(LEARNERS[regime], "cycle", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        train(brief, out, progress=False)
    assert not out.exists()
    with pytest.raises(InputError, match="other settings"):
        train(brief.replace(seed=1), out, progress=False)
    train(brief, out, progress=False)

    assert epochs == [0, 1, 2, 2]
    np.testing.assert_equal(load_classifier(out).arrays(), unbroken.arrays())
    assert unbroken.names == ("hook", "ring")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.npz", "shapes"]
    with pytest.raises(InputError, match="force"):
        train(brief, out)


def test_a_users_shape_is_never_drawn_as_a_non_shape():
    y, x = np.indices((17, 17)) - 8
    disc = np.hypot(y, x) < 8.5

    def discs(shapes):
        others = NonShapes(shapes, np.random.default_rng(0))
        drawn = [sketch(others.draw()) for _ in range(150)]
        return (distances(sketch(disc), np.array(drawn)) < 0.2).sum()

    assert discs(load_repertoire()) > 0 == discs(Repertoire(("disc",), (disc[::4, ::4],), (disc,)))


def test_a_block_of_solid_shapes_is_not_taught_as_one_of_them(monkeypatch):
    solid = np.ones((17, 17), bool)
    shapes = Repertoire(("tile",), (solid[:5, :5],), (solid,))
    monkeypatch.setattr(
        rescaled_examples, "rendered", lambda ink, zoom, rng: ink.astype(np.float32)
    )
    monkeypatch.setattr(rescaled_examples, "ablate", lambda ink, share, rng: ink)
    (lot,) = rescaled_examples.rescaled_examples(Training(groups=100, noise=1), shapes)
    named = [each.retina for each in lot if each.scale == "low" and each.label == 0]
    assert len(named) > 20
    assert all(retina[10:21, 10:21].min() > 0.9 for retina in named)


def test_a_piece_of_a_shape_is_no_template_for_it():
    bars = np.ones((17, 17), bool)
    bars[4:13] = False
    shapes = Repertoire(("bars",), (bars[::4, ::4],), (bars,))
    # A few of 250 drawings lose a bar in shrinking.
    assert len(rescaled_examples.make_sketches(shapes, 0).pictures) < 10


def test_drawings_are_scaled_to_both_sizes(brief):
    shapes = load_repertoire(brief.shapes)
    np.testing.assert_array_equal(shapes.small, [shape("ell"), shape("square")])
    np.testing.assert_array_equal(shapes.large[1], shape("square", "large"))
    assert shapes.large[0].shape == (17, 17)


@pytest.mark.parametrize(
    ("name", "ink", "message"),
    [
        ("copy.png", shape("ell"), "look the same"),
        ("hook.bmp", shape("arm"), "same shape"),
        ("blank.png", np.zeros((5, 5), bool), "blank"),
        ("thin.png", np.eye(60, dtype=bool), "bolder"),
    ],
)
def test_faulty_drawings_are_named(brief, name, ink, message):
    draw(f"{brief.shapes}/{name}", ink)
    with pytest.raises(InputError, match=message):
        load_repertoire(brief.shapes)
