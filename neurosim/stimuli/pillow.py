"""Pillow's images, and the files that it reads: PNG, JPEG, BMP, PGM/PPM, GIF and WebP."""

import re
import struct
from collections.abc import Iterator
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence

from neurosim.core.arrays import Array
from neurosim.stimuli import gif, png
from neurosim.stimuli.colour import from_cmyk
from neurosim.stimuli.pixels import TRUNCATED, check_size, upright

_SIGNED = 2
_COMMENT = rb"#[^\r\n]*[\r\n]"
_COLOUR_PPM = rb"P([36])(?:(?:\s|%b)+(\d+)){3}(?:%b)*\s" % (_COMMENT, _COMMENT)


def from_pillow(image: Image.Image, cicp: bytes = b"") -> Array:
    """Give the current frame of a Pillow image, upright and in sRGB."""
    check_size(image.height, image.width)
    tags, info = image.getexif(), image.info
    bits = int(np.max(tags.get(ExifTags.Base.BitsPerSample, 16)))
    bits -= tags.get(ExifTags.Base.SampleFormat) == _SIGNED
    if tags.get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode == "CMYK" and (profile := info.get("icc_profile")):
        return from_cmyk(np.asarray(image), profile)
    if image.mode == "F":
        pixels = np.array(image)
    elif image.mode.startswith("I"):
        # Pillow's own conversions clip deep images to 8 bits.
        levels = np.asarray(image)
        pixels = np.divide(levels, 2**bits - 1, dtype=np.float32)
        if (key := info.get("transparency")) is not None:
            pixels[levels == key] = 1
    else:
        mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
        mode += "A" if image.has_transparency_data else ""
        pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    return png.in_srgb(pixels, info, cicp)


class Still:
    """A `Reader` of one picture. A JPEG's further frames are previews and depth maps."""

    moves = False

    def __init__(self, stream: IO[bytes], image: Image.Image) -> None:
        self.size, self._stream, self._image = image.size, stream, image

    def milliseconds(self) -> list[float]:
        return [0]

    def __iter__(self) -> Iterator[Array]:
        stream, image = self._stream, self._image
        if image.format == "PNG":
            yield _png(stream, image)
        elif image.format == "PPM" and (deep := _deep_ppm(stream, image)) is not None:
            yield deep
        else:
            if image.format == "BMP":
                image.info["icc_profile"] = _bmp_profile(stream)
            yield from_pillow(image)


class Animation:
    """A `Reader` of a GIF or an animated WebP."""

    def __init__(self, stream: IO[bytes], image: Image.Image) -> None:
        self.size, self._image = image.size, image
        self._milliseconds: list[float] = []
        if image.format == "GIF":
            self._milliseconds, image.info["icc_profile"] = gif.survey(stream)
        self._count: int = len(self._milliseconds) or getattr(image, "n_frames", 1)
        self.moves = self._count > 1

    def milliseconds(self) -> list[float]:
        return self._milliseconds or list(map(_duration, ImageSequence.Iterator(self._image)))

    def __iter__(self) -> Iterator[Array]:
        image = self._image
        for index in range(self._count):
            image.seek(index)
            check_size(image.height, image.width)
            # Pillow enlarges a GIF for a frame that overhangs it. Browsers cut the frame.
            yield from_pillow(image if image.size == self.size else image.crop((0, 0, *self.size)))


def _duration(frame: Image.Image) -> float:
    frame.load()  # A WebP's timing is only known once it is decoded.
    return float(frame.info.get("duration") or 100)


def _png(stream: IO[bytes], image: Image.Image) -> Array:
    header = png.header(stream)
    depth, cicp = header[b"IHDR"][8], header.get(b"cICP", b"")
    if depth < 16 or image.mode.startswith("I"):  # Pillow keeps 16 bits only of grey.
        return from_pillow(image, cicp)
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    stream.seek(0)
    return upright(png.in_srgb(png.decoded(stream.read()), image.info, cicp), orientation)


def _deep_ppm(stream: IO[bytes], image: Image.Image) -> Array | None:
    """Read a colour PPM of more than 8 bits, which Pillow would round to 8."""
    stream.seek(0)
    header = re.match(_COLOUR_PPM, stream.read(65536))
    if header is None or (white := int(header[2])) < 256:
        return None
    stream.seek(header.end())
    count = 3 * image.height * image.width
    if header[1] == b"6":
        data = stream.read(2 * count)
        levels = np.frombuffer(data, ">u2", len(data) // 2)
    else:
        levels = np.array(re.sub(_COMMENT, b" ", stream.read()).split()[:count], np.float32)
    if len(levels) < count:
        raise EOFError(TRUNCATED)
    return np.asarray(levels.reshape(image.height, image.width, 3) / np.float32(white))


def _bmp_profile(stream: IO[bytes]) -> bytes | None:
    """Give the profile that a version 5 header may point to."""
    stream.seek(14)
    length, kind, start, size = struct.unpack("<I52x4s52xII", stream.read(120).ljust(120))
    if length != 124 or kind != b"DEBM":
        return None
    stream.seek(14 + start)
    return stream.read()[:size]
