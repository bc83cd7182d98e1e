"""A TIFF loads as a viewer shows it, and a stack plays only what is time."""

import logging
import struct
import tracemalloc

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from skimage.color import lab2xyz

from neurosim import Frames, InputError, load_image
from neurosim.stimuli.frames import as_stimulus
from neurosim.stimuli.images import as_image
from tests.picture_files import SRGB, encoded, to_xyz

VALUES = np.random.default_rng(0).random((20, 36, 5))
BYTES = np.uint8(256 * VALUES)
STACK = np.random.default_rng(1).integers(0, 65536, (4, 2, 20, 36), np.uint16)
FILM = STACK[:, 0]
SMOOTH = np.uint8(np.dstack([*(4 * np.mgrid[:32, :48]), np.full((32, 48), 90)]))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "picture.tif"


@pytest.fixture
def write(path):
    def save(data, photometric="minisblack", **options):
        tifffile.imwrite(path, data, photometric=photometric, **options)
        return path

    return save


def played(path):
    return np.array([as_image(frame) for frame in Frames(path)])


def retag(path, **tags):
    with tifffile.TiffFile(path, mode="r+") as file:
        for name, value in tags.items():
            file.pages[0].tags[name].overwrite(value)
    return path


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "i1", "i2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "layout",
    [
        {},
        {"byteorder": ">", "compression": "zlib"},
        {"compression": "lzw", "predictor": True, "rowsperstrip": 7},
        {"tile": (16, 16), "bigtiff": True, "compression": "packbits"},
    ],
)
def test_every_type_of_sample_in_every_layout(dtype, layout, write):
    white = 1 if dtype[0] == "f" else np.iinfo(dtype).max
    levels = (VALUES[..., :3] * white).astype(dtype)
    grey, expected = levels[..., 0], levels / np.float64(white)
    planar = {"planarconfig": "separate", **layout}
    assert_allclose(load_image(write(grey, **layout)), expected[..., 0], 1e-6)
    assert_allclose(load_image(write(grey, "miniswhite", **layout)), 1 - expected[..., 0], 0, 1e-6)
    assert_allclose(load_image(write(levels, "rgb", **layout)), expected, 1e-6)
    assert_allclose(load_image(write(levels.transpose(2, 0, 1), "rgb", **planar)), expected, 1e-6)


@pytest.mark.parametrize("bits", [1, 2, 4, 12])
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
def test_packed_depths_are_scaled_by_their_own_bits(bits, photometric, write):
    levels = np.uint16(VALUES[..., 0] * 2**bits)
    rows = np.packbits((levels[..., None] >> np.arange(bits)[::-1] & 1).reshape(20, -1), axis=1)
    path = retag(write(rows, photometric, metadata=None), BitsPerSample=bits, ImageWidth=36)
    expected = levels / (2**bits - 1)
    assert_allclose(load_image(path), abs((photometric == "miniswhite") - expected), 0, 1e-6)


@pytest.mark.parametrize("compression", ["group3", "group4", "tiff_ccitt", "raw"])
def test_fax_compression(compression, path):
    Image.fromarray(BYTES[..., 0] > 127).save(path, compression=compression)
    assert_array_equal(load_image(path), BYTES[..., 0] > 127)


@pytest.mark.parametrize("factor", [1, 256, 257])
def test_palettes_however_they_fill_16_bits(factor, write):
    colours = np.random.default_rng(0).integers(0, 256, (3, 256), np.uint16)
    path = write(BYTES[..., 0], "palette", colormap=colours * factor)
    assert_allclose(load_image(path), colours.T[BYTES[..., 0]] / 255, 1e-6)


def test_inks_with_no_profile_are_ideal(write):
    expected = Image.frombytes("CMYK", (36, 20), BYTES[..., :4].tobytes()).convert("RGB")
    for inks in (BYTES[..., :4], BYTES[..., :4] * np.uint16(257)):
        assert_allclose(load_image(write(inks, "separated")), as_image(expected), atol=0.003)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("form", ["rgb", "ycbcr", "jpeg"])
