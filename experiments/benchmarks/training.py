"""Time an epoch of the paper's regime against the same epoch in plain full-batch torch.

python -m experiments.benchmarks.training [--quick]

Both draw and filter fresh noise, and both prepare the other examples once, outside the timing.
"""

import argparse
import timeit

import numpy as np
import torch

from neurosim.singular_plural.examples import NONE, fixed_examples, noise
from neurosim.singular_plural.gating import scale_gate
from neurosim.singular_plural.model import Training
from neurosim.singular_plural.repertoire import load_repertoire
from neurosim.singular_plural.rprop import Learner
from tests.singular_plural.oracles import plain_torch_loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="time one epoch, not five")
    repeat = 1 if parser.parse_args().quick else 5
    training, shapes = Training(regime="paper"), load_repertoire()
    ours, plain = Learner(training, shapes), Learner(training, shapes)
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

    slow = min(timeit.repeat(plain_cycle, number=1, repeat=repeat))
    fast = min(timeit.repeat(lambda: ours.cycle(0), number=1, repeat=repeat))
    print("| threads | plain torch (s) | ours (s) | ratio |\n|---|---|---|---|")
    print(f"| {torch.get_num_threads()} | {slow:.2f} | {fast:.2f} | {slow / fast:.1f}× |")


if __name__ == "__main__":
    main()
