"""What the readers of all formats share. Pixels are (y, x) or (y, x, channels), alpha last."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import numpy as np

from neurosim.core.arrays import Array, Floats
from neurosim.core.errors import InputError

MAX_PIXELS = 80_000_000
DAMAGED = "it is truncated or damaged; copy or save it again"
TRUNCATED = "it is truncated; copy or save it again"


class Reader(Protocol):
    """An open file of one or more frames, which are decoded one at a time."""

    @property
    def size(self) -> tuple[int, int]:
        """The first frame's two sides, in either order."""

    @property
    def moves(self) -> bool:
        """Whether the file is a film."""

    def milliseconds(self) -> list[float]:
        """Give each frame's duration: all 0 if the file has no timing."""

    def __iter__(self) -> Iterator[Array]:
        """Give the frames, upright and in sRGB."""


def check_size(height: int, width: int) -> None:
    """Refuse an image that is too large."""
    if height * width > MAX_PIXELS:
        raise InputError(f"{width}×{height} is more than {MAX_PIXELS:,} pixels; shrink the image")


def full_scale(pixels: Array) -> int:
    """Give the value of white: unsigned integers fill their bits, and other numbers reach 1."""
    return int(np.iinfo(pixels.dtype).max) if pixels.dtype.kind == "u" else 1


def fractions(pixels: Array) -> Floats:
    """Give the values with white as 1."""
    return np.asarray(np.divide(pixels, full_scale(pixels), dtype=np.float32))


def upright(pixels: Array, orientation: int) -> Array:
    """Turn and mirror as the orientation tag of TIFF and EXIF says.

    >>> upright(np.array([[1, 2]]), 8).tolist()
    [[2], [1]]
    """
    rows = -1 if orientation in (3, 4, 6, 7) else 1
    columns = -1 if orientation in (2, 3, 7, 8) else 1
    pixels = pixels[::rows, ::columns]
    return np.ascontiguousarray(pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels)


@contextmanager
def complaints(library: str) -> Iterator[list[logging.LogRecord]]:
    """Collect what a library logs, which would otherwise be printed."""
    records: list[logging.LogRecord] = []
    logger = logging.getLogger(library)

    def collect(record: logging.LogRecord) -> bool:
        records.append(record)
        return False

    level = logger.level
    logger.setLevel(logging.WARNING)  # The user may have silenced it.
    logger.addFilter(collect)
    try:
        yield records
    finally:
        logger.removeFilter(collect)
        logger.setLevel(level)
