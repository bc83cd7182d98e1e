"""Opening a picture or a film by its content, whatever its name.

The libraries for TIFF and video are imported only for such files, to keep other runs quick.
"""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import IO

from PIL import Image, ImageFile, UnidentifiedImageError

from neurosim.core.arrays import Array
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, located
from neurosim.stimuli.containers import container_of
from neurosim.stimuli.pillow import Animation, Still, from_pillow
from neurosim.stimuli.pixels import MAX_PIXELS, Reader, check_size

# Naming the formats keeps out those that Pillow hands to another program, such as PostScript.
PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "GIF", "WEBP")
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# What the decoders raise on a damaged file.
_UNREADABLE = (
    *(OSError, ValueError, SyntaxError, EOFError, LookupError, TypeError),
    *(RuntimeError, ArithmeticError, struct.error),
)


@contextmanager
def opened(path: PathLike) -> Iterator[Reader]:
    """Open a file, turning any failure to decode it into an error that names it."""
    with _named(path), located(path).open("rb") as stream, _reader(stream) as reader:
        yield reader


def current_frame(image: Image.Image) -> Array:
    """Read a user's Pillow image. Until it is loaded, its file may hold more than Pillow keeps."""
    if not (isinstance(image, ImageFile.ImageFile) and image.tile and image.fp):
        return from_pillow(image)
    with _named(image.filename or "the Pillow image"):
        if image.format == "TIFF":
            from neurosim.stimuli import tiff

            return tiff.page(image.fp, image.tell())
        if image.format in ("PNG", "PPM", "BMP", "GIF") and not getattr(image, "is_animated", 0):
            with _reader(image.fp) as reader:
                return next(iter(reader))
        return from_pillow(image)


@contextmanager
def _named(path: object) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise InputError(
            f"{path} is not an image that can be read, nor a video; save it as PNG, JPEG, BMP, "
            "PGM/PPM, GIF, TIFF or WebP, or as MP4, MOV, MKV, WebM or AVI"
        ) from None
    except Image.DecompressionBombError:
        raise InputError(f"{path} has more than {MAX_PIXELS:,} pixels; shrink it") from None
    except _UNREADABLE as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}") from None


@contextmanager
def _reader(stream: IO[bytes]) -> Iterator[Reader]:
    stream.seek(0)
    head = stream.read(1024)
    if head.startswith(_TIFF_MARKS):
        from neurosim.stimuli import tiff

        with tiff.opened(stream) as reader:
            yield reader
        return
    try:
        # MAX_PIXELS is checked before decoding, and is below the size that Pillow warns of.
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(stream, formats=PILLOW_FORMATS)
    except UnidentifiedImageError:
        if (container := container_of(head)) is None:
            raise
        yield _video(stream, container)
        return
    with image:
        check_size(image.height, image.width)
        yield _pillow_reader(stream, image)


def _pillow_reader(stream: IO[bytes], image: ImageFile.ImageFile) -> Reader:
    if image.get_format_mimetype() == "image/apng":
        from neurosim.stimuli.apng import AnimatedPng

        return AnimatedPng(stream, image)
    if image.format == "GIF" or (image.format == "WEBP" and getattr(image, "is_animated", False)):
        return Animation(stream, image)
    return Still(stream, image)


def _video(stream: IO[bytes], container: str) -> Reader:
    if find_spec("av") is None:
        raise InputError(
            'it is a video, which needs PyAV; in your clone of neurosim, run pip install ".[video]"'
        )
    from neurosim.stimuli.video import Video

    return Video(stream, container)
