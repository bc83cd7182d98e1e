"""What can be foretold without a model: the centre bias, and other observers of the same image."""

from collections.abc import Iterator, Sequence

import numpy as np

from neurosim.analysis.gaze_people import People
from neurosim.core.arrays import Array, Doubles, Mask
from neurosim.stimuli.images import fitted, resize
from neurosim.vision.centre_surround import smooth

SPREAD = 0.25
"""The usual standard deviation of fixations about the centre, as a fraction of each side."""
OTHERS_BLUR = 0.02
"""The σ that blurs other observers' fixations, as a fraction of the longer side."""
OTHERS_CENTRE_SHARE = 0.1
"""The part of other observers' density that is the centre bias."""

_CENTRE_CELLS = 100
# Four cells to a σ lose next to nothing, and there is a map to score for every observer.
_OTHERS_CELLS = 200


class CentreBias:
    """Where people look on the other images of a table, in fractions of the picture."""

    def __init__(self, images: Sequence[People]) -> None:
        self._counts = sum(map(self._counted, images))

    def without(self, people: People) -> Doubles:
        """Give the density for one of the images. With no others, it is a central Gaussian."""
        counts = self._counts - self._counted(people)
        if not counts.any():
            down, across = (
                bells(np.array([size / 2 - 0.5]), size, SPREAD * size) for size in people.shape
            )
            return as_density(down.T @ across)
        # Scott's rule: the fewer the fixations, the wider the blur.
        sigma = _CENTRE_CELLS * SPREAD * counts.sum() ** (-1 / 6)
        return as_density(smooth(counts.astype(np.float32), sigma, people.shape))

    @staticmethod
    def _counted(people: People) -> Doubles:
        x, y = (people.xy + 0.5).T
        return np.histogram2d(y, x, _CENTRE_CELLS, [(0, size) for size in people.shape])[0]


def other_observers(people: People, centre: Doubles) -> Iterator[tuple[Mask, Doubles, Doubles]]:
    """Leave out each observer in turn, if there are others.

    Gives which fixations are theirs, the others' density on a coarse grid, and their places on it.
    """
    grid = fitted(people.shape, _OTHERS_CELLS)
    xy = (people.xy + 0.5) * np.divide(grid, people.shape)[::-1] - 0.5
    subjects = np.array(people.subjects)
    if len(set(subjects)) < 2:
        return
    down, across = (
        bells(places, size, OTHERS_BLUR * _OTHERS_CELLS)
        for places, size in zip(xy.T[::-1], grid, strict=True)
    )
    everyone = down.T @ across
    prior = OTHERS_CENTRE_SHARE * as_density(resize(centre.astype(np.float32), grid))
    for subject in np.unique(subjects):
        own = subjects == subject
        others = as_density(np.maximum(everyone - down[own].T @ across[own], 0))
        yield own, (1 - OTHERS_CENTRE_SHARE) * others + prior, xy[own]


def drawn_scanpath(density: Doubles, count: int, seed: int) -> Doubles:
    """Draw each fixation afresh from a density: (count, 3), as x, y and no duration."""
    pixels = np.random.default_rng(seed).choice(density.size, count, p=density.ravel())
    y, x = np.unravel_index(pixels, density.shape)
    return np.column_stack([x, y, np.full(count, np.nan)])


def as_density(saliency: Array) -> Doubles:
    """Scale a map to sum to 1."""
    return np.asarray(np.divide(saliency, saliency.sum(dtype=float), dtype=float))


def bells(centres: Doubles, size: int, sigma: float) -> Doubles:
    """Give a Gaussian along one axis for each centre: (n, size)."""
    return np.asarray(np.exp(-0.5 * ((np.arange(size) - centres[:, None]) / sigma) ** 2))
