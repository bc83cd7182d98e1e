"""From a tracker's coordinates to an image's pixels, and the signs that this has gone wrong."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, model_validator

from neurosim.analysis.gaze_formats import ON_PICTURE, SCREEN_PIXELS, Fixations
from neurosim.core.arrays import Doubles, Mask
from neurosim.core.errors import InputError
from neurosim.core.parameters import Parameters

# Where each origin lies, as a fraction of the screen, and which way its y runs.
_ORIGINS = {
    "top-left": ((0, 0), 1),
    "bottom-left": ((0, 1), -1),
    "centre-y-up": ((0.5, 0.5), -1),
    "centre-y-down": ((0.5, 0.5), 1),
}
_SAY_WHERE = "say where the picture lay with --screen WxH, and --shown WxH if it was scaled"


class Placement(Parameters):
    """What a table's x and y mean. With no screen, they are measured on the picture."""

    units: Literal["pixels", "fractions", "percent", "degrees"] | None = None
    """The unit of x and y; by default, pixels."""
    pixels_per_degree: PositiveFloat | None = None
    """The screen's pixels in one degree."""
    origin: Literal["top-left", "bottom-left", "centre-y-up", "centre-y-down"] = "top-left"
    """Where x and y are 0."""
    screen: tuple[PositiveFloat, PositiveFloat] | None = None
    """The screen's width and height in pixels."""
    shown: tuple[PositiveFloat, PositiveFloat] | Literal["fit"] | None = None
    """The picture's size on the screen, or `fit` for as large as fits; by default, its own."""
    corner: tuple[float, float] | None = None
    """The picture's top left corner, in pixels from the screen's; by default, it is centred."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.units == "degrees") != (self.pixels_per_degree is not None):
            raise ValueError("give --units degrees and --pixels-per-degree together")
        return self

    def on_images(self, fixations: Fixations, sizes: Doubles) -> Doubles:
        """Give (n, 2) fixations in the pixels of their images, whose widths and heights are given.

        What the user says overrides what the table says.
        """
        xy, layout = fixations.rows[["x", "y"]].to_numpy(), fixations.layout
        if fixations.unit == "mcsnorm":
            return np.asarray(xy * sizes)
        if fixations.unit == "mcspx":
            original = _first(layout[["original_width", "original_height"]], sizes)
            return np.asarray(xy * sizes / original)
        if fixations.unit not in SCREEN_PIXELS and self.units is None:
            raise InputError(
                f"the heading of x gives its unit as {fixations.unit!r}; say what that is with "
                "--units pixels, fractions, percent or degrees"
            )
        screen, shown, corner = self._rectangles(layout, sizes)
        scale = {"fractions": screen, "percent": screen / 100, "degrees": self.pixels_per_degree}
        zero, down = _ORIGINS[self.origin]
        on_screen = screen * zero + xy * (1, down) * scale.get(self.units or "pixels", 1)
        return np.asarray((on_screen - corner) * (sizes / shown))

    def _rectangles(self, layout: pd.DataFrame, sizes: Doubles) -> tuple[Doubles, Doubles, Doubles]:
        """Give each fixation's screen size, and the size and corner of its picture there."""
        unknown = np.full(sizes.shape, np.nan)
        screen = _first(self.screen, layout[["screen_width", "screen_height"]], unknown)
        corner = _first(self.corner, layout[["left", "top"]], unknown)
        relative = self.units in ("fractions", "percent") or self.origin != "top-left"
        if np.isnan(screen).any() and (self.shown == "fit" or (self.corner and relative)):
            raise InputError("these options need the screen's size too; give --screen WxH")
        fitted = sizes * (screen / sizes).min(axis=1, keepdims=True)
        given = fitted if self.shown == "fit" else self.shown
        shown = _first(given, layout[["width", "height"]], sizes)
        if (shown <= 0).any():
            raise InputError("the table gives a picture no size; give --shown WxH")
        screen = _first(screen, shown)
        unplaced = (np.isnan(corner) & (screen != shown)).any(axis=1)
        if unplaced.any() and not (self.screen or self.shown):
            at = unplaced.argmax()
            screen_size, size = ("{:g}x{:g}".format(*each[at]) for each in (screen, shown))
            raise InputError(
                f"on line {layout.index[at]} the screen is {screen_size} and the picture is "
                f"{size}; {_SAY_WHERE}"
            )
        return screen, shown, _first(corner, (screen - shown) / 2)


