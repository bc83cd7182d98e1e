"""Images from files and arrays, as float32 of shape (y, x) or (y, x, 3)."""

import os
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from neurosim.core.arrays import Array, Floats
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, replacing
from neurosim.stimuli.formats import PILLOW_FORMATS, current_frame, opened
from neurosim.stimuli.pixels import check_size as check_size
from neurosim.stimuli.pixels import full_scale

ImageLike: TypeAlias = ArrayLike | PathLike | Image.Image

FORMATS = (*PILLOW_FORMATS, "TIFF")
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601


def load_image(path: PathLike) -> Floats:
    """Read an image file or a film's first frame: upright, in sRGB, with transparency over white.

    Values are in [0, 1] by the file's bit depth, never stretched; floating-point files keep theirs.
    The shape is (y, x) for a grey file and (y, x, 3) for a colour one.
    """
    return as_image(path)


def as_pixels(image: ImageLike) -> Array:
    """Accept a path, a Pillow image or an array, as (y, x, 1 to 4 channels) of its own type."""
    if isinstance(image, str | os.PathLike):
        with opened(image) as file:
            image = next(iter(file))
    if np.ma.is_masked(image):
        raise InputError("a masked image cannot be shown; fill it, as with image.filled(0.5)")
    array = current_frame(image) if isinstance(image, Image.Image) else np.asarray(image)
    if array.dtype.kind not in "buif":
        raise InputError(f"an image must hold real numbers, not {array.dtype}")
    if array.ndim not in (2, 3) or array.shape[2:] > (4,) or array.size == 0:
        raise InputError(
            f"an image must have shape (y, x) or (y, x, 1 to 4 channels), not {array.shape}; "
            "wrap a sequence in neurosim.Frames"
        )
    check_size(*array.shape[:2])
    return np.atleast_3d(array)


def as_image(image: ImageLike, shape: tuple[int, int] | None = None) -> Floats:
    """Convert what `as_pixels` accepts, shrinking it on the way if a smaller shape is given.

    Unsigned integers are scaled by their bit depth. Other numbers are taken as they are.
    """
    array = as_pixels(image)
    peak = full_scale(array)
    with np.errstate(over="ignore", invalid="ignore"):
        if array.shape[2] in (2, 4):
            alpha = np.divide(array[..., -1:], peak, dtype=np.float32)
            if not 0 <= alpha.min() <= alpha.max() <= 1:
                raise InputError("an alpha channel must be unsigned integers, or lie in [0, 1]")
            array, peak = (
                np.divide(array[..., :-1], peak, dtype=np.float32) * alpha + (1 - alpha),
                1,
            )
        if shape is not None and shape[0] < len(array):
            # Averaging rows first spares a float copy of a whole photograph.
            bands = np.array_split(
                array, np.linspace(0, len(array), shape[0] + 1)[1:-1].astype(int)
            )
            array = np.array([band.sum(axis=0, dtype=np.float32) / len(band) for band in bands])
        values = (
            array.astype(np.float32, copy=False)
            if peak == 1
            else np.divide(array, peak, dtype=np.float32)
        )
    if array.dtype.kind == "f" and not (np.isfinite(values.min()) and np.isfinite(values.max())):
        raise InputError("the image holds NaN or infinity; replace them with finite values")
    values = np.ascontiguousarray(values[..., 0] if values.shape[2] == 1 else values)
    return values if shape is None else resize(values, shape)


def images_in(folder: Path) -> list[Path]:
    """List a folder's image files by name, leaving out hidden ones."""
    formats = Image.registered_extensions()
    return [
        path
        for path in sorted(folder.iterdir())
        if formats.get(path.suffix.lower()) in FORMATS and not path.name.startswith(".")
    ]


def save_image(image: Floats, path: PathLike, force: bool = False) -> None:
    """Write an image in [0, 1] with 8 bits, in the format that its name's ending says."""
    if Image.registered_extensions().get(Path(path).suffix.lower()) not in FORMATS:
        raise InputError(f"cannot write an image as {path}; end the name in .png")
    with replacing(path, force) as draft:
        Image.fromarray(np.rint(255 * image.clip(0, 1)).astype(np.uint8)).save(draft)


def luminance(image: Floats) -> Floats:
    """Give the grey value of each pixel."""
    return image if image.ndim == 2 else image @ _LUMA


def fitted(shape: tuple[int, ...], longest: int) -> tuple[int, int]:
    """Scale (height, width) so that the longer side is `longest`.

    >>> fitted((600, 800), 256)
    (192, 256)
    """
    scale = longest / max(shape[:2])
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def resize(image: Floats, shape: tuple[int, int]) -> Floats:
    """Resample to (height, width) with a triangle filter as wide as the change of scale."""
    if image.shape[:2] == shape:
        return image
    if image.ndim == 3:
        return np.stack([resize(image[..., channel], shape) for channel in range(3)], axis=-1)
    return np.array(Image.fromarray(image).resize(shape[::-1], Image.Resampling.BILINEAR))
