"""What Pillow does not say of a GIF: whether it is whole, and its colour profile."""

from collections.abc import Iterator
from typing import IO

from neurosim.stimuli.pixels import TRUNCATED

_CONTROL, _APPLICATION = 0xF9, 0xFF


def survey(stream: IO[bytes]) -> tuple[list[float], bytes | None]:
    """Give each frame's milliseconds, and any profile. What follows the trailer is not read."""
    milliseconds: list[float] = []
    delay, profile = 0, None
    stream.seek(0)
    _skip_palette(stream, _read(stream, 13)[10])
    while (mark := _read(stream, 1)) != b";":
        if mark == b"!":
            label, data = _read(stream, 1)[0], b"".join(_blocks(stream))
            if label == _CONTROL:
                delay = int.from_bytes(data[1:3], "little")
            elif label == _APPLICATION and data.startswith(b"ICCRGBG1012"):
                profile = data[11:]
        elif mark == b",":
            _skip_palette(stream, _read(stream, 9)[8])
            _read(stream, 1)
            for _ in _blocks(stream):
                pass
            # Browsers show a frame of 0 or 10 ms for 100, and GIFs are made to suit them.
            milliseconds.append(10 * delay if delay > 1 else 100)
            delay = 0
    return milliseconds, profile


def _read(stream: IO[bytes], count: int) -> bytes:
    data = stream.read(count)
    if len(data) < count:
        raise EOFError(TRUNCATED)
    return data


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    while length := _read(stream, 1)[0]:
        yield _read(stream, length)


def _skip_palette(stream: IO[bytes], flags: int) -> None:
    if flags & 0x80:
        _read(stream, 6 << (flags & 7))
