"""The sentences, the terms, and what is said of two runs."""

import re
from pathlib import Path

import numpy as np
import pytest
from skimage import data

import neurosim
from experiments.browser import drawn
from neurosim import SelectiveTuning, SingularPlural
from neurosim.analysis import compare, selections
from neurosim.models.registry import make_model
from neurosim.recording.selections import recorded_selections
from neurosim.viewer.glossary import GLOSSARY
from neurosim.viewer.page_pair import describe_pair
from tests.manual import files
from tests.page.driving import (
    SCENE,
    SHAPES,
    click,
    colour_at,
    press,
    scrub,
    steps,
    stories,
    sweep,
    text,
)


@pytest.mark.parametrize("wta", ["decay", "direct-max", "leaky", "random"])
def test_every_step_has_a_sentence_whose_facts_are_the_recordings(show, record, wta):
    recording = record(SelectiveTuning(wta=wta, fixations=2, min_wta_steps=3))
    said, table = stories(show(recording)), recording.table("competitions")
    assert len(said) == recording.steps + 1
    for sentence in said:
        assert re.fullmatch(r"[A-Z\d](?:[^.]|\.\d)+\.", sentence)
        assert not re.search("undefined|NaN|null|its phase", sentence)
    for index, fixation in enumerate(recording.fixations):
        assert said[fixation.onset_step].startswith("A selection begins")
        place = re.match(
            rf"Fixation {index} is on edge (\d+) at x (\d+), y (\d+).* because",
            said[fixation.end_step],
        )
        assert list(map(int, place.groups())) == pytest.approx(
            [fixation.orientation, fixation.x, fixation.y], abs=0.51
        )
    for number, row in table.query("label == 'across'").iterrows():
        end = row.start_step + max(row.steps, 1)
        assert f"won and {row.entrants - row.winners:,} lost" in said[end]
        for step in range(row.start_step + 1, end):
            leads = float(re.search(r"leads with ([\d.]*\d)", said[step])[1])
            assert leads == pytest.approx(
                recording.competition(number).sel(step=step).max().item(), rel=0.02, abs=0.002
            )


def test_the_answer_is_explained_as_one_or_many(show, record):
    recording = record(SingularPlural(), SHAPES)
    said = stories(show(recording))
    answers = {fixation.noun: said[fixation.end_step] for fixation in recording.fixations}
    assert "“crosses” and not “a cross”, because" in answers["crosses"]
    assert "“a triangle” and not “triangles”, because" in answers["triangle"]
    climb = said[recording.fixations[0].end_step - 1]
    assert re.search(r"shows the classifier the region at .* climbed to ply7", climb)


def test_a_users_own_model_has_its_competition_and_its_gate_shown(show, record, tmp_path):
    (tmp_path / "own.py").write_text(files()["koch_ullman.py"], encoding="utf-8")
    model = make_model(
        {"model": f"{tmp_path}/own.py:KochUllman", "fixations": 2, "min_wta_steps": 5}
    )
    recording = record(model)
    page = show(recording)
    said, start = stories(page), recording.fixations[0].onset_step
    assert re.search(
        r"units compete in saliency under decay: the unit at x \d+, y \d+ leads", said[start + 1]
    )
    assert "beat the" in said[recording.fixations[1].end_step]
    assert page.locator("[data-signal=saliency] .factors canvas").count() == 2


def test_a_term_is_explained_where_it_stands(show, record):
    page = show(record(SelectiveTuning(fixations=1)))
    page.locator(".story .term", has_text="RFs").hover()
    assert page.inner_text("#tip") == GLOSSARY["RF"]
    page.locator(".legend .term", has_text="pass zone").first.focus()
    assert page.inner_text("#tip") == GLOSSARY["pass zone"]
    assert page.locator(".card .legend").count() == page.locator(".card").count()


@pytest.mark.parametrize(
    ("model", "image", "rules"),
    [
        (SelectiveTuning(fixations=6), SCENE, ("decay", "direct-max")),
        (SelectiveTuning(fixations=6), data.chelsea(), ("decay", "direct-max")),
        (SelectiveTuning(fixations=6, combine="tsotsos"), data.coffee(), ("direct-max", "decay")),
        (SelectiveTuning(fixations=4, recovery=30), data.camera(), ("leaky", "decay")),
        (SelectiveTuning(), neurosim.Frames([SCENE, SCENE.T], [0, 9]), ("decay", "direct-max")),
        (SingularPlural(), neurosim.stimuli.random_scene(4, 1).image, ("random", "decay")),
    ],
)
def test_the_page_and_compare_give_one_first_divergence(model, image, rules, tmp_path):
    paths = tmp_path / "a.h5", tmp_path / "b.h5"
    result = compare(model, image, recordings=paths, rules=rules)
    with neurosim.open(paths[0]) as one, neurosim.open(paths[1]) as other:
        assert (
            describe_pair(dict(zip(rules, (one, other), strict=True)))["verdict"] == result.verdict
        )
        live = selections(neurosim.Simulation(result.runs[rules[0]].model, image))
        for watched, read in zip(live, recorded_selections(one), strict=True):
            assert (watched.fixation, watched.pyramid) == (read.fixation, read.pyramid)
            assert watched.competitions == read.competitions
            assert np.array_equal(watched.zone, read.zone)


