"""An append-only HDF5 file that survives being killed.

The whole layout is built first and moved into place. The file is then opened in HDF5's
single-writer mode, in which metadata reaches the disk in an order that is always readable. From
there on rows are only appended, each piece with its checksum. A commit flushes them and then writes
each table's row count. Readers believe those counts alone.
"""

import errno
import io
import json
import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import ArrayLike

from neurosim.core.arrays import Array
from neurosim.core.files import check_output, draft_of, move_into_place
from neurosim.recording.format import BULKY, CHECKSUMS, INDEXED, PIECE_BYTES, Columns, checksum

# netCDF's name for a dimension that has no values of its own.
_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable."
_VERSION = "v110"  # The oldest file format with single-writer mode.
_SPARE_BYTES = 2_000_000


def text(values: ArrayLike, dtype: str = "S") -> Array:
    """Encode strings as fixed-width UTF-8, since single-writer mode allows no variable width."""
    values = np.ascontiguousarray(values, str)
    codes = values.view(np.uint32).reshape(values.size, values.itemsize // 4)
    if codes.max(initial=0) < 128:  # NumPy's own encoding costs a Python call for each string.
        encoded = codes.astype(np.uint8).view(f"S{codes.shape[1]}").ravel().astype(dtype)
    else:
        encoded = np.strings.encode(values).astype(dtype)
    return encoded.astype(h5py.string_dtype("utf-8", encoded.itemsize))


def scale(group: h5py.Group, name: str, values: Array) -> h5py.Dataset:
    """Add a fixed axis."""
    dataset = group.create_dataset(name, data=values)
    dataset.make_scale(name)
    return dataset


def growing(
    group: h5py.Group, name: str, dtype: str, chunk: int, row: tuple[int, ...] = ()
) -> h5py.Dataset:
    """Add an empty dataset whose first axis grows."""
    stored = h5py.string_dtype("utf-8", int(dtype[1:])) if dtype[0] == "S" else dtype
    return group.create_dataset(
        name, (0, *row), stored, maxshape=(None, *row), chunks=(chunk, *row), fill_time="never"
    )


def bare_dimension(group: h5py.Group, name: str) -> h5py.Dataset:
    """Add a growing axis that only counts rows, and takes no space."""
    dataset = growing(group, name, "i1", 1 << 20)
    dataset.make_scale(_BARE_DIMENSION)
    return dataset


def add_table(file: h5py.File, name: str, columns: Columns) -> None:
    """Add a group with one dataset for each column."""
    group = file.create_group(name, track_order=True)
    chunk = 4096 if name in BULKY else 256
    datasets = [growing(group, column, dtype, chunk) for column, dtype in columns.items()]
    if name in INDEXED:
        axis = datasets.pop(0)
        axis.make_scale(next(iter(columns)))
    else:
        axis = bare_dimension(group, "row")
    for dataset in datasets:
        dataset.dims[0].attach_scale(axis)


class Store:
    """The file of one run.

    Parameters
    ----------
    header
        The run's provenance, which must be fit for JSON.
    build
        Adds the layout to an empty file and returns the names of the groups that will grow.
    begin
        Appends the rows that the file must never be without.

    Attributes
    ----------
    path
        Where the file is now. If it is to replace another, that is a draft name until `close`.
    rows
        How many rows each table has been given.
    """

    def __init__(
        self,
        path: Path,
        force: bool,
        header: Mapping[str, Any],
        build: Callable[[h5py.File], list[str]],
        begin: Callable[["Store"], None],
    ) -> None:
        self._target = path = check_output(path, force)
        self.path = draft_of(path)
        # In memory, because HDF5 can crash if a write fails while it is creating datasets.
        layout = io.BytesIO()
        with h5py.File(layout, "w", libver=(_VERSION, _VERSION)) as file:
            self.rows = dict.fromkeys([*build(file), "checksums"], 0)
            add_table(file, "checksums", CHECKSUMS)
            written = json.dumps({**header, "tables": list(self.rows)}).encode()
            self._header = np.frombuffer(written, np.uint8)
            scale(file, "header", self._header)
            group = file.create_group("committed")
            counts = group.create_dataset("rows", data=self._counts())
            counts.dims[0].attach_scale(scale(group, "table", text([*self.rows, "crc32"])))
            self._use(file)
            begin(self)
            self.commit()
        try:
            self.make_room(0)
            self.path.write_bytes(layout.getvalue())
            if not (force and path.exists()):
                move_into_place(self.path, path, force)
                self.path = path
        except BaseException as error:
            error.add_note(f"nothing was recorded in {path}")
            self.path.unlink(missing_ok=True)
            raise
        access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
        access.set_libver_bounds(h5py.h5f.LIBVER_V110, h5py.h5f.LIBVER_V110)
        access.set_cache(0, 0, 0, 0)  # Appended rows are never read back.
        access.set_file_locking(False, True)  # Many clusters' disks have no locks.
        # Opening in this mode, and not switching to it, leaves no moment that a kill could spoil.
        mode = h5py.h5f.ACC_RDWR | h5py.h5f.ACC_SWMR_WRITE
        self._use(h5py.File(h5py.h5f.open(os.fsencode(self.path), mode, access)))

    def _use(self, file: h5py.File) -> None:
        self._file = file
        self._datasets: dict[str, h5py.h5d.DatasetID] = {}
        self._checksums: list[tuple[int, int, int]] = []

    def append(self, table: str, columns: Mapping[str, ArrayLike]) -> None:
        """Add rows to a table. They count once they are committed."""
        start, arrays = self.rows[table], {}
        for name, values in columns.items():
            dtype = self._dataset(table, name).dtype
            is_text = dtype.kind == "S"
            arrays[name] = text(values, dtype.str) if is_text else np.asarray(values, dtype, "C")
        count = len(next(iter(arrays.values())))
        if count == 0:
            return
        if table != "checksums":
            number, ordered = list(self.rows).index(table), [arrays[n] for n in sorted(arrays)]
            piece = max(1, count * PIECE_BYTES // sum(array.nbytes for array in ordered))
            for first in range(0, count, piece):
                crc = checksum(array[first : first + piece] for array in ordered)
                self._checksums.append((number, start + min(first + piece, count), crc))
        if table not in INDEXED:
            self._dataset(table, "row").set_extent((start + count,))
        for name, array in arrays.items():
            dataset, row = self._dataset(table, name), array.shape[1:]
            dataset.set_extent((start + count, *row))
            space = dataset.get_space()
            space.select_hyperslab((start, *(0 for _ in row)), array.shape)
            dataset.write(h5py.h5s.create_simple(array.shape), space, array)
        self.rows[table] += count

    def commit(self) -> None:
        """Make everything appended so far visible to readers."""
        if self._checksums:
            self.append("checksums", dict(zip(CHECKSUMS, np.array(self._checksums).T, strict=True)))
            self._checksums = []
        self._file.flush()
        self._dataset("committed", "rows").write(h5py.h5s.ALL, h5py.h5s.ALL, self._counts())
        self._file.flush()

    def _counts(self) -> Array:
        """Give each table's rows, and then the checksum of the header and those."""
        counts = np.array(list(self.rows.values()), np.int64)
        return np.append(counts, checksum([self._header, counts]))

    def close(self, succeeded: bool) -> None:
        """Close the file. After a success it replaces any file that it was meant to."""
        if not succeeded:
            # On a full disk closing fails too, and would hide the first error.
            with suppress(OSError, RuntimeError):
                self._file.close()
            return
        self._file.close()
        if self.path != self._target:
            move_into_place(self.path, self._target, force=True)
            self.path = self._target

    def _dataset(self, table: str, column: str) -> h5py.h5d.DatasetID:
        name = f"{table}/{column}"
        if name not in self._datasets:
            self._datasets[name] = h5py.h5d.open(self._file.id, name.encode())
        return self._datasets[name]

    def make_room(self, size: int) -> None:
        """Raise an error if so many bytes would leave no room to close the file properly."""
        if shutil.disk_usage(self.path.parent).free < size + _SPARE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self.path))
