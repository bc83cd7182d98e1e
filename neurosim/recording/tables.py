"""Reading a recording's tables, and refusing any part that is damaged."""

import io
import json
import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from neurosim.core.arrays import Array, Doubles, Ints, Mask
from neurosim.core.errors import InputError
from neurosim.core.interrupts import raise_any_interrupt
from neurosim.recording.format import CHECKSUMS, FORMAT, FORMAT_VERSION, checksum

_PIECES_KEPT = 48


class _Source(io.RawIOBase):
    """A file as HDF5 is to see it.

    HDF5 refuses by name a file whose writer is at work or was killed, but not as a stream. Such a
    file can also be shorter than it says, with nothing committed lost, so the stream has no end.
    """

    def __init__(self, path: Path) -> None:
        self.file, self._place = path.open("rb", buffering=0), 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = 2**62 if whence == os.SEEK_END else offset
        return self._place

    def tell(self) -> int:
        return self._place

    def readinto(self, buffer: Any) -> int:
        if sys.platform == "win32":
            self.file.seek(self._place)
            count = self.file.readinto(buffer)
        else:  # Forked processes share the file's own position.
            count = os.preadv(self.file.fileno(), [buffer], self._place)
        if count < len(buffer):
            raise OSError("the file is cut short")
        self._place += count
        return count


