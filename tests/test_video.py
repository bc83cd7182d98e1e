"""Videos play as in a player, with their own timing."""

import io
import json
import struct
import sys
import tracemalloc
from fractions import Fraction

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from neurosim import Frames, InputError, load_image
from neurosim.stimuli.images import as_image
from tests.picture_files import P3, decoded, in_srgb

FILM = np.full((12, 48, 64, 3), 255, np.uint8)
for index, picture in enumerate(FILM):
    picture[8:20, 4 * index :][:, :12] = 0
CODECS = {
    "mp4": "libx264",
    "mov": "mpeg4",
    "mkv": "libx264",
    "webm": "libvpx-vp9",
    "avi": "libx264",
    "wmv": "wmv2",
    "flv": "flv",
    "mpg": "mpeg2video",
    "ts": "libx264",
}


def write(path, frames=FILM, codec="libx264", times=None, muxer=None, **settings):
    """Frames are RGB arrays or PyAV's own. `times` are in ms; else there are 25 a second."""
    frames = [av.VideoFrame.from_ndarray(f) if isinstance(f, np.ndarray) else f for f in frames]
    with av.open(str(path), "w", container_options=muxer) as file:
        track = file.add_stream(codec, rate=25)
        base = Fraction(1, 25 if times is None else 1000)
        size = {"width": frames[0].width, "height": frames[0].height}
        for name, value in {"pix_fmt": "yuv420p", "time_base": base, **size, **settings}.items():
            setattr(track.codec_context, name, value)
        for time, frame in zip(times or range(len(frames)), frames, strict=True):
            frame.pts, frame.time_base = time, base
            file.mux(track.encode(frame))
        file.mux(track.encode())
    return path


def flat(levels, layout="yuv444p", size=(16, 16), **marks):
    frame = av.VideoFrame(*size, layout)
    dtype = np.dtype("<u2" if layout.endswith("le") else "u1")
    for plane, level in zip(frame.planes, levels, strict=True):
        plane.update(np.full(plane.buffer_size // dtype.itemsize, level, dtype).tobytes())
    for name, value in marks.items():
        setattr(frame, name, value)
    return frame


def places(path):
    """Which frame of FILM each frame is most like."""
    return [np.abs(FILM / 255 - as_image(f)).sum(axis=(1, 2, 3)).argmin() for f in Frames(path)]


@pytest.mark.parametrize("suffix", CODECS)
def test_every_container_gives_its_frames_in_order_and_on_time(suffix, tmp_path):
    path = write(tmp_path / f"v.{suffix}", codec=CODECS[suffix]).rename(tmp_path / "größe: %d")
    assert places(path) == list(range(12))
    assert Frames(path).schedule(10) == list(range(0, 49, 4))
    assert np.abs(load_image(path) - FILM[0] / 255).mean() < 0.01


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "webm"])
def test_variable_timing(suffix, tmp_path):
    path = write(tmp_path / f"v.{suffix}", FILM[:5], CODECS[suffix], [0, 30, 530, 550, 700])
    assert Frames(path).schedule(10)[:-1] == [0, 3, 53, 55, 70]
    assert places(path) == list(range(5))


def test_frames_that_an_edit_cuts_off_are_not_shown(tmp_path):
    path = write(tmp_path / "v.mp4", times=range(-120, 360, 40))
    assert places(path) == list(range(3, 12))
    assert Frames(path).schedule(10)[:-1] == list(range(0, 33, 4))


def test_a_recording_that_starts_between_key_frames_keeps_its_timing(tmp_path):
    whole = write(tmp_path / "whole.ts", gop_size=4, max_b_frames=0)
    with av.open(str(whole)) as file:
        start = [packet.pos for packet in file.demux()][2]
    (tmp_path / "v.ts").write_bytes(whole.read_bytes()[:564] + whole.read_bytes()[start:])
    assert places(tmp_path / "v.ts") == [4, 4, *range(4, 12)]
    (tmp_path / "v.ts").write_bytes(2 * whole.read_bytes())
    with pytest.raises(InputError, match=r"joined|damaged"):
        Frames(tmp_path / "v.ts")


