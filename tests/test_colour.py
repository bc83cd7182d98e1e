"""Colours are converted to sRGB at their own depth, and sRGB is left alone."""

import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms

from neurosim import Frames, InputError, load_image
from neurosim.stimuli.images import as_image
from tests.picture_files import (
    BT2020,
    P3,
    SRGB,
    cmyk_profile,
    decoded,
    encoded,
    grey_profile,
    in_srgb,
    png,
    rgb_profile,
)

DEEP = np.random.default_rng(0).integers(0, 65536, (12, 16, 3), np.uint16)
RGB = np.uint8(DEEP >> 8)
WIDE = rgb_profile(P3, 2)
LCMS_SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))


@pytest.fixture
def load(tmp_path):
    def read(data):
        (tmp_path / "file").write_bytes(data)
        return load_image(tmp_path / "file")

    return read


def saved(image, kind, profile=None, **options):
    """Pillow puts no profile in a GIF or a BMP, so they are added as their standards say."""
    stream = io.BytesIO()
    image.save(stream, kind, icc_profile=profile, **options)
    data = stream.getvalue()
    if profile and kind == "GIF":
        blocks = [profile[at : at + 255] for at in range(0, len(profile), 255)]
        extension = b"".join(bytes([len(each)]) + each for each in [b"ICCRGBG1012", *blocks, b""])
        start = 13 + (6 << (data[10] & 7))
        return data[:start] + b"!\xff" + extension + data[start:]
    if profile and kind == "BMP":
        pixels = data[54:]
        header = struct.pack("<2sI4xII", b"BM", 0, 138, 124) + data[18:54]
        header += struct.pack("<16x4s52xII4x", b"DEBM", 124 + len(pixels), len(profile))
        return header + pixels + profile
    return data


def iccp(profile):
    return b"name\0\0" + zlib.compress(profile)


def fixed(*numbers):
    return np.rint(1e5 * np.array(numbers)).astype(">u4").tobytes()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP"])
def test_a_profile_is_applied_in_every_format_and_to_pillow_images(kind, load):
    plain = load(saved(Image.fromarray(RGB), kind))
    data = saved(Image.fromarray(RGB), kind, WIDE)
    assert_allclose(load(data), in_srgb(plain**2, P3), atol=0.006)
    with Image.open(io.BytesIO(data)) as image:
        assert_array_equal(as_image(image), load(data))
        if kind not in ("GIF", "BMP"):
            assert_array_equal(as_image(image.copy()), load(data))


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "GIF"])
def test_every_frame_is_converted(kind, tmp_path):
    first, second = Image.fromarray(RGB), Image.fromarray(RGB[::-1])
    second.info["icc_profile"] = None
    for name, profile in (("plain", None), ("wide", WIDE)):
        data = saved(first, kind, profile, save_all=True, append_images=[second])
        (tmp_path / name).write_bytes(data)
    plain, wide = (np.array([*map(as_image, Frames(tmp_path / n))]) for n in ("plain", "wide"))
    assert len(wide) == 2
    assert_allclose(wide, in_srgb(plain**2, P3), atol=0.006)


@pytest.mark.parametrize("kind", ["png", "tif", "float tif"])
@pytest.mark.parametrize("grey", [False, True])
def test_conversion_keeps_16_bits(kind, grey, load):
    pixels, profile = (DEEP[..., 0], grey_profile(2)) if grey else (DEEP, WIDE)
    stream = io.BytesIO()
    stored = np.float32(pixels / 65535) if kind == "float tif" else pixels
    tifffile.imwrite(stream, stored, iccprofile=profile, photometric=1 if grey else 2)
    loaded = load(png(pixels, iCCP=iccp(profile)) if kind == "png" else stream.getvalue())
    light = (pixels / 65535) ** 2
    assert_allclose(loaded, encoded(light) if grey else in_srgb(light, P3), atol=4e-4)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF"])
def test_a_grey_profile_gives_grey(kind, load):
    image = Image.fromarray(np.arange(256, dtype=np.uint8).reshape(16, 16))
    expected = encoded(load(saved(image, kind)))
    assert_allclose(load(saved(image, kind, grey_profile(1))), expected, atol=0.51 / 255)