class File:
    """An open recording of any version.

    Attributes
    ----------
    hdf5, version, counts
        The file, its format's version, and `committed/rows` as it was when it was opened.
    """

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"there is no file {path}; make a recording with `neurosim run --out`")
        self.path, source = path, _Source(path)
        self._open: list[Any] = [source.file]
        self.close = weakref.finalize(self, _close, self._open)
        try:
            if source.file.read(4) != b"\x89HDF":
                raise InputError(
                    f"{path} is not a recording, or is damaged; make one with `neurosim run --out`"
                )
            with self.reading():
                with h5py.File(source, "r") as hdf5:
                    if "format_version" not in hdf5.attrs or "committed" not in hdf5:
                        raise InputError(
                            f"{path} is an HDF5 file, but not one that `neurosim run` wrote"
                        )
                    self.version = int(hdf5.attrs["format_version"])
                    self.counts: Ints = hdf5["committed/rows"][:]
                # Opened anew, so that it reaches all that those counts do, if it is still growing.
                self.hdf5 = h5py.File(source, "r", rdcc_nbytes=0)
                self._open.append(self.hdf5)
            if self.version > FORMAT_VERSION:
                raise InputError(
                    f"{path} is from a newer neurosim (format {self.version}); upgrade"
                )
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Explain whatever goes wrong while the file is read."""
        if not self.close.alive:
            raise InputError(f"{self.path} is closed; read it inside the `with` block")
        try:
            yield
        except InputError:
            raise
        except SystemError as error:
            raise_any_interrupt(error)
            raise
        except (OSError, LookupError, RuntimeError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{self.path} is damaged, so run it again: {error}") from None


def _close(opened: list[Any]) -> None:
    for each in reversed(opened):
        each.close()


class Tables:
    """What a recording held at its last commit.

    Attributes
    ----------
    header
        The run's provenance.
    rows
        The number of rows in each table.
    internal
        The columns that only say where things are stored.
    """

    internal: tuple[str, ...] = (
        "first_competitor",
        "first_winner",
        "first_plane",
        "first_run",
        "runs",
        "first_value",
    )

    def __init__(self, file: File) -> None:
        self.file, self._datasets = file, dict[str, dict[str, h5py.Dataset]]()
        self._piece = lru_cache(_PIECES_KEPT)(self._read_piece)
        self._pieces: dict[str, tuple[Ints, Array]] = {}
        with file.reading():
            self.header, self.rows = self._read_header()

    def read(self, table: str, start: int = 0, stop: int | None = None) -> dict[str, Array]:
        """Give some rows of a table, by column. The arrays may be shared, and are read-only."""
        stop = self.rows[table] if stop is None else stop
        with self.file.reading():
            if start >= stop:
                return {name: each[:0] for name, each in self._columns(table).items()}
            edges = self._edges(table)
            first, last = edges.searchsorted((start, stop - 1), "right").tolist()
            pieces = [self._piece(table, piece) for piece in range(first - 1, last)]
        rows = slice(start - edges[first - 1], stop - edges[first - 1])
        if len(pieces) == 1:
            return {name: values[rows] for name, values in pieces[0].items()}
        joined = {name: np.concatenate([each[name] for each in pieces]) for name in pieces[0]}
        return {name: _sealed(values)[rows] for name, values in joined.items()}

    def decoded(self, table: str) -> dict[str, Array]:
        """Give a copy of a whole table, with its text as strings."""
        return {name: _decoded(values) for name, values in self.read(table).items()}

    def history(self, row: dict[str, Any]) -> tuple[Doubles, Mask]:
        """Give the activities, as (step, competitor), and the winners, for a competition's row."""
        first, count, start = row["first_competitor"], row["competitors"], row["start_step"]
        history = np.zeros((row["steps"] + 1, count))
        given = np.zeros(history.shape, np.int64)  # The step whose value is in force.
        history[0] = self.read("competitions/competitors", first, first + count)["activity"]
        updates = self._updates
        span = slice(*updates["step"].searchsorted([start, start + row["steps"]], "right"))
        if span.start < span.stop:
            firsts, counts = updates["first_value"][span], updates["values"][span]
            changes = self.read("competitions/values", firsts[0], firsts[-1] + counts[-1])
            who, when = (
                changes["competitor"] - first,
                (updates["step"][span] - start).repeat(counts),
            )
            own = (who >= 0) & (who < count)
            history[when[own], who[own]], given[when[own], who[own]] = (
                changes["value"][own],
                when[own],
            )
        won, winner = np.zeros(count, bool), row["first_winner"]
        won[
            self.read("competitions/winners", winner, winner + row["winners"])["competitor"] - first
        ] = True
        return np.take_along_axis(history, np.maximum.accumulate(given), 0), won

    def ranking(self, members: dict[str, Array]) -> Ints:
        """Give the order in which a competition's members are shown."""
        return np.lexsort((-members["drive"], ~members["won"]))

    @cached_property
    def _updates(self) -> dict[str, Array]:
        return self.read("competitions/updates")

    def _read_header(self) -> tuple[dict[str, Any], dict[str, int]]:
        hdf5 = self.file.hdf5
        text, counts = hdf5["header"][:], self.file.counts
        if checksum([text, counts[:-1]]) != counts[-1]:
            raise ValueError("its header or its counts of rows are not as they were written")
        header = json.loads(text.tobytes())
        if header["format"] != FORMAT:
            raise ValueError("it is of another format")
        rows = dict(zip(header["tables"], counts[:-1].tolist(), strict=True))
        sums = {name: hdf5["checksums"][name][: rows["checksums"]] for name in CHECKSUMS}
        for number, table in enumerate(header["tables"]):
            own = sums["table"] == number
            self._pieces[table] = np.append(0, sums["stop"][own]), sums["crc32"][own]
            edges = self._pieces[table][0]
            if table != "checksums" and (edges[-1] != rows[table] or (np.diff(edges) <= 0).any()):
                raise ValueError(f"the checksums of {table} do not cover it")
        return header, rows

    def _edges(self, table: str) -> Ints:
        """Give the rows at which a table's pieces begin, and at which the last ends."""
        return self._pieces[table][0]

    def _read_piece(self, table: str, piece: int) -> dict[str, Array]:
        rows = slice(*self._edges(table)[piece : piece + 2])
        columns = {name: _sealed(dataset[rows]) for name, dataset in self._columns(table).items()}
        self._check(table, piece, columns)
        return columns

    def _check(self, table: str, piece: int, columns: dict[str, Array]) -> None:
        if checksum(columns[name] for name in sorted(columns)) != self._pieces[table][1][piece]:
            raise ValueError(f"some of {table} is not as it was written")

    def _columns(self, table: str) -> dict[str, h5py.Dataset]:
        if table not in self._datasets:
            group = self.file.hdf5[table]
            datasets = {name: group[name] for name in group if name != "row"}
            self._datasets[table] = {n: d for n, d in datasets.items() if d.maxshape[0] is None}
        return self._datasets[table]


def _sealed(values: Array) -> Array:
    values.flags.writeable = False
    return values


def _decoded(values: Array) -> Array:
    if values.dtype.kind != "S":
        return values.copy()
    kinds, which = np.unique(values, return_inverse=True)
    return np.array([kind.decode(errors="ignore") for kind in kinds], str)[which]
