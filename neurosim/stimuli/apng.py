"""Animated PNG.

Pillow lets the default image show through the first frame, keeps only 8 bits, and decodes every
frame to learn its duration. So each frame is decoded here as a PNG of its own.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
from PIL import ExifTags, Image

from neurosim.core.arrays import Array
from neurosim.stimuli import png
from neurosim.stimuli.pixels import DAMAGED, TRUNCATED, fractions, full_scale, upright

_CLEAR, _RESTORE = 1, 2


class _Control(NamedTuple):
    """An fcTL chunk."""

    sequence: int
    width: int
    height: int
    x: int
    y: int
    delay: int
    per_second: int
    disposal: int
    blends: int


class AnimatedPng:
    """A `Reader` of the frames, without the default image if that is not one of them."""

    def __init__(self, stream: IO[bytes], image: Image.Image) -> None:
        self.size, self._info, self._stream = image.size, dict(image.info), stream
        self._header = png.header(stream)
        self._frames: list[tuple[_Control, list[tuple[int, int]]]] = []
        for name, length in png.chunks(stream):
            if name == b"fcTL":
                self._frames.append((_Control(*struct.unpack(">5I2H2B", stream.read(26))), []))
            elif name in (b"IDAT", b"fdAT") and self._frames:
                self._frames[-1][1].append((stream.tell() - 4, length + 8))
        stated = int.from_bytes(self._header[b"acTL"][:4])
        if len(self._frames) < stated or not all(parts for _, parts in self._frames):
            raise EOFError(TRUNCATED)
        self.moves = len(self._frames) > 1

    def milliseconds(self) -> list[float]:
        # Browsers show a frame that states no time for a tenth of a second.
        return [1000 * each.delay / (each.per_second or 100) or 100 for each, _ in self._frames]

    def __iter__(self) -> Iterator[Array]:
        exif = Image.Exif()
        exif.load(self._info.get("exif", b""))
        canvas = None
        for control, parts in self._frames:
            patch = self._patch(control, parts)
            if canvas is None:
                canvas = np.zeros((*self.size[::-1], patch.shape[2]), patch.dtype)
            box = canvas[control.y :, control.x :][: control.height, : control.width]
            before = box.copy() if control.disposal == _RESTORE else 0
            box[:] = _over(patch, box) if control.blends else patch
            opaque = canvas[..., -1].min() == full_scale(canvas)
            shown = np.array(canvas[..., :-1] if opaque else canvas)
            shown = shown[..., 0] if shown.shape[2] == 1 else shown
            shown = png.in_srgb(shown, self._info, self._header.get(b"cICP", b""))
            yield upright(shown, exif.get(ExifTags.Base.Orientation, 1))
            if control.disposal in (_CLEAR, _RESTORE):
                box[:] = before

    def _patch(self, control: _Control, parts: list[tuple[int, int]]) -> Array:
        """Decode one frame's rectangle, with alpha."""
        if control.x + control.width > self.size[0] or control.y + control.height > self.size[1]:
            raise ValueError("a frame lies outside the picture; save it again")
        size = struct.pack(">II", control.width, control.height)
        chunks = [(b"IHDR", size + self._header[b"IHDR"][8:])]
        chunks += [item for item in self._header.items() if item[0] in (b"PLTE", b"tRNS")]
        for start, length in parts:
            self._stream.seek(start)
            chunk = self._stream.read(length)
            if zlib.crc32(chunk[:-4]) != int.from_bytes(chunk[-4:]):
                raise ValueError(DAMAGED)
            chunks.append((b"IDAT", chunk[8 if chunk.startswith(b"fdAT") else 4 : -4]))
        data = b"".join(
            len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)
            for name, body in [*chunks, (b"IEND", b"")]
        )
        patch = np.atleast_3d(png.decoded(png.SIGNATURE + data))
        if patch.shape[2] in (2, 4):
            return patch
        return np.dstack([patch, np.full_like(patch[..., 0], full_scale(patch))])


def _over(top: Array, bottom: Array) -> Array:
    """Lay one picture on another, both with alpha."""
    upper, lower = fractions(top[..., -1:]), fractions(bottom[..., -1:])
    lower *= 1 - upper
    alpha = upper + lower
    colours = (top[..., :-1] * upper + bottom[..., :-1] * lower) / np.where(alpha, alpha, 1)
    return np.dstack([colours, alpha * full_scale(top)]).round()
