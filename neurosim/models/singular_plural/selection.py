"""What attention does with a selected region. Number is the scale at which a shape is read."""

from collections.abc import Generator
from typing import Literal, NamedTuple

import numpy as np
from scipy import ndimage

from neurosim.core.arrays import Array, Mask
from neurosim.models.singular_plural.classifier import RETINA
from neurosim.models.singular_plural.figures import Box
from neurosim.models.singular_plural.parameters import Scale
from neurosim.models.singular_plural.regions import Inhibition, Region, dilate
from neurosim.models.singular_plural.saliency import SaliencyMaps
from neurosim.models.singular_plural.texture import WINDOW
from neurosim.stimuli.shapes import SIZES, bounds

Number = Literal["singular", "plural"]

_WHOLE = SIZES["large"] - 2  # A part this high and wide is a large shape by itself.
# Thin corners leave the ink of packed shapes this many pixels apart.
_BESIDE = 5


class Look(NamedTuple):
    """A request to set the gates and classify. A shape recognised so has this `number`."""

    gate: Mask
    scale: Scale
    number: Number
    x: float
    y: float


def attend(region: Region, maps: SaliencyMaps) -> Generator[Look, str | None, Inhibition]:
    """Yield each look at a region, and be sent the shape that the output ply names, or None.

    Returns what to inhibit in the region's box. Inhibiting only the low frequency breaks a group
    up, so that its members become regions of their own.
    """
    pixels, nothing, centre = region.pixels, np.zeros_like(region.pixels), (region.x, region.y)
    done, broken_up = Inhibition(pixels, pixels), Inhibition(nothing, pixels)
    if region.scale == "high":
        yield Look(region.gate(), "high", "singular", *centre)
        return Inhibition(pixels, nothing)

    labels, count = ndimage.label(region.fine)
    members: list[Box] = ndimage.find_objects(labels)
    if figures := _crowded_figures(region, labels, members):
        for own, box in figures:
            y, x = (
                outer.start + (part.start + part.stop - 1) / 2
                for outer, part in zip(region.box, box, strict=True)
            )
            if (yield Look(region.gate(own), "low", "singular", x, y)):
                broken_up.high[own] = True
        return broken_up

    whole = yield Look(region.gate(), "low", "singular", *centre)
    sizes = [max(span.stop - span.start for span in box) for box in members]
    if count < 2 or max(sizes) > WINDOW or (whole and min(sizes) <= WINDOW // 2):
        # One figure, whole or broken: its fine features are not things to count.
        return done if whole else broken_up

    if not _homogeneous(region, maps):
        return broken_up

    local = yield Look(region.gate(_sample(region, members)), "high", "plural", *centre)
    return done if local else broken_up


def _crowded_figures(region: Region, labels: Array, members: list[Box]) -> list[tuple[Mask, Box]]:
    """Give the pixels and box of each large shape in a region that holds something else too.

    A large shape's low-frequency contrast takes in its close neighbours, which are not part of it.
    """
    figures = []
    for label, box in enumerate(members, 1):
        if min(span.stop - span.start for span in box) >= _WHOLE:
            near = np.zeros_like(region.fine)
            near[tuple(slice(max(span.start - 2, 0), span.stop + 2) for span in box)] = True
            others = np.isin(labels, labels[~near]) & region.fine & (labels != label)
            if others.any():
                figures.append((near & region.pixels & ~others, box))
    return figures


def _homogeneous(region: Region, maps: SaliencyMaps) -> bool:
    """Tell whether the members, and any shapes beside them, have one texture category.

    A boundary can cut the odd one out of a mixed group, and the rest are not a plural for that.
    """
    rows, columns = (slice(max(s.start - WINDOW, 0), s.stop + WINDOW) for s in region.box)
    labels, _ = ndimage.label(maps.high[rows, columns])
    near = dilate(region.gate(region.fine)[rows, columns], _BESIDE)
    texture = maps.texture[rows, columns]
    votes = np.zeros((labels.max() + 1, texture.max() + 1), int)
    np.add.at(votes, (labels, texture), 1)
    return len(set(votes[labels[near & (labels > 0)]].argmax(1))) == 1


def _sample(region: Region, members: list[Box]) -> Mask:
    """Narrow a group that exceeds the classifier's input to some whole members that fit.

    The group has one texture, so they stand for all of it.
    """
    if max(region.fine[bounds(region.fine)].shape) <= RETINA:
        return region.pixels
    centres = np.array([[(span.start + span.stop) / 2 for span in box] for box in members])
    middle = centres[np.abs(centres - centres.mean(0)).sum(1).argmin()]
    chosen = np.zeros_like(region.fine)
    for box, centre in zip(members, centres, strict=True):
        chosen[box] |= np.abs(centre - middle).max() <= (RETINA - WINDOW) / 2 - 1
    return dilate(chosen & region.fine, 1) & region.pixels
