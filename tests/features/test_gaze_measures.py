"""The measures agree with their definitions and with multimatch-gaze, and say what they omit."""

import json
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import multimatch_gaze
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage, stats

import neurosim
from neurosim.analysis import gaze, gaze_baselines, gaze_metrics, gaze_predictions
from neurosim.analysis.density import Density
from neurosim.analysis.gaze_multimatch import multimatch
from neurosim.analysis.gaze_scale import scale_of, viewings_of
from neurosim.core.errors import InputError
from neurosim.models.fixations import Fixation

SHAPE = 120, 200
NAMES = "a.png", "b.png"
RAMP = np.add.outer(np.arange(120.0), np.arange(200.0)) // 20


def looks():
    """Three observers who make more fixations on b.png, in shuffled rows."""
    rng = np.random.default_rng(0)
    rows = [
        (name, f"s{subject}", 5 + index, *rng.integers((30, 20, 80), (170, 100, 400)))
        for name, usual in zip(NAMES, (4, 6), strict=True)
        for subject in range(3)
        for index in range(usual + subject)
    ]
    table = pd.DataFrame(rows, columns=["image", "subject", "index", "x", "y", "duration_ms"])
    return table.sample(frac=1, random_state=0)


LOOKS = looks()
SCORED = LOOKS[LOOKS["index"] > 5].sort_values("index")


def ramp(image):
    return RAMP


@pytest.fixture
def saved(tmp_path):
    picture = np.zeros(SHAPE, np.uint8)
    picture[30:50, 40:60] = picture[70:90, 140:170] = 255
    for name in NAMES:
        Image.fromarray(picture).save(tmp_path / name)
    (tmp_path / "maps").mkdir()

    def save(table=LOOKS):
        table.to_csv(tmp_path / "fixations.csv", index=False)
        return tmp_path

    return save


@dataclass(frozen=True)
class Stop(Fixation):
    duration_ms: float | None


class Walker(neurosim.Model):
    pixels_per_degree: float = 1

    def build(self, setup):
        raise NotImplementedError


@pytest.fixture
def runs(monkeypatch):
    """Make every model walk right by 30 pixels and 300 ms, and list its runs."""
    calls = []

    def run(model, image, seed):
        calls.append((model, seed))
        durations = [*[300] * (model.fixations - 1), None]
        return SimpleNamespace(
            fixations=[Stop(30 * n, 60, 0, 1, ms) for n, ms in enumerate(durations)]
        )

    monkeypatch.setattr(gaze_predictions, "run", run)
    return calls


def peer(one, other):
    paths = (np.rec.fromarrays(p.T, names="start_x,start_y,duration") for p in (one, other))
    return multimatch_gaze.docomparison(*paths, screensize=SHAPE[::-1])


def paths(table):
    groups = table.groupby(["image", "subject"])
    return {key: own[["x", "y", "duration_ms"]].to_numpy(float) for key, own in groups}


def amplitudes(table):
    return np.concatenate([np.hypot(*np.diff(p[:, :2].T)) for p in paths(table).values()])


def test_multimatch_agrees_with_multimatch_gaze():
    rng = np.random.default_rng(0)
    for _ in range(100):
        one, other = (rng.uniform(0, (200, 120, 500), (rng.integers(2, 14), 3)) for _ in range(2))
        assert multimatch(one, other, SHAPE) == pytest.approx(peer(one, other), nan_ok=True)


def test_multimatch_passes_over_unknown_durations():
    one = np.array([[0, 0, 100], [50, 0, np.nan], [50, 50, 0], [0, 50, 9]])
    assert multimatch(one, one * (1, 1, 2), SHAPE) == [1, 1, 1, 1, 0.75]


def test_a_flat_density_is_at_chance():
    flat, xy = np.full((7, 11), 1 / 77), np.array([[3.0, 4.0]])
    found = [f(flat, xy)[0] for f in (gaze_metrics.nss, gaze_metrics.auc, gaze_metrics.bits)]
    assert found == pytest.approx([0, 0.5, 0])


