"""A run with a retina, on the page."""

import re

import numpy as np

from neurosim import SelectiveTuning
from neurosim.viewer.page_pair import describe_pair
from tests.page.driving import on_screen, pixels, scrub, stories, text

YELLOW = 0xF0, 0xE4, 0x42


def test_the_eye_is_drawn_and_told_of(show, record):
    model = SelectiveTuning.preset("human-gaze", features=["intensity"], fixations=2)
    recording = record(model.replace(layers=(32, 8)))
    page, (first, last) = show(recording), recording.fixations
    centre = (np.array(recording.image_shape[::-1]) - 1) / 2
    for step, place in ((first.end_step, centre), (first.end_step + 1, (first.x, first.y))):
        scrub(page, step)
        expected = on_screen(page, "image", *place)
        shot = pixels(page)
        yellow = np.argwhere(np.abs(shot - YELLOW).sum(axis=2) < 30)[:, ::-1]
        sights = yellow[np.linalg.norm(yellow - expected, axis=1) < 18]
        assert len(sights) > 30
        assert np.linalg.norm(sights.mean(axis=0) - expected) < 6
    assert f"duration_ms {first.duration_ms:g}" in text(page, ".facts")
    assert page.locator(".outputs").count() == 0
    page.get_by_role("button", name="Other signals").click()
    page.get_by_text("retina's weighting").wait_for()
    assert "eye" not in text(page, ".maps .grid")

    said = stories(page)
    assert not re.search("undefined|NaN|null|its phase", " ".join(said))
    assert "after shot noise" in said[first.end_step]
    assert re.search(
        f"eye is now .* for {first.duration_ms:.0f} ms.*Gaussian", said[first.end_step + 1]
    )
    extra = last.end_step + round(last.duration_ms / model.ms_per_step)
    assert "ends fixation 1" in said[extra]
    assert "of fixation" not in " ".join(said[extra:])

    reseeded = record(model.replace(layers=(32, 8)), seed=1)
    assert "more than their rules" in describe_pair({"a": recording, "b": reseeded})["verdict"]
