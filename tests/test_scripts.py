"""What scripts and notebooks do: sharing arrays, changing folder, and not tidying up."""

import contextlib
import copy
import gc
import pickle
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neurosim
from neurosim import InputError, SelectiveTuning, Simulation, SingularPlural
from neurosim.analysis import Sweep, gaze
from neurosim.sweeps.plan import Plan

MODEL = SelectiveTuning(fixations=2)


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch, texture):
    for name in ("work", "home", "elsewhere"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for folder in ("work", "home"):
        Image.fromarray(np.uint8(255 * texture)).save(tmp_path / folder / "a.png")
        np.save(tmp_path / folder / "prior.npy", np.eye(2))


@pytest.mark.parametrize("start", ["", "~/"])
def test_a_path_means_what_it_meant_when_it_was_given(start, tmp_path):
    model = MODEL.replace(location_prior=f"{start}prior.npy", steps=90)
    frames = neurosim.Frames([f"{start}a.png"] * 2, frame_steps=9)
    sim = Simulation(model, frames, f"{start}out/run.h5")
    with contextlib.chdir(tmp_path / "elsewhere"):
        run = sim.run()
        assert neurosim.run(model, frames).fixations == run.fixations != []
        with neurosim.open(run.path) as recording:
            assert recording.fixations == run.fixations
    assert run.path == tmp_path / ("home" if start else "work") / "out" / "run.h5"
    assert not Path("~").exists()


def test_recordings_and_exports_name_files_without_their_folders(tmp_path):
    model = MODEL.replace(location_prior=Path("prior.npy"), maps={"own": "a.png"})
    with neurosim.open(neurosim.run(model, "a.png", "run.h5").path) as recording:
        assert recording.parameters["location_prior"].startswith("prior.npy with sha256 ")
        neurosim.export.to_netcdf(recording, "run.nc", "layer2")
    for name in ("run.h5", "run.nc"):
        assert tmp_path.name.encode() not in Path(name).read_bytes()
    weights = Path(__file__).parent / "fixtures" / "weights-1.npz"
    assert SingularPlural(weights=weights).as_json()["weights"].startswith("weights-1.npz with")
    assert SingularPlural().as_json()["weights"] == "extended"


def test_later_edits_of_the_callers_arrays_are_not_seen(texture):
    prior, film = np.ones((2, 2)), np.array([texture, texture[::-1]])
    model, frames = MODEL.replace(location_prior=prior), neurosim.Frames(film, frame_steps=9)
    before = neurosim.run(model, frames).fixations
    prior[0], film[:] = 0, 0
    next(iter(frames))[:] = 0
    assert neurosim.run(model, frames).fixations == before != []


def test_a_map_function_that_works_in_place_harms_nothing(texture):
    def deviation(pixels):
        pixels -= pixels.mean()
        return abs(pixels)

    mine = texture.copy()
    with neurosim.open(
        neurosim.run(MODEL.replace(maps={"d": deviation}), mine, "a.h5").path
    ) as run:
        np.testing.assert_array_equal([mine, run.stimulus()], [texture, texture])


def test_nothing_that_is_handed_out_edits_its_owner(texture):
    model = MODEL.replace(feature_priors={"edge": 2}, location_prior=np.ones((2, 2)))
    with pytest.raises(InputError, match="replace"):
        model.feature_priors["edge"] = 3
    with pytest.raises(ValueError, match="read-only"):
        model.location_prior[0] = 0
    assert pickle.loads(pickle.dumps(model)).feature_priors == {"edge": 2}
    sim = Simulation(model, texture, "a.h5")
    sim.step(30)
    sim.fixations.clear()
    run = sim.run()
    with neurosim.open(run.path) as recording:
        for name in ("fixations", "signals", "layers", "layout", "parameters"):
            getattr(recording, name).clear()
            assert getattr(recording, name)
        assert recording.fixations == neurosim.run(model, texture).fixations


@pytest.mark.parametrize(("steps", "complete"), [(200, True), (9, False)])
def test_a_script_that_never_closes_loses_nothing(steps, complete):
    Path("run.h5").write_text("precious")
    script = (
        "import neurosim; model = neurosim.SelectiveTuning(fixations=2);"
        f"sim = neurosim.Simulation(model, 'a.png', 'run.h5', force=True); sim.step({steps})"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    (path,) = Path().glob("run.h5" if complete else "run.partial-*.h5")
    assert complete or Path("run.h5").read_text() == "precious"
    with neurosim.open(path) as recording:
        assert (recording.steps, recording.complete) == (steps, complete)


@pytest.mark.parametrize("out", [None, "run.h5"])
@pytest.mark.parametrize("model", [MODEL, SingularPlural(fixations=1)], ids=["st", "sp"])
def test_a_closed_simulation_can_be_read_and_is_freed_when_dropped(model, out):
    gc.disable()
    try:
        with Simulation(model, neurosim.Frames(["a.png"] * 3), out) as sim:
            probe = sim.probe(sim.unit(1, 0, 0, 0))
            sim.step(8)
        assert probe.values[-1] == sim.activation(1)[0, 0, 0]
        assert probe.target.inputs
        with pytest.raises(InputError, match="closed"):
            sim.ply(0).lesion()
        plies = weakref.WeakSet(sim.network.plies.values())
        del sim, probe
        assert not list(plies)
    finally:
        gc.enable()


def test_lazy_signals_take_xarrays_operations_until_the_file_is_closed():
    with neurosim.open(neurosim.run(MODEL, "a.png", "a.h5").path) as recording:
        lazy, loaded = recording.signal(2), recording.signal(2).load()
        for use in (copy.deepcopy, lambda s: s.sortby("feature"), lambda s: s.interp(x=20.0)):
            np.testing.assert_array_equal(use(lazy), use(loaded))
    with pytest.raises(InputError, match="closed"):
        lazy.load()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: neurosim.run(MODEL, np.ma.masked_less(np.eye(9), 1)), "masked"),
        (lambda: MODEL.replace(location_prior=np.ma.masked_less(np.eye(9), 1)), "masked"),
        (lambda: copy.copy(Simulation(MODEL, "a.png")), "cannot be copied"),
        (lambda: copy.deepcopy(Simulation(MODEL, "a.png")), "cannot be copied"),
        (lambda: neurosim.Training(min_step=0.5, max_step=0.1), "min_step"),
        (lambda: gaze.human_map(([1, 2, 3, 4], [5, 6, 7, 8]), (9, 9)), "pairs"),
        (lambda: Sweep(images=[]), "images"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


def test_a_sweep_takes_a_path_and_an_array_of_values():
    plan = Plan(Sweep(images=Path("a.png"), grid={"theta": np.linspace(0, 0.1, 3)}))
    assert [job.point for job in plan] == [{"theta": 0}, {"theta": 0.05}, {"theta": 0.1}]


def test_gaze_heeds_a_number_of_fixations_however_it_is_set(cli):
    Image.fromarray(np.uint8(255 * neurosim.stimuli.square_and_hexagon())).save("b.png")
    Path("fixations.csv").write_text("image,x,y\nb.png,50,50\nb.png,120,120")
    ways = [("--set", "fixations=2"), ("--fixations", 2), ()]
    one, other, usual = (cli("gaze", ".", "--json", *way)[1] for way in ways)
    assert one == other != usual


def test_a_path_in_a_users_own_parameter_is_recorded_by_name(tmp_path):
    class Tabled(neurosim.wta.DirectMax):
        table: Path
        others: tuple[str, ...] = ()

    rule = Tabled(table=tmp_path / "work" / "prior.npy", others=(str(tmp_path / "gone"), "/"))
    with neurosim.open(neurosim.run(MODEL.replace(wta=rule), "a.png", "run.h5").path) as recording:
        assert recording.parameters["wta.table"].startswith("prior.npy with sha256 ")
        assert recording.parameters["wta.others"] == ["gone", "/"]
    assert tmp_path.name.encode() not in Path("run.h5").read_bytes()
