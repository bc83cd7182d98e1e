"""Inhibition, suppression and salient regions (§3.4–3.6)."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from neurosim.core.arrays import Mask
from neurosim.models.singular_plural.figures import Box
from neurosim.models.singular_plural.parameters import Scale, ShapeParameters
from neurosim.models.singular_plural.saliency import SaliencyMaps
from neurosim.stimuli.shapes import bounds


class Inhibition(NamedTuple):
    """Where attention inhibits each scale's saliency map (eq. 22)."""

    high: Mask
    low: Mask

    @classmethod
    def none(cls, size: tuple[int, ...]) -> "Inhibition":
        """Inhibit nothing, in an image of this (height, width)."""
        return cls(np.zeros(size, bool), np.zeros(size, bool))


@dataclass(frozen=True, eq=False)
class Region:
    """A salient region, with its default scale. Its masks cover only its `box` of the image."""

    scale: Scale
    x: float
    y: float
    contrast: float
    """Mean contrast at the region's scale, over its salient pixels, before the threshold."""
    box: Box
    pixels: Mask
    """The region after dilation."""
    fine: Mask
    """Its pixels in the high-frequency saliency map."""
    image_size: tuple[int, ...]
    rank: tuple[int, ...]
    """Its place in the order of finding: minus its greatest activity, and that pixel's y and x."""

    def moved(self, top: int, left: int, image_size: tuple[int, ...]) -> "Region":
        """Give a region that was found in a window of the image, in the image's own terms."""
        rows, columns = (
            slice(span.start + shift, span.stop + shift)
            for span, shift in zip(self.box, (top, left), strict=True)
        )
        rank = self.rank[0], self.rank[1] + top, self.rank[2] + left
        place = self.x + left, self.y + top, self.contrast, (rows, columns)
        return Region(self.scale, *place, self.pixels, self.fine, image_size, rank)

    def gate(self, pixels: Mask | None = None) -> Mask:
        """Give the region, or some pixels of its box, as a map the size of the image."""
        gate = np.zeros(self.image_size, bool)
        gate[self.box] = self.pixels if pixels is None else pixels
        return gate


class SalientRegions(NamedTuple):
    """The regions in the order found, the master map, and what was suppressed to find them."""

    regions: list[Region]
    master: NDArray[np.uint8]
    suppression: NDArray[np.int32]
    """At each pixel, 1 + the index of the region that suppressed it, or 0."""


def salient_regions(
    maps: SaliencyMaps, inhibition: Inhibition, model: ShapeParameters, kept: Mask | None = None
) -> SalientRegions:
    """Take regions from the master map, most active first, until all of it is suppressed.

    `kept` marks the pixels of regions that are already known, and are not to be found again.
    """
    high, low = maps.high & ~inhibition.high, maps.low & ~inhibition.low
    master = high.astype(np.uint8) + low  # Eq. 21.
    kept = np.zeros(master.shape, bool) if kept is None else kept
    labels, _ = ndimage.label(master * ~kept)
    boxes = ndimage.find_objects(labels)
    # Each region's most active pixel; among equals, the top and left-most.
    active = np.concatenate([np.flatnonzero((master == level) & ~kept) for level in (2, 1)])
    seeds = active[np.sort(np.unique(labels.ravel()[active], return_index=True)[1])]

    margin = max(model.dilation_low, model.dilation_high)
    suppression = np.zeros(master.shape, np.int32)
    regions: list[Region] = []
    for seed in seeds.tolist():
        label = labels.flat[seed]
        rows, columns = (slice(max(s.start - margin, 0), s.stop + margin) for s in boxes[label - 1])
        box = rows, columns
        core = labels[box] == label
        fine, coarse = core & high[box], core & low[box]
        scale: Scale = "low" if coarse.any() else "high"
        if scale == "low":
            contrast, radius = maps.contrast_low[box][coarse], model.dilation_low
        else:
            contrast, radius = maps.contrast_high[box][fine], model.dilation_high
        taken = (
            (suppression[box] > 0) | kept[box] | (master[box] > 0) | getattr(inhibition, scale)[box]
        )
        pixels = core | (dilate(core, radius) & ~taken)
        suppression[box][pixels] = len(regions) + 1
        y, x = (
            outer.start + (inner.start + inner.stop - 1) / 2
            for outer, inner in zip(box, bounds(fine if fine.any() else core), strict=True)
        )
        rank = -int(master.flat[seed]), *divmod(seed, master.shape[1])
        mean = float(contrast.mean())
        regions.append(Region(scale, x, y, mean, box, pixels, fine, master.shape, rank))
    return SalientRegions(regions, master, suppression)


def dilate(mask: Mask, radius: int) -> Mask:
    """Dilate by a disc."""
    return np.asarray(ndimage.binary_dilation(mask, _disc(radius)))


@cache
def _disc(radius: int) -> Mask:
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return np.asarray(x**2 + y**2 <= radius**2)
