"""Things that are none of the shapes, for the classifier to reject."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from neurosim.core.arrays import Array, Floats, Mask
from neurosim.models.singular_plural.likeness import distances, sketch
from neurosim.models.singular_plural.rendering import distorted
from neurosim.models.singular_plural.repertoire import Repertoire
from neurosim.stimuli.shapes import bounds

_SIDE = 48
# What is this near to a shape, or to a distortion of one, might fairly be given its name.
_LIKE_A_SHAPE, _LIKE_A_DISTORTION = 0.3, 0.2


class NonShapes:
    """Draws ellipses, polygons, blots, scribbles, blocks, and the shapes turned or mirrored."""

    def __init__(self, shapes: Repertoire, rng: np.random.Generator) -> None:
        self._rng, self._shapes = rng, shapes.small + shapes.large
        self._sketches = np.array([_fine_sketch(ink) for ink in self._shapes])
        self._distortions = np.array([sketch(distorted(ink, rng)) for ink in self._shapes * 12])

    def draw(self) -> Mask:
        """Draw one that resembles no shape, whatever the shapes are."""
        kinds = self._ellipse, self._polygon, self._blot, self._scribble, self._blocks, self._turned
        while True:
            ink = kinds[self._rng.choice(6, p=[0.1, 0.2, 0.3, 0.15, 0.1, 0.15])]()
            if ink.any() and not self._resembles(_fine_sketch(ink)):
                return ink[bounds(ink)]

    def shading(self) -> Floats:
        """Draw a small grey mottle, like those of which a photograph is full."""
        rng = self._rng
        side = int(rng.integers(8, 20))
        field = ndimage.gaussian_filter(rng.normal(size=(side, side)), rng.uniform(0.6, 2, 2))
        taper = np.hanning(side)
        return np.asarray(np.maximum(field, 0) * np.outer(taper, taper) ** 0.5, np.float32)

    def _resembles(self, picture: Array) -> bool:
        return bool(
            distances(picture, self._sketches).min() < _LIKE_A_SHAPE
            or distances(picture, self._distortions).min() < _LIKE_A_DISTORTION
        )

    def _ellipse(self) -> Mask:
        rng = self._rng
        y, x = np.indices((_SIDE, _SIDE)) / (_SIDE - 1) * 2 - 1
        turn, flatness = rng.uniform(0, np.pi), 1 + rng.exponential(0.4)
        along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
        radius = np.hypot(along, across * flatness)
        hole = rng.uniform(0.3, 0.8) if rng.random() < 0.3 else 0
        return np.asarray((hole <= radius) & (radius < 1))

    def _polygon(self) -> Mask:
        rng, corners = self._rng, int(self._rng.integers(3, 10))
        steps = np.arange(corners) + rng.random() + rng.normal(0, rng.uniform(0, 0.3), corners)
        radii = 1 - rng.uniform(0, 0.7) * rng.random(corners)
        points = (1 + 1j + radii * np.exp(2j * np.pi * steps / corners)) * (_SIDE - 1) / 2
        picture = Image.new("1", (_SIDE, _SIDE))
        ImageDraw.Draw(picture).polygon([(each.real, each.imag) for each in points], fill=1)
        return np.array(picture)

    def _blot(self) -> Mask:
        rng = self._rng
        field = ndimage.gaussian_filter(rng.normal(size=(_SIDE, _SIDE)), rng.uniform(3, 8))
        radius = np.hypot(*np.indices(field.shape) / (_SIDE - 1) * 2 - 1)
        labels, _ = ndimage.label(field / field.std() * rng.uniform(0.1, 0.45) + 0.6 > radius)
        return np.asarray(labels == 1 + np.bincount(labels.ravel(), minlength=2)[1:].argmax())

    def _scribble(self) -> Mask:
        rng = self._rng
        corners = rng.uniform(6, _SIDE - 6, (rng.integers(2, 7), 2))
        if rng.random() < 0.5:
            corners = 8 + 16.0 * rng.integers(3, size=corners.shape)
        picture = Image.new("1", (_SIDE, _SIDE))
        width = int(rng.integers(4, 13))
        ImageDraw.Draw(picture).line(corners.ravel().tolist(), 1, width, "curve")
        return np.array(picture)

    def _blocks(self) -> Mask:
        return self._rng.random(self._rng.integers(2, 6, 2)) < self._rng.uniform(0.5, 0.9)

    def _turned(self) -> Mask:
        rng = self._rng
        ink = self._shapes[rng.integers(len(self._shapes))][:: rng.choice([1, -1])]
        picture = Image.fromarray(ink).resize((_SIDE, _SIDE), Image.Resampling.NEAREST)
        return np.array(picture.rotate(45 * int(rng.integers(8)), expand=True))


def _fine_sketch(ink: Mask) -> Array:
    """Sketch a bitmap as squares of ink, and not as the blur that few pixels would give."""
    return sketch(np.kron(ink, np.ones((-(-30 // max(ink.shape)),) * 2)))
