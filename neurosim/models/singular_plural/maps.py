"""The saliency maps as plies, each computed a step after those that it reads (§3)."""

import numpy as np
from scipy import ndimage

from neurosim.core.arrays import Floats
from neurosim.core.errors import InputError
from neurosim.engine import Axis, Function, Ply, Pointwise
from neurosim.models.attention import Setup
from neurosim.models.singular_plural import saliency
from neurosim.models.singular_plural.classifier import Classifier
from neurosim.models.singular_plural.contrast import ink_map, stretch
from neurosim.models.singular_plural.parameters import SCALES, ShapeParameters
from neurosim.models.singular_plural.texture import WINDOW

MAX_PIXELS = 4_200_000


class Maps:
    """The parallel component of attention.

    Attributes
    ----------
    chain
        The plies that selection depends on, grouped by their distance from the image.
    """

    def __init__(self, model: ShapeParameters, classifier: Classifier, setup: Setup) -> None:
        self._model, self.network, size = model, setup.network, setup.image.shape[:2]
        self._classifier = classifier
        if size[0] * size[1] > MAX_PIXELS:
            raise InputError(
                f"singular-plural never shrinks an image, and {size[1]}×{size[0]} is more than its "
                f"{MAX_PIXELS:,} pixels; crop the image"
            )

        def ply(name: str, *features: str, values: Floats | float | None = None) -> Ply:
            names = features or (name,)
            return setup.network.ply(name, (len(names), size[0], size[1]), values, names)

        self.stretched = ply("stretched", values=stretch(setup.image))
        self.ink = ply("ink", values=ink_map(setup.image, model.saturation))
        # Small figures differ in their grey edges, which `ink` has clipped.
        self.grey = self.stretched if classifier.rescaled else self.ink
        self.contrast = ply("contrast", *SCALES)
        self.texture = ply("texture", "category", "boundary")
        self.saliency = ply("saliency", *SCALES)
        self.inhibition = ply("inhibition", *SCALES)
        self.master = ply("master")
        self.bias = ply("bias", values=1.0)
        self.contrast.connect(
            Function(lambda ink: saliency.contrasts(ink[0], model), self.ink, pure=True)
        )
        self.texture.connect(
            Function(
                lambda ink, grey: saliency.homogeneity(ink[0], grey[0], model, classifier),
                self.ink,
                self.grey,
                pure=True,
            )
        )
        self.saliency.connect(
            Function(self._partial, self.ink, self.contrast, self.texture, pure=True)
        )
        self.master.connect(Pointwise(_master, self.saliency, self.inhibition))
        for filtered in (self.contrast, self.saliency, self.master, self.texture):
            reach = WINDOW // 2 + 1 if filtered is self.texture else int(2.5 * model.sigma_low)
            filtered.y, filtered.x = (Axis.over(side, side, reach) for side in size)
        self.chain = [
            [self.ink, self.stretched] if classifier.rescaled else [self.ink],
            [self.contrast, self.texture],
            [self.saliency, self.inhibition],
            [self.master, self.bias, *([] if classifier.rescaled else [self.stretched])],
        ]
        self.plies = [ply for level in self.chain for ply in level]

    def present(self, image: Floats) -> None:
        """Show a new image, and lift each patch of inhibition under which the ink has changed.

        Otherwise the part of a new shape that lay outside it would be read as a shape of its own.
        """
        ink = ink_map(image, self._model.saturation)
        changed = np.abs(ink - self.ink.drive[0]) > 0.5

        def lifted(inhibition: Floats) -> Floats:
            patches, _ = ndimage.label(inhibition.any(axis=0))
            return inhibition * ~np.isin(patches, patches[changed])

        self.inhibition.set(lifted)
        self.ink.set(ink)
        self.stretched.set(stretch(image))

    def gains_ink(self, image: Floats) -> bool:
        """Say whether an image has any figure, or part of one, that the present one lacks."""
        return bool((ink_map(image, self._model.saturation) - self.ink.drive[0] > 0.5).any())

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

    def _partial(self, ink: Floats, contrast: Floats, texture: Floats) -> Floats:
        maps = saliency.partial_maps(ink[0], contrast, texture, self._model, self._classifier)
        return np.array(maps, np.float32)


def _master(partial: Floats, inhibition: Floats) -> Floats:
    """Eqs. 21 and 22."""
    return np.asarray((partial * (inhibition == 0)).sum(axis=0))
