"""What Pillow leaves out of a PNG: what its colours mean, and the lower 8 of 16 bits."""

import os
import struct
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import IO, Any

import numpy as np

from neurosim.core.arrays import Array
from neurosim.stimuli import profiles
from neurosim.stimuli.colour import to_srgb
from neurosim.stimuli.pixels import TRUNCATED, complaints, fractions

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_NEEDED = (b"IHDR", b"PLTE", b"tRNS", b"cICP", b"acTL")


def chunks(stream: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Give each chunk's name and length, with the stream at its data."""
    place, size = len(SIGNATURE), stream.seek(0, os.SEEK_END)
    while place < size:
        stream.seek(place)
        length, name = struct.unpack(">I4s", stream.read(8).ljust(8))
        place += length + 12
        if name == b"IEND":
            return
        if place > size:
            raise EOFError(TRUNCATED)
        yield name, length


def header(stream: IO[bytes]) -> dict[bytes, bytes]:
    """Give the chunks before the pixels that say how to read them."""
    before = takewhile(lambda chunk: chunk[0] != b"IDAT", chunks(stream))
    return {name: stream.read(length) for name, length in before if name in _NEEDED}


def decoded(data: bytes) -> Array:
    """Decode a whole PNG at its own depth, with any transparent colour as alpha."""
    import imagecodecs

    with complaints("imagecodecs"):
        return imagecodecs.png_decode(data)


def in_srgb(pixels: Array, info: Mapping[Any, Any], cicp: bytes = b"") -> Array:
    """Convert by the first that is there of cICP, iCCP, sRGB, and gAMA with cHRM.

    `info` is Pillow's, which has all but cICP. Other formats have only a profile in it.
    """
    grey = np.atleast_3d(pixels).shape[2] < 3
    if len(cicp) == 4 and cicp[0] in profiles.CHROMATICITIES:
        primaries, transfer, _, full_range = cicp
        if not full_range:
            pixels = _widened(pixels, 1 if grey else 3)
        return to_srgb(pixels, profiles.coded(primaries, transfer, grey))
    if profile := info.get("icc_profile"):
        return to_srgb(pixels, profile)
    # A text chunk can put a string under any name.
    stated = {name: value for name, value in info.items() if not isinstance(value, str)}
    if "srgb" in stated or not stated.keys() & {"gamma", "chromaticity"}:
        return pixels
    # Programs write 1/2.2 to mean sRGB, and browsers take it so.
    encoding = stated.get("gamma", 0)
    gamma = None if encoding == 0 or 0.45 <= encoding < 0.46 else 1 / encoding
    points = stated.get("chromaticity", profiles.CHROMATICITIES[profiles.SRGB_PRIMARIES])
    return to_srgb(pixels, profiles.described(points, gamma, grey))


def _widened(pixels: Array, colours: int) -> Array:
    """Undo television's narrow range, in which black is 16 and white 235."""
    layers = np.atleast_3d(pixels)
    values, level = fractions(layers), 256 ** (layers.itemsize - 1)
    values[..., :colours] = ((layers[..., :colours] / level - 16) / 219).clip(0, 1)
    return values.reshape(pixels.shape)
