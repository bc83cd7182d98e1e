"""Interrupts, damaged caches, disks that fail or have no locks, and consoles that lack letters."""

import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image

import neurosim
from neurosim import SelectiveTuning, viewer
from neurosim.cli import COMMANDS
from neurosim.recording.signal_log import runs_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")
IMAGE = np.random.default_rng(0).integers(0, 256, (24, 32), np.uint8)
NEUROSIM = [sys.executable, "-m", "neurosim"]


def call(*command, largest_file=None, cwd=None, **environment):
    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    return subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        preexec_fn=None if largest_file is None else limit,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
    )


def test_an_interrupt_in_a_compiled_loop_stays_an_interrupt():
    units = np.arange(0, 20_000_000, 2)
    runs_of(units[:9])
    usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            signal.setitimer(signal.ITIMER_REAL, 0.002)
            runs_of(units)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_says_only_that(number, tmp_path):
    Image.fromarray(IMAGE).save(tmp_path / "i.png")
    endless = "run", "i.png", "--set", "recovery=15", "--fixations", "none", "--out", "r.h5"
    # Tests that run in the background would hand down their ignoring of Ctrl-C.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "preexec_fn": heed}
    with subprocess.Popen([*NEUROSIM, *endless], **options) as process:
        while not (tmp_path / "r.h5").exists() and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.1)
        process.send_signal(number)
        said = process.communicate(timeout=60)[1].decode()
    assert (process.returncode, "Traceback" in said) == (130, False)
    assert "neurosim: interrupted" in said


SWALLOWED = """
import signal, sys, time
from neurosim.cli import console, run

class Doomed:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

def in_a_destructor(options):
    Doomed()
    for _ in range(1000):
        time.sleep(0.01)

def as_another_error(options):
    try:
        signal.raise_signal(signal.SIGTERM)
    except KeyboardInterrupt:
        pass
    if sys.argv[2] == "as_another_error":
        raise ImportError
    for _ in range(1000):
        time.sleep(0.01)

in_silence = as_another_error
run.execute = globals()[sys.argv[2]]
console()
"""


@pytest.mark.parametrize("how", ["in_a_destructor", "as_another_error", "in_silence"])
def test_an_interrupt_that_a_library_swallows_still_stops_the_command(how):
    done = call(sys.executable, "-c", SWALLOWED, "run", how)
    assert (done.returncode, done.stderr) == (130, "neurosim: interrupted\n")


KERNELS = """
import pathlib, sys
from neurosim.core.jit import kernel

@kernel
def twice(x):
    return 2 * x

def total(n):
    return twice(n) + 1

def damage(kind, ending):
    for path in pathlib.Path(sys.argv[1]).rglob(ending):
        whole = path.read_bytes()
        path.write_bytes({
            "empty": b"",
            "cut": whole[: len(whole) // 2],
            "garbled": whole[:200] + b"\\xcc" * 300 + whole[500:],
        }[kind])

def written():
    return [path.stat().st_mtime_ns for path in sorted(pathlib.Path(sys.argv[1]).rglob("*.nb?"))]

assert kernel(total)(20) == 41
for kind in sys.argv[2:]:
    for ending in ("*.nbi", "*.nbc"):
        damage(kind, ending)
        assert kernel(total)(20) == 41
        mended = written()
        assert kernel(total)(20) == 41
        assert mended and written() == mended
"""


@pytest.mark.parametrize(
    ("damage", "largest_file"), [(("empty", "cut", "garbled"), None), ((), 0), ((), 3000)]
)
def test_a_damaged_cache_is_mended_and_a_full_one_done_without(damage, largest_file, tmp_path):
    (tmp_path / "loops.py").write_text(KERNELS)
    command = sys.executable, tmp_path / "loops.py", tmp_path / "cache", *damage
    done = call(*command, largest_file=largest_file, NUMBA_CACHE_DIR=tmp_path / "cache")
    assert (done.returncode, done.stderr) == (0, "")


NO_LOCKS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
int flock(int file, int operation) { errno = CODE; return -1; }
int fcntl64_(int file, int command, void *argument) {
    if (command == F_SETLK || command == F_SETLKW) { errno = CODE; return -1; }
    return ((int (*)(int, int, ...))dlsym(RTLD_NEXT, "fcntl"))(file, command, argument);
}
__asm__(".globl fcntl, fcntl64; .set fcntl, fcntl64_; .set fcntl64, fcntl64_");
"""
ALL_THAT_WRITES = """
import fcntl, neurosim, pytest
from neurosim.cli import main

