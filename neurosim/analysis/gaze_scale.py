"""How many of an image file's pixels made a degree, however large the picture was shown."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from neurosim.analysis.gaze_data import Viewing, find_table, read_gaze
from neurosim.analysis.gaze_formats import (
    LAYOUT,
    TOBII,
    Fixations,
    format_of,
    open_table,
    read_fixations,
)
from neurosim.analysis.gaze_placement import Placement
from neurosim.core.arrays import Doubles
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike
from neurosim.stimuli.images import as_pixels

Table: TypeAlias = PathLike | Iterable[Viewing]

_SCALE = ["x_pixels_per_degree", "y_pixels_per_degree"]


def viewings_of(
    table: Table, pixels_per_degree: float | None = None, **reading: Any
) -> list[Viewing]:
    """Read a table unless it has been read, and note the scale beside each fixation.

    `pixels_per_degree` is the screen's. Viewings have left the screen behind, so with those it is
    the image files'.
    """
    if pixels_per_degree is not None and not 0 < pixels_per_degree < np.inf:
        raise InputError(f"pixels_per_degree = {pixels_per_degree}: it must be above 0")
    if not isinstance(table, str | os.PathLike):
        if reading:
            raise InputError(f"viewings are already read; give {', '.join(reading)} to read_gaze")
        if not (viewings := list(table)):
            raise InputError("there are no viewings to score; give at least one")
        if pixels_per_degree is None:
            return viewings
        return [_with_scale(each, np.full(2, pixels_per_degree)) for each in viewings]
    in_degrees = reading.get("units") == "degrees"
    viewings = read_gaze(
        table, pixels_per_degree=pixels_per_degree if in_degrees else None, **reading
    )
    if pixels_per_degree is None:
        return viewings
    # With the picture in the screen's corner, a point one degree across and down is the scale.
    where = Placement(screen=reading.get("screen"), shown=reading.get("shown"), corner=(0, 0))
    layout = _layout(table, reading.get("columns") or {})
    scaled = []
    for each in viewings:
        point = pd.DataFrame(pixels_per_degree, each.fixations.index, ["x", "y"])
        sizes = np.tile(as_pixels(each.path).shape[1::-1], (len(point), 1)).astype(float)
        degree = where.on_images(Fixations(point, layout.reindex(point.index), "px"), sizes)
        scaled.append(_with_scale(each, degree))
    return scaled


def scale_of(viewing: Viewing) -> Doubles | None:
    """Give an image's pixels in one degree, across and down, if they are known."""
    if _SCALE[0] not in viewing.fixations:
        return None
    return np.asarray(viewing.fixations[_SCALE].median(), float)


def _with_scale(viewing: Viewing, scale: Doubles) -> Viewing:
    columns = dict(zip(_SCALE, scale.T, strict=True))
    return viewing._replace(fixations=viewing.fixations.assign(**columns))


def _layout(source: PathLike, columns: Mapping[str, str]) -> pd.DataFrame:
    """Give what the export itself says of the sizes shown, by line number."""
    table = open_table(find_table(source), columns)
    if format_of(table) is TOBII:
        return read_fixations(table, columns, lambda cell: []).layout
    return pd.DataFrame(columns=LAYOUT, dtype=float)
