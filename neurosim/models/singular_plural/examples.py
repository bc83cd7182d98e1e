"""What the classifier is trained on: the report's regime (§2.2)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from neurosim.core.arrays import Array, Mask
from neurosim.models.singular_plural.classifier import RETINA
from neurosim.models.singular_plural.parameters import Scale, Training
from neurosim.models.singular_plural.repertoire import Repertoire
from neurosim.stimuli.shapes import ablate

ABLATIONS = (0, 1 / 6, 1 / 3, 1 / 2)
NONE = -1
"""The label of the last output unit, "none of these"."""


class Example(NamedTuple):
    """Ink on the 31×31 retina, the scale it is shown at, and the output unit it should excite."""

    retina: Array
    scale: Scale
    label: int


def place(ink: Mask, y: int, x: int) -> Mask:
    """Put ink on a blank retina, with its top left corner at (y, x)."""
    retina = np.zeros((RETINA, RETINA), bool)
    retina[y : y + ink.shape[0], x : x + ink.shape[1]] = ink
    return retina


def single_shapes(
    shapes: Repertoire, seed: int, held_out: bool = False
) -> Iterator[tuple[Example, float]]:
    """Give each shape, with its ablation, at a random third of its positions, or at the rest."""
    rng = np.random.default_rng([seed, 0])
    ablation_rng = np.random.default_rng([seed, 1, held_out])
    for label, (small, large) in enumerate(zip(shapes.small, shapes.large, strict=True)):
        conditions: list[tuple[Mask, Scale, float]] = [(small, "high", 0)]
        conditions += [(large, "low", ablation) for ablation in ABLATIONS]
        for ink, scale, ablation in conditions:
            positions = rng.permutation(list(np.ndindex(*(RETINA + 1 - np.array(ink.shape)))))
            third = len(positions) // 3
            for y, x in positions[third:] if held_out else positions[:third]:
                retina = place(ablate(ink, ablation, ablation_rng), y, x)
                yield Example(retina, scale, label), ablation


def noise(count: int, rng: np.random.Generator) -> Mask:
    """Draw retinas of random pixels, each with its own density between 2% and 60%."""
    return rng.random((count, RETINA, RETINA)) < rng.uniform(0.02, 0.6, (count, 1, 1))


def fixed_examples(training: Training, shapes: Repertoire) -> list[Example]:
    """Give the examples that are the same in every cycle."""
    return [example for example, _ in single_shapes(shapes, training.seed)]
