"""An epoch of the paper's regime, against the same epoch in plain full-batch torch.

Both draw and filter fresh noise, and both prepare the other examples once, outside the timing.
"""

import numpy as np
import torch

from experiments.benchmarks.timing import Row, best
from neurosim.models.singular_plural.examples import NONE, fixed_examples, noise
from neurosim.models.singular_plural.gating import scale_gate
from neurosim.models.singular_plural.parameters import Training
from neurosim.models.singular_plural.repertoire import load_repertoire
from neurosim.models.singular_plural.rprop import Rprop
from tests.singular_plural.oracles import plain_torch_loss


def measure():
    torch.set_num_threads(1)
    training, shapes = Training(regime="paper"), load_repertoire()
    ours, plain = Rprop(training, shapes), Rprop(training, shapes)
    examples = fixed_examples(training, shapes)
    plies = torch.from_numpy(np.stack([scale_gate(e.retina, e.scale) for e in examples]))
    labels = torch.tensor([e.label for e in examples] + [NONE] * 2 * training.noise)

    loss = plain_torch_loss(plain.layers, plies, labels[: len(plies)])
    loss.backward()
    np.testing.assert_allclose(ours.gradient(ours.fixed), loss.item(), rtol=1e-4)
    for mine, theirs in zip(ours.parameters, plain.parameters, strict=True):
        assert (mine.grad - theirs.grad).norm() < 1e-2 * theirs.grad.norm()

    def plain_cycle() -> None:
        retinas = noise(training.noise, np.random.default_rng(0))
        fresh = [torch.from_numpy(scale_gate(retinas, scale)) for scale in ("high", "low")]
        plain.optimiser.zero_grad()
        plain_torch_loss(plain.layers, torch.cat([plies, *fresh]), labels).backward()
        plain.optimiser.step()

    slow, fast = best(plain_cycle, lambda: ours.cycle(0), repeats=3)
    yield Row("a training epoch, paper regime", "plain full-batch torch", slow, fast, 3)
