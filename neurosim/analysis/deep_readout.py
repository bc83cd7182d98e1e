"""Fitting the readout of deep features to where people looked, by maximum likelihood."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from neurosim.core.arrays import Array, Doubles, Floats
from neurosim.core.errors import InputError
from neurosim.models.selective_tuning import deep_gaze
from neurosim.models.selective_tuning.pyramids import centre_prior
from neurosim.vision import deep

BLOCKS = (6, 9, 12)  # Of 12.
HIDDEN, EPOCHS, BATCH = 32, 12, 4
RATE, DECAY, DROPOUT = 0.004, 0.3, 0.4
_LEARNT = ("hidden", "bias", "output")
_SAMPLE = 40  # Pictures from which each cue's mean and σ are taken.


class Example(NamedTuple):
    """A picture's cues, and the number of fixations on each unit of the readout."""

    cues: torch.Tensor
    counts: torch.Tensor


def usual_blocks(network: str) -> list[int]:
    """Give the blocks that lie as far through a network as `BLOCKS` do through twelve."""
    config = deep.load(network).network.config
    # A network that is built in stages gives only each stage's output.
    depth = len(getattr(config, "depths", ())) or getattr(config, "num_hidden_layers", 0)
    if not depth:
        raise InputError(f"{network} does not say how deep it is; choose its --blocks")
    return sorted({ceil(block * depth / BLOCKS[-1]) for block in BLOCKS})


def example(image: Floats, places: Doubles, network: str, blocks: Sequence[int]) -> Example:
    """Measure a picture. `places` are the fixations on it, as (x, y) in its pixels."""
    cues = deep_gaze.cues(deep_gaze.as_seen(image, network), network, blocks)
    bins = [deep_gaze.FINER * side for side in cues.shape[1:]]
    extent = [(-0.5, side - 0.5) for side in image.shape[:2]]
    counts, _, _ = np.histogram2d(places[:, 1], places[:, 0], bins, extent)
    return Example(cues.half(), torch.tensor(counts, dtype=torch.float32))


def untrained(
    examples: Sequence[Example], network: str, blocks: Sequence[int], seed: int = 0
) -> dict[str, Array]:
    """Give a readout with small random weights, for cues like these."""
    rng = np.random.default_rng(seed)
    cells = torch.cat([each.cues.flatten(1) for each in examples[:_SAMPLE]], dim=1).float()
    return {
        "mean": cells.mean(dim=1).numpy(),
        "spread": cells.std(dim=1).numpy() + 1e-3,
        "hidden": rng.normal(0, 0.01, (HIDDEN, len(cells))).astype(np.float32),
        "bias": np.zeros(HIDDEN, np.float32),
        "output": rng.normal(0, 0.02, (deep_gaze.FINER**2, HIDDEN)).astype(np.float32),
        "blocks": np.array(blocks),
        "fingerprint": deep_gaze.fingerprint(network),
    }


def fit(
    examples: Sequence[Example],
    start: Mapping[str, Array],
    centre_sigma: float | None,
    rate: float = RATE,
    seed: int = 0,
    progress: bool = False,
) -> dict[str, Array]:
    """Improve a readout, for a model with this `centre_prior`, which stays out of the weights."""
    rng = np.random.default_rng(seed)
    weights = {k: torch.tensor(each, requires_grad=k in _LEARNT) for k, each in start.items()}
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH)
    optimiser = torch.optim.AdamW([weights[name] for name in _LEARNT], weight_decay=DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, len(batches), pct_start=0.15)
    usual = float(np.mean([each.counts.sum() for each in examples]))
    for batch in tqdm(batches, desc="fitting", leave=False, disable=not progress):
        optimiser.zero_grad()
        for cues, counts in (examples[index] for index in batch):
            kept = (rng.random(len(cues)) > DROPOUT) / (1 - DROPOUT)
            thinned = {**weights, "hidden": weights["hidden"] * torch.tensor(kept).float()}
            logits = deep_gaze.readout(cues.float(), thinned)
            prior = centre_prior(counts.shape, centre_sigma or np.inf)
            log_density = (logits + torch.from_numpy(prior).log()).flatten().log_softmax(0)
            (-log_density @ counts.flatten() / usual).backward()
        optimiser.step()
        schedule.step()
    return {name: each.detach().numpy() for name, each in weights.items()}