@pytest.mark.parametrize(
    ("matrix", "turn"),
    [
        ((0, 1, -1, 0), lambda picture: np.rot90(picture, -1)),
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda picture: np.rot90(picture, 2)),
        ((-1, 0, 0, 1), np.fliplr),
        ((0, 1, 1, 0), lambda picture: picture.swapaxes(0, 1)),
    ],
)
def test_the_display_matrix_turns_the_picture(matrix, turn, tmp_path):
    path = write(tmp_path / "v.mp4", FILM[:2])
    stored, data = load_image(path), bytearray(path.read_bytes())
    struct.pack_into(">2i4x2i", data, data.index(b"tkhd") + 44, *(65536 * n for n in matrix))
    path.write_bytes(data)
    assert_array_equal(load_image(path), turn(stored))


def test_pixels_are_made_square(tmp_path):
    loaded = load_image(write(tmp_path / "v.mp4", FILM[:2], sample_aspect_ratio=Fraction(2)))
    assert np.abs(loaded - FILM[0].repeat(2, axis=1) / 255).mean() < 0.01


def test_a_change_of_size_is_scaled_to_the_first(tmp_path):
    with av.open(str(tmp_path / "v.mkv"), "w") as file:
        track = file.add_stream("mjpeg", rate=25)
        track.codec_context.width, track.codec_context.height = 64, 48
        track.codec_context.pix_fmt = "yuvj420p"
        for index, picture in enumerate([FILM[0], FILM[1, ::2, ::2], FILM[2]]):
            Image.fromarray(picture).save(jpeg := io.BytesIO(), "JPEG")
            packet = av.Packet(jpeg.getvalue())
            packet.stream, packet.time_base = track, Fraction(1, 25)
            packet.pts = packet.dts = index
            file.mux(packet)
    assert places(tmp_path / "v.mkv") == [0, 1, 2]


def test_tags_need_not_be_utf_8(tmp_path):
    path = write(tmp_path / "v.avi", codec="mpeg4")
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Lävf".encode("latin-1")))
    assert len(Frames(path)) == 12


def rgb(levels, red, blue, full):
    y, cb, cr = np.subtract(levels, [0 if full else 16, 128, 128]) / (
        255 if full else [219, 224, 224]
    )
    r, b = y + 2 * (1 - red) * cr, y + 2 * (1 - blue) * cb
    return np.array([r, (y - red * r - blue * b) / (1 - red - blue), b])


BT601, BT709, YCC = (0.299, 0.114), (0.2126, 0.0722), np.array([100, 90, 170])


@pytest.mark.parametrize("layout", ["yuv420p", "yuv444p10le"])
@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    ("code", "size", "weights"),
    [
        (1, (16, 16), BT709),
        (6, (1280, 16), BT601),
        (9, (16, 16), (0.2627, 0.0593)),
        (2, (16, 16), BT601),
        (2, (1280, 16), BT709),
    ],
)
def test_range_and_matrix(layout, full, code, size, weights, tmp_path):
    marks = {"colorspace": code, "color_range": 1 + full}
    frame = flat(YCC * (4 if "10" in layout else 1), layout, size, **marks)
    path = write(tmp_path / "v.mkv", [frame], "ffv1", pix_fmt=layout, **marks)
    assert_allclose(load_image(path)[8, 8], rgb(YCC, *weights, full), atol=1.2 / 255)


def test_wide_colours_are_converted_and_hdr_is_named(tmp_path):
    marks = {"colorspace": 1, "color_range": 1}
    settings = {"pix_fmt": "yuv444p", "color_primaries": 12, **marks}
    path = write(tmp_path / "v.mp4", [flat([120, 110, 150], **marks)], color_trc=1, **settings)
    expected = in_srgb(decoded(rgb([120, 110, 150], *BT709, False)), P3)
    assert_allclose(load_image(path)[8, 8], expected, atol=0.008)
    with pytest.raises(InputError, match="HDR"):
        load_image(write(path, [flat(YCC, **marks)], color_trc=16, **settings))


