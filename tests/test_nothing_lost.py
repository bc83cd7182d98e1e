"""Recordings survive kills, full disks and races, and old files keep opening."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

import neurosim
from neurosim import SelectiveTuning, Simulation, SingularPlural

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
FIXTURES = Path(__file__).parent / "fixtures"
IMAGE = np.random.default_rng(0).integers(0, 256, (24, 32), np.uint8)
ENDLESS = SelectiveTuning(recovery=15, fixations=None, steps=20_000)


def assert_is_a_true_beginning(path):
    """Check that a recording is incomplete, and that all it holds is what the run did."""
    with neurosim.open(path) as recording:
        assert not recording.complete
        sim = Simulation(ENDLESS, IMAGE)
        sim.step(recording.steps)
        assert recording.fixations == sim.fixations
        np.testing.assert_array_equal(recording.stored(0).at(recording.steps), sim.activation(0))
        if recording.count("competitions"):
            assert recording.competition(recording.table("competitions").index[-1]).any()
        return len(recording.fixations)


# One warm process forks each victim, since starting Python a hundred times would take minutes.
KILLER = """
import os, random, signal, sys, time
import neurosim
from neurosim.recording import recorder
from tests.test_nothing_lost import ENDLESS, IMAGE

folder, number, tries = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
neurosim.run(ENDLESS.replace(steps=30), IMAGE, folder + "/warm.hdf")
recorder.COMMIT_SECONDS = 0.002  # So that many kills fall inside a commit.
random.seed(number)
signal.signal(signal.SIGINT, signal.default_int_handler)
for n in range(tries):
    path = f"{folder}/{n}.h5"
    if (pid := os.fork()) == 0:
        try:
            neurosim.run(ENDLESS, IMAGE, path)
        finally:
            os._exit(0)
    while not os.path.exists(path):
        time.sleep(0.0005)
    time.sleep(random.uniform(0, 0.06))
    os.kill(pid, number)
    os.waitpid(pid, 0)
