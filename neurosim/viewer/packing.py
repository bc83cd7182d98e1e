"""Packing signals into the bytes that a page can spare. `web/signal.js` unpacks them.

Values are rounded to a power of ten. Each kept step is stored as its difference from the one
before, in one span for each row that differs, so that the page can move either way in time.
"""

import base64
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil, floor, log10, sqrt
from typing import Any

import numpy as np

from neurosim.core.arrays import Array, Floats, Ints, ranges

LONGEST_SIDE = 1024
LEAST_LEVELS, _MOST_LEVELS = 500, 2**15 - 1
# These bound, for each signal, the time to write a page and the memory to open one.
MOST_SCANNED, MOST_FRAMES, MOST_VALUES = 600_000_000, 10_000, 16_000_000
_EFFORT = 4  # More makes a page 2% smaller, and far slower to write.
FEWEST_FRAMES, TRIAL_FRAMES = 4, 40
# A coarse map that is current says more than a fine one that is long out of date.
USEFUL_FRAMES, USEFUL_SIDE = 40, 48


@dataclass(frozen=True)
class Source:
    """Something to pack: its (feature, y, x), the steps at which it changes, and its values.

    When room is short, it is shared out by `weight`.
    """

    shape: tuple[int, ...]
    steps: Ints
    replay: Callable[[Ints], Iterator[Floats]]
    weight: float = 1


@dataclass(frozen=True)
class Packed:
    """A signal as the page holds it, with the share of its changes and units that it kept."""

    data: dict[str, Any]
    size: int
    frames: int
    stride: int


def evenly(values: Array, count: int) -> Array:
    """Choose at most `count` values, from the first to the last.

    >>> evenly(np.arange(9), 3)
    array([0, 4, 8])
    """
    places = np.linspace(0, len(values) - 1, min(count, len(values)))
    return values[np.rint(places).astype(np.int64)]


def deflated(data: bytes) -> str:
    """Compress bytes into text."""
    return base64.b64encode(zlib.compress(data)).decode()


def pack_all(sources: Sequence[Source], moments: Ints, budget: float) -> list[Packed]:
    """Pack signals into about `budget` characters, thinning only the largest.

    What the signals were at `moments` is the last thing to be left out.
    """
    packers = [_Packer(source, moments) for source in sources]
    weights = sum(source.weight for source in sources)
    for packer in packers:
        packer.attempt(budget, trial=True)
    for packer in sorted(packers, key=lambda each: each.size / each.weight):
        budget -= packer.fit(max(budget, 1) * packer.weight / weights).size
        weights -= packer.weight
    return [packer.fit(np.inf) for packer in packers]


