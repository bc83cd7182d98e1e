"""Where selective tuning is likely to look, computed without simulating."""

import numpy as np
from numpy.typing import ArrayLike

from neurosim.core.arrays import Doubles, Floats
from neurosim.core.errors import InputError
from neurosim.models.selective_tuning.controller import Controller
from neurosim.models.selective_tuning.parameters import TuningParameters
from neurosim.models.selective_tuning.retina import Place
from neurosim.simulation import Simulation
from neurosim.stimuli.frames import Frames
from neurosim.stimuli.images import ImageLike, as_pixels, resize


class Density:
    """A model's priorities for one picture. Call it, as `density`, for any number of histories."""

    def __init__(self, model: TuningParameters, image: ImageLike) -> None:
        if not isinstance(model, TuningParameters):
            raise InputError(f"a density needs a neurosim.SelectiveTuning, not {model!r:.80}")
        if isinstance(image, Frames):
            raise InputError("a density is of a still picture; give one of the frames")
        with Simulation(model.replace(noise=0), as_pixels(image)) as simulation:
            assert isinstance(simulation.attention, Controller)
            self._controller = simulation.attention

    def __call__(self, history: ArrayLike | None = None) -> Doubles:
        values = resize(self.of_units(history), self._controller.image_shape).astype(np.float64)
        values /= values.sum()
        return values

    def of_units(self, history: ArrayLike | None = None) -> Floats:
        """Give the density over the bottom layer's places, which is quicker."""
        priority = self._controller.priority(None if history is None else _places(history))
        total = priority.sum()
        return priority / total if total else np.full_like(priority, 1 / priority.size)


def density(model: TuningParameters, image: ImageLike, history: ArrayLike | None = None) -> Doubles:
    """Give the priority that drives the competitions, as (y, x) at the image's size, summing to 1.

    Without `history` it stands for any fixation. With a list of (x, y) it is for the next one, and
    those are taken to have lasted the model's `mean_duration_ms` each. It is uniform if nothing is
    left to attend.

    `human-gaze` chooses places with these odds. A model without its noise goes to the peaks.

    Examples
    --------
    >>> import neurosim
    >>> image = neurosim.stimuli.square_and_hexagon()
    >>> odds = density(neurosim.SelectiveTuning(), image, history=[(40, 54)])
    >>> odds.shape == image.shape, round(float(odds.sum()), 6)
    (True, 1.0)
    """
    return Density(model, image)(history)


def _places(history: ArrayLike) -> list[Place]:
    try:
        places = np.array(history, float)
    except (TypeError, ValueError):
        places = np.array(np.nan)
    if not np.isfinite(places).all() or (places.size and places.shape[1:] != (2,)):
        raise InputError(f"a history is a list of (x, y) pairs, not {history!r:.80}")
    return [(x, y) for x, y in places.reshape(-1, 2).tolist()]
