"""The bottom-up maps (§3.1–3.4), which depend on the image alone."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from neurosim.core.arrays import Array, Floats, Mask
from neurosim.models.singular_plural import grouping, likeness
from neurosim.models.singular_plural.classifier import Classifier
from neurosim.models.singular_plural.contrast import ink_map, local_contrast, stretch
from neurosim.models.singular_plural.figures import find_figures
from neurosim.models.singular_plural.parameters import ShapeParameters
from neurosim.models.singular_plural.texture import (
    Templates,
    boundary_map,
    make_templates,
    texture_map,
)


class SaliencyMaps(NamedTuple):
    """Maps the size of the image: I′ as ink, C_hi, C_lo, texture category, B, S_hi and S′_lo."""

    ink: Floats
    contrast_high: Floats
    contrast_low: Floats
    texture: NDArray[np.int16]
    boundary: Mask
    high: Mask
    low: Mask


def saliency_maps(image: Floats, model: ShapeParameters, classifier: Classifier) -> SaliencyMaps:
    """Analyse a grey or RGB image. The classifier says which shapes have texture templates."""
    ink = ink_map(image, model.saturation)
    contrast_high, contrast_low = contrasts(ink, model)
    texture, boundary = homogeneity(ink, stretch(image), model, classifier)
    high, low = partial_maps(
        ink, (contrast_high, contrast_low), (texture, boundary), model, classifier
    )
    return SaliencyMaps(ink, contrast_high, contrast_low, texture, boundary, high, low)


def contrasts(ink: Floats, model: ShapeParameters) -> tuple[Floats, Floats]:
    """Give C_hi and C_lo (§3.1)."""
    return local_contrast(ink, model.sigma_high), local_contrast(ink, model.sigma_low)


def homogeneity(
    ink: Floats, stretched: Floats, model: ShapeParameters, classifier: Classifier
) -> tuple[NDArray[np.int16], Mask]:
    """Give each pixel's texture category, and the boundary map B (§3.2)."""
    index = {name: index for index, name in enumerate(classifier.names, 1)}
    confusable = [(index[a], index[b]) for a, b in model.confusable if {a, b} <= index.keys()]
    if classifier.sketches:
        category = likeness.categories(find_figures(ink, stretched), stretched, classifier.sketches)
        return category, grouping.boundaries(category, confusable)
    texture = texture_map(ink, _templates(classifier))
    return texture.category, boundary_map(texture, confusable)


def partial_maps(
    ink: Floats,
    contrast: Iterable[Floats],
    texture: Iterable[Array],
    model: ShapeParameters,
    classifier: Classifier,
) -> tuple[Mask, Mask]:
    """Give S_hi and S′_lo (§3.3), from the pairs that `contrasts` and `homogeneity` give."""
    (contrast_high, contrast_low), (category, boundary) = contrast, texture
    high = high_saliency(contrast_high, ink, model)
    if not classifier.rescaled:
        return high, low_saliency(contrast_low, boundary > 0, ink, model)
    # An enlarged drawing has soft edges, and so contrast only at the low frequency.
    salient = grouping.salient_figures(category, high | model.salient_low(contrast_low, 0))
    return salient, grouping.grouped(category * salient, boundary > 0, ink, model)


def high_saliency(contrast: Floats, ink: Floats, model: ShapeParameters) -> Mask:
    """Threshold the contrast (eq. 18), and fill in the ink that is joined to a salient pixel.

    The inside of a bold stroke has no contrast, so one shape would fall into several regions.
    """
    salient = contrast > model.tau_high
    labels, count = ndimage.label(salient | (ink > 0.5))
    return np.asarray(np.bincount(labels[salient], minlength=count + 1).astype(bool)[labels])


def low_saliency(contrast: Floats, boundary: Mask, ink: Floats, model: ShapeParameters) -> Mask:
    """Threshold the weighted mean of eq. 13, and discard the small regions (eq. 20).

    Boundaries also cut off patches of bare background around a group. Those are discarded too.
    """
    labels, _ = ndimage.label(model.salient_low(contrast, boundary))
    keep = np.bincount(labels.ravel()) >= model.min_area
    keep &= np.bincount(labels[ink > 0], minlength=len(keep)) > 0
    keep[0] = False
    return np.asarray(keep[labels])


@lru_cache(maxsize=8)
def _templates(classifier: Classifier) -> Templates:
    return make_templates(classifier.small_shapes)
