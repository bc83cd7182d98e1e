"""Finding separate items on a plain background, and sampling each one's opponent colour maps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from neurosim.core.arrays import Doubles, Floats, Mask
from neurosim.vision.colour import half_waves, opponent

VISIBLE = 0.5 / 255
SPACING = 0.25  # Degrees between samples. Each is a Gaussian average with half this σ.

Region = tuple[tuple[slice, slice], Mask]


def background_of(image: Floats) -> Floats:
    """Give the median colour of an image's border."""
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    return np.asarray(np.median(border, axis=0), np.float32)


def find(frames: Sequence[Floats]) -> list[Region]:
    """Give each item's box and mask: a connected area that is ever unlike the background.

    Pieces within two pixels of each other are one item, and so is all that an outline encloses.
    """
    ink = np.zeros(frames[0].shape[:2], bool)
    for frame in frames:
        for plane, level in zip(np.moveaxis(frame, 2, 0), background_of(frame), strict=True):
            ink |= np.abs(plane - level) > VISIBLE
    ink = ndimage.maximum_filter(ink, 3)
    outside, _ = ndimage.label(np.pad(~ink, 1, constant_values=True))
    labels, _ = ndimage.label(outside[1:-1, 1:-1] != outside[0, 0], np.ones((3, 3)))
    return [(box, labels[box] == n) for n, box in enumerate(ndimage.find_objects(labels), 1)]


@dataclass(frozen=True)
class Looks:
    """How items look. Each array has the same leading axes.

    Attributes
    ----------
    contrast
        The greatest distance from the background's colour, in L*a*b* over 100.
    pattern
        The three opponent maps round the item's centre. Its norm is in contrast × degrees.
    hue, form
        Unit vectors: the amounts of the six opponent poles, and the map of contrast.
    """

    contrast: Doubles
    pattern: Doubles
    hue: Doubles
    form: Doubles

    @classmethod
    def of(cls, samples: Floats) -> "Looks":
        """Describe what `sample` gave, stacked on any leading axes."""
        lead, maps = samples.shape[:-3], samples.astype(np.float64)
        size = np.linalg.norm(maps, axis=-3).reshape(*lead, -1)
        poles = half_waves(np.moveaxis(samples, -3, 0)).sum(axis=(-2, -1), dtype=np.float64)
        pattern = SPACING * maps.reshape(*lead, -1)
        return cls(size.max(axis=-1), pattern, _unit(np.moveaxis(poles, 0, -1)), _unit(size))


def sample(
    image: Floats, regions: Sequence[Region], pixels_per_degree: float, radius: float
) -> Floats:
    """Sample the items out to `radius` degrees from their centres, as (item, opponent, y, x)."""
    offsets = pixels_per_degree * SPACING * np.arange(-(n := round(radius / SPACING)), n + 1)
    sigma = max(pixels_per_degree * SPACING / 2, 0.5)
    plain = opponent(background_of(image)[None, None])
    samples = np.zeros((len(regions), 3, offsets.size, offsets.size), np.float32)
    for own, (box, mask) in zip(samples, regions, strict=True):
        maps = (opponent(image[box]) - plain) * mask
        weights = []
        for extent in mask.shape:
            distance = (np.arange(extent) - (extent - 1) / 2 - offsets[:, None]) / sigma
            weights.append(np.exp(-0.5 * distance**2) / (sigma * np.sqrt(2 * np.pi)))
        own[...] = weights[0] @ maps @ weights[1].T
    return samples


def _unit(vectors: Doubles) -> Doubles:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))
