"""The saliency maps as plies, each computed a step after those that it reads (§3)."""

import numpy as np

from neurosim.arrays import Floats
from neurosim.attention import Setup
from neurosim.engine import Function, Ply
from neurosim.errors import InputError
from neurosim.singular_plural import saliency
from neurosim.singular_plural.classifier import Classifier
from neurosim.singular_plural.contrast import ink_map
from neurosim.singular_plural.model import Scale, SingularPlural
from neurosim.singular_plural.regions import Inhibition, Region, salient_regions

MAX_PIXELS = 4_200_000
SCALES: tuple[Scale, Scale] = ("high", "low")


class Maps:
    """The parallel component of attention.

    Attributes
    ----------
    chain
        The plies that selection depends on, grouped by their distance from the image.
    """

    def __init__(self, model: SingularPlural, classifier: Classifier, setup: Setup) -> None:
        self._model, size = model, setup.image.shape[:2]
        if size[0] * size[1] > MAX_PIXELS:
            raise InputError(
                f"singular-plural never resizes, and {size[1]}×{size[0]} is more than its "
                f"{MAX_PIXELS:,} pixels; crop the image"
            )

        def ply(name: str, *features: str, values: Floats | float | None = None) -> Ply:
            names = features or (name,)
            return setup.network.ply(name, (len(names), size[0], size[1]), values, names)

        self.ink = ply("ink", values=ink_map(setup.image, model.saturation))
        self.contrast = ply("contrast", *SCALES)
        self.texture = ply("texture", "category", "boundary")
        self.saliency = ply("saliency", *SCALES)
        self.inhibition = ply("inhibition", *SCALES)
        self.master = ply("master")
        self.regions = ply("regions", *SCALES)
        self.suppression = ply("suppression")
        self.bias = ply("bias", values=1.0)
        self.contrast.connect(Function(lambda ink: saliency.contrasts(ink[0], model), self.ink))
        self.texture.connect(
            Function(lambda ink: saliency.homogeneity(ink[0], model, classifier), self.ink)
        )
        self.saliency.connect(Function(self._partial, self.ink, self.contrast, self.texture))
        self.master.connect(Function(_master, self.saliency, self.inhibition))
        self.chain = [
            [self.ink],
            [self.contrast, self.texture],
            [self.saliency, self.inhibition],
            [self.master, self.bias],
        ]

    def present(self, image: Floats) -> None:
        """Show a new image."""
        self.ink.set(ink_map(image, self._model.saturation))

    def current(self) -> saliency.SaliencyMaps:
        """Give the maps as the plies show them now, so that lesions count."""
        category, boundary = self.texture.activation
        high, low = self.saliency.activation > 0
        return saliency.SaliencyMaps(
            self.ink.activation[0],
            self.contrast.activation[0],
            self.contrast.activation[1],
            category.astype(np.int16),
            boundary > 0,
            high,
            low,
        )

    def find_regions(self, maps: saliency.SaliencyMaps) -> list[Region]:
        """Compute the salient regions (§3.6), and show them and their suppression."""
        high, low = (self.inhibition.activation > 0) | (self.master.activation == 0)
        found = salient_regions(
            maps._replace(high=maps.high & ~high, low=maps.low & ~low),
            Inhibition(*self.inhibition.activation > 0),
            self._model,
        )
        coarse = np.array([False, *(region.scale == "low" for region in found.regions)])
        numbers, at_low = found.suppression, coarse[found.suppression]
        self.regions.set([numbers * ~at_low, numbers * at_low], abrupt=False)
        self.suppression.set(numbers > 0, abrupt=False)
        return found.regions

    def lift_suppression(self) -> None:
        """Remove the suppression, once a region has been selected."""
        self.suppression.set(0, abrupt=False)

    def inhibit(self, region: Region, scales: tuple[Scale, ...]) -> None:
        """Inhibit a region at some scales, from the next step."""
        for scale in scales:
            where = SCALES.index(scale), *region.box
            values = np.maximum(self.inhibition.drive[where], region.pixels)
            self.inhibition.set(values, where, abrupt=False)

    def _partial(self, ink: Floats, contrast: Floats, texture: Floats) -> Floats:
        high = saliency.high_saliency(contrast[0], ink[0], self._model)
        low = saliency.low_saliency(contrast[1], texture[1] > 0, ink[0], self._model)
        return np.array([high, low], np.float32)


def _master(partial: Floats, inhibition: Floats) -> Floats:
    """Eqs. 21 and 22."""
    return np.asarray((partial * (inhibition == 0)).sum(axis=0))
