"""One epoch of the extended regime: Adam, on small batches of the rescaled examples.

They are too many and too varied for RPROP, which takes one step for each pass through them all.
"""

from itertools import islice

import numpy as np
import torch

from neurosim.models.singular_plural.classifier import LAYERS
from neurosim.models.singular_plural.examples import Example
from neurosim.models.singular_plural.gating import scale_gate
from neurosim.models.singular_plural.learner import Learner
from neurosim.models.singular_plural.parameters import SCALES, Scale, Training
from neurosim.models.singular_plural.repertoire import Repertoire
from neurosim.models.singular_plural.rescaled_examples import rescaled_examples

_BATCH = 24  # Examples at each scale.
_STEPS = 80  # In an epoch, unless that would show the examples more than once.
_SETTLED = 300  # The epoch by which the step size has fallen to `min_step`.


class Adam(Learner):
    """Learns the shapes as attention shows them once it has rescaled them."""

    def __init__(self, training: Training, shapes: Repertoire) -> None:
        super().__init__(training, shapes)
        self._lots, self._lots_drawn = rescaled_examples(training, shapes), 0
        self._examples: dict[Scale, list[Example]] = {scale: [] for scale in SCALES}
        self.optimiser = torch.optim.Adam(self.parameters, betas=(0.9, 0.99), fused=True)

    def cycle(self, epoch: int) -> float:
        training, rng = self.training, np.random.default_rng([self.training.seed, 4, epoch])
        self._draw_lots(epoch + 1)
        left = (1 + np.cos(np.pi * min(epoch / _SETTLED, 1))) / 2
        size = training.min_step + left * (training.first_step - training.min_step)
        self.optimiser.param_groups[0]["lr"] = min(size, training.max_step)
        losses = []
        for step in range(min(_STEPS, 1 + training.groups // _BATCH)):
            inputs, labels = self._batch(rng)
            self.optimiser.zero_grad()
            losses.append(self._backpropagate(inputs, 0, labels) / len(labels))
            self._silence((epoch + step) % LAYERS)
            self.optimiser.step()
        return float(np.mean(losses))

    def _draw_lots(self, count: int) -> None:
        """Add a lot for each epoch so far, so that a short trial need not draw them all."""
        for lot in islice(self._lots, count - self._lots_drawn):
            for example in lot:
                self._examples[example.scale].append(example)
        self._lots_drawn = count

    def _batch(self, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor]:
        plies, labels = [], []
        for scale, examples in self._examples.items():
            chosen = [examples[i] for i in rng.integers(len(examples), size=_BATCH)]
            plies.append(scale_gate(np.array([each.retina for each in chosen]), scale))
            labels += [each.label for each in chosen]
        inputs = np.moveaxis(np.concatenate(plies), 1, -1).copy()
        return torch.from_numpy(inputs), torch.tensor(labels)
