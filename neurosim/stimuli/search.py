"""Visual search displays and Posner cueing trials, with their ground truth.

Images are float32 (H, W, 3) in [0, 1]. The same arguments and seed give the same display, and
the target-absent display differs from the target-present one only in the target's item.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neurosim.core.arrays import Doubles, Floats
from neurosim.core.errors import InputError, unknown_name

Colour = tuple[float, float, float]

RED: Colour = (0.9, 0.1, 0.1)
GREEN: Colour = (0.1, 0.6, 0.1)
GREY: Colour = (0.5, 0.5, 0.5)
WHITE: Colour = (1.0, 1.0, 1.0)
BLACK: Colour = (0.0, 0.0, 0.0)
BAR_ASPECT = 4


@dataclass(frozen=True)
class Item:
    """A bar, or a disc if it has no orientation. `length` is the bar's length or the diameter."""

    colour: Colour
    orientation: float | None = None
    x: float = 0.0
    y: float = 0.0
    length: float = 0.0

    def distance(self, x: ArrayLike, y: ArrayLike) -> Doubles:
        """Give the distance in pixels from the item's outline, negative inside it."""
        right, up = np.subtract(x, self.x), np.subtract(self.y, y)
        if self.orientation is None:
            return np.asarray(np.hypot(right, up) - self.length / 2)
        angle = math.radians(self.orientation)
        along = np.abs(right * math.cos(angle) + up * math.sin(angle)) - self.length / 2
        across = (
            np.abs(up * math.cos(angle) - right * math.sin(angle)) - self.length / BAR_ASPECT / 2
        )
        outside = np.hypot(np.maximum(along, 0), np.maximum(across, 0))
        return np.asarray(outside + np.minimum(np.maximum(along, across), 0))

    def contains(self, x: float, y: float, margin: float = 0.0) -> bool:
        """Say whether a point lies on the item, or within `margin` pixels of it."""
        return bool(self.distance(x, y) <= margin)


class Display(NamedTuple):
    """An image and the items in it. `target` is None on a target-absent trial."""

    image: Floats
    target: Item | None
    distractors: tuple[Item, ...]


def search_display(
    target: Item,
    distractors: Sequence[Item],
    set_size: int,
    *,
    present: bool = True,
    size: int = 512,
    length: float | None = None,
    background: Colour = GREY,
    seed: int = 0,
) -> Display:
    """Scatter copies of a target and of each kind of distractor over a jittered square grid.

    The grid is 7 by 7, or larger if the items need it, and an item spans 0.6 of a cell unless
    `length` is given. So up to 49 items, neither their size nor their spacing depends on set size.
    """
    if set_size < 1 or not distractors:
        raise InputError("a search display needs a set size of 1 or more and a kind of distractor")
    cells = max(7, math.ceil(math.sqrt(set_size)))
    pitch = size / cells
    length = 0.6 * pitch if length is None else length
    if not 2 <= length <= 0.9 * pitch:
        raise InputError(
            f"items {length:.3g} px long do not suit cells {pitch:.3g} px wide: they must be at "
            "least 2 px and at most 0.9 of a cell; change length or size"
        )
    rng = np.random.default_rng(seed)
    row, column = np.divmod(rng.permutation(cells**2)[:set_size], cells)
    jitter = (0.9 * pitch - length) * rng.uniform(-0.5, 0.5, (2, set_size))
    xs, ys = (np.stack([column, row]) + 0.5) * pitch - 0.5 + jitter
    first = int(rng.integers(len(distractors)))
    kinds = [distractors[(first + index) % len(distractors)] for index in range(set_size)]
    if present:
        kinds[0] = target
    items = tuple(
        replace(kind, x=float(x), y=float(y), length=length)
        for kind, x, y in zip(kinds, xs, ys, strict=True)
    )
    image = draw(items, size, background)
    return Display(image, items[0], items[1:]) if present else Display(image, None, items)


