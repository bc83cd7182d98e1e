"""Stimuli that change over time."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import IO, TypeAlias

import numpy as np
from PIL import Image, ImageFile, ImageSequence

from neurosim.core.arrays import Array
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, located
from neurosim.stimuli.images import ImageLike, as_pixels, from_pillow, images_in, opened

FRAME_STEPS = 50


class Frames:
    """Images of one size, each shown from its onset until the next. They are read one at a time.

    Parameters
    ----------
    source
        An array whose first axis is time, a list of images, a folder of them (in order of name,
        with 2 before 10), or an animated GIF, PNG or WebP or a multi-page TIFF.
    onsets
        The step at which each frame appears. The first is 0.
    frame_steps
        Or the steps that every frame lasts. With neither, an animation keeps its own timing,
        through the model's `ms_per_step`, and any other frame lasts 50 steps.

    Examples
    --------
    >>> Frames(np.zeros((3, 8, 8)), frame_steps=20).schedule(ms_per_step=10)
    [0, 20, 40, 60]
    """

    def __init__(
        self,
        source: PathLike | Array | Sequence[ImageLike],
        onsets: Sequence[int] | None = None,
        frame_steps: int | None = None,
    ) -> None:
        self._file: Path | None = None
        self._images: Array | Sequence[ImageLike] = ()
        self._milliseconds: list[float] = []
        if isinstance(source, list | tuple | np.ndarray):
            self._images = [_kept(frame) for frame in source]
        elif not isinstance(source, str | os.PathLike):
            self._images = source  # it makes or reads each frame when asked
        elif located(source).is_dir():
            self._images = _frames_in(located(source))
        else:
            self._file = located(source)
            with opened(source) as file:
                self._milliseconds = [_duration(page) for page in ImageSequence.Iterator(file)]
        if len(self) == 0:
            raise InputError("a sequence needs at least one frame")
        if onsets is not None and frame_steps is not None:
            raise InputError("give the frames' onsets or their common length, not both")
        if frame_steps is not None and not (_whole(frame_steps) and frame_steps >= 1):
            raise InputError(f"a frame must last a whole number of steps, not {frame_steps}")
        self._onsets, self._frame_steps = None if onsets is None else list(onsets), frame_steps
        if self._onsets is not None:
            _check_onsets(self._onsets, len(self))

    def __len__(self) -> int:
        return len(self._milliseconds if self._file else self._images)

    def __iter__(self) -> Iterator[Array]:
        if self._file is None:
            yield from (np.array(as_pixels(image)) for image in self._images)
            return
        with opened(self._file) as file:
            yield from map(from_pillow, ImageSequence.Iterator(file))

    def shown(self, ms_per_step: float) -> Iterator[Array]:
        """Give the picture that appears at each onset of `schedule`."""
        return iter(self)

    def schedule(self, ms_per_step: float) -> list[int]:
        """Give each frame's onset, and then the step at which the last one's time is up."""
        if self._onsets is not None:
            return [*map(int, self._onsets), int(self._onsets[-1]) + FRAME_STEPS]
        if self._frame_steps is None and any(self._milliseconds):
            # Browsers show a frame that states no time for a tenth of a second.
            times = accumulate((ms or 100 for ms in self._milliseconds), initial=0.0)
            steps = (round(time / ms_per_step) for time in times)
            return list(accumulate(steps, lambda before, step: max(step, before + 1)))
        return [index * (self._frame_steps or FRAME_STEPS) for index in range(len(self) + 1)]


Stimulus: TypeAlias = ImageLike | Frames


def as_stimulus(stimulus: Stimulus) -> Array | Frames:
    """Read a still image, or recognise a sequence: a folder, an animation or a 4-D array."""
    if isinstance(stimulus, Frames):
        return stimulus
    if isinstance(stimulus, np.ndarray) and stimulus.ndim == 4:
        return Frames(stimulus)
    if not isinstance(stimulus, str | os.PathLike):
        return as_pixels(stimulus)
    if not located(stimulus).is_dir():
        with opened(stimulus) as file:
            if not _moves(file):
                return from_pillow(file)
    return Frames(stimulus)


def _kept(frame: ImageLike) -> ImageLike:
    """Keep a frame as it is now. One that is on disk stays there until it is shown."""
    if isinstance(frame, str | os.PathLike):
        return located(frame)
    if isinstance(frame, np.ndarray):
        return frame if isinstance(frame, np.memmap) else frame.copy()
    return np.array(as_pixels(frame))


def _moves(file: ImageFile.ImageFile) -> bool:
    # Cameras put previews and depth maps in a JPEG's further frames, and thumbnails in a TIFF's.
    if file.format == "GIF" and file.fp and not _ends_properly(file.fp):
        raise EOFError("it is truncated")  # Pillow would give the frames so far as all there are.
    if file.format == "MPO" or not getattr(file, "is_animated", False):
        return False
    size = file.size
    file.seek(1)
    same = file.size == size
    file.seek(0)
    return same


def _ends_properly(stream: IO[bytes]) -> bool:
    """Say whether a GIF has its closing mark, allowing for padding after it."""
    place, size = stream.tell(), stream.seek(0, os.SEEK_END)
    stream.seek(max(0, size - 1024))
    tail = stream.read()
    stream.seek(place)
    return tail.rstrip(b"\0\r\n ").endswith(b"\0;")


def _duration(page: Image.Image) -> float:
    if page.format == "WEBP":
        page.load()  # Its timing is only known once it is decoded.
    return float(page.info.get("duration", 0))


def _frames_in(folder: Path) -> list[Path]:
    def natural(path: Path) -> list[str | int]:
        parts = re.split(r"(\d+)", path.name.casefold())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    paths = sorted(images_in(folder), key=natural)
    if not paths:
        raise InputError(
            f"{folder} is a folder with no images; give an image, or a folder of frames"
        )
    sizes = {}
    for path in paths:
        with opened(path) as file:
            sizes[tuple(sorted(file.size))] = path  # Sorted, since EXIF may turn a frame.
        if len(sizes) > 1:
            raise InputError(
                f"a folder is read as the frames of one stimulus, but {path.name} and "
                f"{paths[0].name} in {folder} differ in size; run them one by one"
            )
    return paths


def _whole(number: object) -> bool:
    return isinstance(number, int | np.integer)


def _check_onsets(onsets: list[int], count: int) -> None:
    if len(onsets) != count:
        raise InputError(f"there are {len(onsets)} onsets for {count} frames; give one for each")
    if not all(map(_whole, onsets)) or onsets[0] != 0 or any(b <= a for a, b in pairwise(onsets)):
        raise InputError(
            f"onsets must be whole steps that start at 0 and rise, not {onsets}; to start later, "
            "put a blank frame first"
        )
