"""The same fixations, saved as trackers and spreadsheets save them, are read alike."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from neurosim.analysis import gaze
from neurosim.core.errors import InputError

SIZE = np.array([480, 320])
NAMES = ["café.png", "two.png"]


def looks(names=NAMES, each=12):
    """Two subjects' fixations, spread over each image."""
    rng = np.random.default_rng(0)
    rows = [
        (name, subject, index, *rng.uniform(8, SIZE - 8).round(1), 20 * rng.integers(4, 30))
        for subject in ("01", "02")
        for index, name in enumerate(np.repeat(names, each), 1)
    ]
    return pd.DataFrame(rows, columns=["image", "subject", "index", "x", "y", "duration_ms"])


TRUE = looks()
XY = TRUE[["x", "y"]].to_numpy()


def at(xy, table=TRUE):
    return table.assign(x=xy[:, 0], y=xy[:, 1])


def eyelink(table=TRUE):
    headings = {
        "image": "picture_file",
        "subject": "RECORDING_SESSION_LABEL",
        **{name: f"CURRENT_FIX_{name.upper()}" for name in ("index", "x", "y")},
        "duration_ms": "CURRENT_FIX_DURATION",
    }
    return table.rename(columns=headings).assign(TRIAL_INDEX=1, NEXT_SAC_AMPLITUDE=".")


def tobii(table=TRUE, unit="", **more):
    """Give a line for each sample, with saccades, events and looks at a blank screen between."""
    lines = []
    for image, subject, index, x, y, duration in table.itertuples(index=False):
        line = {
            "Participant name": subject,
            "Recording name": "Recording1",
            "Presented Media name": image,
            "Eye movement type": "Fixation",
            "Gaze event duration [ms]": duration,
            "Eye movement type index": index,
            f"Fixation point X{unit}": x,
            f"Fixation point Y{unit}": y,
            **more,
        }
        lines += [line, {"Participant name": subject}] * (duration // 200) + [line, line]
        lines += [line | {"Eye movement type": "Saccade"}]
        lines += [line | {"Presented Media name": None, "Eye movement type index": 999}]
    return pd.DataFrame(lines).rename_axis("Recording timestamp").reset_index()


def media(left, top, width, height):
    return {
        "Presented Media position X (DACSpx)": left,
        "Presented Media position Y (DACSpx)": top,
        "Presented Media width [px]": width,
        "Presented Media height [px]": height,
    }


SCREEN = {"Recording resolution width": 1280, "Recording resolution height": 720}


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    for name in (*NAMES, "1.png", "2.png", "3.png"):
        Image.new("L", tuple(SIZE)).save(folder / name)
    return folder


@pytest.fixture(scope="module")
def read(pictures, tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "export.tsv"

    def read(table, saved=(), **options):
        table.to_csv(path, **{"index": False, "sep": "\t", **dict(saved)})
        viewings = gaze.read_gaze(path, images=pictures, **options)
        return pd.concat(
            [each.fixations.assign(file=each.path.name) for each in viewings]
        ).sort_index()

    return read


def assert_true(found):
    assert found.subject.tolist() == TRUE.subject.tolist()
    assert found.file.tolist() == TRUE.image.tolist()
    numbers = ["index", "x", "y", "duration_ms"]
    np.testing.assert_allclose(found[numbers], TRUE[numbers], atol=1e-6)


@pytest.mark.parametrize("table", [TRUE, eyelink(), tobii()], ids=["plain", "eyelink", "tobii"])
@pytest.mark.parametrize(
    "saved",
    [
        {"sep": ","},
        {"sep": ";", "decimal": ",", "encoding": "cp1252"},
        {"decimal": ",", "encoding": "utf-16", "lineterminator": "\r\n"},
    ],
)
def test_each_format_gives_each_fixation_once(read, table, saved):
    assert_true(read(table, saved))


@pytest.mark.parametrize(
    "table",
    [
        tobii(at(XY * 1.5 + (30, 70)), " [DACS px]", **media(30, 70, 720, 480), **SCREEN),
        tobii(at(XY / SIZE), " (MCSnorm)", **SCREEN, **{"Fixation point X": 5}),
        tobii(
            at(XY / 2), " [MCS px]", **{"Original Media width": 240, "Original Media height": 160}
        ),
        tobii().rename(columns={"Presented Media name": "Presented Stimulus name"}),
        TRUE.assign(image=TRUE.image.str.upper().str[:-4]),
        eyelink().assign(short_name=TRUE.image.str[:-4]),
        TRUE.assign(image="C:\\stimuli\\" + TRUE.image),
        TRUE.assign(duration_ms=TRUE.duration_ms / 1000).rename(
            columns={"duration_ms": "Duration"}
        ),
    ],
)
def test_what_the_table_says_of_itself_is_used(read, table):
    assert_true(read(table))


def test_a_second_recording_starts_its_index_again(read):
    both = pd.concat([tobii(), tobii(**{"Recording name": "Recording2"})])
    assert read(both).groupby("trial").size().tolist() == [len(TRUE)] * 2


def test_eyelink_rows_with_no_image_or_position_are_left_out(read, caplog):
    gaps = TRUE[:3].assign(image=[".", "UNDEFINED", "two.png"], x=[1, 2, "."])
    assert_true(read(eyelink(pd.concat([gaps, TRUE]))))
    assert "1 fixations have no position" in caplog.text


def test_stimuli_with_no_image_are_left_out_only_on_request(read, caplog):
    table = tobii(pd.concat([TRUE[:1].assign(image="Instructions", index=0), TRUE]))
    with pytest.raises(InputError, match=r"line 2: .* 'Instructions'.*--skip-missing"):
        read(table)
    assert_true(read(table, skip_missing=True))
    assert "Instructions" in caplog.text


def test_a_column_that_the_score_does_not_need_does_not_stop_it(read, caplog):
    assert "index" not in read(TRUE.drop(columns="index").assign(order="AB"))
    assert "'AB'" in caplog.text


@settings(max_examples=20)
@given(
    st.sampled_from(["pixels", "fractions", "percent", "degrees"]),
    st.sampled_from(["top-left", "bottom-left", "centre-y-up", "centre-y-down"]),
    st.sampled_from([None, "fit", (240, 200)]),
    st.none() | st.tuples(st.integers(-50, 300), st.integers(0, 200)),
)
def test_any_placement_is_undone(read, units, origin, shown, corner):
    screen = np.array([1280, 720])
    size = np.array({None: SIZE, "fit": (1080, 720)}.get(shown, shown))
    x, y = (XY * size / SIZE + (corner or (screen - size) / 2)).T
    saved = {
        "top-left": (x, y),
        "bottom-left": (x, 720 - y),
        "centre-y-up": (x - 640, 360 - y),
        "centre-y-down": (x - 640, y - 360),
    }[origin]
    step = {"pixels": 1, "fractions": screen, "percent": screen / 100, "degrees": 35}[units]
    options = {"units": units, "origin": origin, "shown": shown, "corner": corner}
    options["pixels_per_degree"] = 35 if units == "degrees" else None
    assert_true(read(at(np.transpose(saved) / step), screen=(1280, 720), **options))


MANY = looks([*NAMES, "1.png", "2.png", "3.png"])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (at(XY / SIZE), "fractions"),
        (at(XY / SIZE)[:1], "fractions"),
        (at(np.where(TRUE[["subject"]] == "02", XY / SIZE, XY)), "subject 02, .* fractions"),
        (at(XY / SIZE * 100), "percent"),
        (at((XY - SIZE / 2) / 24), "degrees from the centre"),
        (at(XY - SIZE / 2), "--origin"),
        (at(XY[:, ::-1]), "swapped"),
        (at(np.add(XY, (400, 200))), "--screen"),
        (at(XY * 1.5), "--shown"),
        (at(MANY[["x", "y"]].to_numpy() / 2, MANY), "shown smaller"),
        (tobii(**SCREEN), "screen is 1280x720 and the picture is 480x320"),
        (TRUE.rename(columns={"x": "x [mm]"}), "unit as 'mm'"),
        (tobii().drop(columns="Eye movement type index"), "export that column"),
        (eyelink().assign(picture_file=".", image="."), r"fill the columns \[.image"),
        (eyelink().assign(mask="1.png"), "--column image="),
        (eyelink().drop(columns="picture_file"), "no column .* names an image"),
        (TRUE.assign(image=["a/1.png", "b/1.png"] * 24), "no image 'a/1.png'"),
    ],
)
def test_what_would_give_a_wrong_score_is_named(read, table, cause):
    with pytest.raises(InputError, match=cause):
        read(table)


