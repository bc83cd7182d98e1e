"""Video files, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import pairwise
from typing import IO

import av
import av.filter
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from neurosim.core.arrays import Array
from neurosim.core.errors import InputError
from neurosim.stimuli import profiles
from neurosim.stimuli.colour import to_srgb
from neurosim.stimuli.containers import is_cut_short
from neurosim.stimuli.pixels import DAMAGED, TRUNCATED, check_size, upright

# These stamp frames in the order of decoding, which need not be that of showing.
_UNORDERED = ("avi", "asf")
_UNSTATED = 2
_WIDE_PRIMARIES = (9, 11, 12)
# EXIF's orientation for the signs of a display matrix's a, b, c and d.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


class Video:
    """A `Reader` of a file's first video track."""

    moves = True

    def __init__(self, stream: IO[bytes], container: str) -> None:
        self._stream, self._container = stream, container
        if is_cut_short(stream, container):
            raise EOFError(TRUNCATED)
        with self._track() as (_, track):
            codec = track.codec_context
            if not codec.width:
                raise ValueError(DAMAGED)
            width = max(1, round(codec.width * float(track.sample_aspect_ratio or 1)))
            self.size = width, codec.height
            check_size(codec.height, max(width, codec.width))

    def milliseconds(self) -> list[float]:
        """Give the durations from the packets' time stamps, decoding nothing."""
        with self._track() as (file, track):
            assert track.time_base is not None
            tick, rate = 1000 * float(track.time_base), float(track.guessed_rate or 25)
            stamps = self._stamps(file, track)
        gaps = [tick * (later - earlier) for (earlier, _), (later, _) in pairwise(stamps)]
        return [*gaps, tick * stamps[-1][1] or (gaps[-1] if gaps else 1000 / rate)]

    def __iter__(self) -> Iterator[Array]:
        """Give a picture for each time stamp, though a packet need not hold a new one."""
        with self._track() as (file, track):
            stamps = [stamp for stamp, _ in self._stamps(file, track)]
        with self._track() as (file, track):
            given, picture = 0, None
            for stamp, following in self._pictures(file, track):
                if stamp is not None and self._container not in _UNORDERED:
                    while given < len(stamps) and stamps[given] < stamp:
                        yield following if picture is None else picture
                        given += 1
                    if given < len(stamps) and stamps[given] > stamp:
                        continue
                if given == len(stamps):
                    return
                yield (picture := following)
                given += 1
            if picture is None:
                raise ValueError(DAMAGED)
            for _ in stamps[given:]:
                yield picture

    @contextmanager
    def _track(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        self._stream.seek(0)
        # With no protocol allowed, FFmpeg can open nothing that the file names.
        options = {"protocol_whitelist": "none"}
        try:
            with av.open(
                self._stream, "r", format=self._container, container_options=options
            ) as file:
                tracks = [
                    track
                    for track in file.streams.video
                    if not track.disposition & Disposition.attached_pic
                ]
                if not tracks:
                    only = ", only sound" if file.streams.audio else ""
                    raise InputError(f"it has no video track{only}; give a video or an image")
                if tracks[0].codec_context is None:
                    raise InputError("FFmpeg cannot decode its codec; convert it to H.264")
                yield file, tracks[0]
        except av.FFmpegError:
            raise ValueError(DAMAGED) from None

    def _stamps(self, file: InputContainer, track: av.VideoStream) -> list[tuple[int, int]]:
        """Give each frame's time and stated length, in the order of showing."""
        lengths: dict[int, int] = {}
        following, decoded = 0, -np.inf
        for packet in file.demux(track):
            if packet.is_corrupt:
                raise ValueError(DAMAGED)
            if packet.dts is not None:
                if packet.dts < decoded and self._container in ("mpeg", "mpegts"):
                    raise InputError("its clock runs back, as in joined files; encode it again")
                decoded = packet.dts
            # A cut that was made without encoding again leaves packets that are not to be shown.
            if packet.size and not packet.is_discard:
                stamp = packet.dts if self._container in _UNORDERED else packet.pts
                stamp = following if stamp is None else stamp
                lengths[stamp] = packet.duration or 0
                following = stamp + (packet.duration or 1)
        if not lengths:
            raise ValueError(DAMAGED)
        return sorted(lengths.items())

    def _pictures(
        self, file: InputContainer, track: av.VideoStream
    ) -> Iterator[tuple[int | None, Array]]:
        graph = None
        for frame in file.decode(track):
            if frame.is_corrupt:
                raise ValueError(DAMAGED)
            if graph is None:
                graph, orientation = _converter(frame, self.size), _orientation(frame)
                profile = _profile(track, _is_grey(frame))
            graph.vpush(frame)
            yield frame.pts, upright(to_srgb(graph.vpull().to_ndarray(), profile), orientation)


def _converter(first: av.VideoFrame, size: tuple[int, int]) -> av.filter.Graph:
    """Make the filter that gives grey or RGB with square pixels, all at one size as players do."""
    layout = first.format
    deep = max(component.bits for component in layout.components) > 8
    if _is_grey(first):
        target = "gray16le" if deep else "gray"
    elif layout.has_palette or any(component.is_alpha for component in layout.components):
        target = "rgba64le" if deep else "rgba"
    else:
        target = "rgb48le" if deep else "rgb24"
    scale = f"{size[0]}:{size[1]}:flags=bicubic+accurate_rnd+full_chroma_int"
    if first.colorspace == _UNSTATED:
        # Players take an unmarked video for HD or for standard television by its size.
        high = first.width >= 1280 or first.height > 576
        scale += f":in_color_matrix={'bt709' if high else 'bt601'}"
    graph = av.filter.Graph()
    source = graph.add_buffer(
        width=first.width, height=first.height, format=layout, time_base=Fraction(1, 1000)
    )
    filters = graph.add("scale", scale), graph.add("format", target), graph.add("buffersink")
    graph.link_nodes(source, *filters).configure()
    return graph


def _is_grey(frame: av.VideoFrame) -> bool:
    return len(frame.format.components) == 1 and not frame.format.has_palette


def _profile(track: av.VideoStream, grey: bool) -> bytes | None:
    """Players show all of television's ordinary primaries and curves as sRGB."""
    primaries, transfer = track.codec_context.color_primaries, track.codec_context.color_trc
    return profiles.coded(
        primaries if primaries in _WIDE_PRIMARIES else profiles.SRGB_PRIMARIES,
        transfer if transfer in (profiles.LINEAR, profiles.PQ) else profiles.SRGB_TRANSFER,
        grey,
    )


def _orientation(frame: av.VideoFrame) -> int:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    turn = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].astype(float)
    a, b, c, d = np.rint(turn / (np.abs(turn).max() or 1)).astype(int).tolist()
    return _ORIENTATIONS.get((a, b, c, d), 1)
