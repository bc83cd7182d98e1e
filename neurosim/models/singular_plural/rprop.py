"""A cycle of the report's training (§2.2): the gradient over every example, then an RPROP step."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch.nn.functional import embedding

from neurosim.models.singular_plural.classifier import LAYERS, climb, ply_shapes
from neurosim.models.singular_plural.examples import NONE, Example, fixed_examples, noise
from neurosim.models.singular_plural.gating import scale_gate
from neurosim.models.singular_plural.learner import TORCH, Learner
from neurosim.models.singular_plural.parameters import Scale, Training
from neurosim.models.singular_plural.repertoire import Repertoire

# Few enough examples for their plies to stay in the processor's cache.
_CHUNK = 48

# At the high frequency a cell of ply 2 sees 3×3 pixels of ink, so it has only 512 states.
_BITS = 1 << np.arange(9).reshape(3, 3)
_PATCHES = torch.zeros(512, 3, 3, ply_shapes()[0][0])
_PATCHES[..., 0] = torch.from_numpy(np.arange(512)[:, None, None] & _BITS > 0)


class Chunk(NamedTuple):
    """Examples at one scale: input plies if it is low, and the states of ply 2 if it is high."""

    scale: Scale
    inputs: torch.Tensor
    labels: torch.Tensor


def chunks(examples: Sequence[Example]) -> Iterator[Chunk]:
    """Prepare examples for `Learner.gradient`."""
    for scale in ("high", "low"):
        chosen = [example for example in examples if example.scale == scale]
        for start in range(0, len(chosen), _CHUNK):
            retinas, _, labels = map(np.array, zip(*chosen[start : start + _CHUNK], strict=True))
            if scale == "high":
                patches = sliding_window_view(retinas, (3, 3), (1, 2))[:, ::2, ::2]
                inputs = np.tensordot(patches, _BITS)
            else:
                inputs = np.moveaxis(scale_gate(retinas, scale), 1, -1).copy()
            yield Chunk(scale, torch.from_numpy(inputs), torch.from_numpy(labels))


class Rprop(Learner):
    """Learns the report's examples as the report does."""

    def __init__(self, training: Training, shapes: Repertoire) -> None:
        super().__init__(training, shapes)
        self.fixed = list(chunks(fixed_examples(training, shapes)))
        self.optimiser = torch.optim.Rprop(
            self.parameters,
            lr=training.first_step,
            step_sizes=(training.min_step, training.max_step),
        )

    def cycle(self, epoch: int) -> float:
        """Take one step, and give the mean loss before it."""
        retinas = noise(self.training.noise, np.random.default_rng([self.training.seed, 4, epoch]))
        fresh = [Example(retina, scale, NONE) for scale in ("high", "low") for retina in retinas]
        batch = [*self.fixed, *chunks(fresh)]
        self.optimiser.zero_grad()
        loss = self.gradient(batch) + sum(map(self._silence, range(LAYERS)))
        self.optimiser.step()
        return loss / sum(len(chunk.labels) for chunk in batch)

    def gradient(self, batch: Sequence[Chunk]) -> float:
        """Add the gradient of the summed cross-entropy to the weights', and give that sum."""
        states = climb(_PATCHES, self.layers, 0, 2, TORCH).flatten(1)
        table = states.detach().requires_grad_()
        loss = 0.0
        for scale, inputs, labels in batch:
            if scale == "high":
                loss += self._backpropagate(embedding(inputs, table), 2, labels)
            else:
                loss += self._backpropagate(inputs, 0, labels)
        states.backward(table.grad)
        return loss
