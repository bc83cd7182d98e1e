"""Reading a recording, without needing to know how it is stored."""

from __future__ import annotations

import html
from contextlib import AbstractContextManager
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from neurosim.core.arrays import Array, Doubles, Floats, Ints, Mask, ranges
from neurosim.core.errors import InputError, unknown_name
from neurosim.core.files import PathLike, located, replacing, same_file
from neurosim.models.fixations import Fixation
from neurosim.recording.fixation_table import from_columns
from neurosim.recording.format import PLANES
from neurosim.recording.signals import Signal, Signals
from neurosim.recording.tables import File, Tables
from neurosim.recording.version1 import Version1
from neurosim.recording.version2 import Version2

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

_TABLES = {
    "fixations": "fixations",
    "steps": "steps",
    "competitions": "competitions/index",
    "events": "events",
    "frames": "frames",
}
_PASS = 2


def open(path: PathLike) -> Recording:
    """Open a recording, finished or not. Use it in a `with` block, or close it."""
    return Recording(path)


class Recording:
    """A recorded run, from `neurosim.open`. In Jupyter it shows a summary of itself.

    Attributes
    ----------
    complete, stop_reason, steps
        Whether the run reached a stop condition, why it ended, and its last step.
    model, seed
        What was run. A network of your own has neither.
    image_shape
        The input image's height and width.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = located(path)
        self._file = File(self.path)
        try:
            self.format_version = self._file.version
            self._tables = {1: Version1, 2: Version2}.get(self.format_version, Tables)(self._file)
            with self._file.reading():
                self._read_header()
        except BaseException:
            self._file.close()
            raise

    def _read_header(self) -> None:
        header, count = self._tables.header, self.count("steps")
        self.model: str | None = header.get("model")
        self.seed = int(header["seed"]) if "seed" in header else None
        self.stimulus_sha256: str | None = header.get("stimulus_sha256")
        self.image_shape = tuple(int(size) for size in header.get("image_shape", ()))
        self._signals = Signals(self._tables)
        self.first_step = int(self._tables.read("steps", 0, 1)["step"][0]) if count else 0
        self.steps = self.first_step + max(count - 1, 0)
        run = self._tables.decoded("run")
        self.complete = bool(run["complete"].any())
        self.stop_reason = str(next(iter(run["stop_reason"]), "killed, or still running"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = self.stop_reason if self.complete else f"incomplete: {self.stop_reason}"
        return f"<Recording {self.path}: {self.count('fixations')} fixations, {state}>"

    def _repr_html_(self) -> str:
        from neurosim.recording.summary import as_html

        if not self._file.close.alive:
            return html.escape(f"{self!r} (closed)")
        shapes = {name: self.stored(name).shape for name in self.signals}
        return as_html(self, self.model, self.parameters, shapes)

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def writing(self, path: PathLike, force: bool) -> AbstractContextManager[Path]:
        """Give a draft of a file made from this recording, which may never replace it."""
        if same_file(path, self.path):
            raise InputError(f"{path} is the recording itself; choose another name")
        return replacing(path, force)

    @property
    def parameters(self) -> dict[str, Any]:
        """The model's parameters. A network of your own has none."""
        return deepcopy(dict(self._tables.header.get("parameters", {})))

    @property
    def layout(self) -> dict[str, Any]:
        """What followed from the parameters and the image, such as `working_size`."""
        return deepcopy(dict(self._tables.header.get("layout", {})))

    @property
    def versions(self) -> dict[str, str]:
        """The versions of neurosim and its libraries that made the recording."""
        return dict(self._tables.header["versions"])

    @property
    def layers(self) -> list[str]:
        """The names of the model's layers, from the bottom up."""
        return list(self._tables.header.get("layers", []))

    @property
    def signals(self) -> list[str]:
        """The names of the recorded plies."""
        return list(self._signals.names)

    @property
    def steady(self) -> bool:
        """Whether the stimulus stayed the same, and no recorded signal faded."""
        return self.count("frames") < 2 and bool(
            (self._tables.read("changes/index")["factor"] == 1).all()
        )

    @property
    def fixations(self) -> list[Fixation]:
        """The fixations, as the run gave them."""
        return list(self._fixations)

    @cached_property
    def _fixations(self) -> list[Fixation]:
        header, columns = self._tables.header, self._tables.decoded("fixations")
        with self._file.reading():
            return from_columns(header["fixation_type"], header["fixation_fields"], columns)

    def table(self, name: str) -> pd.DataFrame:
        """Give `fixations`, `steps`, `competitions`, `events` or `frames` as a DataFrame."""
        import pandas as pd

        frame = pd.DataFrame(self._tables.decoded(_stored_table(name)))
        frame = frame.drop(columns=list(self._tables.internal), errors="ignore")
        key = name.removesuffix("s")
        return frame.set_index(key).sort_index() if key in frame else frame

    def count(self, table: str) -> int:
        """Give the number of rows in a table."""
        return self._tables.rows[_stored_table(table)]

    def stimulus(self, step: int = 0) -> Floats:
        """Give the latest image presented at or before a step, as (y, x) or (y, x, 3)."""
        frames, read = self._frames, self._tables.read
        frame = np.searchsorted(frames["step"], self._step(step), "right") - 1
        if frame < 0:
            raise InputError(f"{self.path} holds no stimulus")
        first, count = frames["first_plane"][frame], frames["planes"][frame]
        planes: Floats = read(PLANES, first, first + count)["image"].copy()
        if runs := frames["runs"][frame]:
            first = frames["first_run"][frame]
            changed = ranges(*read("changes/runs", first, first + runs).values())
            first = frames["first_value"][frame]
            planes.put(changed, read("changes/values", first, first + changed.size)["value"])
        return planes[0] if count == 1 else np.moveaxis(planes, 0, 2)

    def stored(self, layer: int | str) -> Signal:
        """Give a signal's axes and plain-array reader, by layer number or by name."""
        if not isinstance(layer, str):
            if not -len(self.layers) <= layer < len(self.layers):
                raise InputError(f"there is no layer {layer}; use 0 to {len(self.layers) - 1}")
            layer = self.layers[layer]
        if layer not in self.signals:
            raise InputError(
                f"{self.path} has no signal {layer!r}; it has {', '.join(self.signals) or 'none'}"
            )
        return self._signals[layer]

    def attended(self) -> Signal | None:
        """Give the signal that marks each fixation's places, if the model has one.

        It is kept whether or not it was asked for, except before format 3.
        """
        layout = self._tables.header.get("layout", {})
        older = "zone0" if "channels" in layout else "gate" if "windowed" in layout else None
        name = layout.get("pass_zone", older if older in self.signals else None)
        return self._signals[name] if name else None

    def signal(self, layer: int | str, fixation: int | None = None) -> xr.DataArray:
        """Give a signal as a lazy array of (step, feature, y, x). Only slices are read.

        With `fixation`, it has only the steps that lead from the fixation before to that one.

        Its coordinates `y` and `x` are in pixels of the image.
        """
        return self._labelled(self.stored(layer), fixation)

    def drive(self, layer: int | str, fixation: int | None = None) -> xr.DataArray:
        """Give, as `signal` does, what a layer's inputs gave it before any gate or clamp."""
        return self._labelled(self.stored(layer).drive, fixation)

    def trace(self, layer: int | str, feature: int | str, y: int, x: int) -> xr.DataArray:
        """Give one unit's activation at every step. `y` and `x` index the layer, not the image."""
        stored = self.stored(layer)
        if isinstance(feature, str):
            if feature not in stored.features:
                raise unknown_name("feature", feature, stored.features)
            feature = stored.features.index(feature)
        if not all(-n <= i < n for i, n in zip((feature, y, x), stored.shape, strict=True)):
            raise InputError(
                f"{stored.name} has no unit {feature, y, x}; its (feature, y, x) is {stored.shape}"
            )
        return self.signal(layer).isel(feature=feature, y=y, x=x).load()

    def fixation_steps(self, index: int) -> range:
        """Give the steps after the fixation before, up to the one at which this is complete."""
        end = self.fixation(index).end_step
        index %= len(self._fixations)
        start = self._fixations[index - 1].end_step + 1 if index else self.first_step
        return range(min(start, end), end + 1)

    def activation(self, layer: int | str, step: int) -> xr.DataArray:
        """Give a layer, or any signal by name, at one step, as (feature, y, x)."""
        return self.signal(layer).isel(step=self._step(step) - self.first_step).load()

    def pass_zone(self, fixation: int, layer: int = 0) -> Mask:
        """Give the units of a layer, as (y, x), that won in any pyramid for a fixation."""
        zone = self.stored(f"zone{layer}").at(self.fixation(fixation).end_step)
        return np.asarray((zone == _PASS).any(axis=0))

    def fixation(self, index: int) -> Fixation:
        """Give one fixation, counting from 0."""
        if not -len(self._fixations) <= index < len(self._fixations):
            raise InputError(
                f"there is no fixation {index}; the run has {len(self._fixations)}, counted from 0"
            )
        return self._fixations[index]

    def competition(self, number: int) -> xr.DataArray:
        """Give a competition's activities as (step, competitor): winners first, then by drive.

        `number` is an index of ``table("competitions")``. Each competitor is labelled with `won`,
        its first `drive`, and its place and size in its layer: `feature`, `y`, `x`, `length`,
        `thickness`.
        """
        import xarray as xr

        row = self._competition(number)
        history, members = self._ranked(row)
        coords = {name: ("competitor", values) for name, values in members.items()}
        steps = row["start_step"] + np.arange(len(history))
        facts = {name: value for name, value in row.items() if name not in self._tables.internal}
        dims = "step", "competitor"
        return xr.DataArray(history, {"step": steps, **coords}, dims, "activity", attrs=facts)

    def activities(self, number: int) -> Doubles:
        """Give the values of `competition` as a plain array, which is quicker."""
        return self.ranked(number)[0]

    def ranked(self, number: int) -> tuple[Doubles, dict[str, Array]]:
        """Give the values and the labels of `competition` as plain arrays."""
        return self._ranked(self._competition(number))

    def _ranked(self, row: dict[str, Any]) -> tuple[Doubles, dict[str, Array]]:
        first = row["first_competitor"]
        members = self._tables.read("competitions/competitors", first, first + row["competitors"])
        history, members["won"] = self._tables.history(row)
        del members["activity"]
        order = self._tables.ranking(members)
        return history[:, order], {name: values[order] for name, values in members.items()}

    def _competition(self, number: int) -> dict[str, Any]:
        found = np.flatnonzero(self._competitions["competition"] == number)
        if found.size == 0:
            raise InputError(f"there is no competition {number}; see table('competitions')")
        return {name: values[found[0]].item() for name, values in self._competitions.items()}

    def _labelled(self, signal: Signal, fixation: int | None) -> xr.DataArray:
        from neurosim.recording.labelled import labelled

        whole = labelled(signal, *self._time, self.parameters.get("ms_per_step"))
        if fixation is None:
            return whole
        steps = self.fixation_steps(fixation)
        return whole.sel(step=slice(steps.start, steps.stop - 1))

    @cached_property
    def _frames(self) -> dict[str, Array]:
        return self._tables.read("frames")

    @cached_property
    def _competitions(self) -> dict[str, Array]:
        return self._tables.decoded("competitions/index")

    @cached_property
    def _time(self) -> tuple[Ints, Ints]:
        steps = self._tables.read("steps")
        return steps["step"], steps["fixation"]

    def _step(self, step: int) -> int:
        if not isinstance(step, int | np.integer) or not self.first_step <= step <= self.steps:
            raise InputError(f"there is no step {step}; use {self.first_step} to {self.steps}")
        return int(step)


def _stored_table(name: str) -> str:
    if name not in _TABLES:
        raise unknown_name("table", name, _TABLES)
    return _TABLES[name]