def _first(*choices: object) -> Doubles:
    """Take each value from the first choice that has it."""
    values = np.array(np.nan)
    for choice in choices:
        values = np.where(np.isnan(values), np.asarray(choice, float), values)
    return values


def on_image(xy: Doubles, sizes: Doubles | tuple[int, ...]) -> Mask:
    """Say which of (n, 2) points lie on an image of this width and height."""
    return np.asarray(((xy >= -0.5) & (xy < np.asarray(sizes) - 0.5)).all(axis=1))


def placed_by_tracker(fixations: Fixations) -> bool:
    """Say whether the export itself puts every fixation on its picture."""
    rectangle = fixations.layout[["left", "top", "width", "height"]]
    return fixations.unit in ON_PICTURE or bool(rectangle.notna().all(axis=None))


def misfit(xy: Doubles, sizes: Doubles, images: int, whole: bool) -> str | None:
    """Give the cause and the remedy if (n, 2) fixations do not look like their images' pixels.

    People look all over a picture, most at its middle, and seldom beside it. The fewer the
    fixations and images, the plainer a fault must be. A part of a table, unlike the `whole`, may
    by chance dwell on one corner or edge.
    """
    across = xy / sizes
    off = ~on_image(xy, sizes)
    beyond = off & (xy >= -0.5).all(axis=1)
    several, many = whole and len(xy) >= 10, whole and len(xy) >= 100 and images >= 5

    def within(pixels: float) -> bool:
        # Some trackers write 0, 0 when they lose the eye.
        seen = xy.any(axis=1) & (sizes.max(axis=1) >= 4 * pixels)
        near = (np.abs(xy[seen]) <= pixels).all(axis=1)
        return bool(seen.mean() > 0.5 and near.mean() >= 0.9)

    if within(1.5):
        return (
            "x and y look like fractions, not pixels; give --units fractions, and --screen WxH if "
            "they are fractions of a screen that the picture did not fill"
        )
    if len(xy) >= 5 and (off & (np.abs(across) <= 1).all(axis=1) & ~beyond).mean() >= 0.4:
        if within(40):
            return (
                "x and y look like degrees from the centre; give --units degrees, "
                "--pixels-per-degree N and --origin centre-y-up or centre-y-down"
            )
        return (
            "many x or y are negative, as if measured from the centre; give --origin centre-y-up "
            "or centre-y-down, or correct --screen and --corner"
        )
    if several and (within(40) or within(100)):
        return (
            "the fixations huddle in the top left corner, as if in percent or degrees; give "
            "--units percent, or --units degrees and --pixels-per-degree N"
        )
    off_if_swapped = ~on_image(xy[:, ::-1], sizes)
    if whole and off.sum() >= max(3, 0.04 * len(xy)) and 5 * off_if_swapped.sum() < off.sum():
        return (
            f"{off.sum()} of {len(xy)} fixations lie off the image, but {off_if_swapped.sum()} "
            "would with x and y swapped; exchange them, as in --column x=y --column y=x, or "
            + _SAY_WHERE
        )
    middle = np.median(across, axis=0)
    if (
        off.mean() > 0.5
        or (several and beyond.sum() >= 5 and beyond.mean() >= 0.3)
        or (many and beyond.mean() >= 0.05 and middle.max() > 0.6)
    ):
        return (
            f"{off.sum()} of {len(xy)} fixations lie off the image, as if in the screen's pixels; "
            + _SAY_WHERE
        )
    if many and middle.max() < 0.4 and (across < 0.7).all(axis=1).mean() >= 0.99:
        return (
            "no fixations lie on the right or at the bottom, as if the pictures were shown smaller "
            "than their files; give --shown WxH"
        )
    return None
