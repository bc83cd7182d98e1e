"""TIFF files: which pages are frames, which are channels of a frame, and which are previews."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import prod
from typing import IO, NamedTuple

import numpy as np
from tifffile import PHOTOMETRIC, TIFF, TiffFile, TiffFrame, TiffPage, TiffPageSeries

from neurosim.core.arrays import Array
from neurosim.core.errors import InputError
from neurosim.stimuli import tiff_metadata, tiff_pages
from neurosim.stimuli.pixels import DAMAGED, TRUNCATED, complaints

# The dialects whose metadata give the pages axes, such as time and channel.
_DIALECTS = {"fluoview", "imagej", "lsm", "mmstack", "ndtiff", "nih", "ome", "qpi", "scanimage"}
_DIALECTS |= {"shaped", "sis", "stk"}
# Viewers do without a bad tag that is text or private, and without tifffile's own description.
_HARMLESS = r"shaped series|TiffTag (269|27[12]|28[235]|30[56]|31[56]|700|\d{4,}) "


class _Plane(NamedTuple):
    """A page or, with an offset, samples that have no header and are laid out as that page's."""

    page: TiffPage | TiffFrame
    offset: int | None = None

    @property
    def header(self) -> TiffPage:
        assert self.page.keyframe is not None
        return self.page.keyframe

    @property
    def size(self) -> tuple[int, int]:
        return tiff_pages.upright_size(self.header)

    def check(self) -> None:
        page = self.page
        tiff_pages.check_page(self.header)
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
        end = max(ends, default=0) if self.offset is None else self.offset + page.nbytes
        if end > page.parent.filehandle.size:
            raise EOFError(TRUNCATED)

    def stored(self) -> Array:
        key, file = self.header, self.page.parent
        if self.offset is None:
            return self.page.asarray()
        assert key.dtype is not None
        return file.filehandle.read_array(file.byteorder + key.dtype.char, key.size, self.offset)

    def picture(self) -> Array:
        if tiff_pages.needs_libtiff(self.header):
            return tiff_pages.through_libtiff(self.page.aspage())
        return tiff_pages.picture(self.header, self.stored())


class Tiff:
    """A `Reader` of a TIFF. Each frame is a plane for each of its channels."""

    def __init__(self, file: TiffFile) -> None:
        self._file = file
        stacks = file.series if file.flags & _DIALECTS else []
        stacks = [each for each in stacks if each.kind not in ("generic", "uniform")]
        self._timed = any("T" in stack.axes for stack in stacks)
        if stacks:
            self._frames = _without_previews(_frames_of_stacks(stacks))
        else:
            self._frames = _without_previews([[_Plane(page)] for page in _pages(file)])
        self._colours: list[Array] | None = None
        if (channels := max(map(len, self._frames))) > 1:
            self._colours = tiff_metadata.channel_colours(file, channels)
            if self._colours is None or self._frames[0][0].header.samplesperpixel > 1:
                raise tiff_pages.too_many_channels(channels)
        for frame in self._frames:
            for plane in frame:
                plane.check()
        self.size, self.moves = self._frames[0][0].size, len(self._frames) > 1

    def milliseconds(self) -> list[float]:
        sizes = list(dict.fromkeys(frame[0].size for frame in self._frames))
        if len(sizes) > 1:
            raise InputError(
                "its pages are read as the frames of one stimulus, but they differ in size "
                f"({sizes[0][1]}×{sizes[0][0]} and {sizes[1][1]}×{sizes[1][0]}); save them apart"
            )
        return tiff_metadata.durations(self._file, len(self._frames), self._timed)

    def __iter__(self) -> Iterator[Array]:
        return map(self._picture, self._frames)

    def _picture(self, frame: list[_Plane]) -> Array:
        with _watched():
            if self._colours is None:
                return frame[0].picture()
            channels = [tiff_pages.channel(each.header, each.stored()) for each in frame]
        return _composite(channels, self._colours)


@contextmanager
def opened(stream: IO[bytes]) -> Iterator[Tiff]:
    """Read a TIFF's headers, but none of its pixels."""
    with ExitStack() as stack:
        with _watched():
            reader = Tiff(stack.enter_context(_file(stream)))
        yield reader


def page(stream: IO[bytes], index: int) -> Array:
    """Give the picture in one page, whatever part it plays in the file."""
    with _watched(), _file(stream) as file:
        plane = _Plane(file.pages[index])
        plane.check()
        return plane.picture()


def _file(stream: IO[bytes]) -> TiffFile:
    # tifffile would judge from a few pages that all are alike, and fail on a preview among them.
    return TiffFile(stream, offset=0, is_uniform=False)


@contextmanager
def _watched() -> Iterator[None]:
    """Refuse damage that tifffile only logs, giving whatever pages are left as all there are."""
    with complaints("tifffile") as records, complaints("imagecodecs"):
        try:
            yield
        except (InputError, EOFError):
            raise
        except Exception as error:  # Bad headers can trip tifffile and its codecs in any way.
            raise ValueError(f"{DAMAGED} ({error})") from None
    errors = (each.getMessage() for each in records if each.levelno >= logging.ERROR)
    if not all(re.search(_HARMLESS, error) for error in errors):
        raise ValueError(DAMAGED)


