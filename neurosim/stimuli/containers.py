"""Telling from a video file's bytes, without FFmpeg, what kind it is and whether it is whole."""

import os
import re
import struct
from typing import IO

# FFmpeg is told which of these to use. Left to guess, it would also follow playlists.
_SIGNATURES = {
    # HEIC, AVIF and Canon's raw files are stills in the same container.
    "mov": rb"....(ftyp(?!hei|avif|mif1|crx )|moov|mdat|wide|free|skip)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "avi": rb"RIFF....AVI ",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "flv": rb"FLV\x01",
    "ogg": rb"OggS",
    "mpeg": rb"\x00\x00\x01\xba",
    "mpegts": rb"(G.{187}){3}|(....G.{187}){3}",
    "mxf": rb"\x06\x0e\x2b\x34\x02\x05\x01\x01",
    "yuv4mpegpipe": rb"YUV4MPEG2",
}


def container_of(head: bytes) -> str | None:
    """Give FFmpeg's name for the kind of video whose first kilobyte this is."""
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, head, re.S)), None)


def is_cut_short(stream: IO[bytes], container: str) -> bool:
    """Say whether a file ends before it says it does. FFmpeg would just stop there."""
    measure = {"mov": _box, "matroska": _element, "avi": _riff}.get(container)
    place, size = 0, stream.seek(0, os.SEEK_END)
    while measure and place < size:
        stream.seek(place)
        if not (length := measure(stream.read(16).ljust(16, b"\0"))):
            break
        place += length
    return place > size


# Each of these gives the length of one top-level part: 0 if it is not stated, or is no such part.


def _box(head: bytes) -> int:
    length, name, long = struct.unpack(">I4sQ", head)
    if not re.fullmatch(rb"ftyp|styp|moov|moof|mdat|sidx|free|skip|wide|uuid|meta", name):
        return 0
    return int(long if length == 1 else length)


def _element(head: bytes) -> int:
    if head[:4] not in (b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"):
        return 0
    width = 9 - head[4].bit_length()
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(head[4 : 4 + width]) & unknown
    return 0 if length == unknown else 4 + width + length


def _riff(head: bytes) -> int:
    name, length = struct.unpack_from("<4sI", head)
    return int(8 + length) if name == b"RIFF" and length != 2**32 - 1 else 0
