"""Drawing a bitmap as people do: at any size and offset, by any filter, and not quite true."""

from io import BytesIO

import numpy as np
from PIL import Image
from scipy import ndimage

from neurosim.core.arrays import Array, Floats, Mask
from neurosim.stimuli.shapes import bounds

_FILTERS = tuple(
    Image.Resampling[name] for name in ("NEAREST", "BOX", "BILINEAR", "BICUBIC", "LANCZOS")
)
_SUPERSAMPLING = 4
_MARGIN = 3


def distorted(ink: Mask, rng: np.random.Generator) -> Mask:
    """Redraw a shape, about 50 pixels long: bolder or thinner, rounded, stretched and turned."""
    fine = np.pad(np.kron(ink, np.ones((round(50 / max(ink.shape)),) * 2, np.float32)), 10)
    depth = ndimage.distance_transform_edt(fine) - ndimage.distance_transform_edt(1 - fine)
    depth = ndimage.gaussian_filter(depth, rng.uniform(0, 2.5))
    # Thinning is measured against the thinner strokes, so that none of them is lost.
    ridges = depth[(depth >= ndimage.maximum_filter(depth, 3) - 0.3) & (depth > 0)]
    outline = rng.uniform(-0.4, 0.75) * min(np.quantile(ridges, 0.25) if ridges.size else 0, 7)
    warp, middle = np.eye(2) + rng.normal(0, 0.045, (2, 2)), np.array(fine.shape) / 2
    warped = ndimage.affine_transform(depth, warp, middle - warp @ middle, order=1, mode="nearest")
    redrawn = warped > outline
    whole = ndimage.label(redrawn)[1] == ndimage.label(ink, np.ones((3, 3)))[1]
    return np.asarray(redrawn[bounds(redrawn)]) if whole else ink


def rendered(ink: Mask, zoom: float, rng: np.random.Generator) -> Floats:
    """Draw a bitmap light on dark, with `zoom` pixels to each of its own, and a margin."""
    fine = _SUPERSAMPLING if rng.random() < 0.5 else 1
    # A filter fades an edge only if there is background beyond it.
    source = np.pad(ink, 1) if zoom > 1 and rng.random() < 0.3 else ink
    grey = _resized(source, zoom * fine, _FILTERS[rng.integers(len(_FILTERS))])
    if fine > 1:
        before = _MARGIN * fine + rng.integers(fine, size=2)
        after = _MARGIN * fine + -(before + grey.shape) % fine
        smoothing = _FILTERS[rng.choice([1, 1, 1, 2, 3, 4])]
        grey = _resized(np.pad(grey, np.c_[before, after]), 1 / fine, smoothing)
    else:
        grey = np.pad(grey, _MARGIN)
        if rng.random() < 0.4:
            grey = ndimage.shift(grey, rng.random(2), order=1)
    if zoom * max(ink.shape) >= 6 and rng.random() < 0.1:
        return np.asarray(grey >= 0.5 * grey.max(), np.float32)
    return _spoilt(grey, rng)


def _resized(ink: Array, zoom: float, method: Image.Resampling) -> Floats:
    height, width = (max(round(side * zoom), 1) for side in ink.shape)
    picture = Image.fromarray(ink.astype(np.float32)).resize((width, height), method)
    return np.asarray(picture).clip(0, 1)


def _spoilt(grey: Floats, rng: np.random.Generator) -> Floats:
    """Now and then, change the gamma, add noise, or compress."""
    if rng.random() < 0.2:
        grey = grey ** rng.uniform(0.7, 1.4)
    if rng.random() < 0.15:
        grey = (grey + rng.normal(0, rng.uniform(0, 0.06), grey.shape)).clip(0, 1)
    if rng.random() < 0.15:
        file = BytesIO()
        Image.fromarray(np.uint8(255 * grey)).save(file, "JPEG", quality=int(rng.integers(50, 96)))
        grey = np.asarray(Image.open(file)) / 255
    return grey.astype(np.float32)
