"""A file for HDF5 to write, whose failures it never sees. It can crash if it does."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from neurosim.core.interrupts import uninterrupted


class Sink(io.FileIO):
    """A new file. A write that fails seems to succeed, until the end of the `writing` block."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "w+")
        self._failure: OSError | None = None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Let HDF5 work undisturbed, and then raise any failure."""
        try:
            with uninterrupted():
                yield
        except Exception:
            if self._failure is None:  # If not, HDF5 has only missed what it thought it wrote.
                raise
        if self._failure:
            raise self._failure

    def write(self, data: Any) -> int:
        left = whole = memoryview(data).cast("B")
        with self._noting():
            while left and not self._failure:
                left = left[super().write(left) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        with self._noting():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _noting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._failure = self._failure or error
