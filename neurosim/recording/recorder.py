"""Streaming a network's history to a file while it runs."""

import hashlib
import json
import os
import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path
from time import monotonic
from types import TracebackType
from typing import Any, Self

import h5py
import numba
import numpy as np
import PIL
import simpy

import neurosim
from neurosim.core.arrays import Floats
from neurosim.core.errors import unknown_name
from neurosim.core.files import PathLike
from neurosim.core.interrupts import uninterrupted
from neurosim.core.parameters import without_folders
from neurosim.engine import Network, Observer, Ply
from neurosim.models.attention import Attention
from neurosim.models.fixations import Fixation
from neurosim.models.model import Model
from neurosim.recording import fixation_table, format, store
from neurosim.recording.competition_log import CompetitionLog
from neurosim.recording.signal_log import SignalLog
from neurosim.recording.stimulus_log import StimulusLog, add_planes
from neurosim.wta import Competition

COMMIT_SECONDS = 0.25
BUFFER_BYTES = 4_000_000


@dataclass(frozen=True)
class RunInfo:
    """What a model's run adds to the recording of its network."""

    model: Model
    seed: int
    image: Floats
    shape: tuple[int, int]
    attention: Attention


class Recorder(Observer):
    """Records a network from now on. `Simulation` makes one; so can a network of your own.

    Parameters
    ----------
    signals
        Names or patterns of the plies to keep. Each must match one now, and takes in any made
        later. "competitions" counts as a name, and keeps those that start from now on.
    force
        Replace `path` if it exists, once this recording has been closed without an error.
    """

    def __init__(
        self,
        network: Network,
        path: PathLike,
        signals: Sequence[str] = ("*",),
        force: bool = False,
        info: RunInfo | None = None,
    ) -> None:
        self._network = network
        known = [*network.plies, "competitions"]
        for pattern in signals:
            if not any(fnmatchcase(name, pattern) for name in known):
                raise unknown_name("signal", pattern, known)

        def wanted(name: str) -> bool:
            return any(fnmatchcase(name, pattern) for pattern in signals)

        kind = info.attention.fixation_type if info else Fixation
        self._fields = fixation_table.field_types(kind)
        pass_zone = info.attention.layout.get("pass_zone") if info else None
        self._signals = SignalLog(list(network.plies.values()), wanted, pass_zone)
        self._competitions = CompetitionLog() if wanted("competitions") else None
        self._fixations = info.attention.fixations if info else []
        self._fixation = 0
        self._steps: list[tuple[int, str, int]] = []
        self._events: list[tuple[int, str, str]] = []
        self._stimuli = StimulusLog()
        self._last_step = network.now
        self._broken, self._closed = False, True
        self._committed_at = -np.inf
        if info:
            self.stimulus(info.image)
        try:
            with uninterrupted():
                header = _provenance(info) | {"fixation_type": kind.__name__}
                build = partial(self._build, header, info)
                details = {"fixation_fields": self._fields, "formulas": self._signals.formulas}
                self._store = store.Store(
                    Path(path), force, header | details, build, self._signals.describe
                )
                self._closed = False
                network.observe(self)
                self.step_ended(network.now)
        except BaseException as error:
            self._signals.stop()
            self.close(error=error)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close(error=error)

    def stimulus(self, image: Floats) -> None:
        """Keep a stimulus that is presented at this step."""
        self._stimuli.add(self._network.now, image)

    def ply_added(self, ply: Ply) -> None:
        self._signals.add(ply)

    def competition_started(self, competition: Competition) -> None:
        if self._competitions:
            self._competitions.start(competition, self._network.now, len(self._fixations))

    def competition_stepped(self, competition: Competition) -> None:
        if self._competitions:
            self._competitions.update(competition, self._network.now)

    def competition_ended(self, competition: Competition) -> None:
        if self._competitions:
            self._competitions.end(competition)

    def event(self, kind: str, detail: str) -> None:
        self._events.append((self._network.now, kind, detail))

    def step_ended(self, step: int) -> None:
        if self._signals.formulas:
            self._signals.end_step()
        new = self._fixations[self._fixation :]
        fixation_table.check(new, self._fields)
        self._steps.append((step, self._network.stage, self._fixation))
        self._fixation += len(new)
        due = monotonic() - self._committed_at >= COMMIT_SECONDS
        if due or self._pending_bytes() >= BUFFER_BYTES:
            self._commit()

    def close(
        self,
        stop_reason: str = "closed",
        complete: bool = True,
        error: BaseException | None = None,
        replace: bool = True,
    ) -> None:
        """Write what remains. After an `error` the file is marked incomplete.

        Then, or without `replace`, any file that it was to replace is kept.
        """
        if self._closed:
            return
        with uninterrupted():
            self._closed = True
            self._network.observers.remove(self)
            self._signals.stop()
            if self._competitions:
                self._competitions.end_all()
            failure = error
            try:
                self._commit()
            except OSError as refusal:
                failure = error or refusal
            try:
                if not self._broken:
                    reason = _reason(failure) if failure else stop_reason
                    with self._writing():
                        self._append("run", [(complete and not failure, self._last_step, reason)])
            finally:
                self._store.close(succeeded=replace and not (failure or self._broken))
            if failure:
                failure.add_note(f"the incomplete recording is {self._store.path}")
                if failure is not error:
                    raise failure

    def _pending_bytes(self) -> int:
        competitions = self._competitions.pending_bytes if self._competitions else 0
        return self._signals.pending_bytes + self._stimuli.pending_bytes + competitions

    def _commit(self) -> None:
        if self._broken:
            return
        self._store.make_room(self._pending_bytes())
        with self._writing():
            self._signals.flush(self._store)
            if self._competitions:
                self._competitions.flush(self._store)
            self._stimuli.flush(self._store)
            self._append("events", self._events)
            self._append("steps", self._steps)
            self._last_step = self._steps[-1][0] if self._steps else self._last_step
            self._events, self._steps = [], []
            self._append_fixations()
        self._committed_at = monotonic()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Commit what a block appends. If it fails, the last commit stands, and is the last."""
        with uninterrupted():
            self._broken = True
            try:
                yield
                self._store.commit()
            except (OSError, RuntimeError) as error:
                code = re.search(r"errno = (\d+)", str(error))
                cause = os.strerror(int(code[1])) if code else error
                raise OSError(f"cannot write the recording: {cause}") from error
            self._broken = False

    def _append(self, table: str, rows: Sequence[tuple[object, ...]]) -> None:
        if rows:
            columns = map(np.array, zip(*rows, strict=True))
            self._store.append(table, dict(zip(format.TABLES[table], columns, strict=True)))

    def _append_fixations(self) -> None:
        written = self._store.rows["fixations"]
        new = self._fixations[written : self._fixation]
        if new and new[-1].pending and not self._closed:
            new.pop()
        if new:
            numbers = {"fixation": written + np.arange(len(new))}
            self._store.append("fixations", numbers | fixation_table.to_columns(new, self._fields))

    def _build(self, header: dict[str, Any], info: RunInfo | None, file: h5py.File) -> list[str]:
        # For other tools. Our reader takes these from the header, which has a checksum.
        for name, value in header.items():
            file.attrs[name] = json.dumps(value) if isinstance(value, dict | list) else value
        tables = {**format.TABLES, "fixations": fixation_table.columns_of(self._fields)}
        for name, columns in tables.items():
            store.add_table(file, name, columns)
        file["fixations"].attrs.update(NX_class="NXdata", signal="onset_step", axes="fixation")
        if info is None:
            return list(tables)
        add_planes(file, info.image, info.shape)
        return [*tables, format.PLANES]


def _provenance(info: RunInfo | None) -> dict[str, Any]:
    header = {
        "format": format.FORMAT,
        "format_version": format.FORMAT_VERSION,
        "versions": _versions(),
    }
    if info is None:
        return header
    digest = hashlib.sha256(repr(info.image.shape).encode())
    digest.update(info.image.data)
    return header | {
        "model": info.model.name,
        "parameters": without_folders(info.model.as_json()),
        "seed": info.seed,
        "layers": [layer.name for layer in info.attention.layers],
        "layout": json.loads(json.dumps(info.attention.layout, default=lambda each: each.tolist())),
        "image_shape": info.shape,
        "stimulus_sha256": digest.hexdigest(),
    }


def _reason(failure: BaseException) -> str:
    interrupted = isinstance(failure, KeyboardInterrupt)
    return "interrupted" if interrupted else f"failed: {type(failure).__name__}"


@cache
def _versions() -> dict[str, str]:
    libraries = {module.__name__: module.__version__ for module in (np, numba, simpy, h5py, PIL)}
    own = {"neurosim": neurosim.__version__, "python": platform.python_version()}
    return own | libraries
