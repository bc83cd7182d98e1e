import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, stats

from neurosim.analysis import gaze
from neurosim.core.errors import InputError

CLEAN = "image,x,y\na.png,30,20\na.png,150,90\na.png,-40,20\n"


def score(folder, text, **options):
    Image.new("RGB", (200, 120)).save(folder / "a.png")
    (folder / "fixations.csv").write_bytes(text.encode())
    return gaze.score_folder(folder, lambda image: [(30, 20), (150, 90)], **options)


def test_a_folder_is_scored_by_the_definition(tmp_path):
    counts = np.zeros((120, 200))
    counts[[20, 90], [30, 150]] = 1
    human = stats.zscore(ndimage.gaussian_filter(counts, 24, mode="constant", truncate=8), None)
    (row,) = score(tmp_path, CLEAN).itertuples()
    assert row.score == pytest.approx((human[20, 30] + human[90, 150]) / 8)
    assert (row.human_fixations, row.off_image) == (3, 1)


@pytest.mark.parametrize(
    ("xs", "counted"),
    [
        ([], 0),
        ([0, 61], 2),
        ([0, 60], 1),
        ([0, 50, 100], 1),
        ([-9, 5000], 0),
        (range(0, 999, 70), 8),
    ],
)
def test_missing_near_and_late_fixations_score_nothing(xs, counted):
    assert gaze.gaze_score(np.ones((5, 1000)), [(x, 2) for x in xs]) == counted / 8


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN + "\n,,\n",
        CLEAN.replace("image,x,y", "Image,X,Y"),
    ],
)
def test_files_as_people_save_them_give_the_same_score(tmp_path, text):
    assert score(tmp_path, text).equals(score(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "column names"),
        ("image,x,y\n", "no fixations"),
        (CLEAN.replace("x,", "column,"), "image, x and y"),
        (CLEAN + "\na.png,,3\n", "line 6: x"),
        (CLEAN + "a.png,3,5,3,5\n", "line 5"),
        (CLEAN + "b.png,3,3\n", "no image 'b.png'"),
        ("image,x,y\na.png,900,900\n", "1 of 1 fixations lie off the image"),
        (CLEAN.replace("a.png,150,90", "A,1,5,2,5"), "line 3 has 5 cells"),
    ],
)
def test_faults_in_the_table_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        score(tmp_path, text)


def test_an_image_that_nobody_looked_at_is_named(tmp_path):
    with pytest.raises(InputError, match=r"a\.png: no human fixation"):
        score(tmp_path, "image,x,y\na.png,900,900\n", trust=True)


def test_greedy_fixations_are_in_image_pixels_and_apart():
    saliency = np.zeros((10, 20), np.float32)
    saliency[2, [3, 4, 15]] = 3, 2, 1
    points = gaze.greedy_fixations(saliency, (100, 200), 2, radius=15)
    assert points.tolist() == [[34.5, 24.5], [154.5, 24.5]]


def test_the_interval_is_students():
    values = [1.0, 2.5, 2.0, 4.0]
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    assert gaze.mean_interval(values) == pytest.approx((2.375, *interval))
