"""ICC profiles: knowing sRGB's on sight, and making one for colours that are stated otherwise.

Wherever a profile is taken or given, None stands for sRGB.
"""

import struct
from collections.abc import Sequence

import numpy as np

from neurosim.core.arrays import Array
from neurosim.core.errors import InputError

# The x and y of white, red, green and blue, by their code in ITU-T H.273.
CHROMATICITIES = {
    1: (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06),  # sRGB and BT.709
    4: (0.31, 0.316, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),  # NTSC of 1953
    5: (0.3127, 0.329, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),  # PAL
    6: (0.3127, 0.329, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),  # NTSC
    9: (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # DCI-P3
    12: (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # Display P3
}
SRGB_PRIMARIES, SRGB_TRANSFER, LINEAR, PQ = 1, 13, 8, 16
_GAMMAS = {4: 2.2, 5: 2.8, LINEAR: 1.0}
# sRGB's primaries as a profile holds them: in XYZ, adapted to D50.
_COLORANTS = {
    b"rXYZ": (0.4361, 0.2225, 0.0139),
    b"gXYZ": (0.3851, 0.7169, 0.0971),
    b"bXYZ": (0.1431, 0.0606, 0.7141),
}
_SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)


def is_srgb(profile: bytes) -> bool:
    """Say whether a profile has sRGB's primaries and curves, whatever it is called.

    Most photographs carry one of many such profiles, and need no colour engine.
    """
    try:
        (count,) = struct.unpack_from(">I", profile, 128)
        table = struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count])
        tags = {name: profile[start : start + size] for name, start, size in table}
        if b"A2B0" in tags:  # A table of colours overrides primaries and curves.
            return False
        if profile[16:20] == b"GRAY":
            return _is_srgb_curve(tags[b"kTRC"])
        return all(
            np.abs(_fixed(tags[name], 8, 3) - xyz).max() < 0.001
            and _is_srgb_curve(tags[name[:1] + b"TRC"])
            for name, xyz in _COLORANTS.items()
        )
    except (struct.error, KeyError, ValueError):
        return False


def described(chromaticities: Sequence[float], gamma: float | None, grey: bool) -> bytes | None:
    """Make the profile of a display with this gamma, or with sRGB's curve if it has none."""
    usual = grey or np.allclose(chromaticities, CHROMATICITIES[SRGB_PRIMARIES], atol=0.001)
    if usual and gamma is None:
        return None
    import imagecodecs

    points = [(x, y, 1.0) for x, y in np.reshape(chromaticities, (4, 2))]
    try:
        return imagecodecs.cms_profile(
            "gray" if grey else "rgb",
            whitepoint=points[0],
            primaries=[number for point in points[1:] for number in point],
            gamma=gamma,
            transferfunction=np.rint(65535 * _srgb_light(4096)).astype(np.uint16),
        )
    except (imagecodecs.CmsError, ValueError):
        return None  # No display has such primaries, and viewers ignore them.


def coded(primaries: int, transfer: int, grey: bool) -> bytes | None:
    """Make the profile for two codes of ITU-T H.273, which videos and PNG's cICP chunk use.

    Television's curves are shown as sRGB's. So is HLG, which was designed to allow that.
    """
    if transfer == PQ:
        raise InputError("it is HDR (PQ), which has no one look in sRGB; export it as SDR")
    return described(CHROMATICITIES[primaries], _GAMMAS.get(transfer), grey)


def _is_srgb_curve(tag: bytes) -> bool:
    if tag.startswith(b"para"):
        return tag[8:10] in (b"\0\3", b"\0\4") and np.allclose(
            _fixed(tag, 12, 5), _SRGB_CURVE, atol=0.002
        )
    (count,) = struct.unpack_from(">I", tag, 8)
    light = np.frombuffer(tag, ">u2", count, 12) / 65535
    return count > 2 and bool(np.abs(light - _srgb_light(count)).max() < 0.002)


def _srgb_light(count: int) -> Array:
    """Give the light that sRGB means by evenly spaced values (IEC 61966-2-1)."""
    gamma, gain, offset, slope, knee = _SRGB_CURVE
    values = np.linspace(0, 1, count)
    return np.where(values < knee, slope * values, (gain * values + offset) ** gamma)


def _fixed(tag: bytes, start: int, count: int) -> Array:
    return np.asarray(np.frombuffer(tag, ">i4", count, start) / 65536)
