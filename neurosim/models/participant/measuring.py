"""All that a participant takes from a display's pixels. It depends on no parameter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.spatial.distance import cdist

from neurosim.core.arrays import Doubles, Floats, Ints
from neurosim.core.errors import InputError
from neurosim.stimuli.images import ImageLike, as_image
from neurosim.stimuli.task import Priors
from neurosim.vision import items

MOST_ITEMS = 200


@dataclass(frozen=True)
class Measured:
    """Displays that have the same numbers of frames and items. The first axis is the display.

    Attributes
    ----------
    places
        Each item's centre, as fractions of the height and width: (display, item, 2).
    contrast, energy
        Each item's greatest contrast, and its pattern's sum of squares: (display, frame, item).
    hue_gap, form_gap
        1 less the match of its hue, and of its form, to the nearest target's. A match is a cosine.
    oddity
        The sum of those two gaps from each other item, averaged.
    change
        How far its pattern is from the one in the frame before, as a share of both.
    lead
        How much nearer its pattern is to a response's targets than to any other picture of the
        priors: (display, frame, item, response).
    """

    places: Doubles
    contrast: Doubles
    energy: Doubles
    hue_gap: Doubles
    form_gap: Doubles
    oddity: Doubles
    change: Doubles
    lead: Doubles

    @classmethod
    def joined(cls, parts: Sequence["Measured"]) -> "Measured":
        """Put displays together."""
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def cells(self, grid: tuple[int, int]) -> Ints:
        """Give the unit that each item falls in, as a flat index into the grid."""
        row, column = np.moveaxis(self.places * grid, -1, 0).astype(np.int64)
        cells: Ints = row * grid[1] + column
        if not np.diff(np.sort(cells)).all():
            raise InputError(
                f"two items fall in one unit of the task's {grid[0]}×{grid[1]} grid; give the task "
                "a finer `grid`, and join or outline any item that is drawn in several pieces"
            )
        return cells


class Eye:
    """Measures displays against the priors of a block."""

    def __init__(self, priors: Priors, pixels_per_degree: float) -> None:
        named = isinstance(priors, Priors) and isinstance(priors.targets, Mapping)
        groups = [*priors.targets.values(), priors.distractors] if named else []
        if len(groups) < 2 or not all(isinstance(g, list | tuple) and g for g in groups):
            raise InputError(
                "Priors needs a list of pictures for each response, and a list of distractors, as "
                "in Priors({'present': [target]}, [distractor])"
            )
        pictures = [_coloured(picture) for group in groups for picture in group]
        regions = [items.find([picture]) for picture in pictures]
        for found in regions:
            if len(found) != 1:
                raise InputError(
                    f"a picture in the priors shows {len(found)} items; each must show one, in "
                    "one piece, with plain background all round it"
                )
        self._scale = pixels_per_degree
        self._radius = 0.5 + max(max(mask.shape) for ((_, mask),) in regions) / 2 / self._scale
        self._known = items.Looks.of(np.concatenate(list(map(self._sample, pictures, regions))))
        self._group = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        self.targets = tuple(priors.targets)

    def __call__(self, frames: Sequence[ImageLike]) -> Measured:
        images = list(map(_coloured, frames))
        if len({image.shape for image in images}) > 1:
            raise InputError("the frames of a trial differ in size; make them all the same")
        regions = items.find(images)
        if not 0 < len(regions) <= MOST_ITEMS:
            raise InputError(
                f"a display has {len(regions):,} separate items; draw from 1 to {MOST_ITEMS}, on "
                "a plain background"
            )
        centres = [[(side.start + side.stop) / 2 for side in box] for box, _ in regions]
        looks = items.Looks.of(np.stack([self._sample(image, regions) for image in images]))
        is_target, known = self._group < len(self.targets), self._known
        size = np.linalg.norm(looks.pattern, axis=-1)
        change = np.zeros_like(size)
        change[1:] = np.linalg.norm(np.diff(looks.pattern, axis=0), axis=-1)
        change[1:] /= np.maximum(size[1:] + size[:-1], 1e-12)
        measures = (
            np.array(centres) / images[0].shape[:2],
            looks.contrast,
            size**2,
            1 - (looks.hue @ known.hue[is_target].T).max(axis=-1),
            1 - (looks.form @ known.form[is_target].T).max(axis=-1),
            _oddity(looks),
            change,
            self._lead(looks),
        )
        return Measured(*(each[None] for each in measures))

    def _sample(self, image: Floats, regions: Sequence[items.Region]) -> Floats:
        return items.sample(image, regions, self._scale, self._radius)

    def _lead(self, looks: items.Looks) -> Doubles:
        distance = np.stack([cdist(frame, self._known.pattern) for frame in looks.pattern])
        leads = []
        for response in range(len(self.targets)):
            own = self._group == response
            # Where an item has gone, nothing is nearer to it than the background is.
            others = distance[..., ~own].min(axis=-1) * (looks.contrast > 0)
            leads.append(others - distance[..., own].min(axis=-1))
        return np.stack(leads, axis=-1)


def _coloured(picture: ImageLike) -> Floats:
    image = np.atleast_3d(as_image(picture))
    return np.broadcast_to(image, (*image.shape[:2], 3))


def _oddity(looks: items.Looks) -> Doubles:
    """Average each item's gaps from the others that are there (Wolfe's Guided Search 2)."""
    there = looks.contrast > 0
    apart = 2 - looks.hue @ looks.hue.mT - looks.form @ looks.form.mT
    others = np.maximum(there.sum(axis=1, keepdims=True) - 1, 1)
    return np.asarray((apart * there[:, None]).sum(axis=2) / others)
