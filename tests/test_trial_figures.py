"""A trial's figures, summary and exports."""

import json
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import neurosim
from neurosim import viewer
from neurosim.cli import main
from neurosim.recording.trial import RecordedTrial
from tests.recorded_trials import record_trial


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trial.h5"


def test_the_figure_shows_the_evidence_and_the_response(path):
    row = record_trial(path, "search", "correct == 1 and selections > 1")
    with neurosim.open(path) as recording:
        ax = viewer.overview(recording).axes[-1]
        assert ax.get_title() == f"Responded “present” after {row.rt_ms:.0f} ms: correct."
        looks, items = RecordedTrial(recording).looks, recording.layout["items"]
        assert len(looks) == row.inspected
        for look, line in zip(looks, ax.lines, strict=False):
            item, (ms, drawn) = items[look.item], line.get_data()
            exact = recording.trace("evidence", 0, item["row"], item["column"])
            np.testing.assert_array_equal(drawn, exact.sel(step=np.rint(ms / 10).astype(int)))


def test_the_item_that_is_accepted_need_not_have_won(path):
    record_trial(path, "search", "correct == 1", gating=0.1, theta=0, form_guidance=0)
    with neurosim.open(path) as recording:
        (accepted,) = [each for each in RecordedTrial(recording).looks if each.fate == "accepted"]
    assert not accepted.won
    assert accepted.evidence[-1] == 1


def test_a_trial_that_is_cut_short_is_drawn(path):
    record_trial(path, "search", steps=1)
    with neurosim.open(path) as recording:
        assert viewer.overview(recording).axes[-1].get_title().startswith("No response (step limit")
        viewer.animate(recording, path.with_suffix(".gif"))
    with Image.open(path.with_suffix(".gif")) as animation:
        assert animation.n_frames == 2


def test_a_rest_may_end_as_it_begins(path):
    record_trial(path, "cueing", "soa_ms == 10", wta="leaky", give_up=9)
    with neurosim.open(path) as recording:
        *rests, last = fixations = recording.fixations
    assert rests[-1].end_step == last.onset_step
    assert {each.verdict for each in rests} == {"rested"}
    assert all(a.end_step <= b.onset_step for a, b in pairwise(fixations))


def test_a_fixation_with_no_item_is_given_no_place(path, capsys):
    row = record_trial(path, "cueing", give_up=9)
    main(["inspect", str(path), "--json"])
    facts = json.loads(capsys.readouterr().out)
    assert {each["x"] for each in facts["fixations"]} == {None}
    assert facts["trial"]["response"] == row.response
    assert facts["trial"]["rt_ms"] == pytest.approx(row.rt_ms)
    for ending in (".csv", ".tsv"):
        main(["export", str(path), "--out", str(path.with_suffix(ending))])
    assert pd.read_csv(path.with_suffix(".csv")).x.isna().tolist() == [True] * row.selections
    assert pd.read_csv(path.with_suffix(".tsv")).empty