def test_every_orientation_of_rgb_and_ycbcr(orientation, form, write):
    image = Image.fromarray(SMOOTH)
    tag = {"extratags": [(274, "H", 1, orientation)]}
    if form == "ycbcr":
        path = write(np.asarray(image.convert("YCbCr")), "ycbcr", subsampling=(1, 1), **tag)
    else:
        path = write(SMOOTH, "rgb", compression="jpeg" if form == "jpeg" else None, **tag)
    image.getexif()[274] = orientation
    expected = np.asarray(ImageOps.exif_transpose(image)) / 255
    assert_allclose(load_image(path), expected, atol=1e-6 if form == "rgb" else 0.03)


def test_subsampled_ycbcr(write):
    luma = BYTES[..., 0].reshape(10, 2, 18, 2).swapaxes(1, 2).reshape(10, 18, 4)
    blocks = np.dstack([luma, np.full((10, 18, 2), 128, np.uint8)]).reshape(10, 36, 3)
    path = write(blocks, "ycbcr", subsampling=(1, 1), metadata=None)
    retag(path, ImageLength=20, RowsPerStrip=20, YCbCrSubSampling=(2, 2))
    assert_allclose(load_image(path), BYTES[..., [0, 0, 0]] / 255, atol=0.005)


@pytest.mark.parametrize("photometric", ["cielab", "icclab"])
@pytest.mark.parametrize("size", [1, 2])
def test_lab(photometric, size, write):
    lab = np.rint(VALUES[..., :3] * [3, 60, 60] + [1, -30, -30]) * [20, 1, 1]
    unit = 256 ** (size - 1)
    white = 255 * unit if photometric == "icclab" else 256**size - 1
    offset = 128 * (photometric == "icclab")
    levels = np.rint((lab + np.array([0, offset, offset])) * [white / 100, unit, unit])
    expected = encoded(lab2xyz(lab, "D50") @ np.linalg.inv(to_xyz(SRGB)).T)
    path = write(levels.astype(int).astype(f"u{size}"), photometric)
    assert_allclose(load_image(path), expected, atol=0.005)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("extras", [[0], [1], [2], [0, 2], [1, 0]])
def test_only_alpha_among_extra_samples_is_transparency(count, extras, write):
    colours, alpha = VALUES[..., :count], np.round(VALUES[..., 4:], 1)
    samples = [colours * alpha if 1 in extras else colours]
    samples += [alpha if kind else VALUES[..., 3] for kind in extras]
    levels = np.uint16(np.rint(65535 * np.dstack(samples)))
    path = write(levels, 1 if count == 1 else 2, extrasamples=extras, planarconfig="contig")
    expected = 1 + (colours - 1) * alpha if any(extras) else colours
    assert_allclose(load_image(path), expected.squeeze(), atol=1e-4)


@pytest.mark.parametrize("metadata", [None, {}])
@pytest.mark.parametrize("place", [0, 3, 12])
def test_a_thumbnail_is_no_frame_wherever_it_is(metadata, place, path):
    pages = [(page, 0) for page in [*FILM] * 3]
    pages.insert(place, (FILM[0, ::2, ::2], 1))
    with tifffile.TiffWriter(path) as file:
        for page, kind in pages:
            file.write(page, subfiletype=kind, metadata=metadata)
    assert_allclose(played(path), np.array([*FILM] * 3) / 65535, 1e-6)


@pytest.mark.parametrize("form", ["unmarked", "pyramid", "OME pyramid", "under its thumbnail"])
def test_a_picture_with_previews_is_still(form, path):
    full, half, quarter = (FILM[0, ::step, ::step] for step in (1, 2, 4))
    pages = {
        "unmarked": [(quarter, {}), (full, {}), (half, {})],
        "under its thumbnail": [(half, {"subfiletype": 1, "subifds": 1}), (full, {})],
    }.get(form, [(full, {"subifds": 1}), (half, {"subfiletype": 1})])
    with tifffile.TiffWriter(path, ome=form == "OME pyramid", shaped=False) as file:
        for page, options in pages:
            file.write(page, **options)
    assert_array_equal(as_stimulus(path), full)