def test_colours_are_converted_before_they_are_laid_over_white(load):
    alpha = RGB[::-1, :, :1]
    expected = 1 + (in_srgb((RGB / 255) ** 2, P3) - 1) * (alpha / 255)
    assert_allclose(load(png(np.dstack([RGB, alpha]), iCCP=iccp(WIDE))), expected, atol=0.006)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_inks_are_shown_by_their_profile(kind, load):
    image = Image.frombytes("CMYK", (16, 12), np.dstack([RGB, RGB[::-1, :, 0] // 2]).tobytes())
    data = saved(image, kind, cmyk_profile())
    with Image.open(io.BytesIO(data)) as file:
        expected = ImageCms.profileToProfile(
            file, io.BytesIO(cmyk_profile()), LCMS_SRGB, outputMode="RGB"
        )
    assert_allclose(load(data), np.asarray(expected) / 255, atol=0.01)
    assert np.abs(load(data) - load(saved(image, kind))).max() > 0.2


@pytest.mark.parametrize(
    "profile",
    [rgb_profile(SRGB), LCMS_SRGB.tobytes(), WIDE[:200], WIDE[:20], b"junk", grey_profile(1)],
    ids=["table", "formula", "cut", "cut in the header", "junk", "for grey"],
)
def test_srgb_damaged_and_unsuitable_profiles_change_nothing(profile, load):
    assert_array_equal(load(png(DEEP, iCCP=iccp(profile))), as_image(DEEP))
    assert_array_equal(load(png(RGB, iCCP=iccp(profile))), as_image(RGB))


VALUES = DEEP / 65535
LINEAR = {"gAMA": fixed(1)}


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        ({}, VALUES),
        (LINEAR, encoded(VALUES)),
        ({"gAMA": fixed(1 / 1.8)}, encoded(VALUES**1.8)),
        ({"gAMA": fixed(1 / 2.2)}, VALUES),
        ({"gAMA": fixed(0.45), "cHRM": fixed(*SRGB)}, VALUES),
        ({"gAMA": fixed(0), "cHRM": fixed(*[0] * 8)}, VALUES),
        ({"tEXt": b"gamma\x001.0"}, VALUES),
        ({**LINEAR, "cHRM": fixed(*P3)}, in_srgb(VALUES, P3)),
        ({"cHRM": fixed(*P3)}, in_srgb(decoded(VALUES), P3)),
        ({**LINEAR, "sRGB": b"\0"}, VALUES),
        ({"iCCP": iccp(rgb_profile(SRGB, 1)), "sRGB": b"\0"}, encoded(VALUES)),
        ({"iCCP": iccp(WIDE), **LINEAR}, in_srgb(VALUES**2, P3)),
        ({"iCCP": iccp(WIDE), "cICP": bytes([1, 13, 0, 1])}, VALUES),
        ({**LINEAR, "cICP": bytes([12, 13, 0, 1])}, in_srgb(decoded(VALUES), P3)),
        ({"cICP": bytes([9, 8, 0, 1])}, in_srgb(VALUES, BT2020)),
        ({"cICP": bytes([1, 1, 0, 0])}, ((DEEP / 256 - 16) / 219).clip(0, 1)),
        ({**LINEAR, "cICP": bytes([2, 2, 0, 1])}, encoded(VALUES)),
    ],
)
def test_png_colour_chunks_have_the_standard_precedence(chunks, expected, load):
    assert_allclose(load(png(DEEP, **chunks)), expected, atol=1e-7 if expected is VALUES else 8e-4)


def test_hdr_is_refused_by_name(load):
    with pytest.raises(InputError, match=r"HDR.*SDR"):
        load(png(DEEP, cICP=bytes([9, 16, 0, 1])))


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_a_deep_png_keeps_its_bits_and_is_turned(channels, load):
    pixels = np.dstack([DEEP, DEEP[::-1]])[..., :channels]
    exif = Image.Exif()
    exif[0x0112] = 6
    data = png(pixels, eXIf=exif.tobytes()[6:])
    assert_array_equal(load(data), as_image(np.rot90(pixels, -1)))
    with Image.open(io.BytesIO(data)) as image:
        for _ in range(2):
            assert_array_equal(as_image(image), load(data))


@pytest.mark.parametrize("depth", [1, 2, 4, 8, 16])
def test_a_transparent_grey_is_white_at_every_depth(depth, load):
    levels = np.array([[0, 1, min(2, 2**depth - 1)]], np.uint16 if depth == 16 else np.uint8)
    key = int(depth > 1)
    data = png(levels, depth if depth < 8 else None, tRNS=key.to_bytes(2))
    assert_allclose(load(data), np.where(levels == key, 1, levels / (2**depth - 1)), 1e-6)


@pytest.mark.parametrize("white", [1023, 65535])
def test_a_deep_ppm_keeps_its_bits(white, load):
    levels = DEEP % (white + 1) if white < 65535 else DEEP
    header = b"\n# 3 remarks\n16 12\n%d\n" % white
    binary = b"P6" + header + levels.astype(">u2").tobytes()
    for data in (binary, b"P3" + header + " ".join(map(str, levels.flat)).encode()):
        assert_allclose(load(data), levels / white, 1e-6)
        with pytest.raises(InputError, match="truncated"):
            load(data[:-21])


def test_ordinary_pictures_import_no_other_reader(tmp_path):
    files = {
        "plain.png": png(RGB),
        "gamma.png": png(RGB, gAMA=fixed(1 / 2.2), cHRM=fixed(*SRGB)),
        "grey.png": png(RGB[..., 0], iCCP=iccp(grey_profile())),
        "table.jpg": saved(Image.fromarray(RGB), "JPEG", rgb_profile(SRGB)),
        "formula.jpg": saved(Image.fromarray(RGB), "JPEG", LCMS_SRGB.tobytes()),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    script = (
        "import sys; from neurosim.cli import main\n"
        "assert not any(main(['run', path, '--fixations', '1']) for path in sys.argv[1:])\n"
        "print({'tifffile', 'imagecodecs', 'PIL.ImageCms', 'av'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, *(str(tmp_path / name) for name in files)]
    out = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
    assert out.splitlines()[-1] == "set()"