def _pages(file: TiffFile) -> Iterator[TiffPage]:
    for each in file.pages:
        page = each.aspage()
        yield page
        # Some cameras put a preview first, and hang the picture under it.
        if page.is_reduced and page.pages:
            yield from (below.aspage() for below in page.pages)


def _frames_of_stacks(stacks: list[TiffPageSeries]) -> list[list[_Plane]]:
    stacks = [stack for stack in stacks if not stack.keyframe.is_reduced] or stacks
    films = [frames for frames in map(_frames_of, stacks) if frames]
    # A program that appends to a file makes a new stack each time. Microscopes mean other places.
    if stacks[0].kind != "shaped" and sum(len(frames) > 1 for frames in films) > 1:
        raise InputError(f"it holds {len(films)} separate stacks; save the one that you want")
    return [frame for frames in films for frame in frames]


def _planes(stack: TiffPageSeries) -> list[_Plane | None]:
    """List a stack's planes, with None for any that is not in this file."""
    key, count = stack.keyframe, stack.size // stack.keyframe.size
    imagej = key.parent.imagej_metadata or {}
    if count == 1 and stack.kind == "imagej" and "channels" not in imagej:
        count = imagej.get("images", 1)  # With no axes named, tifffile sees only the first.
    if len(stack.pages) >= count:
        # An OME stack may go on in other files, which are not the one that was asked for.
        return [
            _Plane(page) if page is not None and page.parent is stack.parent else None
            for page in stack.pages
        ]
    # ImageJ gives a large stack one header, and the samples of all its planes follow.
    start = stack.dataoffset
    if start is None or start + count * key.nbytes > key.parent.filehandle.size:
        raise EOFError(TRUNCATED)
    return [_Plane(key, start + index * key.nbytes) for index in range(count)]


def _frames_of(stack: TiffPageSeries) -> list[list[_Plane]]:
    """Arrange a stack's planes by frame and channel."""
    key, planes = stack.keyframe, _planes(stack)
    # The axes that tell planes apart are those before a plane's own.
    rank = next((n for n in range(stack.ndim) if prod(stack.shape[n:]) == key.size), 0)
    axes, shape = stack.axes[:rank], stack.shape[:rank]
    if prod(shape) != len(planes):
        axes, shape = "I", (len(planes),)
    within = dict(zip(stack.axes[rank:], stack.shape[rank:], strict=True))
    if within.get("C", 1) > 1 and key.photometric == PHOTOMETRIC.MINISBLACK:
        raise tiff_pages.too_many_channels(within["C"])
    found = {at: plane for at, plane in zip(np.ndindex(shape), planes, strict=True) if plane}
    lengths = [len({at[axis] for at in found}) for axis in range(len(axes))]
    if found and len(found) < prod(lengths):
        raise InputError("some planes of its stack are missing; copy or save it again")
    channel = [name in "CSE" for name in axes]
    along = [
        (name, n) for name, n, c in zip(axes, lengths, channel, strict=True) if n > 1 and not c
    ]
    if len(along) > 1:
        names = " and ".join(f"{n} along {TIFF.AXES_NAMES[name]} ({name})" for name, n in along)
        raise InputError(
            f"its stack has {names}, and only one axis can play as time; save one slice or a "
            "projection, with one channel or as RGB"
        )
    frames: dict[tuple[int, ...], list[_Plane]] = {}
    for at, plane in found.items():
        when = tuple(index for index, c in zip(at, channel, strict=True) if not c)
        frames.setdefault(when, []).append(plane)
    return list(frames.values())


def _without_previews(frames: list[list[_Plane]]) -> list[list[_Plane]]:
    """Leave out masks, thumbnails and the upper levels of a pyramid."""
    frames = [frame for frame in frames if not frame[0].header.is_mask]
    frames = [frame for frame in frames if not frame[0].header.is_reduced] or frames
    if not frames:
        raise EOFError("it holds no picture, and may be truncated; copy or save it again")
    # Not every program marks its previews, but they go with one picture and are far smaller.
    longest = max(max(frame[0].size) for frame in frames)
    large = [frame for frame in frames if 2 * max(frame[0].size) > longest + 1]
    return large if len(large) == 1 else frames


def _composite(channels: list[Array], colours: list[Array]) -> Array:
    """Add up the channels, each in its own colours, as ImageJ does."""
    total = np.zeros((*channels[0].shape[:2], 3), np.float32)
    # Floating-point channels may have any range, and nothing of them is to be cut off.
    peak = max(1.0, *(float(channel.max()) for channel in channels))
    for values, table in zip(channels, colours, strict=True):
        levels = np.linspace(0, peak, len(table))
        total += np.dstack([np.interp(values, levels, primary) for primary in table.T])
    return np.minimum(total, 1) * peak
