"""The classifier's weights in torch, while either regime trains them."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, conv2d

from neurosim.core.arrays import Array, Floats
from neurosim.models.singular_plural.classifier import (
    LAYERS,
    Backend,
    abstracting,
    climb,
    parameter_shapes,
    ply_shapes,
)
from neurosim.models.singular_plural.examples import NONE
from neurosim.models.singular_plural.parameters import Training
from neurosim.models.singular_plural.repertoire import Repertoire


def _correlate(ply: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
    # Permuting moves no data, so torch runs its channels-last kernel.
    return conv2d(ply.permute(0, 3, 1, 2), weight.permute(3, 2, 0, 1), bias).permute(0, 2, 3, 1)


TORCH = Backend(_correlate, torch.sigmoid)


def first_weights(shapes: int, rng: np.random.Generator) -> list[tuple[Floats, Floats]]:
    """Draw weights under which a blank retina is quiet and any ink is felt at the output.

    From small uniform weights, the few cells that see a small shape are averaged away.
    """
    layers: list[tuple[Floats, Floats]] = []
    blank = np.zeros(ply_shapes()[0], np.float32).T
    for layer, (weights, biases) in enumerate(parameter_shapes(shapes)):
        if layer % 2:
            weight, bias = np.full(weights, 3.0), np.full(biases, -4.0)  # A soft OR.
        else:
            spread = 6 / np.sqrt(np.prod(weights[:3])) if layer else np.c_[[3, 1.5, 1.5, 1.5, 1.5]]
            weight = rng.normal(size=weights) * spread
            bias = -3 - blank[0, 0] @ weight.sum((0, 1))
        layers.append((weight.astype(np.float32), bias.astype(np.float32)))
        blank = climb(blank, layers, layer, layer + 1)
    return layers


class Learner(ABC):
    """The weights while they are being trained."""

    optimiser: torch.optim.Optimizer

    def __init__(self, training: Training, shapes: Repertoire) -> None:
        self.training = training
        self.outputs = len(shapes.names) + 1
        self.layers = [
            (torch.tensor(weight, requires_grad=True), torch.tensor(bias, requires_grad=True))
            for weight, bias in first_weights(
                len(shapes.names), np.random.default_rng([training.seed, 3])
            )
        ]
        self.parameters = [values for layer in self.layers for values in layer]

    @abstractmethod
    def cycle(self, epoch: int) -> float:
        """Train for one epoch, and give its mean loss."""

    def _silence(self, ply: int) -> float:
        """Teach that a silent ply means no shape, or the biases above a lesion could name one."""
        silent = torch.zeros(1, *ply_shapes(self.outputs - 1)[ply][::-1])
        return self._backpropagate(silent, ply, torch.tensor([NONE]))

    def _backpropagate(self, ply: torch.Tensor, start: int, labels: torch.Tensor) -> float:
        below = climb(ply, self.layers, start, LAYERS - 1, TORCH)
        sums = abstracting(below, *self.layers[-1], TORCH).flatten(1)
        targets = torch.eye(self.outputs)[labels]
        loss = binary_cross_entropy_with_logits(sums, targets, reduction="sum")
        torch.autograd.backward(loss)
        return loss.item()

    def weights(self) -> tuple[tuple[Floats, Floats], ...]:
        """Copy out the weights and biases."""
        return tuple((w.detach().numpy().copy(), b.detach().numpy().copy()) for w, b in self.layers)

    def state(self) -> dict[str, Array]:
        """Give all that is needed to carry on exactly from here."""
        return {
            f"{key}_{index}": values.detach().numpy()
            for index, parameter in enumerate(self.parameters)
            for key, values in {"value": parameter, **self.optimiser.state[parameter]}.items()
        }

    def restore(self, state: Any) -> None:
        """Carry on from a `state`."""
        for index, parameter in enumerate(self.parameters):
            parameter.data = torch.tensor(state[f"value_{index}"])
            keys = [name.removesuffix(f"_{index}") for name in state if name.endswith(f"_{index}")]
            self.optimiser.state[parameter] = {
                key: torch.tensor(state[f"{key}_{index}"]) for key in keys if key != "value"
            }