with open("i.png") as file, pytest.raises(OSError):
    fcntl.lockf(file, fcntl.LOCK_SH)
for command in [
    "run i.png --fixations 2 --out r.h5",
    "export r.h5 --out r.nc",
    "export r.h5 --out r.hdf5",
    "sweep sweep.toml --out swept --workers 1",
]:
    assert main(command.split()) == 0, command
"""


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("code", [37, 524])
def test_a_disk_without_locks_works(code, tmp_path):
    (tmp_path / "locks.c").write_text(NO_LOCKS)
    build = "cc", "-shared", "-fPIC", f"-DCODE={code}", "locks.c", "-o", "locks.so", "-ldl"
    subprocess.run(build, cwd=tmp_path, check=True)
    Image.fromarray(IMAGE).save(tmp_path / "i.png")
    (tmp_path / "sweep.toml").write_text('images = ["i.png"]\nrecordings = true')
    done = call(
        sys.executable, "-c", ALL_THAT_WRITES, cwd=tmp_path, LD_PRELOAD=tmp_path / "locks.so"
    )
    assert done.returncode == 0, done.stderr
    with neurosim.open(tmp_path / "r.h5") as recording:
        assert recording.complete


FAILING_EXPORTS = """
import resource, sys
from neurosim.cli import main

assert main(["export", "r.h5", "--out", "whole.nc"]) == 0
whole = len(open("whole.nc", "rb").read())
sizes = 0, 900, 20_000, whole // 2, whole - 1
for name, size in [("a.hdf5", 900), *(("a.nc", size) for size in sizes)]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, -1))
    assert main(["export", "r.h5", "--out", name]) == 2, (name, size)
"""


def test_an_export_whose_write_fails_says_so_and_leaves_nothing(tmp_path):
    neurosim.run(SelectiveTuning(fixations=2), IMAGE, tmp_path / "r.h5")
    done = call(sys.executable, "-c", FAILING_EXPORTS, cwd=tmp_path)
    assert (done.returncode, done.stderr.count(f"File too large: '{tmp_path}")) == (0, 6), (
        done.stderr
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["r.h5", "whole.nc"]


EVERY_HELP = """
import contextlib, sys
from neurosim.cli import console

for command in sys.argv[1:]:
    sys.argv[1:] = [*command.split(), "--help"]
    with contextlib.suppress(SystemExit):
        console()
"""


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_help_is_readable_on_a_console_that_lacks_greek(encoding):
    done = call(sys.executable, "-c", EVERY_HELP, "", *COMMANDS, PYTHONIOENCODING=encoding)
    assert (done.stderr, done.stdout.count("usage:")) == ("", 1 + len(COMMANDS))
    assert "threshold theta" in done.stdout


@pytest.mark.parametrize("stem", [os.fsdecode(b"caf\xe9"), "café", "実験"])
def test_a_file_name_in_any_script_or_encoding_can_be_drawn(stem, cli):
    Image.fromarray(IMAGE).save(f"{stem}.png")
    neurosim.run(SelectiveTuning(fixations=1), f"{stem}.png", f"{stem}.h5")
    with neurosim.open(f"{stem}.h5") as recording:
        figure = viewer.overview(recording)
        viewer.save(figure, f"{stem}.pdf")  # A missing letter warns, and warnings are errors.
        viewer.write_page(recording, f"{stem}.html")
    spelt = stem.encode("ascii", "backslashreplace").decode().replace("\\udc", "\\x")
    assert figure.get_suptitle().split(".h5")[0] in (stem, spelt)
    assert ("caf\\xe9" if "\udce9" in stem else stem) in Path(f"{stem}.html").read_text("utf-8")


def test_a_letter_that_the_font_lacks_comes_from_one_that_has_it(tmp_path):
    figure = matplotlib.figure.Figure()
    figure.suptitle("\N{MATHEMATICAL SCRIPT CAPITAL A}")  # matplotlib's STIX fonts have it.
    viewer.save(figure, tmp_path / "a.png")
    (title,) = figure.findobj(Text)
    assert (len(title.get_text()), len(title.get_fontfamily())) == (1, 2)
