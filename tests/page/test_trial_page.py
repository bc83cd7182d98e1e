"""A trial's page, against the recording's values."""

import re

import pandas as pd
import pytest

import neurosim
from tests.page.driving import inside, press, scrub, stories, sweep, text
from tests.recorded_trials import record_trial


@pytest.fixture
def trial(tmp_path):
    opened = []

    def run(*arguments, **changes):
        path = tmp_path / f"trial{len(opened)}.h5"
        row = record_trial(path, *arguments, **changes)
        opened.append(neurosim.open(path))
        return opened[-1], row

    yield run
    for recording in opened:
        recording.close()


def value(recording, signal, step, letter, response=0):
    item = recording.layout["items"][ord(letter) - ord("A")]
    return recording.stored(signal).at(step)[response, item["row"], item["column"]]


def marked(page, how):
    script = "return runs[0].panels[0].marks.filter((m) => m[given]).map((m) => m.item.name);"
    return inside(page, script, how)


def test_a_search_is_told_as_it_was_recorded(trial, show):
    recording, row = trial("search", "correct == 1 and selections > 1")
    page, first, last = show(recording), recording.fixation(0), recording.fixation(-1)
    assert text(page, ".outcome") == f"Responded “present” after {row.rt_ms:.0f} ms: correct."
    assert page.is_hidden("#interventions")

    told = stories(page)
    levels = [
        (value(recording, "evidence", step, letter), float(level))
        for step, sentence in enumerate(told)
        for letter, level in re.findall(r"item (\w) is at (\S+) for", sentence)
    ]
    assert levels
    assert all(exact == pytest.approx(shown, abs=6e-4) for exact, shown in levels)
    rejected = re.search(r"about items? (\w)\b.* rejected and inhibited", told[first.end_step])[1]
    assert value(recording, "evidence", first.end_step, rejected) == 0
    accepted = re.search(r"“present” is at 1 in item (\w)", told[last.end_step])[1]
    assert value(recording, "evidence", last.end_step, accepted) == 1
    assert told[-1].startswith(f"The key for “present” is pressed, {row.rt_ms:.0f} ms after")

    scrub(page, last.end_step)
    assert accepted in marked(page, "attended")
    assert marked(page, "inhibition") == [
        letter for letter in "ABCDEF" if value(recording, "inhibition", last.end_step, letter)
    ]
    with page.expect_download() as saved:
        page.click(".evidence button:text('CSV')")
    table = pd.read_csv(saved.value.path())
    assert len(table.groupby(["fixation", "item"])) == row.inspected
    exact = [value(recording, "evidence", each.step, each.item) for each in table.itertuples()]
    assert table.evidence.tolist() == pytest.approx(exact, abs=6e-5)


def test_giving_up_is_at_no_place_and_ends_in_a_guess(trial, show):
    recording, _ = trial("cueing", give_up=9)
    page, zero = show(recording), recording.layout["timed_from_step"]
    assert text(page, ".outcome").endswith("It was a guess, after giving up.")
    told = stories(page)
    assert "attention rests" in told[recording.fixation(0).end_step]
    assert [step for step, each in enumerate(told) if "the clock starts" in each] == [zero]
    assert "no target found" in told[recording.fixation(-1).end_step]

    scrub(page, recording.fixation(-1).end_step)
    assert marked(page, "attended") == []
    page.focus(".competition canvas")
    press(page, "Enter")
    assert "Chosen: the give-up unit," in text(page, ".competition .caption")
    assert "give-up unit won" in text(page, ".competition .legend")


def test_two_trials_are_compared_by_what_they_attend_to(trial, show):
    (one, row), (other, _) = trial("search"), trial("search", lapses=1)
    page = show(one, other)
    assert text(page, "#verdict").endswith("they attend to the same items.")
    slip = f"It was a slip of the finger: “{row.response}” was meant."
    assert [slip in each for each in page.locator(".outcome").all_inner_texts()] == [False, True]
    sweep(page)
