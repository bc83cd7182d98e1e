"""The human-gaze preset, against the network that it reads."""

from itertools import count

import numpy as np
import torch
from skimage import data

import neurosim
from experiments.benchmarks.timing import Row, best
from neurosim.models.selective_tuning.deep_gaze import as_seen
from neurosim.stimuli.images import as_image, resize
from neurosim.vision import deep


def measure():
    model = neurosim.SelectiveTuning.preset("human-gaze", fixations=8)
    photograph, turns = resize(as_image(data.astronaut()), (600, 800)), count(1)
    network = deep.load(model.network).network
    batch = torch.from_numpy(as_seen(photograph, model.network))[None]
    # A picture's map is remembered, so each turn gets a picture of its own.
    pictures = [np.roll(photograph, shift, axis=1) for shift in range(1, 17)]

    def bare():
        with torch.inference_mode():
            network(pixel_values=batch)

    forward, first, again = best(
        bare,
        lambda: neurosim.run(model, pictures.pop(), seed=1),
        lambda: neurosim.run(model, photograph, seed=next(turns) % 2 + 1),
        repeats=15,
    )
    baseline = "DINOv2-small's bare forward pass, 448×336"
    yield Row("`human-gaze`, 800×600, 8 fixations", baseline, forward, first, -1.15)
    yield Row("the same picture, with another seed", baseline, forward, again, -0.15)
