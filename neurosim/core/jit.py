"""The one way that loops are compiled."""

import functools
import logging
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import overload

from neurosim.core.interrupts import raise_any_interrupt

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: Any = {"error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile a function with Numba on first use, and keep the machine code on disk if possible."""
    code: Callable[..., Any] | None = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal code
        try:
            code = code or _Cached(function)
            return code(*arguments)
        except Exception as error:
            raise_any_interrupt(error)
            if isinstance(error, MemoryError) or not isinstance(code, _Cached | None):
                raise
        code = numba.njit(**_OPTIONS)(function)  # An error that is not the cache's will come again.
        return call(*arguments)

    # So that one kernel can call another.
    overload(call, jit_options=_OPTIONS, strict=False)(lambda *types: function)
    return cast(Function, call)


class _Cached:
    """A kernel in Numba's cache. Its files get a checksum, since Numba would run damaged code."""

    def __init__(self, function: Any) -> None:
        self._code = numba.njit(cache=True, **_OPTIONS)(function)
        self._folder, self._versions = Path(self._code.stats.cache_path), 0
        source, (major, minor) = function.__code__, sys.version_info[:2]
        name = f"{Path(source.co_filename).stem}.{function.__qualname__}"
        self._stem = f"{name}-{source.co_firstlineno}.py{major}{minor}"
        self._seal = self._folder / f"{self._stem}.crc"
        if not (self._seal.exists() and self._seal.read_bytes() == self._checksum()):
            for path in self._files():
                path.unlink(missing_ok=True)

    def __call__(self, *arguments: Any) -> Any:
        try:
            result = self._code(*arguments)
        except OSError:  # The disk is full, but by then the code is made.
            result = self._code(*arguments)
        if len(self._code.overloads) > self._versions:
            self._versions = len(self._code.overloads)
            if self._code.stats.cache_misses:
                with suppress(OSError):
                    self._seal.write_bytes(self._checksum())
        return result

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._stem}*.nb[ic]"))

    def _checksum(self) -> bytes:
        return b"%08x" % zlib.crc32(b"".join(path.read_bytes() for path in self._files()))


class _Notice(event.Listener):
    """Explains the pause, the first time that a kernel is not in the cache."""

    given = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].__module__ or ""
        if not self.given and module.startswith("neurosim."):
            self.given = True
            logging.getLogger("neurosim").warning(
                "neurosim: compiling for this machine, which takes some seconds the first time"
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())
