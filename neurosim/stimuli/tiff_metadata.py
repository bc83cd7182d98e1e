"""What ImageJ and OME say of a stack: when its frames were taken, and its channels' colours."""

from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
from tifffile import TiffFile

from neurosim.core.arrays import Array
from neurosim.core.errors import InputError

_MILLISECONDS = {
    **dict.fromkeys(["ns", "nsec"], 1e-6),
    **dict.fromkeys(["us", "usec", "µs", "μs", "µsec", "\\u00b5s", "\\u00b5sec"], 1e-3),
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], 1.0),
    **dict.fromkeys(["s", "sec", "second", "seconds"], 1e3),
    **dict.fromkeys(["min", "minute", "minutes"], 6e4),
    **dict.fromkeys(["h", "hr", "hour", "hours"], 3.6e6),
}
# Red, green, blue, grey, cyan, magenta and yellow.
_IMAGEJ_COLOURS = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 1, 1), (1, 0, 1), (1, 1, 0)]


def durations(file: TiffFile, count: int, timed: bool) -> list[float]:
    """Give each frame's milliseconds, or 0s. `timed` says that the frames lie along a time axis."""
    imagej, interval = file.imagej_metadata or {}, 0.0
    if timed and (pixels := _ome_pixels(file)) is not None:
        times = sorted(
            _in_milliseconds(plane.attrib["DeltaT"], plane.get("DeltaTUnit", "s"))
            for plane in pixels.iterfind("{*}Plane[@DeltaT][@TheC='0'][@TheZ='0']")
        )
        gaps = [later - earlier for earlier, later in pairwise(times)]
        if len(times) == count and min(gaps, default=0) > 0:
            return [*gaps, gaps[-1]]
        unit = pixels.get("TimeIncrementUnit", "s")
        interval = _in_milliseconds(pixels.get("TimeIncrement", 0), unit)
    elif timed and imagej.get("finterval"):
        interval = _in_milliseconds(imagej["finterval"], imagej.get("tunit", "s"))
    elif imagej.get("fps"):
        interval = 1000 / imagej["fps"]
    return [interval if 0 < interval < np.inf else 0.0] * count


def channel_colours(file: TiffFile, count: int) -> list[Array] | None:
    """Give each channel's RGB at evenly spaced values, if the file says to show them together."""
    if (pixels := _ome_pixels(file)) is not None:
        codes = [int(each.attrib["Color"]) for each in pixels.iterfind("{*}Channel[@Color]")]
        tables = [np.outer([0, 1 / 255], list((code % 2**32).to_bytes(4)[:3])) for code in codes]
        if len(set(codes)) < count:
            return None
    elif (imagej := file.imagej_metadata or {}).get("mode") != "composite":
        return None
    elif "LUTs" in imagej:
        tables = [table.T / 255 for table in np.reshape(imagej["LUTs"], (-1, 3, 256))]
    else:
        tables = [np.outer([0, 1], colour) for colour in _IMAGEJ_COLOURS[:count]]
    return tables if len(tables) == count else None


def _ome_pixels(file: TiffFile) -> ElementTree.Element | None:
    xml = file.ome_metadata
    return ElementTree.fromstring(xml).find("{*}Image/{*}Pixels") if xml else None


def _in_milliseconds(time: str | float, unit: str) -> float:
    if (factor := _MILLISECONDS.get(str(unit).lower())) is None:
        raise InputError(f"its frames are timed in {unit!r}; save it with the interval in seconds")
    return float(time) * factor
