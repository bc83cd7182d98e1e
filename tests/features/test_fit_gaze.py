"""Every test that needs a network is here, since importing transformers takes seconds."""

import shlex

import numpy as np
import pytest
from PIL import Image

import neurosim
from neurosim.analysis import gaze, gaze_fitting
from neurosim.cli import main
from neurosim.models.selective_tuning import deep_gaze

torch = pytest.importorskip("torch")
deep_readout = pytest.importorskip("neurosim.analysis.deep_readout")
SPOTS = {"tall": ((90, 60), (15, 70)), "wide": ((60, 80), (60, 20))}


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    transformers, folder = pytest.importorskip("transformers"), tmp_path_factory.mktemp("network")
    torch.manual_seed(0)
    config = transformers.Dinov2Config(
        hidden_size=8, num_hidden_layers=4, num_attention_heads=1, patch_size=4, image_size=16
    )
    transformers.Dinov2Model(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def table(tmp_path, monkeypatch):
    """People start in a corner, and then look at a bright spot."""
    monkeypatch.chdir(tmp_path)
    rows = ["picture,index,x,y"]
    for name, (shape, (x, y)) in SPOTS.items():
        pixels = np.zeros(shape, np.uint8)
        pixels[y - 5 : y + 5, x - 5 : x + 5] = 255
        Image.fromarray(pixels).save(f"{name}.png")
        rows += [f"{name},0,3,3", f"{name},1,{x},{y}"]
    (tmp_path / "looks.csv").write_text("\n".join(rows))
    return "looks.csv"


def test_a_fit_from_scratch_is_the_recipe_of_the_shipped_one(table, network, tmp_path, capsys):
    options = ["--column", "image=picture", "--network", network, "--seed", "3", "--credit", "us"]
    assert main(["fit-gaze", table, "--out", "my fit.npz", *options]) == 0
    use = shlex.split(capsys.readouterr().err.partition("use it with")[2])
    assert main(["run", "wide.png", "--fixations", "1", *use]) == 0
    examples = [
        deep_readout.example(neurosim.load_image(f"{name}.png"), np.array([xy]), network, [2, 3, 4])
        for name, (_, xy) in SPOTS.items()
    ]
    start = deep_readout.untrained(examples, network, [2, 3, 4], seed=3)
    sigma = neurosim.SelectiveTuning.preset("human-gaze").centre_prior
    expected = deep_readout.fit(examples, start, sigma, seed=3)
    with np.load("my fit.npz") as file:
        np.testing.assert_equal(dict(file), expected | {"format_version": 1, "credit": "us"})


def test_the_shipped_readout_is_tuned_if_it_suits(table, network, monkeypatch):
    one = gaze.read_gaze(table)[:1]
    shipped = gaze.fit_readout(one, "shipped.npz", network=network, credit="them")
    monkeypatch.setattr(deep_gaze, "WEIGHTS", shipped)
    start, calls = deep_gaze.load_weights(), []
    monkeypatch.setattr(deep_readout, "fit", lambda *given: calls.append(given) or given[1])
    for options, tuned in (({}, True), ({"from_scratch": True}, False), ({"blocks": [4]}, False)):
        with np.load(
            gaze.fit_readout(one, "a.npz", network=network, force=True, **options)
        ) as file:
            assert np.array_equal(file["hidden"], start["hidden"]) == tuned
            assert file.get("started_from") == ("them" if tuned else None)
        assert calls[-1][3] == deep_readout.RATE / (4 if tuned else 1)


def test_the_free_viewing_readout_learns_where_people_look(table, monkeypatch):
    monkeypatch.setattr("neurosim.analysis.free_viewing_readout.MEMBERS", 1)
    weights = gaze.fit_readout(table, "low.npz", "free-viewing")
    model = neurosim.SelectiveTuning.preset("free-viewing", gaze_weights=weights, centre_prior=None)
    density = neurosim.density(model, neurosim.load_image("wide.png"))
    assert density[20, 60] > density[50, 20]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out looks.csv", "exists"),
        ("--out looks.csv --force", "end it in .npz"),
        ("--out looks.csv/a.npz", "looks.csv"),
        ("--out a.npz --seed -1", "0 or more"),
        ("--out a.npz --blocks 2,2", "each once"),
        ("--out a.npz --preset free-viewing --blocks 2", "reads no network"),
        ("--out a.npz", "over the limit of 1"),
    ],
)
def test_mistakes_are_refused_before_any_work(
    table, tmp_path, monkeypatch, capsys, options, message
):
    monkeypatch.setattr(gaze_fitting, "MOST_PICTURES", 1)
    before = set(tmp_path.iterdir())
    assert main(["fit-gaze", table, *options.split()]) == 2
    assert message in capsys.readouterr().err
    assert set(tmp_path.iterdir()) == before


def test_first_fixations_alone_are_nothing_to_fit(table, network):
    firsts = [each._replace(fixations=each.fixations[:1]) for each in gaze.read_gaze(table)]
    with pytest.raises(neurosim.InputError, match="after their first"):
        gaze.fit_readout(firsts, "a.npz", network=network)
