"""Fitting the free-viewing preset's readout of low-level cues to where people looked.

The readout is fitted by maximum likelihood together with a Gaussian centre prior, which is then
left out of the weights, so that the model can be run with or without it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from tqdm import tqdm

from neurosim.analysis.gaze_human_map import human_map
from neurosim.core.arrays import Doubles, Floats
from neurosim.models.selective_tuning import free_viewing
from neurosim.models.selective_tuning.pyramids import centre_prior
from neurosim.stimuli.images import fitted, luminance, resize

MEMBERS = 4
HIDDEN = 16
EPOCHS = 30
BATCH = 4
CUE_DROPOUT = 0.2
GREY_SHARE = 0.15


class Example(NamedTuple):
    """The cues of an image and of its grey copy, and the human density on their grid."""

    colour: Floats
    grey: Floats
    density: Floats


def as_seen(image: Floats) -> Floats:
    """Shrink an image and stretch it to [0, 1], as selective tuning does."""
    small = resize(image, fitted(image.shape, free_viewing.SIZE))
    return np.asarray((small - small.min()) / (np.ptp(small) or 1))


def example(image: Floats, places: Doubles) -> Example:
    """Measure a picture. `places` are the fixations on it, as (x, y) in its pixels."""
    colour, grey = (free_viewing.cues(as_seen(each)) for each in (image, luminance(image)))
    human = human_map(places, image.shape)
    density = resize((human - human.min()).astype(np.float32), colour.shape[1:])
    return Example(colour, grey, density / density.sum())


def fit(
    examples: Sequence[Example], centre_sigma: float | None, seed: int = 0, progress: bool = False
) -> dict[str, Floats]:
    """Fit several small networks, and join them into one that gives their mean."""
    rng = np.random.default_rng(seed)
    cells = np.concatenate([each.colour.reshape(len(each.colour), -1) for each in examples], axis=1)
    mean, spread = cells.mean(axis=1), cells.std(axis=1) + 1e-3
    centre, scale = mean[:, None, None], spread[:, None, None]
    standard = [
        Example((colour - centre) / scale, (grey - centre) / scale, density)
        for colour, grey, density in examples
    ]
    bar = tqdm(range(MEMBERS), desc="fitting", leave=False, disable=not progress)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # The products are too small to share out.
    try:
        members = [_fit_member(standard, centre_sigma, rng) for _ in bar]
    finally:
        torch.set_num_threads(threads)
    hidden = np.concatenate([member["hidden"] for member in members]) / spread
    return {
        "hidden": hidden,
        "bias": np.concatenate([member["bias"] for member in members]) - hidden @ mean[:, None],
        "output": np.concatenate([member["output"] for member in members], axis=1) / MEMBERS,
    }


def _fit_member(
    examples: Sequence[Example], centre_sigma: float | None, rng: np.random.Generator
) -> dict[str, Floats]:
    count = len(examples[0].colour)
    shapes = {
        "hidden": (HIDDEN, count),
        "bias": (HIDDEN, 1),
        "output": (len(free_viewing.CONTEXTS), HIDDEN),
    }
    weights = {
        name: torch.tensor(rng.normal(0, 0.08, shape), dtype=torch.float32, requires_grad=True)
        for name, shape in shapes.items()
    }
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(EPOCHS)])
    batches = np.array_split(order, len(order) // BATCH)
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=len(batches))
    for batch in batches:
        optimiser.zero_grad()
        for colour, grey, density in (examples[index] for index in batch):
            kept = (rng.random(count) > CUE_DROPOUT) / (1 - CUE_DROPOUT)
            thinned = {**weights, "hidden": weights["hidden"] * torch.tensor(kept).float()}
            cues = torch.from_numpy(grey if rng.random() < GREY_SHARE else colour)
            # The prior multiplies the root of the density, so it counts twice here.
            prior = 2 * np.log(centre_prior(density.shape, centre_sigma or np.inf))
            logits = free_viewing.readout(cues, thinned, torch.tensor) + torch.from_numpy(prior)
            loss = -logits.flatten().log_softmax(0) @ torch.from_numpy(density).flatten()
            loss.backward()
        optimiser.step()
        schedule.step()
    return {name: value.detach().numpy() for name, value in weights.items()}