def test_pages_may_differ_in_kind_but_not_in_size(path):
    for page in (BYTES[..., 0], BYTES[..., :3], FILM[0], BYTES[..., 1]):
        tifffile.imwrite(path, page, append=True, metadata=None)
    assert [frame.shape[2:] for frame in Frames(path)] == [(), (3,), (), ()]
    tifffile.imwrite(path, BYTES[1:, :, 0], append=True, metadata=None)
    with pytest.raises(InputError, match=r"differ in size \(36×20 and 36×19\)"):
        as_stimulus(path)


@pytest.mark.parametrize(
    ("options", "metadata", "schedule"),
    [
        ({}, {}, [0, 50, 100, 150, 200]),
        ({"truncate": True}, {}, [0, 50, 100, 150, 200]),
        ({"imagej": True}, {"axes": "ZYX"}, [0, 50, 100, 150, 200]),
        (
            {"imagej": True, "truncate": True, "byteorder": ">"},
            {"finterval": 0.2},
            range(0, 81, 20),
        ),
        ({"imagej": True}, {"finterval": 30, "tunit": "ms"}, [0, 3, 6, 9, 12]),
        ({"imagej": True, "compression": "zlib"}, {"fps": 25}, [0, 4, 8, 12, 16]),
        ({"ome": True}, {"TimeIncrement": 70, "TimeIncrementUnit": "ms"}, [0, 7, 14, 21, 28]),
        ({"ome": True}, {"Plane": {"DeltaT": [5, 5.1, 5.4, 5.6]}}, [0, 10, 40, 60, 80]),
    ],
)
def test_stacks_play_with_their_own_timing(options, metadata, schedule, write):
    path = write(FILM, metadata={"axes": "TYX", **metadata}, **options)
    assert_allclose(played(path), FILM / 65535, 1e-6)
    assert Frames(path).schedule(10) == list(schedule)


def test_one_header_may_give_only_a_count(write):
    path = write(FILM, imagej=True, truncate=True, metadata={"axes": "TYX"})
    retag(path, ImageDescription="ImageJ=1.30\nimages=4\n")
    assert_array_equal(list(Frames(path)), FILM)


RAMP = np.arange(256, dtype=np.uint8)
MAGENTA, GREEN = np.uint8([[1], [0], [1]]) * RAMP, np.uint8([[0], [1], [0]]) * RAMP


@pytest.mark.parametrize(
    ("dialect", "metadata", "first"),
    [
        ("imagej", {"mode": "composite"}, (1, 0, 0)),
        ("imagej", {"mode": "composite", "LUTs": [MAGENTA, GREEN]}, (1, 0, 1)),
        ("ome", {"Channel": {"Color": [-16711681, 16711935]}}, (1, 0, 1)),
        ("ome", {"axes": "CTYX", "Channel": {"Color": [65535, 16711935]}}, (0, 0, 1)),
    ],
)
def test_channels_with_colours_are_shown_together(dialect, metadata, first, write):
    stack = STACK.swapaxes(0, 1) if "axes" in metadata else STACK
    path = write(stack, metadata={"axes": "TCYX", **metadata}, **{dialect: True})
    expected = STACK[:, 0, ..., None] * np.array(first) + STACK[:, 1, ..., None] * [0, 1, 0]
    assert_allclose(played(path), expected / 65535, atol=1e-6)


@pytest.mark.parametrize("dialect", ["imagej", "ome", "shaped"])
@pytest.mark.parametrize(
    ("axes", "message"),
    [("TCYX", "2 channels"), ("CYX", "2 channels"), ("TZYX", r"4 along time.*2 along depth")],
)
def test_other_axes_never_play_as_time(dialect, axes, message, write):
    path = write(STACK if len(axes) == 4 else STACK[0], metadata={"axes": axes}, **{dialect: True})
    for read in (load_image, as_stimulus, Frames):
        with pytest.raises(InputError, match=message):
            read(path)


