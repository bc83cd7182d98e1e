import hashlib
import subprocess
import sys
import tracemalloc

import h5py
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

import neurosim
from neurosim import InputError, SelectiveTuning, Simulation, wta
from neurosim.engine import Connection, Function, Network, Pool
from neurosim.recording import recorder
from tests.selective_tuning.oracles import decay_history


@pytest.fixture(scope="module", params=[{}, {"recovery": 30, "onset_gain": 2, "centre_prior": 1}])
def eventful(tmp_path_factory, request):
    """A run with every kind of change, and the live state of each of its steps."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("run") / "run.h5"
    model = SelectiveTuning(
        inhibition_width=90, noise=0.1, orientations=(0, 60, 135), **request.param
    )
    images = rng.random((30, 41), np.float32), rng.random((30, 41, 3), np.float32)
    with Simulation(model, images[0], path, seed=2**63 + 5) as sim:
        script = {
            9: lambda: sim.unit("inhibition", 0, 3, 4).clamp(0.7),
            40: lambda: sim.present(images[1]),
            60: lambda: sim.cue(10, 12, 6),
            80: lambda: sim.ply(0).lesion(np.s_[:, :9]),
            99: lambda: sim.ply(0).release(),
            150: lambda: sim.unit(2, 1, 3, 4).clamp(0.1),
        }
        live = {name: [] for name in sim.network.plies}
        while True:
            script.get(sim.now, lambda: None)()
            for name, frames in live.items():
                frames.append(sim.activation(name))
            if sim.finished:
                break
            sim.step()
        run = sim.run()
    with neurosim.open(path) as recording:
        yield recording, run, {name: np.array(frames) for name, frames in live.items()}, images


def test_any_step_read_back_equals_the_live_state(eventful):
    recording, run, live, _ = eventful
    assert recording.signals == list(live)
    for name, frames in live.items():
        np.testing.assert_array_equal(recording.signal(name), frames)
    for step in np.random.default_rng(0).permutation(run.steps + 1)[:60]:
        for layer in range(3):
            np.testing.assert_array_equal(
                recording.activation(layer, step), live[f"layer{layer}"][step]
            )


@given(st.data())
def test_any_slice_of_a_signal_equals_that_slice_of_the_live_state(eventful, choices):
    recording, _, live, _ = eventful
    name = choices.draw(st.sampled_from(list(live)))
    lazy = recording.signal(name)
    key = {}
    for dim, size in lazy.sizes.items():
        index = st.integers(0, size - 1)
        forward = st.slices(size).filter(lambda part: len(range(size)[part]))  # noqa: B023
        key[dim] = choices.draw(index | forward | st.lists(index, min_size=1, max_size=4))
    expected = xr.DataArray(live[name], dims=lazy.dims).isel(key)
    np.testing.assert_array_equal(lazy.isel(key), expected)


def test_the_file_holds_the_run_and_its_provenance(eventful):
    recording, run, _, images = eventful
    assert recording.fixations == run.fixations
    assert (recording.complete, recording.steps) == (True, run.steps)
    assert (recording.stop_reason, recording.seed) == (run.stop_reason, run.seed)
    assert SelectiveTuning(**recording.parameters) == run.model
    assert recording.versions["numpy"] == np.__version__
    assert (
        recording.stimulus_sha256 == hashlib.sha256(b"(30, 41)" + images[0].tobytes()).hexdigest()
    )
    np.testing.assert_array_equal(recording.stimulus(39), images[0])
    np.testing.assert_array_equal(recording.stimulus(40), images[1])
    events = recording.table("events").query("kind != 'restart'")
    assert events.kind.tolist() == ["clamp", "stimulus", "cue", "lesion", "release", "clamp"]
    assert events.step.tolist() == [9, 40, 60, 80, 99, 150]
    assert recording.table("steps").index.tolist() == list(range(run.steps + 1))


def test_other_tools_read_the_file(eventful):
    recording, run, _, _ = eventful
    with h5py.File(recording.path) as file:
        assert file["fixations/x"][:].tolist() == [fixation.x for fixation in run.fixations]
    with xr.open_datatree(recording.path, engine="h5netcdf") as tree:
        assert tree["fixations"].x.dims == ("fixation",)
        assert tree["stimulus"].image.dims == ("row", "y", "x")
        assert tree["steps"].stage.size == run.steps + 1


@pytest.mark.parametrize("changes", [{}, {"wta": "direct-max"}, {"rate": 0.05, "min_wta_steps": 9}])
@pytest.mark.parametrize("combine", ["teh", "tsotsos"])
def test_recording_never_changes_a_result(changes, combine, texture, tmp_path):
    model = SelectiveTuning(fixations=4, noise=0.2, combine=combine, **changes)
    plain = neurosim.run(model, texture)
    for index, record in enumerate(["default", "all", "layer2,zone*"]):
        run = neurosim.run(model, texture, tmp_path / f"{index}.h5", record=record)
        assert (run.fixations, run.steps) == (plain.fixations, plain.steps)
    with neurosim.open(tmp_path / "2.h5") as recording:
        assert recording.signals == ["layer2", "zone0", "zone1", "zone2"]
        assert recording.table("competitions").empty


def test_the_leading_losers_follow_the_paths_that_they_take_among_all(tmp_path):
    model = SelectiveTuning(fixations=1, rate=0.05, orientations=(0, 60))
    image = np.random.default_rng(3).random((24, 30))
    for record in ("default", "all"):
        neurosim.run(model, image, tmp_path / f"{record}.h5", record=record)
    with neurosim.open(tmp_path / "default.h5") as some, neurosim.open(tmp_path / "all.h5") as full:
        tables = some.table("competitions"), full.table("competitions")
        assert tables[0].entrants.tolist() == tables[1].competitors.tolist()
        assert tables[0].competitors.sum() < tables[1].competitors.sum() / 3
        for number, row in tables[1].iterrows():
            few, every = some.competition(number), full.competition(number)
            expected = decay_history(every[0].values, row.theta, rate=0.05)
            np.testing.assert_allclose(every, expected, atol=1e-9)
            np.testing.assert_array_equal(few, every[:, : few.shape[1]])
            assert few.won.sum() == row.winners


def test_a_network_of_ones_own_is_recorded(tmp_path):
    network, rng = Network(), np.random.default_rng(0)
    retina = network.ply("retina", (1, 6, 6), rng.random((1, 6, 6)))
    network.ply("pooled", (1, 3, 3)).connect(Pool(retina, 2))
    activity = rng.random(20)
    with neurosim.Recorder(network, tmp_path / "own.h5"):
        for rule in (wta.Decay(theta=0.05, rate=0.02, relative=False), wta.DirectMax()):
            network.process(network.hold(rule.competition(activity)))
        network.step(200)
    with neurosim.open(tmp_path / "own.h5") as recording:
        np.testing.assert_array_equal(recording.activation("retina", 0), retina.activation)
        for number, result in enumerate(
            [wta.decay(activity, 0.05, rate=0.02), wta.direct_max(activity)]
        ):
            np.testing.assert_array_equal(recording.competition(number).sortby("x"), result.history)


def test_plies_and_connections_that_are_added_later_are_recorded(texture, tmp_path):
    with Simulation(SelectiveTuning(recovery=9), texture, tmp_path / "run.h5") as sim:
        network = sim.network
        first = network.ply("first", (8, 5, 5)).connect(Pool(sim.ply(1)))
        probes = [sim.probe(first), sim.probe(sim.ply(1))]
        sim.step(30)
        second = network.ply("second", sim.ply(1).shape, 0.5)
        second.fade(4)
        sim.ply(1).connect(Function(lambda own: own / 10, second))
        sim.process(network.compete(first, wta.Decay(rate=0.02)))
        probes += [sim.probe(second), sim.probe(first, "gate")]
        sim.step(60)
    with neurosim.open(tmp_path / "run.h5") as recording:
        for name, probe in zip(("first", "layer1", "second", "first_gate"), probes, strict=True):
            np.testing.assert_array_equal(recording.signal(name)[probe.steps], probe.values)
        np.testing.assert_array_equal(recording.stored("first").x, first.x.centre)


class Squared(Pool):
    def compute(self, changed):
        units, values = super().compute(changed)
        return units, values**2


class Leaking(Connection):
    state = None

    def compute(self, changed):
        self.state = np.zeros(self.target.shape, np.float32) if self.state is None else self.state
        self.state += (self.sources[0].activation - self.state) / 3
        return None, self.state


@pytest.mark.parametrize("kind", [Pool, Squared, Leaking])
def test_a_users_connection_is_recorded_as_it_ran(kind, tmp_path):
    network = Network()
    gate = network.gate(network.ply("gated", (1, 6, 6)))
    gate.fade(5)
    probe = network.probe(network.ply("own", (1, 6, 6)).connect(kind(gate)))
    with neurosim.Recorder(network, tmp_path / "own.h5"):
        network.step(9)
    with neurosim.open(tmp_path / "own.h5") as recording:
        np.testing.assert_array_equal(recording.signal("own"), probe.values)


FORKED = """
import multiprocessing, sys, neurosim
recording = neurosim.open(sys.argv[1])
def read(name):
    return [float(recording.stored(name).at(step).sum()) for step in range(0, recording.steps, 7)]
