"""The picture in one page of a TIFF."""

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffPage

from neurosim.core.arrays import Array
from neurosim.core.errors import InputError
from neurosim.stimuli.colour import from_cmyk, from_lab, to_srgb
from neurosim.stimuli.pixels import DAMAGED, check_size, fractions, full_scale, upright

# How many samples of a pixel give its colour. Any others are extra.
_COLOURS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.ICCLAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)


def too_many_channels(count: int) -> InputError:
    """Make the error for channels that have no colours to be shown in."""
    return InputError(
        f"it has {count} channels, and does not say how to show them together; save one channel, "
        "or a composite or RGB version, or mark them as time if they are frames"
    )


def check_page(page: TiffPage) -> None:
    """Refuse, before it is decoded, a page that is too large or is no ordinary picture."""
    check_size(page.imagelength, page.imagewidth)
    check_size(page.tilelength, page.tilewidth)
    colours = _COLOURS.get(PHOTOMETRIC(page.photometric))
    if colours is None:
        kind = PHOTOMETRIC(page.photometric).name
        raise InputError(f"its pixels are {kind} values; export it as grey or RGB")
    if page.size == 0 or (colours > page.samplesperpixel and not _is_lab(page)):
        raise InputError(DAMAGED)
    if page.dtype is None or page.dtype.kind not in "buif":
        raise InputError("its samples are not real numbers of one depth; export it as grey or RGB")
    if page.imagedepth > 1:
        raise InputError("it is a volume in one page; save it with a page for each slice")
    others = page.samplesperpixel - colours - sum(kind in _ALPHAS for kind in page.extrasamples)
    if (colours == 1 and others > 1) or page.samplesperpixel > 16:
        raise too_many_channels(page.samplesperpixel)


def needs_libtiff(page: TiffPage) -> bool:
    """Say whether a page is of the few kinds that tifffile does not turn into grey or RGB."""
    if page.photometric == PHOTOMETRIC.YCBCR:
        return page.compression != COMPRESSION.JPEG or page.axes[0] == "S"
    return page.compression not in TIFF.DECOMPRESSORS and page.bitspersample <= 8


def through_libtiff(page: TiffPage) -> Array:
    """Give the picture in such a page."""
    file = page.parent.filehandle
    file.seek(0)
    pixels = imagecodecs.tiff_decode(file.read(), index=page.index, asrgb=True)
    pixels = pixels[..., 0] if _COLOURS[PHOTOMETRIC(page.photometric)] == 1 else pixels[..., :3]
    # libtiff mirrors as if no orientation turned the page. Mirroring again undoes that.
    stored = upright(pixels, (_orientation(page) - 1) % 4 + 1)
    return upright(to_srgb(stored, page.iccprofile), _orientation(page))


def picture(page: TiffPage, stored: Array) -> Array:
    """Turn the samples that are stored as `page` describes into upright grey or sRGB."""
    samples = np.moveaxis(stored.reshape(page.shaped)[:, 0], 0, -1)
    samples = samples.reshape(page.imagelength, page.imagewidth, -1)
    count = _COLOURS[PHOTOMETRIC(page.photometric)]
    values = _scaled(samples, page)
    colours, alpha = values[..., :count], None
    # Some programs save RGBA without saying what the fourth sample is.
    extras = page.extrasamples or [EXTRASAMPLE.UNASSALPHA] * (count == 3)
    for index, kind in zip(range(count, samples.shape[2]), extras, strict=False):
        if kind in _ALPHAS:
            alpha = fractions(values[..., index : index + 1])
            if kind == EXTRASAMPLE.ASSOCALPHA:
                colours = fractions(colours) / np.where(alpha, alpha, 1)
            break
    if _is_lab(page):
        colours = from_lab(_lab(samples[..., :3], page))
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        colours = from_cmyk(colours, page.iccprofile)
    else:
        if page.photometric == PHOTOMETRIC.PALETTE:
            colours = _palette(page)[samples[..., 0].astype(np.intp)]
        elif page.photometric == PHOTOMETRIC.MINISWHITE:
            colours = full_scale(colours) - colours
        colours = to_srgb(colours, page.iccprofile)
    pixels = colours if alpha is None else np.dstack([fractions(colours), alpha])
    return upright(pixels[..., 0] if pixels.shape[2] == 1 else pixels, _orientation(page))


def channel(page: TiffPage, stored: Array) -> Array:
    """Give the upright values of a page that is one channel of a picture."""
    return upright(fractions(_scaled(stored.reshape(page.shape), page)), _orientation(page))


def upright_size(page: TiffPage) -> tuple[int, int]:
    """Give a page's height and width as it is shown."""
    height, width = page.imagelength, page.imagewidth
    return (width, height) if 5 <= _orientation(page) <= 8 else (height, width)


def _scaled(samples: Array, page: TiffPage) -> Array:
    """Scale by the stated depth, wherever the array's type does not imply it."""
    bits = np.asarray(page.bitspersample)  # There is one for each channel in 5-6-5 colour.
    kind, room = samples.dtype.kind, 8 * samples.itemsize
    if kind == "f":
        return samples.astype(np.promote_types(samples.dtype, np.float32), copy=False)
    if bits.ndim or (kind == "u" and bits == room):
        return samples
    return np.asarray(np.divide(samples, 2 ** (int(bits) - (kind == "i")) - 1, dtype=np.float32))


def _palette(page: TiffPage) -> Array:
    if page.colormap is None:
        raise ValueError("its palette is missing; save it again")
    colours = np.reshape(page.colormap, (3, -1)).T.astype(np.uint16)
    # Entries should fill 16 bits, but programs put 8-bit colours in either half.
    if colours.max() < 256:
        return colours.astype(np.uint8)
    return colours if (colours & 255).any() else (colours >> 8).astype(np.uint8)


def _is_lab(page: TiffPage) -> bool:
    return page.photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB)


def _lab(samples: Array, page: TiffPage) -> Array:
    """Give L*, a* and b*. A page may have L* alone."""
    if samples.shape[2] == 3 and samples.dtype.kind == "f":
        return samples
    size = samples.itemsize
    lab = np.zeros((*samples.shape[:2], 3), np.float32)
    white = 65280 if page.photometric == PHOTOMETRIC.ICCLAB and size == 2 else 256**size - 1
    lab[..., 0] = samples[..., 0].view(f"u{size}") * (100 / white)
    if samples.shape[2] == 3:
        signed = page.photometric == PHOTOMETRIC.CIELAB
        opponents = samples[..., 1:].view(f"i{size}") if signed else samples[..., 1:]
        lab[..., 1:] = opponents / 256 ** (size - 1) - (0 if signed else 128)
    return lab


def _orientation(page: TiffPage) -> int:
    return int(page.tags.valueof("Orientation", 1)) or 1