def test_two_runs_are_aligned_and_say_what_differs_and_why_they_part(show, record):
    def lesion(sim):
        while not sim.fixations:
            sim.step()
        sim.ply(0).lesion(np.s_[:, :92, :92])
        sim.run()

    quick = record(SelectiveTuning(fixations=4))
    slow = record(SelectiveTuning.preset("slow", fixations=3), script=lesion)
    page = show(quick, slow)
    ends = [[a.end_step, b.end_step] for a, b in zip(quick.fixations, slow.fixations, strict=False)]
    assert [press(page, "PageDown") for _ in ends] == ends
    assert press(page, "End") == [quick.steps, slow.steps]
    assert "at selection 1: a script had intervened" in page.inner_text("#verdict")
    assert press(page, "d") == ends[1]
    rows = {tuple(row.split("\t")) for row in page.locator(".pair tr").all_inner_texts()[1:]}
    assert rows == {("rate", "1", "0.05"), ("min_wta_steps", "0", "25"), ("fixations", "4", "3")}
    assert show(quick, quick).is_disabled("#diverge")
    assert "never part" in page.inner_text("#verdict")
    blank = record(SelectiveTuning(), np.zeros((9, 9)))
    assert show(blank, blank).inner_text("#verdict") == "Neither run made a fixation."


def test_two_runs_share_colours_pyramid_and_unit(show, record):
    plain = record(SelectiveTuning(fixations=1, orientations=(0, 90)))
    other = SelectiveTuning(fixations=1, orientations=(90, 45), layers=(187, 60, 30))
    page = show(plain, record(other, script=lambda sim: (sim.cue(140, 140, 30, 4), sim.run())))
    page.get_by_label("Pyramid", exact=True).first.select_option(label="edge 90")
    scrub(page, 2)
    assert page.get_by_label("Pyramid", exact=True).last.input_value() == "edge 90"
    left, right = (colour_at(page, "layer0", 85, 50, run) for run in (0, 1))
    assert left[0] < 100  # A quarter of the way up the scale that the other run's cue needs.
    np.testing.assert_allclose(left, right, atol=8)
    click(page, "layer1", 85, 50)
    for heading in page.locator(".unit h2").all_inner_texts():
        assert list(map(int, re.findall(r"\d+", heading))) == pytest.approx([85, 50, 1, 90], abs=3)
    page.get_by_label("Pyramid", exact=True).first.select_option(label="edge 0")
    drawn(page)
    assert page.locator(".unit .caption").last.inner_text() == "This run has no such unit."


def test_different_models_and_images_sit_side_by_side(show, record):
    page = show(record(SelectiveTuning(fixations=1)), record(SingularPlural(), SHAPES))
    assert "differ in more than their rules" in page.inner_text("#verdict")
    assert "187×187" in text(page, ".pair table")
    sweep(page)


def test_the_first_divergence_does_not_depend_on_which_signals_were_recorded(record):
    verdicts = []
    for signals in ("default", "layer*,competitions"):
        runs = {
            wta: record(SelectiveTuning(wta=wta, fixations=5), data.chelsea(), record=signals)
            for wta in ("decay", "direct-max")
        }
        verdicts.append(describe_pair(runs)["verdict"])
    assert verdicts[0] == verdicts[1]


def test_mirrored_lesions_and_films_that_begin_alike_are_blamed(record):
    model, blank = SelectiveTuning(fixations=2), np.ones_like(SCENE)
    halves = {"left": np.s_[:, :, :92], "right": np.s_[:, :, 95:]}
    lesioned = {
        name: record(model, script=lambda sim, half=half: (sim.ply(0).lesion(half), sim.run()))
        for name, half in halves.items()
    }
    assert "a script had intervened" in describe_pair(lesioned)["verdict"]
    films = {
        name: record(model, neurosim.Frames([blank, scene], [0, 20]))
        for name, scene in (("one", SCENE), ("other", SCENE[:, ::-1]))
    }
    found = describe_pair(films)
    assert "differ in more than their rules" in found["verdict"]
    assert found["differences"] == [["frames", "differ from step 20", "differ from step 20"]]


def test_a_flash_is_shown_from_its_first_selection_and_its_trace_is_named(show, record):
    blank = np.ones_like(SCENE)
    film = neurosim.Frames([blank, SCENE, blank, SCENE], [0, 20, 30, 150])
    recording = record(SelectiveTuning(), film)
    page = show(recording)
    assert 20 < steps(page)[0] < 30
    said = stories(page)
    assert "new frame" in said[22]
    gone = [
        ("trace of what has gone" in said[f.end_step], f.end_step < 150)
        for f in recording.fixations
    ]
    assert set(gone) == {(True, True), (False, False)}


def test_sentences_are_true_of_one_pyramid_of_priors_and_of_open_gates(show, record):
    recording = record(SelectiveTuning.preset("free-viewing", fixations=2, gating=0, theta=0.1))
    said = stories(show(recording))
    last = recording.fixations[1]
    assert f"({last.winners - 1:,} RFs won with it)" in said[last.end_step]
    assert "the priors applied, in layer2 its drive" in said[last.end_step]
    assert not [each for each in said if "gate" in each]


def test_an_old_recording_does_not_claim_to_know_how_many_lost(show):
    with neurosim.open(Path(__file__).parents[1] / "fixtures" / "fading-2.h5") as recording:
        results = [each for each in stories(show(recording)) if " won and " in each]
    assert results
    assert all("or more lost" in each for each in results)