@pytest.mark.parametrize(
    "xy",
    [
        np.where(np.arange(48)[:, None] % 4, XY, 0),
        np.where(np.arange(48)[:, None] % 8, XY, np.add(XY, (600, 0))),
        np.where(np.arange(48)[:, None] % 8, XY, -XY),
        XY / 20 + (400, 30),
    ],
    ids=["lost eye", "looks aside", "looks above", "one target"],
)
def test_real_gaze_is_not_refused(read, xy):
    np.testing.assert_allclose(read(at(xy))[["x", "y"]], xy)


def test_odd_coordinates_can_be_vouched_for(read):
    np.testing.assert_allclose(read(at(XY / 20), trust=True)[["x", "y"]], XY / 20)


def test_a_folder_gives_its_only_gaze_table(tmp_path, pictures):
    eyelink().to_csv(tmp_path / "report.xls", sep="\t", index=False)
    (tmp_path / "scores.csv").write_text("image,score\ntwo.png,1\n")
    assert len(gaze.read_gaze(tmp_path, images=pictures)) == 2
    tobii().to_csv(tmp_path / "export.tsv", sep="\t", index=False)
    with pytest.raises(InputError, match=r"several tables \(export.tsv, report.xls\)"):
        gaze.read_gaze(tmp_path, images=pictures)


def test_the_command_takes_headings_and_a_place(cli, tmp_path):
    image = Image.new("L", (96, 64))
    image.paste(255, (20, 20, 30, 30))
    image.save("a.png")
    (tmp_path / "fixations.csv").write_text("image,x,y\na.png,25,25\n")
    (tmp_path / "mine.txt").write_text("Bild;Blick X;Blick Y\na;60,0;70,0\n")
    mine = "mine.txt", "--column", "x=blick x", "--screen", "640x480", "--shown", "192x128"
    common = "--corner", "10,20", "--fixations", 1, "--json"
    plain = json.loads(cli("gaze", ".", *common[2:])[1])["score"]
    assert json.loads(cli("gaze", *mine, "--column", "y=Blick Y", *common)[1])["score"] == plain > 0
    for wrong, cause in [
        (("--column", "y=Blik Y"), "did you mean 'Blick Y'"),
        (("--screen", "wide"), "1920x1080"),
        (("--units", "degrees"), "--pixels-per-degree"),
        (("--out", "mine.txt", "--force"), "holds the human fixations"),
    ]:
        status, _, err = cli("gaze", *mine, *wrong)
        assert (status, cause in err) == (2, True)
