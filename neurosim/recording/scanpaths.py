"""Fixations in the formats of spreadsheets, MultiMatch and pysaliency."""

import io
import json
from math import inf

import h5py
import numpy as np

from neurosim.core.errors import InputError
from neurosim.core.files import PathLike
from neurosim.core.interrupts import uninterrupted
from neurosim.core.tables import write_csv
from neurosim.models.fixations import Fixation, GazeFixation, reported
from neurosim.recording.reader import Recording


def to_csv(recording: Recording, path: PathLike, force: bool = False) -> None:
    """Write a row for each fixation, with its number and all its fields."""
    header = ["fixation", *recording.table("fixations").columns]
    rows = [{"fixation": index, **reported(each)} for index, each in enumerate(recording.fixations)]
    with recording.writing(path, force) as draft:
        write_csv(draft, header, rows)


def scanpath(recording: Recording) -> list[Fixation]:
    """Give the fixations that are at a place, which in a trial not all are."""
    return [each for each in recording.fixations if reported(each)["x"] is not None]


def to_multimatch(
    recording: Recording, path: PathLike, seconds_per_step: float | None = None, force: bool = False
) -> float:
    """Write MultiMatch's TSV. Returns the seconds a step.

    A duration is the fixation's `duration_ms` if it has one, and otherwise its `steps`.
    """
    seconds = _seconds(recording, seconds_per_step)
    rows = [
        {"start_x": each.x, "start_y": each.y, "duration": _duration(recording, each, seconds)}
        for each in scanpath(recording)
    ]
    with recording.writing(path, force) as draft:
        write_csv(draft, ["start_x", "start_y", "duration"], rows, "\t")
    return seconds


def to_pysaliency(
    recording: Recording, path: PathLike, seconds_per_step: float | None = None, force: bool = False
) -> float:
    """Write one scanpath as pysaliency's `FixationTrains`, with onsets as its times.

    With a retina, they are the eye's landings, and each has a `duration`. Returns the seconds a
    step.
    """
    seconds, fixations = _seconds(recording, seconds_per_step), scanpath(recording)
    rows = [(each.x, each.y, _span(recording, each)[0] * seconds) for each in fixations]
    if not rows:
        raise InputError(
            f"{recording.path} has no fixations at any place, and pysaliency needs at least one"
        )
    attributes = {}
    if isinstance(fixations[0], GazeFixation):
        attributes["duration"] = [_duration(recording, each, seconds) for each in fixations]
    contents = io.BytesIO()  # HDF5 can crash if a write to a disk fails.
    with uninterrupted(), h5py.File(contents, "w") as file:
        # Every release of pysaliency reads version 1.0 of its format.
        header = {
            "type": "FixationTrains",
            "version": "1.0",
            "__attributes__": json.dumps([*attributes]),
        }
        file.attrs.update({name: np.bytes_(text) for name, text in header.items()})
        file.update(attributes)
        file.attrs["seconds_per_step"] = seconds
        for name, values in zip(("xs", "ys", "ts"), np.array(rows, float).T, strict=True):
            file[f"train_{name}"] = values[None]
        file["train_ns"], file["train_subjects"] = np.zeros((2, 1), np.int64)
    with recording.writing(path, force) as draft:
        draft.write_bytes(contents.getvalue())
    return seconds


def _span(recording: Recording, fixation: Fixation) -> tuple[int, float]:
    """Give the first step and the steps of the eye's stay or, with no eye, of the selection."""
    if not isinstance(fixation, GazeFixation):
        return fixation.onset_step, fixation.steps
    if fixation.duration_ms is None:
        return fixation.end_step, recording.steps - fixation.end_step
    return fixation.end_step, fixation.duration_ms / recording.parameters["ms_per_step"]


def _duration(recording: Recording, fixation: Fixation, seconds: float) -> float:
    return float(f"{_span(recording, fixation)[1] * seconds:.12g}")


def _seconds(recording: Recording, chosen: float | None) -> float:
    if chosen is None and "ms_per_step" not in recording.parameters:
        raise InputError(f"{recording.path} gives no time for a step; pass --seconds-per-step")
    seconds = recording.parameters["ms_per_step"] / 1000 if chosen is None else chosen
    if not 0 < seconds < inf:
        raise InputError(f"seconds per step must be above 0, not {seconds}")
    return float(seconds)
