"""Signals as dense netCDF-4."""

import json
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from fnmatch import fnmatchcase
from math import prod

import h5netcdf
import h5py
import numpy as np
from tqdm import tqdm

from neurosim.core.errors import InputError, unknown_name
from neurosim.core.files import PathLike
from neurosim.recording.reader import Recording
from neurosim.recording.sink import Sink

BLOCK_BYTES = 16_000_000
SPARE_BYTES = 50_000_000  # Left free on the disk, which also covers the file's own structure.


def chosen_signals(recording: Recording, patterns: Sequence[str] | str | None = None) -> list[str]:
    """Give the signals that match names or patterns; by default, the layers, or else all."""
    known = recording.signals
    if not known:
        raise InputError(f"{recording.path} holds no signals; run it again without --record")
    if not patterns:
        return [name for name in recording.layers if name in known] or known
    patterns = [p.strip() for p in patterns.split(",")] if isinstance(patterns, str) else patterns
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in known):
            raise unknown_name("signal", pattern, known)
    return [name for name in known if any(fnmatchcase(name, pattern) for pattern in patterns)]


def dense_bytes(
    recording: Recording, signals: Sequence[str] | str | None = None, fixation: int | None = None
) -> int:
    """Give the size of the values that `to_netcdf` would write."""
    units = sum(prod(recording.stored(name).shape) for name in chosen_signals(recording, signals))
    return 4 * units * len(_steps(recording, fixation))


def to_netcdf(
    recording: Recording,
    path: PathLike,
    signals: Sequence[str] | str | None = None,
    fixation: int | None = None,
    force: bool = False,
) -> None:
    """Write signals at every step, or at those of one fixation, a block of steps at a time.

    Signal NAME becomes a variable of (step, NAME_feature, NAME_y, NAME_x).

    The values are float32. The coordinate `fixation` is the one being worked on, and the attributes
    hold the run's provenance. A file that the disk cannot hold is refused, and a block is 16 MB.
    """
    names, steps = chosen_signals(recording, signals), np.array(_steps(recording, fixation))
    size = dense_bytes(recording, signals, fixation)
    with recording.writing(path, force) as draft:
        free = shutil.disk_usage(draft.parent).free
        if size + SPARE_BYTES > free:
            raise InputError(
                f"{path} would take {size / 1e9:,.2f} GB, and its disk has {free / 1e9:,.2f} GB "
                "free; choose fewer --signals, or one --fixation"
            )
        with (
            Sink(draft) as sink,
            ExitStack() as closing,
            tqdm(total=size, unit="B", unit_scale=True, delay=2, disable=None) as progress,
        ):
            with sink.writing():
                file = h5netcdf.File(sink, "w")
                closing.callback(sink.writing()(file.close))
                _describe(file, recording, steps)
                variables = [_add_signal(file, recording, name) for name in names]
            for signal, variable in zip(map(recording.stored, names), variables, strict=True):
                block = max(1, BLOCK_BYTES // (4 * prod(signal.shape)))
                for first in range(0, steps.size, block):
                    values = signal.read(steps[first : first + block]).reshape(-1, *signal.shape)
                    with sink.writing():
                        variable[first : first + len(values)] = values
                    progress.update(values.nbytes)


def _steps(recording: Recording, fixation: int | None) -> range:
    whole = range(recording.first_step, recording.steps + 1)
    return whole if fixation is None else recording.fixation_steps(fixation)


def _describe(file: h5netcdf.File, recording: Recording, steps: np.ndarray) -> None:
    file.dimensions["step"] = steps.size
    file.create_variable("step", ("step",), data=steps)
    worked_on = recording.table("steps").fixation.loc[steps].to_numpy()
    file.create_variable("fixation", ("step",), data=worked_on)
    file.attrs.update(complete=int(recording.complete), stop_reason=recording.stop_reason)
    file.attrs["versions"] = json.dumps(recording.versions)
    if recording.model:
        file.attrs.update(model=recording.model, parameters=json.dumps(recording.parameters))
        file.attrs.update(seed=np.uint64(recording.seed or 0), layout=json.dumps(recording.layout))
        file.attrs["stimulus_sha256"] = recording.stimulus_sha256


def _add_signal(file: h5netcdf.File, recording: Recording, name: str) -> h5netcdf.Variable:
    signal, safe = recording.stored(name), name
    # A network of your own may have a ply called "step", or "a_x" beside "a".
    while any(safe + end in file.variables for end in ("", "_feature", "_y", "_x")):
        safe += "_"
    features = np.array(signal.features, h5py.string_dtype())
    axes = {f"{safe}_feature": features, f"{safe}_y": signal.y, f"{safe}_x": signal.x}
    for axis, values in axes.items():
        file.dimensions[axis] = values.size
        coordinate = file.create_variable(axis, (axis,), data=values)
        if values is not features:
            coordinate.attrs["units"] = "px"
    variable = file.create_variable(safe, ("step", *axes), "f4")
    variable.attrs.update(long_name=name, coordinates="fixation")
    return variable