def test_what_is_no_picture_is_named(write, path):
    with pytest.raises(InputError, match="5 channels"):
        load_image(write(BYTES, planarconfig="contig"))
    with pytest.raises(InputError, match="5 channels"):
        load_image(write(BYTES, metadata={"axes": "YXC"}))
    with pytest.raises(InputError, match="real numbers"):
        load_image(write(np.complex64(FILM[0])))
    with pytest.raises(InputError, match="CFA"):
        load_image(retag(write(FILM[0]), PhotometricInterpretation=32803))
    with tifffile.TiffWriter(path, ome=True) as file:
        for film in STACK.swapaxes(0, 1):
            file.write(film, photometric="minisblack", metadata={"axes": "TYX"})
    with pytest.raises(InputError, match="2 separate stacks"):
        load_image(path)


def test_each_file_of_an_ome_set_gives_its_own_planes(tmp_path):
    data = "".join(
        f'<TiffData FirstT="{t}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{t}.ome.tif">urn:uuid:{t}</UUID></TiffData>'
        for t in range(4)
    )
    for t, frame in enumerate(FILM):
        xml = (
            '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '
            f'UUID="urn:uuid:{t}"><Image ID="Image:0"><Pixels DimensionOrder="XYCZT" Type="uint16" '
            f'SizeX="36" SizeY="20" SizeC="1" SizeZ="1" SizeT="4">{data}</Pixels></Image></OME>'
        )
        tifffile.imwrite(
            tmp_path / f"{t}.ome.tif", frame, description=xml, metadata=None, ome=False
        )
    assert_allclose(played(tmp_path), FILM / 65535, 1e-6)


def test_a_pillow_image_gives_its_current_page_at_full_depth(write):
    film = np.stack([FILM] * 3, axis=-1)
    with Image.open(write(film, "rgb")) as image:
        image.seek(2)
        assert_allclose(as_image(image), film[2] / 65535, 1e-6)
        image.paste((255, 255, 255), (0, 0, 36, 20))
        assert as_image(image).min() == 1


def test_a_long_stack_is_read_a_frame_at_a_time(write):
    film = np.zeros((100, 200, 200), np.uint16)
    path = write(film, imagej=True, truncate=True, metadata={"axes": "TYX"})
    tracemalloc.start()
    count = sum(1 for _ in Frames(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 100
    assert peak < film.nbytes / 10


def test_a_huge_page_is_refused_before_it_is_decoded(write):
    path = retag(write(FILM[0], metadata=None), ImageWidth=50_000, ImageLength=50_000)
    with pytest.raises(InputError, match="80,000,000 pixels"):
        load_image(path)


@pytest.mark.parametrize(
    "options",
    [{"metadata": None}, {"compression": "lzw"}, {"truncate": True}, {"ome": True}]
    + [{"imagej": True, "truncate": truncate} for truncate in (False, True)],
)
@pytest.mark.parametrize("level", [logging.DEBUG, logging.CRITICAL])
def test_a_cut_stack_is_whole_or_refused_in_silence(options, level, write, caplog):
    caplog.set_level(level, "tifffile")
    path = write(FILM, **{"metadata": {"axes": "TYX"}, **options})
    whole, outcomes = path.read_bytes(), []
    for size in np.linspace(4, len(whole) - 1, 25).astype(int):
        path.write_bytes(whole[:size])
        try:
            outcomes.append(np.array_equal(list(Frames(path)), FILM))
        except InputError as error:
            outcomes.append("truncated" in str(error))
    assert all(outcomes)
    assert not caplog.records


def test_a_bad_private_tag_is_ignored(write, caplog):
    path = write(FILM[0], extratags=[(65000, "I", 1, 7)])
    path.write_bytes(
        path.read_bytes().replace(struct.pack("<HH", 65000, 4), struct.pack("<HH", 65000, 99))
    )
    assert_array_equal(as_stimulus(path), FILM[0])
    assert not caplog.records
