"""The same scene gives the same values and fixations, however it was saved."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy.spatial.distance import cdist

import neurosim
from neurosim import InputError, SelectiveTuning, SingularPlural
from neurosim.stimuli.images import as_image, luminance
from neurosim.stimuli.polygons import Polygon, draw
from neurosim.stimuli.scenes import random_scene
from tests.picture_files import encoded

SCENE = np.uint8(np.rint(255 * draw([Polygon(50, 55, 60, 4), Polygon(145, 90, 42, 6)], (150, 200))))
GREY = Image.fromarray(SCENE)
MODEL = SelectiveTuning(wta="direct-max", fixations=10)


def turned(path, **options):
    exif = Image.Exif()
    exif[0x0112] = 6
    GREY.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif, **options)


def deep(path, peak, channels=3):
    levels = np.dstack([SCENE.astype(np.uint16) * (peak // 255)] * channels)
    levels[..., 3:] = 65535
    assert cv2.imwrite(str(path), levels)


def on_transparent(path, mode):
    black = Image.new(mode, GREY.size)
    black.putalpha(ImageOps.invert(GREY))
    black.save(path)


DEEP = [(1, "png"), (1, "pgm"), (1, "tif"), (3, "png"), (3, "ppm"), (3, "tif"), (4, "png")]
# Each form's writer, and the value that white should load as.
LOSSLESS = {
    **{f"grey.{suffix}": (GREY.save, 1) for suffix in ("png", "bmp", "pgm", "tif", "gif")},
    **{f"rgb.{suffix}": (GREY.convert("RGB").save, 1) for suffix in ("png", "bmp", "ppm", "tif")},
    "lossless.webp": (lambda path: GREY.save(path, lossless=True), 1),
    "palette.png": (GREY.convert("P").save, 1),
    "cmyk.tif": (GREY.convert("CMYK").save, 1),
    "float.tif": (Image.fromarray(np.float32(SCENE / 255)).save, 1),
    "wrong.jpg": (lambda path: GREY.save(path, "PNG"), 1),
    "größe 图.png": (GREY.save, 1),
    "alpha.png": (lambda path: on_transparent(path, "RGB"), 1),
    "grey alpha.png": (lambda path: on_transparent(path, "L"), 1),
    "turned.png": (turned, 1),
    "turned.tif": (turned, 1),
    **{
        f"{bits} bits {channels}.{suffix}": (
            lambda path, bits=bits, channels=channels: deep(path, 2**bits - 1, channels),
            (2**bits - 1) // 255 * 255 / 65535,
        )
        for bits in (12, 16)
        for channels, suffix in DEEP
    },
}
LOSSY = {
    "grey.jpg": lambda path: GREY.save(path, quality=95),
    "cmyk.jpg": lambda path: GREY.convert("CMYK").save(path, quality=95),
    "turned.jpg": lambda path: turned(path, quality=95),
    "lossy.webp": lambda path: GREY.save(path, quality=95),
    "one bit.png": lambda path: Image.fromarray(SCENE > 127).save(path),
}


def places(image, model=MODEL):
    return [(fixation.x, fixation.y) for fixation in neurosim.run(model, image).fixations]


@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_forms_give_the_same_values_and_fixations(name, tmp_path):
    write, white = LOSSLESS[name]
    write(tmp_path / name)
    loaded = luminance(neurosim.load_image(tmp_path / name))
    np.testing.assert_allclose(loaded, SCENE / 255 * white, atol=1e-6 * white)
    for model in (MODEL, SelectiveTuning()):
        assert places(tmp_path / name, model) == places(SCENE, model)


@pytest.mark.parametrize("name", LOSSY)
def test_lossy_forms_give_the_same_fixations_within_5_pixels(name, tmp_path):
    LOSSY[name](tmp_path / name)
    apart = cdist(places(tmp_path / name), places(SCENE))
    assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) <= 5


@pytest.mark.parametrize("name", ["scene.jpg", "scene.webp"])
def test_lossy_shapes_are_named_the_same(name, tmp_path):
    scene = random_scene(5, 3).image
    Image.fromarray(np.uint8(255 * scene)).save(tmp_path / name, quality=90)
    model = SingularPlural()
    assert neurosim.run(model, tmp_path / name).fixations == neurosim.run(model, scene).fixations


@pytest.mark.parametrize("mode", ["L", "P", "RGB"])
def test_a_transparent_colour_is_white(mode, tmp_path):
    key = (9, 9, 9) if mode == "RGB" else 9
    Image.fromarray(np.uint8([[9, 51]])).convert(mode).save(tmp_path / "k.png", transparency=key)
    np.testing.assert_allclose(luminance(neurosim.load_image(tmp_path / "k.png")), [[1, 0.2]], 1e-6)


@pytest.mark.parametrize("dtype", [*"BHILhilefd", ">u2", ">f4"])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, lambda a: np.dstack([a] * 3)])
def test_arrays_of_any_usual_dtype_give_the_same_fixations(dtype, form):
    assert places(form(SCENE.astype(dtype))) == places(SCENE)


def test_the_public_format_suites_agree_with_opencv(shared):
    paths = [path for path in shared.glob("formats/*/*.*") if path.suffix != ".txt"]
    assert len(paths) > 40
    for path in paths:
        if path.name == "rgb32bf.bmp":
            with pytest.raises(InputError, match=r"rgb32bf\.bmp"):
                neurosim.load_image(path)
            continue
        flags = cv2.IMREAD_COLOR if path.parent.name == "exif" else cv2.IMREAD_UNCHANGED
        # OpenCV reads this file as grey; the suite has the same picture with another header.
        levels = cv2.imread(str(path).replace("pal8os2", "pal8"), flags)
        expected = np.atleast_3d(levels / np.iinfo(levels.dtype).max)
        with Image.open(path) as file:
            linear = file.info.get("gamma") == 1
        if linear:
            expected[..., :3] = encoded(expected[..., :3])
        if expected.shape[2] == 4:
            expected = (expected[..., :3] - 1) * expected[..., 3:] + 1
        # The libraries round differently when they widen 5 bits, and when they convert CMYK.
        tolerance = 0.03 if "rgb16" in path.name or "cmyk" in path.name else 1e-6
        if linear:
            tolerance = 0.51 / np.iinfo(levels.dtype).max + 1e-4
        error = np.atleast_3d(neurosim.load_image(path)) - expected[..., ::-1]
        assert np.abs(error).max() <= tolerance, path.name
        assert neurosim.run(SelectiveTuning(fixations=2), path).complete


@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "pgm", "tif", "gif", "webp"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.5])
def test_a_truncated_file_exits_2_and_leaves_nothing(suffix, kept, cli, tmp_path):
    path = tmp_path / f"scene.{suffix}"
    GREY.save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    status, out, err = cli("run", path, "--out", "run.h5")
    assert (status, out, list(tmp_path.iterdir())) == (2, "", [path])
    assert path.name in err


@pytest.mark.parametrize("form", ["uint8", "float", "colour", "alpha"])
def test_a_large_image_is_reported_in_its_own_pixels(form, tmp_path):
    large = np.kron(SCENE, np.ones((13, 13), np.uint8))
    image = {
        "uint8": large,
        "float": large / 255,
        "colour": np.dstack([large] * 3),
        "alpha": np.dstack([0 * large, 255 - large]),
    }[form]
    model = MODEL.replace(working_size=200)
    run = neurosim.run(model, image, tmp_path / "run.h5")
    found = (np.array([(f.x, f.y) for f in run.fixations]) + 0.5) / 13 - 0.5
    assert cdist(found, places(SCENE)).min(axis=0).max() < 3
    with neurosim.open(run.path) as recording:
        assert (recording.image_shape, recording.stimulus().shape[:2]) == (
            (1950, 2600),
            (768, 1024),
        )


def test_a_huge_image_is_refused_before_it_is_decoded(tmp_path):
    for side in (10_000, 100_000):
        (tmp_path / "huge.pgm").write_bytes(b"P5 %d %d 255 " % (side, side))
        with pytest.raises(InputError, match="80,000,000 pixels"):
            neurosim.load_image(tmp_path / "huge.pgm")


@pytest.mark.parametrize("preset", ["paper", "pop-out", "free-viewing"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 2, 3), (7, 13), (3, 20_000), (5000, 1, 3)])
def test_tiny_odd_and_long_images_work(preset, shape):
    image = np.random.default_rng(0).random(shape)
    run = neurosim.run(SelectiveTuning.preset(preset, fixations=3), image)
    assert run.complete
    assert all(-0.5 <= f.x <= shape[1] and -0.5 <= f.y <= shape[0] for f in run.fixations)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(5), "shape"),
        (np.zeros((0, 5)), "shape"),
        (np.zeros((3, 50, 50)), "channels"),
        (np.full((4, 4), np.nan), "NaN"),
        (np.zeros((4, 4), complex), "real numbers"),
    ],
)
def test_bad_arrays_are_named(array, message):
    with pytest.raises(InputError, match=message):
        as_image(array)