def test_deep_video_keeps_its_levels(tmp_path):
    frames = [flat([level, 512, 512], "yuv420p10le") for level in range(500, 508)]
    path = write(tmp_path / "v.mkv", frames, "ffv1", pix_fmt="yuv420p10le")
    assert_allclose(np.diff([as_image(f).mean() for f in Frames(path)]), 1 / 876, 0.05)
    write(path, [flat([12345], "gray16le")], "ffv1", pix_fmt="gray16le")
    assert_array_equal(list(Frames(path)), np.full((1, 16, 16), 12345))


def test_transparent_video_is_laid_over_white(tmp_path):
    frame = av.VideoFrame.from_ndarray(np.full((16, 16, 4), [0, 0, 255, 51], np.uint8), "rgba")
    path = write(tmp_path / "v.mov", [frame], "png", pix_fmt="rgba")
    assert_allclose(load_image(path)[0, 0], [0.8, 0.8, 1], 1e-6)


def test_frames_are_decoded_one_at_a_time(tmp_path):
    film = np.tile(FILM, (20, 1, 1, 1))
    frames = Frames(write(tmp_path / "v.avi", film, "mpeg4"))
    tracemalloc.start()
    count = sum(1 for _ in frames.shown(10))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 240
    assert peak < film.nbytes / 4


@pytest.mark.parametrize("form", ["mp4", "faststart.mp4", "mkv", "webm", "avi"])
def test_a_cut_video_is_refused_before_the_run(form, tmp_path, capfd):
    muxer = {"movflags": "faststart"} if "faststart" in form else None
    path = write(tmp_path / f"v.{form}", codec=CODECS[form.split(".")[-1]], muxer=muxer)
    whole = path.read_bytes()
    for size in np.linspace(16, len(whole) - 1, 30).astype(int):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=f"{path.name}: it is truncated"):
            Frames(path)
    path.write_bytes(whole + b"Some phones add their own notes.")
    assert len(Frames(path)) == 12
    assert capfd.readouterr().err == ""


def test_sound_alone_is_named(tmp_path):
    with av.open(str(tmp_path / "v.mp4"), "w") as file:
        track = file.add_stream("aac", rate=8000)
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 2048), np.float32), "fltp", "mono")
        sound.sample_rate = 8000
        file.mux([*track.encode(sound), *track.encode()])
    with pytest.raises(InputError, match="no video track, only sound"):
        Frames(tmp_path / "v.mp4")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile v.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nv.ts\n#EXT-X-ENDLIST\n"),
        ("list.mov", "    free\nffconcat version 1.0\nfile v.ts\n"),
    ],
)
def test_a_playlist_is_not_followed(name, text, cli, tmp_path):
    write(tmp_path / "v.ts")
    (tmp_path / name).write_text(text)
    status, _, err = cli("run", name)
    assert status == 2
    assert name in err


def test_without_pyav_the_remedy_is_given(cli, tmp_path, monkeypatch):
    path = write(tmp_path / "v.mp4")
    monkeypatch.setitem(sys.modules, "av", None)
    status, _, err = cli("run", path)
    assert status == 2
    assert 'pip install ".[video]"' in err


def test_commands_treat_a_video_as_they_do_an_animation(cli, tmp_path):
    write(tmp_path / "v.mkv", FILM[::6], "ffv1", [0, 400], pix_fmt="bgr0")
    first, second = map(Image.fromarray, FILM[::6])
    first.save("a.png", save_all=True, append_images=[second], duration=400)
    for timing in ([], ["--frame-steps", 30]):
        video, animation = (
            json.loads(cli("run", name, "--json", "--steps", 90, *timing)[1])
            for name in ("v.mkv", "a.png")
        )
        assert video["fixations"]
        assert video == animation
    assert cli("compare", "v.mkv", "--fixations", 1, "--out", "compared")[0] == 0
    (tmp_path / "sweep.toml").write_text('images = ["v.mkv"]\nframe_steps = 30\n')
    assert cli("sweep", "sweep.toml", "--out", "swept", "--workers", 1)[0] == 0