def test_a_map_is_scored_by_the_definitions_pooled_over_later_fixations(saved):
    saliency = np.maximum(RAMP - 6, 0)
    summary, images, _ = gaze.measures(saved(), lambda image: saliency)
    at = saliency[SCORED.y, SCORED.x]
    assert (at == 0).any()
    expected = {
        "nss": stats.zscore(saliency, None)[SCORED.y, SCORED.x].mean(),
        "auc": stats.mannwhitneyu(at, saliency.ravel()).statistic / at.size / saliency.size,
        "bits_over_uniform": np.log2(0.99 * at / saliency.mean() + 0.01).mean(),
    }
    assert summary.loc["model", list(expected)].to_dict() == pytest.approx(expected)
    gains = summary.bits_over_uniform - summary.bits_over_uniform.centre_bias
    assert summary.bits_over_centre.tolist() == pytest.approx(gains.tolist())
    own = images[images.predictor == "model"]
    assert own.fixations.tolist() == [12, 18]
    assert np.average(own.nss, weights=own.fixations) == pytest.approx(expected["nss"])


def test_the_centre_bias_comes_from_other_images_in_fractions(saved):
    folder = saved()
    Image.new("L", (100, 300)).save(folder / "b.png")

    def centre_nss(x, y):
        table = pd.DataFrame(
            [("a.png", 50, 90), ("b.png", x, y)] * 300, columns=["image", "x", "y"]
        )
        images = gaze.measures(saved(table), ramp, trust=True).images
        return images[images.predictor == "centre_bias"].nss

    assert (centre_nss(25, 225) > 4).all()
    assert (centre_nss(75, 75) < 0).all()


def test_other_observers_leave_one_out(saved):
    table = SCORED[SCORED.image == "a.png"]
    summary, _, notes = gaze.measures(saved(LOOKS[LOOKS.image == "a.png"]), ramp)
    centre = np.outer(*(stats.norm.pdf(np.arange(n), (n - 1) / 2, n / 4) for n in SHAPE))
    share, sigma = gaze_baselines.OTHERS_CENTRE_SHARE, gaze_baselines.OTHERS_BLUR * 200
    gains = []
    for row in table.itertuples():
        rest, counts = table[table.subject != row.subject], np.zeros(SHAPE)
        np.add.at(counts, (rest.y, rest.x), 1)
        blurred = ndimage.gaussian_filter(counts, sigma, mode="constant", truncate=8)
        mixed = (1 - share) * blurred / blurred.mean() + share * centre / centre.mean()
        gains.append(np.log2(0.99 * mixed[row.y, row.x] + 0.01))
    others = summary.loc["other_observers"]
    assert others.bits_over_uniform == pytest.approx(np.mean(gains))
    a, b, c = paths(table).values()
    pairs = np.mean([peer(a, b), peer(a, c), peer(b, c)], axis=0)
    assert others.filter(like="multimatch").tolist() == pytest.approx(pairs)
    distances = [
        stats.wasserstein_distance(own.duration_ms, table.drop(own.index).duration_ms)
        for _, own in table.groupby("subject")
    ]
    assert others.wasserstein_duration_ms == pytest.approx(np.mean(distances))
    assert "With one image" in notes[0]


def test_the_next_fixation_is_scored_after_that_observers_own(saved):
    table = LOOKS[LOOKS.image == "a.png"].sort_values("index")
    folder, model = saved(table), neurosim.SelectiveTuning.preset("free-viewing")
    density, gains = Density(model, folder / "a.png"), []
    for path in paths(table).values():
        for n, (x, y) in enumerate(path[1:, :2].astype(int), 1):
            gains.append(np.log2(0.99 * 120 * 200 * density(path[:n, :2])[y, x] + 0.01))
    row = gaze.measures(folder, model).summary.loc["model"]
    assert row.next_bits == pytest.approx(np.mean(gains))
    assert row.history_bits == pytest.approx(np.mean(gains) - row.bits_over_uniform)
    assert abs(row.history_bits) > 0.01
    assert row.median_duration_ms > 0


def test_scanpaths_are_as_long_as_peoples_and_are_compared_in_degrees(saved, runs):
    summary, _, notes = gaze.measures(saved(), Walker(), pixels_per_degree=20)
    (first, seed), (second, other_seed) = runs
    assert (first.fixations, second.fixations, first.pixels_per_degree) == (4, 6, 20)
    assert seed != other_seed
    people, row = amplitudes(SCORED) / 20, summary.loc["model"]
    assert (row.median_amplitude_deg, row.short_saccades, row.median_duration_ms) == (1.5, 1, 300)
    assert row.wasserstein_amplitude_deg == pytest.approx(np.abs(people - 1.5).mean())
    assert row.wasserstein_duration_ms == pytest.approx((SCORED.duration_ms - 300).abs().mean())
    assert summary.short_saccades.other_observers == pytest.approx(np.mean(people < 2.5))
    assert np.isnan(row.nss)
    assert "only 2 images" in notes[0]
    assert "only selective tuning" in notes[1]