"""


@posix
@pytest.mark.parametrize(("name", "tries"), [("SIGKILL", 100), ("SIGINT", 40)])
def test_a_run_killed_at_a_random_moment_opens_and_keeps_its_fixations(name, tries, tmp_path):
    command = [sys.executable, "-c", KILLER, tmp_path, str(getattr(signal, name).value), str(tries)]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[1], timeout=120)
    kept = [assert_is_a_true_beginning(tmp_path / f"{n}.h5") for n in range(tries)]
    assert sum(kept) > 0


def command_line(tmp_path, *arguments):
    Image.fromarray(IMAGE).save(tmp_path / "image.png")
    return [sys.executable, "-m", "neurosim", "run", tmp_path / "image.png", *arguments]


@posix
@pytest.mark.parametrize("megabytes", [0.02, 3, 9.5])
def test_writes_that_fail_leave_the_old_result_and_a_readable_draft(megabytes, tmp_path):
    import resource

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(megabytes * 1e6),) * 2)

    old = neurosim.run(ENDLESS.replace(steps=30), IMAGE, tmp_path / "run.h5").path.read_bytes()
    settings = (
        "--set",
        "recovery=15",
        "--fixations",
        "none",
        "--out",
        tmp_path / "run.h5",
        "--force",
    )
    done = subprocess.run(
        command_line(tmp_path, *settings), preexec_fn=limit, capture_output=True, text=True
    )
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    assert "too large" in done.stderr
    assert (tmp_path / "run.h5").read_bytes() == old
    drafts = list(tmp_path.glob("run.partial-*"))
    assert len(drafts) == (megabytes > 1)
    for draft in drafts:
        assert_is_a_true_beginning(draft)


def test_a_run_stops_short_of_a_full_disk(tmp_path, monkeypatch):
    path, usage = tmp_path / "run.h5", shutil.disk_usage(tmp_path)

    def small_disk(_):
        return usage._replace(free=20_000_000 - sum(f.stat().st_size for f in tmp_path.iterdir()))

    monkeypatch.setattr(shutil, "disk_usage", small_disk)
    with pytest.raises(OSError, match="No space left"):
        neurosim.run(ENDLESS, IMAGE, path)
    assert assert_is_a_true_beginning(path) > 0


@pytest.mark.parametrize("force", [False, True])
def test_two_runs_aimed_at_one_path_cannot_corrupt_it(force, tmp_path):
    arguments = "--out", tmp_path / "run.h5", "--json", "--set", "noise=1", *["--force"] * force
    commands = [command_line(tmp_path, *arguments, "--seed", str(seed)) for seed in (0, 1)]
    racers = [
        subprocess.Popen(c, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) for c in commands
    ]
    outputs = [racer.communicate()[0] for racer in racers]
    assert sorted(racer.returncode for racer in racers) == [0, 0 if force else 2]
    with neurosim.open(tmp_path / "run.h5") as recording:
        assert recording.complete
        reported = json.loads(outputs[recording.seed])["fixations"]
        assert list(map(asdict, recording.fixations)) == reported
    assert not list(tmp_path.glob("*partial*"))


def test_damage_anywhere_in_a_file_gives_a_message_and_no_traceback(cli, tmp_path):
    whole = neurosim.run(ENDLESS.replace(steps=40), IMAGE, "run.h5").path.read_bytes()
    statuses = []
    for start in np.random.default_rng(0).integers(0, 120_000, 25):
        Path("bad.h5").write_bytes(whole[:start] + b"\xa5" * 600 + whole[start + 600 :])
        status, _, err = cli("inspect", "bad.h5")
        statuses.append(status)
        assert status == 0 or "bad.h5" in err
    assert 2 in statuses


def everything_in(path):
    with neurosim.open(path) as recording:
        facts = "model parameters layout versions layers seed signals steps stop_reason fixations"
        found = [repr([getattr(recording, name) for name in facts.split()])]
        found += [recording.table(name).to_csv() for name in ("steps", "competitions", "events")]
        found.append(recording.stimulus().tobytes())
        for name in recording.signals:
            signal = recording.stored(name)
            found += [signal.read(np.arange(recording.steps + 1)).tobytes(), signal.x.tobytes()]
        numbers = recording.table("competitions").index
        return found + [recording.activities(number).tobytes() for number in numbers]


def test_a_flipped_bit_gives_the_right_values_or_says_that_the_file_is_damaged(tmp_path):
    model = SelectiveTuning(fixations=2, orientations=(0, 90), rate=0.2)
    path, bad = neurosim.run(model, IMAGE, tmp_path / "run.h5").path, tmp_path / "bad.h5"
    whole, truth, refused = np.fromfile(path, np.uint8), everything_in(path), 0
    rng = np.random.default_rng(0)
    # Most of a small file is room that is not used yet.
    for place in rng.choice(np.flatnonzero(whole), 120):
        flipped = whole.copy()
        flipped[place] ^= 1 << int(rng.integers(8))
        flipped.tofile(bad)
        try:
            assert everything_in(bad) == truth
        except neurosim.InputError as error:
            refused += "damaged" in str(error) or pytest.fail(str(error))
    assert refused > 60


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*.h5")), ids=lambda path: path.name)
def test_recordings_from_every_release_open_whole(path):
    with np.load(path.with_suffix(".npz")) as live, neurosim.open(path) as recording:
        assert recording.complete
        assert list(map(asdict, recording.fixations)) == json.loads(str(live["fixations"]))
        np.testing.assert_array_equal(recording.stimulus(recording.steps), live["stimulus"])
        for name in json.loads(str(live["signals"])):
            sums = recording.signal(name).values.sum(axis=(1, 2, 3), dtype=float)
            np.testing.assert_allclose(sums, live[name], rtol=1e-12)
        for number, row in recording.table("competitions").iterrows():
            assert recording.competition(number).won.sum() == row.winners
            assert (row.winners > 0) == (row.outcome == "settled")


def test_competitors_of_format_1_keep_their_stored_order():
    path = FIXTURES / "selective-tuning-1.h5"
    with neurosim.open(path) as recording, h5py.File(path) as file:
        shown = [recording.competition(n).x for n in recording.table("competitions").index]
        assert np.concatenate(shown).tolist() == file["competitions/competitors/x"][:].tolist()


def test_weights_from_every_release_still_name_shapes():
    scene = neurosim.stimuli.scatter([neurosim.stimuli.single("cross", "large")]).image
    (fixation,) = neurosim.run(SingularPlural(weights=FIXTURES / "weights-1.npz"), scene).fixations
    assert fixation.shape == "cross"