class _Packer:
    """Leaves out a signal's steps, and its rows and columns, until it fits.

    Attributes
    ----------
    size
        What the last attempt took, or was on course to take when it was given up.
    """

    def __init__(self, source: Source, moments: Ints) -> None:
        self._source, self._moments, self._longest = source, moments, max(source.shape[1:])
        self._stride = ceil(self._longest / LONGEST_SIDE)
        affordable = max(MOST_SCANNED // int(np.prod(source.shape)), FEWEST_FRAMES)
        self._count = min(source.steps.size, MOST_FRAMES, affordable)
        self._packed: Packed | None = None
        self._peak = self._largest = self.size = 0.0
        self.weight = source.weight

    def fit(self, limit: float) -> Packed:
        while self._packed is None or (self.size > limit and not self._least):
            fine = self._longest / (self._stride + 1) >= USEFUL_SIDE
            fewest = USEFUL_FRAMES if fine else FEWEST_FRAMES
            if self.size > limit and self._count > fewest:
                share = (limit - self._largest) / max(self.size - self._largest, 1)
                self._count = max(int(0.85 * self._count * share), fewest)
            elif self.size > limit:
                wanted = ceil(self._stride * sqrt(self.size / limit))
                # Before the map gets too coarse to read, more frames go.
                most = self._longest // USEFUL_SIDE if fine else self._longest
                self._stride = max(min(wanted, most), self._stride + 1)
            self.attempt(np.inf if self._least else limit)
        return self._packed

    @property
    def _least(self) -> bool:
        return self._count <= FEWEST_FRAMES and self._stride >= self._longest

    def attempt(self, limit: float, trial: bool = False) -> None:
        """Pack as things stand, unless that passes the limit. A `trial` only finds the `size`."""
        source, self._packed, self._largest = self._source, None, 0
        kept = kept_changes(source.steps, self._moments, self._count)
        streams, chunks = (
            [zlib.compressobj(_EFFORT) for _ in range(3)],
            [bytearray() for _ in range(3)],
        )
        self._peak = self._peak or max(map(_peak, self._frames(evenly(kept, 4))), default=0)
        quantum, counts, values, low, high = _quantum(self._peak), [], 0, 0.0, 0.0
        for starts, lengths, deltas, ends in _differences(self._frames(kept), quantum):
            low, high = min(low, ends[0]), max(high, ends[1])
            if (peak := max(high, -low)) > (_MOST_LEVELS * quantum if self._peak else 0):
                self._peak = peak  # The sample had missed it.
                return self.attempt(limit, trial)
            spans = np.stack([np.diff(starts, prepend=0), lengths], axis=1).astype("<i4")
            # Apart, the high bytes are nearly all alike.
            parts = spans, deltas.astype(np.uint8), (deltas >> 8).astype(np.uint8)
            before = sum(map(len, chunks))
            for stream, chunk, part in zip(streams, chunks, parts, strict=True):
                chunk += stream.compress(part.tobytes())
            counts.append(starts.size)
            size, values = 4 / 3 * sum(map(len, chunks)), values + deltas.size
            self._largest = max(self._largest, size - 4 / 3 * before)
            enough = size > limit or (trial and TRIAL_FRAMES <= len(counts) < kept.size / 3)
            if (enough and len(counts) >= FEWEST_FRAMES) or values > MOST_VALUES:
                # One frame, such as a still picture's first, may be most of it.
                further = (size - self._largest) * (kept.size - 1) / max(len(counts) - 1, 1)
                crowded = limit * values / MOST_VALUES * kept.size / len(counts)
                self.size = max(self._largest + further, crowded if values > MOST_VALUES else 0)
                return None
        pairs = zip(streams, chunks, strict=True)
        texts = [base64.b64encode(chunk + stream.flush()).decode() for stream, chunk in pairs]
        data = {"quantum": quantum, "low": low, "high": high, "counts": counts, "streams": texts}
        self.size = sum(map(len, texts)) + 8 * kept.size
        data |= lifetimes(source.steps, kept)
        self._packed = Packed(data, int(self.size), kept.size, self._stride)
        return None

    def _frames(self, kept: Ints) -> Iterator[Floats]:
        source, stride = self._source, self._stride
        for frame in source.replay(source.steps[kept]):
            yield frame.reshape(source.shape)[:, ::stride, ::stride]


def _peak(frame: Floats) -> float:
    return float(np.abs(frame).max())


def kept_changes(steps: Ints, moments: Ints, count: int) -> Ints:
    """Choose changes by their index: the first, those in force at the moments, and then others."""
    if count >= steps.size:
        return np.arange(steps.size)
    wanted = evenly(np.union1d([0], (np.searchsorted(steps, moments, "right") - 1).clip(0)), count)
    others = np.setdiff1d(np.arange(steps.size), wanted)
    return np.union1d(wanted, evenly(others, count - wanted.size))


def lifetimes(steps: Ints, kept: Ints) -> dict[str, list[int]]:
    """Give each kept change's step, and when the state at rest and then each goes out of date."""
    until = np.append(steps, 2**53)[np.append(0, kept + 1)]
    return {"steps": steps[kept].tolist(), "until": until.tolist()}


def _quantum(peak: float) -> float:
    """Choose the power of ten to round to. Whole numbers stay exact wherever 16 bits allow.

    >>> _quantum(1.0), _quantum(0.3), _quantum(9000.0)
    (0.001, 0.0001, 1.0)
    """
    quantum = 10.0 ** floor(log10(peak / LEAST_LEVELS)) if peak else 1.0
    return min(quantum, 1.0) if peak < _MOST_LEVELS else quantum


def _differences(
    frames: Iterator[Floats], quantum: float
) -> Iterator[tuple[Ints, Ints, Array, tuple[float, float]]]:
    """Yield each frame's spans, as flat starts and lengths, and the changes of level in them.

    With those come the least and the greatest value in the rows that changed.
    """
    previous = levels = None
    for frame in frames:
        rows, width = frame.reshape(-1, frame.shape[2]), frame.shape[2]
        if previous is None or levels is None:
            previous, levels = np.zeros_like(rows), np.zeros(rows.shape, np.int16)
        touched = np.flatnonzero((rows != previous).any(axis=1))
        previous[touched] = changed = rows[touched]
        with np.errstate(invalid="ignore", over="ignore"):  # Then the attempt is made again.
            new = np.rint(changed / np.float32(quantum)).astype(np.int16)
        delta, levels[touched] = new - levels[touched], new
        differs = delta != 0
        which = np.flatnonzero(differs.any(axis=1))
        differs = differs[which]
        first = differs.argmax(axis=1)
        lengths = width - differs[:, ::-1].argmax(axis=1) - first
        ends = float(changed.min(initial=0)), float(changed.max(initial=0))
        spanned = delta.take(ranges(which * width + first, lengths))
        yield touched[which] * width + first, lengths, spanned, ends
