"""Text, keys, axes and outlines, drawn straight on an animation's frame.

matplotlib takes about a tenth of a second to draw a figure, and a frame has a hundredth.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from neurosim.core.arrays import Array, Doubles
from neurosim.viewer.canvas import WINNER
from neurosim.viewer.lettering import stencil

INK, FAINT, RULE, COMPETING = "#1A1A1A", "#666666", "#CCCCCC", "#56B4E9"
LINE, SMALL = 18, 12  # The height of a line, and the usual size of letters, in pixels.
_RING = 2
_TO_COME = 200  # How opaque the white is over what is still to come, out of 255.


class Box(NamedTuple):
    """A rectangle of pixels, which stops short of `right` and `bottom`."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> tuple[int, int]:
        """The width and height."""
        return self.right - self.left, self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        """The middle's x and y."""
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def fitted(self, width: float, height: float) -> "Box":
        """Give the largest box of a shape that fits in the middle, but never a mere sliver."""
        scale = min(self.size[0] / width, self.size[1] / height)
        across, down = (max(round(scale * side), LINE) for side in (width, height))
        left, top = self.left + (self.size[0] - across) // 2, self.top + (self.size[1] - down) // 2
        return Box(left, top, left + across, top + down)


@dataclass(frozen=True)
class Plot:
    """A box, with the values at its left and right, and at its top and bottom."""

    box: Box
    x: tuple[float, float]
    y: tuple[float, float]

    def pixels(self, x: ArrayLike, y: ArrayLike) -> Doubles:
        """Give where values lie on the frame, with (x, y) as the last axis."""
        start, stop = np.transpose([self.x, self.y])
        shares = (np.stack(np.broadcast_arrays(x, y), axis=-1) - start) / (stop - start)
        return np.asarray(self.box[:2] + shares * self.box.size)

    def until(self, whole: Image.Image, x: float) -> Image.Image:
        """Copy a picture of this plot, with a line at `x` and all that is beyond it faint."""
        picture, (_, top, right, bottom) = whole.copy(), self.box
        now = round(self.pixels(x, 0)[0])
        if now < right:
            veil = Image.new("L", (right - now, bottom - top), _TO_COME)
            picture.paste("white", (now, top), veil)
            picture.paste(INK, (now, top, now + 1, bottom))
        return picture

    def draw_axes(self, frame: Image.Image, x_label: str, y_label: str, whole_y: bool) -> None:
        """Draw the border, the ticks and the labels. The ticks of x are whole numbers."""
        pen, (left, top, right, bottom) = ImageDraw.Draw(frame), self.box
        pen.rectangle((left - 1, top - 1, right, bottom), outline=INK)
        for value in _ticks(self.x, self.box.size[0] // 55, whole=True):
            x = round(self.pixels(value, 0)[0])
            pen.line((x, bottom, x, bottom + 4), INK)
            write(frame, f"{value:.0f}", x, bottom + 13)
        widest = 0
        for value in _ticks(self.y, self.box.size[1] // 28, whole_y):
            y = round(self.pixels(0, value)[1])
            pen.line((left - 5, y, left - 1, y), INK)
            widest = max(widest, write(frame, f"{value:g}", left - 7, y, align=1))
        write(frame, x_label, self.box.centre[0], bottom + 30)
        upright = stencil(y_label, SMALL).transpose(Image.Transpose.ROTATE_90)
        corner = left - widest - 10 - upright.width, round(self.box.centre[1] - upright.height / 2)
        frame.paste(INK, corner, upright)


def _ticks(limits: tuple[float, float], most: int, whole: bool) -> list[float]:
    low, high = sorted(limits)
    locator = MaxNLocator(max(most, 1), steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
    return [value + 0.0 for value in locator.tick_values(low, high) if low <= value <= high]


def write(
    frame: Image.Image,
    text: str,
    x: float,
    y: float,
    *,
    align: float = 0.5,
    size: int = SMALL,
    colour: str = INK,
    bold: bool = False,
    width: int | None = None,
) -> int:
    """Write a line, cut short at `width`, and give its width. `align` is 0 (left) to 1 (right)."""
    mask = stencil(text, size, bold)
    while width and mask.width > width:
        text = text[: len(text) * width // mask.width - 1]
        mask = stencil(f"{text}…", size, bold)
    frame.paste(colour, (round(x - align * mask.width), round(y - mask.height / 2)), mask)
    return mask.width


def draw_key(frame: Image.Image, entries: Iterable[tuple[str, str]], box: Box) -> int:
    """Draw each (label, colour), in as many rows as it takes. Gives the last row's bottom."""
    x, y = box.left, box.top + LINE // 2
    for label, colour in entries:
        if x + 16 + stencil(label, SMALL).width > box.right:
            x, y = box.left, y + LINE
        frame.paste(colour, (x, y - 4, x + 12, y + 6))
        x += 28 + write(frame, label, x + 16, y, align=0)
    return y + LINE // 2


def resized(values: Array, box: Box) -> Array:
    """Stretch a map over a box. Where it shrinks, a pixel is the mean of its units."""
    picture = Image.fromarray(values.astype(np.float32))
    return np.asarray(picture.resize(box.size, Image.Resampling.BOX))


def draw_ring(frame: Image.Image, mask: Array, box: Box, colour: str) -> None:
    """Outline a set of units from the outside, so that the line hides none of them."""
    if not mask.any():
        return
    inside = np.pad(resized(mask, box) > 0, _RING)
    grown = inside.copy()
    for _ in range(_RING):
        for lines in (grown, grown.T):
            lines[1:] |= lines[:-1]
            lines[:-1] |= lines[1:]
    frame.paste(colour, (box.left - _RING, box.top - _RING), Image.fromarray(grown & ~inside))


def draw_zones(frame: Image.Image, zone: Array, box: Box) -> None:
    """Outline the beam, and the pass zone within it."""
    draw_ring(frame, zone > 0, box, COMPETING)
    draw_ring(frame, zone > 1, box, WINNER)
