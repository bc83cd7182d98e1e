"""Stimuli that change over time."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TypeAlias

import numpy as np

from neurosim.core.arrays import Array
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, located
from neurosim.stimuli.formats import opened
from neurosim.stimuli.images import ImageLike, as_pixels, images_in
from neurosim.stimuli.timeline import Timeline

FRAME_STEPS = 50


class Frames:
    """Images of one size, each shown from its onset until the next. They are read one at a time.

    Parameters
    ----------
    source
        An array whose first axis is time, a list of images, a folder of them (in order of name,
        with 2 before 10), a video, an animated GIF, PNG or WebP, or a multi-page TIFF.
    onsets
        The step at which each frame appears. The first is 0.
    frame_steps
        Or the steps that every frame lasts. With neither, a film keeps its own timing,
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
            _check_sizes(self._images)
        elif not isinstance(source, str | os.PathLike):
            self._images = source  # it makes or reads each frame when asked
        elif located(source).is_dir():
            self._images = _frames_in(located(source))
        else:
            self._file = located(source)
            with opened(source) as file:
                self._milliseconds = file.milliseconds()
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
            yield from file

    def shown(self, ms_per_step: float) -> Iterator[Array]:
        """Give the picture that appears at each onset of `schedule`."""
        if self._keeps_time():
            return Timeline(self._milliseconds, ms_per_step).shown(iter(self))
        return iter(self)

    def schedule(self, ms_per_step: float) -> list[int]:
        """Give each picture's onset, and then the step at which the last one's time is up.

        Frames that are shorter than a step share a picture, which is their mean.
        """
        if self._onsets is not None:
            return [*map(int, self._onsets), int(self._onsets[-1]) + FRAME_STEPS]
        if self._keeps_time():
            return Timeline(self._milliseconds, ms_per_step).schedule
        return [index * (self._frame_steps or FRAME_STEPS) for index in range(len(self) + 1)]

    def _keeps_time(self) -> bool:
        return self._onsets is None and self._frame_steps is None and any(self._milliseconds)


Stimulus: TypeAlias = ImageLike | Frames


def as_stimulus(stimulus: Stimulus) -> Array | Frames:
    """Read a still image, or recognise a sequence: a folder, a film or a 4-D array."""
    if isinstance(stimulus, Frames):
        return stimulus
    if isinstance(stimulus, np.ndarray) and stimulus.ndim == 4:
        return Frames(stimulus)
    if not isinstance(stimulus, str | os.PathLike):
        return as_pixels(stimulus)
    if not located(stimulus).is_dir():
        with opened(stimulus) as file:
            if not file.moves:
                return next(iter(file))
    return Frames(stimulus)


def _kept(frame: ImageLike) -> ImageLike:
    """Keep a frame as it is now. One that is on disk stays there until it is shown."""
    if isinstance(frame, str | os.PathLike):
        return located(frame)
    if isinstance(frame, np.ndarray):
        return frame if isinstance(frame, np.memmap) else frame.copy()
    return np.array(as_pixels(frame))


def _check_sizes(frames: Sequence[ImageLike]) -> None:
    sizes = [frame.shape[:2] for frame in frames if isinstance(frame, np.ndarray)]
    if other := next((size for size in sizes if size != sizes[0]), None):
        raise InputError(
            f"the frames differ in size, with (height, width) {sizes[0]} and {other}; "
            "make them the same"
        )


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