with multiprocessing.get_context("fork").Pool(4) as pool:
    assert pool.map(read, recording.signals, 1) == list(map(read, recording.signals))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_forked_workers_can_share_an_open_recording(eventful):
    subprocess.run([sys.executable, "-c", FORKED, eventful[0].path], check=True)


def test_a_recording_that_is_still_being_written_shows_more_when_reopened(
    texture, tmp_path, monkeypatch
):
    monkeypatch.setattr("neurosim.recording.recorder.COMMIT_SECONDS", 0)
    with Simulation(SelectiveTuning(), texture, tmp_path / "run.h5") as sim:
        opened = []
        for _ in range(2):
            sim.step(20)
            opened.append((neurosim.open(sim.path), sim.now, sim.activation(2)))
        for recording, step, live in opened:
            with recording:
                assert (recording.steps, recording.complete) == (step, False)
                np.testing.assert_array_equal(recording.activation(2, step), live)


def test_the_file_is_far_smaller_than_a_frame_a_step(tmp_path):
    sim = Simulation(SelectiveTuning(), neurosim.stimuli.square_and_hexagon(), tmp_path / "run.h5")
    run = sim.run()
    dense = run.steps * sum(sim.activation(layer).nbytes for layer in range(3))
    assert run.path.stat().st_size < dense / 20


