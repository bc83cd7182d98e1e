"""Fits, their files, and the two commands."""

import json
import tomllib
from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import neurosim
from neurosim import InputError, Participant
from neurosim.analysis import Experiment, fit, fit_files, participant, read_trials, summarise
from neurosim.analysis.fitting import Fit, block_errors
from neurosim.stimuli import SearchTask
from neurosim.wta import Decay, Leaky
from tests.manual import files

RULES = ["decay", "direct-max", "leaky"]
CONJUNCTION = {"task": ["conjunction"], "set_size": [2, 10]}
TRUTH = {"motor_ms": 300, "gain": 0.07, "lapses": 0.08}


@cache
def simulated():
    return Experiment("search", CONJUNCTION).run(2000, Participant(**TRUTH), seed=5)


def test_a_fit_recovers_the_parameters_that_made_the_data():
    found = fit("search", simulated(), Participant(), free=list(TRUTH), effort=0.03, workers=1)
    assert found.free["motor_ms"] == pytest.approx(300, abs=12)
    assert found.free["gain"] == pytest.approx(0.07, rel=0.1)
    assert found.free["lapses"] == pytest.approx(0.08, abs=0.02)
    errors = found.errors.loc["conjunction"]
    assert errors.held_out_rmse_ms < 2 * errors.halves_rmse_ms


def test_the_average_observer_is_fitted_and_not_the_pool():
    trials = simulated().query("set_size == 2")
    # These three average to the one who made the trials. Pooled, they are slower and wider.
    shifts = [(-80, trials[::4]), (-20, trials[1::4]), (100, trials)]
    pooled = pd.concat(own.assign(subject=shift, rt_ms=own.rt_ms + shift) for shift, own in shifts)
    start = Participant(**TRUTH | {"motor_ms": 350})
    found = fit("search", pooled, start, free="motor_ms", effort=0.01, workers=1)
    assert found.free["motor_ms"] == pytest.approx(300, abs=12)
    assert pooled.rt_ms.median() > trials.rt_ms.median() + 50


def test_a_users_rule_is_fitted_alike_on_any_number_of_cores(cli):
    Path("race.py").write_text(files()["race.py"])
    table = simulated().query("set_size == 2").drop(columns="task")
    theirs = table.assign(rt_ms=table.rt_ms / 1000, present=table.present.map({0: "no", 1: "yes"}))
    theirs.set_axis(["n", "target", "ok", "time"], axis=1).to_csv("own.csv", sep=";", decimal=",")
    names = "set_size=n", "present=target", "correct=ok", "rt_s=time"
    command = ["fit", "search", "own.csv", "--wta", "race.py:Race", "--set", "wta.threshold=1.1"]
    command += ["--free", "motor_ms,wta.threshold", "--condition", "task=conjunction"]
    command += ["--effort", 0.004, "--json", *(f"--column={name}" for name in names)]
    one, two = (json.loads(cli(*command, "--workers", n, "--out", f"{n}.toml")[1]) for n in (1, 2))
    assert one == two
    assert list(one["parameters"]) == ["motor_ms.conjunction", "wta.threshold"]
    assert one["parameters"]["motor_ms.conjunction"] < 370
    assert Path("2.png").stat().st_size > 10_000

    status, _, err = cli("trials", "search", "--fit", "2.toml")
    assert (status, "--wta file.py:Class" in err) == (2, True)
    who = participant("search", "race.py:Race", "2.toml")
    assert who.rule.threshold == one["parameters"]["wta.threshold"]


@pytest.mark.parametrize(
    "who",
    [
        Participant(theta=0.2, recovery=30, motor_ms={"feature": 1, "a b": 2}),
        Participant(wta=Decay(theta=0.3, relative=False)),
        Participant(wta=Leaky(threshold=0.5, leak=0.1)),
        Participant(wta="direct-max"),
    ],
)
def test_a_fits_file_gives_back_its_participant(who, tmp_path):
    fit_files.write(tmp_path / "fit.toml", SearchTask(), who, {})
    back = participant("search", fit=tmp_path / "fit.toml")
    assert (back.rule, back.as_json()) == (who.rule, who.as_json())


def test_a_rule_objects_own_values_win_over_the_fit():
    shipped = participant("search", "leaky")
    assert participant("search", Leaky(leak=0.1)).rule == shipped.rule.replace(leak=0.1)
    assert participant("search", Leaky(threshold=7)).rule.threshold == 7
    assert participant("search", Decay(theta=0.3)).rule.theta == 0.3
    assert participant("search", Decay(rate=2)).theta == participant("search").theta