def test_a_list_of_viewings_keeps_its_seeds_and_a_scale_that_is_set_stays(saved, runs):
    gaze.measures(saved(), Walker())
    gaze.measures(gaze.read_gaze(saved())[1:], Walker(pixels_per_degree=7), pixels_per_degree=20)
    gaze.measures(saved(), Walker(), seed=1)
    assert runs[1][1] == runs[2][1] != runs[4][1]
    assert runs[2][0].pixels_per_degree == 7


@pytest.mark.parametrize(
    ("options", "scale"),
    [
        ({}, [30, 30]),
        ({"shown": (400, 360)}, [15, 10]),
        ({"screen": (600, 600), "shown": "fit"}, [10, 10]),
        ({"units": "degrees", "shown": (400, 240)}, [15, 15]),
    ],
)
def test_the_scale_is_that_of_the_image_file(saved, options, scale):
    first, _ = viewings_of(saved(), pixels_per_degree=30, trust=True, **options)
    assert scale_of(first).tolist() == pytest.approx(scale)


def test_the_scale_heeds_the_size_in_a_tobii_export(saved):
    line = {
        "Presented Media name": "a.png",
        "Eye movement type": "Fixation",
        "Eye movement type index": 1,
        "Fixation point X [MCS norm]": 0.5,
        "Fixation point Y [MCS norm]": 0.5,
        "Presented Media width [px]": 600,
        "Presented Media height [px]": 360,
    }
    (only,) = viewings_of(saved(pd.DataFrame([line])), pixels_per_degree=30)
    assert scale_of(only).tolist() == pytest.approx([10, 10])


@pytest.mark.parametrize(
    ("table", "absent", "note"),
    [
        (LOOKS.drop(columns="index"), "next_bits", "no index column"),
        (LOOKS.drop(columns="subject"), "multimatch_vector", "index repeats"),
        (LOOKS.drop(columns="duration_ms"), "wasserstein_duration_ms", "no duration_ms"),
        (LOOKS[LOOKS.subject == "s0"], "nss", "No other observers for 2 of 2"),
        (LOOKS[LOOKS["index"] == 5], "nss", "Nothing is measured"),
    ],
)
def test_what_a_table_cannot_support_is_left_out_with_the_reason(saved, cli, table, absent, note):
    for name in "ab":
        np.save(saved(table) / "maps" / name, RAMP)
    found = json.loads(cli("gaze", ".", "--maps", "maps", "--json")[1])
    assert found["measures"]["other_observers"].get(absent) is None
    assert note in cli("gaze", ".", "--maps", "maps")[1]


def test_maps_of_any_size_and_kind_are_scored_by_the_command(saved, cli):
    folder, small = saved(), np.uint8(RAMP[::4, ::4] * 10)
    np.save("maps/a.png.npy", small / 7)
    Image.fromarray(small).save("maps/B.png")
    status, out, _ = cli("gaze", ".", "--maps", "maps", "--out", "scores.csv")
    expected = gaze.measures(folder, lambda image: small)
    lines = out.splitlines()
    assert (status, lines[0][:10]) == (0, "gaze score")
    assert lines[3].split() == ["NSS", *(f"{each:.2f}" for each in expected.summary.nss)]
    scores = pd.read_csv("scores.csv")
    assert list(scores)[:4] == ["image", "score", "human_fixations", "off_image"]
    columns = ["nss", "centre_bias_nss", "other_observers_nss"]
    assert scores[columns].to_numpy().ravel() == pytest.approx(expected.images.nss, abs=1e-5)
    assert "one or the other" in cli("gaze", ".", "--maps", "maps", "--preset", "free-viewing")[2]


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("c", RAMP, "no map for b.png"),
        ("b", RAMP - 1, "at least 0"),
        ("b", np.where(RAMP, RAMP, np.nan), "finite"),
        ("b", np.full((7, 9), 0.3), "the same everywhere"),
        ("b", np.ones((2, 7, 9)), "three axes"),
        ("b", np.array([Path()]), "cannot read"),
    ],
)
def test_a_bad_map_is_named(saved, name, values, cause):
    folder = saved()
    np.save(folder / "maps" / "a", RAMP)
    np.save(folder / "maps" / name, values)
    with pytest.raises(InputError, match=cause):
        gaze.measures(folder, folder / "maps")