def colour_singleton(
    target: Colour = RED,
    distractor: Colour = GREEN,
    *,
    similarity: float = 0.0,
    orientation: float | None = None,
) -> tuple[Item, list[Item]]:
    """Give the first two arguments of `search_display` for a target of unique colour.

    `similarity`, from 0 to 1, mixes that much of the distractors' colour into the target.
    """
    if not 0 <= similarity <= 1:
        raise InputError(f"similarity = {similarity}: it must be from 0 to 1")
    red, green, blue = (t + similarity * (d - t) for t, d in zip(target, distractor, strict=True))
    return Item((red, green, blue), orientation), [Item(distractor, orientation)]


def orientation_singleton(
    difference: float = 90.0, distractor: float = 0.0, *, colour: Colour = WHITE
) -> tuple[Item, list[Item]]:
    """Give the first two arguments of `search_display` for a bar of unique orientation.

    It is turned `difference` degrees anticlockwise from the distractors.
    """
    return Item(colour, (distractor + difference) % 180), [Item(colour, distractor % 180)]


def conjunction(
    colours: tuple[Colour, Colour] = (RED, GREEN), orientations: tuple[float, float] = (90.0, 0.0)
) -> tuple[Item, list[Item]]:
    """Give the first two arguments of `search_display` for a conjunction target.

    It is a bar of the first colour and orientation, among bars that share one of the two.
    """
    (colour, other_colour), (angle, other_angle) = colours, orientations
    return Item(colour, angle), [Item(colour, other_angle), Item(other_colour, angle)]


class CueingTrial(NamedTuple):
    """Frames, the step at which each appears, and the truth. The last frame stays on."""

    frames: tuple[Floats, ...]
    onsets: tuple[int, ...]
    cue: Item
    target: Item
    target_onset: int


def posner_trial(
    delay: int,
    *,
    valid: bool = True,
    side: Literal["left", "right"] = "left",
    cue_onset: int = 5,
    cue_duration: int = 10,
    contrast: float = 1.0,
    size: int = 256,
) -> CueingTrial:
    """Flash a grey disc on one side, then show a smaller one there (`valid`) or opposite.

    `side` and `contrast` are the target's, and `delay` is the steps from the cue's onset to the
    target's. If it is shorter than the cue, both are on together. There is no fixation mark or
    placeholder, which a model that moves its attention freely would inspect.
    """
    if side not in ("left", "right"):
        raise unknown_name("side", side, ("left", "right"))
    if min(delay, cue_onset) < 0 or cue_duration < 1 or size < 32:
        raise InputError(
            "delay and cue_onset must be 0 or more, cue_duration 1 or more, and size 32 or more"
        )
    middle, offset = (size - 1) / 2, size / 4 * (-1 if side == "left" else 1)
    target = Item((contrast,) * 3, None, middle + offset, middle, size / 16)
    cue = Item(GREY, None, middle + (offset if valid else -offset), middle, size / 10)
    cue_offset, target_onset = cue_onset + cue_duration, cue_onset + delay
    onsets = tuple(sorted({0, cue_onset, cue_offset, target_onset}))
    frames = tuple(
        draw(
            [cue] * (cue_onset <= step < cue_offset) + [target] * (step >= target_onset),
            size,
            BLACK,
        )
        for step in onsets
    )
    return CueingTrial(frames, onsets, cue, target, target_onset)


def draw(items: Sequence[Item], size: int, background: Colour) -> Floats:
    """Paint anti-aliased items on a square image, later ones on top."""
    for colour in (background, *(item.colour for item in items)):
        if np.shape(colour) != (3,) or not all(0 <= value <= 1 for value in colour):
            raise InputError(f"colour {colour!r}: give red, green and blue, each from 0 to 1")
    image = np.full((size, size, 3), background, np.float32)
    pixels = np.arange(size, dtype=np.float64)
    for item in items:
        rows, columns = (
            slice(max(0, int(centre - item.length)), max(0, int(centre + item.length) + 2))
            for centre in (item.y, item.x)
        )
        cover = np.clip(0.5 - item.distance(pixels[columns], pixels[rows, None]), 0, 1)[..., None]
        image[rows, columns] = cover * item.colour + (1 - cover) * image[rows, columns]
    return image