def test_a_fits_file_never_runs_code(tmp_path):
    (tmp_path / "rule.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    named = f"wta = {f'{tmp_path}/rule.py:Rule'!r}\n"
    for text in (f"{named}[parameters]", f"wta = 'decay'\n[parameters]\n{named}"):
        (tmp_path / "fit.toml").write_text(text)
        with pytest.raises(InputError):
            participant("search", fit=tmp_path / "fit.toml")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("rule", RULES)
def test_the_shipped_search_fits_have_at_most_16_free_parameters(rule):
    file = tomllib.loads((fit_files.SHIPPED / f"search-{rule}.toml").read_text("utf-8"))
    fitted, default = participant("search", rule).as_json(), Participant(wta=rule).as_json()
    moved = {name for name in default if fitted[name] != default[name]}
    assert moved <= {name.replace("motor_ms.feature", "motor_ms") for name in file["fit"]["free"]}
    assert len(file["fit"]["free"]) <= 16


def test_the_shipped_fit_has_peoples_cueing_effects():
    summary = summarise(Experiment("cueing").run(6000), ["soa_ms", "valid"])
    benefit = -summary.mean_ms.unstack().diff(axis=1)[1]
    assert 41 <= benefit[100] <= 97
    assert -45 <= benefit[1000] <= -4
    assert -39 <= benefit[2500] <= 8
    assert summary.errors.between(5, 20).all()


def test_the_shipped_fit_is_near_the_trials_that_it_was_fitted_to(shared):
    task = SearchTask()
    people = summarise(
        read_trials(shared / "trials" / "search.csv", task.conditions), [*task.conditions]
    )
    errors = block_errors(task, summarise(Experiment(task).run(4000), [*task.conditions]), people)
    assert (errors.rmse_ms < pd.Series({"2-vs-5": 48, "conjunction": 21, "feature": 10})).all()
    assert errors.error_points.max() < 1.5


def test_trials_writes_the_table_and_records_the_row_that_it_names(cli):
    status, out, _ = cli(
        "trials", "cueing", "--trials", 5, "--out", "t.csv", "--record", 7, "--json"
    )
    table = pd.read_csv("t.csv")
    assert (status, list(table), len(table)) == (0, ["soa_ms", "valid", "correct", "rt_ms"], 30)
    assert [row["trials"] for row in json.loads(out)["conditions"]] == [5] * 6
    with neurosim.open("t-7.h5") as recording:
        assert recording.fixations[-1].rt_ms == pytest.approx(table.rt_ms[7], abs=0.05)
    before = Path("t.csv").read_bytes()
    assert cli("trials", "cueing", "--out", "t.csv")[0] == 2
    assert Path("t.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trials cueing --trials 0", "at least 1"),
        ("trials cueing --trials 9999999", "over the limit"),
        ("trials cueing --seed -1", "seed must be"),
        ("trials cueing --trials 2 --out t.csv --record 12", "from 0 to 11"),
        ("trials cueing --record 1", "add --out"),
        ("trials cueing --set gian=1", "did you mean 'gain'"),
        ("trials cueing --set task.contrast=2", "contrast = 2"),
        ("trials cueing --set ms_per_step=200", "lower ms_per_step"),
        ("trials search --set motor_ms.featur=1", "did you mean 'feature'"),
        ("trials cueing --fit search.toml", "a fit to the task search"),
        ("trials search --fit search.toml --wta leaky", "a fit of the rule decay"),
        ("trials search --fit data.csv", "not valid TOML"),
        ("fit search data.csv --out data.csv --force", "holds the trials"),
        ("fit search data.csv --out f.png", "the figure's name"),
        ("fit cueing data.csv --out f.toml", "soa_ms"),
        ("fit search data.csv --out f.toml --free gian", "did you mean 'gain'"),
        ("fit search data.csv --out f.toml --free motor_ms.feature", "no trials for"),
        ("fit search data.csv --out f.toml --free recovery", "give it a start"),
        ("fit search data.csv --out f.toml --free theta --wta leaky", "parameter to fit"),
        ("fit search data.csv --out f.toml --limits 5,1", "the least and the greatest"),
        ("fit search data.csv --out f.toml --set steps=2 --workers 1 --effort .01", "no correct"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(cli, arguments, message):
    simulated()[::20].to_csv("data.csv", index=False)
    fit_files.write("search.toml", SearchTask(), Participant(), {})
    status, _, err = cli(*arguments.split())
    assert (status, message in err) == (2, True), err
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "search.toml"]


def test_a_fit_of_format_1_still_opens():
    who = participant("search", fit=Path(__file__).parents[1] / "fixtures" / "fit-1.toml")
    assert (who.rule.threshold, who.motor_time("2-vs-5"), who.recovery) == (0.1977, 488.1, None)


def test_a_condition_takes_several_numbers_in_one_option_or_in_many(cli):
    options = "soa_ms=50,62.5", "soa_ms=[70]", "valid=1"
    out = cli("trials", "cueing", "--trials", 1, "--json", *(f"--condition={o}" for o in options))[
        1
    ]
    assert [row["soa_ms"] for row in json.loads(out)["conditions"]] == [50, 62.5, 70]


BRIEF = "trials", "cueing", "--condition", "soa_ms=100", "--trials", 3, "--out", "t.csv"


def test_a_failure_leaves_the_old_table_with_its_old_recordings(cli):
    assert "another time" not in cli(*BRIEF, "--record", 1)[2]
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cli(*BRIEF, "--seed", 1, "--force", "--record", 1, "--record", 6)[0] == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_trials_owns_up_to_other_luck_and_to_trials_with_no_response(cli):
    assert "another time" in cli(*BRIEF, "--wta", "random", "--record", 1, "--record", 4)[2]
    err = cli(*BRIEF, "--set", "steps=3", "--record", 1, "--force")[2]
    assert "6 had no response" in err
    assert "another time" not in err


def test_a_folder_that_cannot_be_written_in_is_found_before_the_fit(cli):
    Path("file").touch()
    status, _, err = cli("fit", "search", "unread.csv", "--out", "file/f.toml")
    assert status != 0
    assert "unread.csv" not in err


def test_a_block_called_free_does_not_displace_the_free_parameters(tmp_path):
    errors = pd.DataFrame({"rmse_ms": [1, 2]}, ["free", "forced"])
    Fit(SearchTask(), Participant(), {"gain": 1}, errors, None, None, 0).save(tmp_path / "f.toml")
    assert tomllib.loads((tmp_path / "f.toml").read_text())["fit"]["free"] == ["gain"]