def test_a_film_with_fading_is_far_smaller_too_and_exact(tmp_path):
    film = [data.camera()[shift : shift + 400 : 4, ::4] for shift in range(0, 100, 25)]
    with Simulation(SelectiveTuning(), neurosim.Frames(film), tmp_path / "run.h5") as sim:
        probes = [sim.probe(sim.ply(layer), keep=1000) for layer in range(3)]
        run = sim.run()
    with neurosim.open(run.path) as recording:
        for layer, probe in enumerate(probes):
            np.testing.assert_array_equal(recording.signal(layer), probe.values)
    assert run.path.stat().st_size < sum(probe.values.nbytes for probe in probes) / 20


def test_memory_does_not_grow_with_the_recording(texture, tmp_path):
    # Without the inhibition that gives them, the layers are stored in full, in a large file.
    model = SelectiveTuning(recovery=20, fixations=None)
    sim = Simulation(model, texture, tmp_path / "run.h5", record="layer*,zone*")
    sim.step(100)
    tracemalloc.start()
    sim.step(2500)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    sim.close()
    assert peak < 4 * recorder.BUFFER_BYTES < sim.path.stat().st_size / 2


def test_an_existing_file_is_kept_until_a_forced_run_succeeds(texture, tmp_path):
    path, model = tmp_path / "run.h5", SelectiveTuning(fixations=2)
    path.write_text("precious")
    with pytest.raises(InputError, match="--force"):
        neurosim.run(model, texture, path)
    with pytest.raises(ZeroDivisionError) as failure, Simulation(model, texture, path, force=True):
        _ = 1 / 0
    assert path.read_text() == "precious"
    (draft,) = set(tmp_path.iterdir()) - {path}
    assert str(draft) in failure.value.__notes__[0]
    draft.unlink()
    neurosim.run(model, texture, path, force=True)
    assert list(tmp_path.iterdir()) == [path]
    with neurosim.open(path) as recording:
        assert recording.complete


def test_an_interrupted_run_says_so_and_keeps_its_fixations(texture, tmp_path):
    sim = Simulation(SelectiveTuning(), texture, tmp_path / "run.h5")

    def interrupt():
        yield sim.env.timeout(60)
        raise KeyboardInterrupt

    sim.process(interrupt())
    with pytest.raises(KeyboardInterrupt):
        sim.run()
    with neurosim.open(tmp_path / "run.h5") as recording:
        assert (recording.complete, recording.stop_reason) == (False, "interrupted")
        assert recording.fixations == sim.fixations != []


ENDLESS = """
import sys, time, numpy, neurosim
image = numpy.random.default_rng(0).random((40, 52), numpy.float32)
sim = neurosim.Simulation(neurosim.SelectiveTuning(recovery=20, fixations=None), image, sys.argv[1])
sim.step(100)
time.sleep(0.3)
sim.step()
print(len(sim.fixations), flush=True)
sim.run()
"""


def test_a_killed_run_opens_and_holds_what_was_committed(texture, tmp_path):
    command = [sys.executable, "-c", ENDLESS, tmp_path / "run.h5"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        committed = int(child.stdout.readline())
        child.kill()
    with neurosim.open(tmp_path / "run.h5") as recording:
        assert not recording.complete
        assert len(recording.fixations) >= committed > 0
        sim = Simulation(SelectiveTuning(**recording.parameters), texture)
        sim.step(recording.steps)
        assert recording.fixations == sim.fixations
        np.testing.assert_array_equal(recording.activation(0, recording.steps), sim.activation(0))
    (tmp_path / "cut.h5").write_bytes((tmp_path / "run.h5").read_bytes()[:50_000])
    with pytest.raises(InputError, match="damaged"):
        neurosim.open(tmp_path / "cut.h5")


def test_files_that_are_not_ours_to_read_are_explained(eventful, tmp_path):
    whole = eventful[0].path.read_bytes()
    (tmp_path / "text.h5").write_text("hello")
    (tmp_path / "cut.h5").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "newer.h5").write_bytes(whole)
    with h5py.File(tmp_path / "newer.h5", "r+") as file:
        file.attrs["format_version"] = 99
    h5py.File(tmp_path / "foreign.h5", "w").close()
    messages = {
        "absent": "no file",
        "text": "not a recording",
        "cut": "damaged",
        "newer": "newer neurosim",
        "foreign": "not one that",
    }
    for name, message in messages.items():
        with pytest.raises(InputError, match=message):
            neurosim.open(tmp_path / f"{name}.h5")
