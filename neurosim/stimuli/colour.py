"""Converting colours to sRGB, with Little CMS."""

import numpy as np

from neurosim.core.arrays import Array
from neurosim.stimuli.pixels import fractions, full_scale
from neurosim.stimuli.profiles import is_srgb


def to_srgb(pixels: Array, profile: bytes | None) -> Array:
    """Convert grey or RGB pixels, keeping their depth and alpha.

    As in a browser, a profile that is damaged, or is for another kind of picture, is ignored.
    """
    layers = np.atleast_3d(pixels)
    count, space = (1, b"GRAY") if layers.shape[2] < 3 else (3, b"RGB ")
    if not profile or profile[16:20] != space or is_srgb(profile):
        return pixels
    if layers.dtype not in (np.uint8, np.uint16):
        layers = fractions(layers)
        if not np.isfinite(layers).all():
            return pixels  # They are refused later, and converting would hide them.
    if count == 3:
        colours = _transformed(layers[..., :3], profile, "rgb")
    else:
        colours = _greys(layers[..., 0], profile)
    if colours is None:
        return pixels
    converted = layers.copy()
    converted[..., :count] = colours
    return converted.reshape(pixels.shape)


def from_cmyk(inks: Array, profile: bytes | None) -> Array:
    """Give the colours of inks: by their profile or, with none, as ideal inks on white."""
    if profile and profile[16:20] == b"CMYK":
        amounts = inks if inks.dtype in (np.uint8, np.uint16) else 100 * fractions(inks)
        if (colours := _transformed(amounts, profile, "cmyk")) is not None:
            return colours
    light = 1 - fractions(inks)
    return light[..., :3] * light[..., 3:]


def from_lab(lab: Array) -> Array:
    """Give the colours of L* (0 to 100), a* and b*, under D50."""
    import imagecodecs

    colours = _transformed(lab.astype(np.float32), imagecodecs.cms_profile("lab4"), "lab")
    assert colours is not None
    return colours


def _greys(levels: Array, profile: bytes) -> Array | None:
    # Little CMS's quick way with integers is coarse for grey, so each level is converted exactly.
    whole, peak = levels.dtype.kind == "u", full_scale(levels)
    greys = np.linspace(0, 1, peak + 1, dtype=np.float32)[None] if whole else levels
    colours = _transformed(greys, profile, "gray")
    if colours is None:
        return None
    if whole:
        return np.asarray(np.rint(peak * colours[0, :, 1:2]).astype(levels.dtype)[levels])
    return colours[..., 1:2]


def _transformed(values: Array, profile: bytes, space: str) -> Array | None:
    import imagecodecs

    try:
        colours = imagecodecs.cms_transform(
            values,
            profile,
            imagecodecs.cms_profile("srgb"),
            colorspace=space,
            outcolorspace="rgb",
            planar=False,
            # Optimising would resample a 16-bit conversion on a coarse grid.
            flags=0 if values.dtype == np.uint8 else imagecodecs.CMS.FLAGS.NOOPTIMIZE,
        )
    except imagecodecs.CmsError:
        return None
    return colours.clip(0, 1) if colours.dtype.kind == "f" else colours
