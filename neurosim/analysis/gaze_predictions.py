"""What a model foretells about gaze on one image."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neurosim.analysis.density import Density
from neurosim.analysis.gaze_data import Viewing
from neurosim.analysis.gaze_scale import scale_of
from neurosim.core.arrays import Doubles, Floats
from neurosim.models.model import Model
from neurosim.models.selective_tuning.parameters import TuningParameters
from neurosim.simulation import run


class Prediction(NamedTuple):
    """The density of any fixation, that of the next after a history, and an (n, 3) scanpath."""

    density: Doubles | None = None
    after: Callable[[Doubles], Doubles] | None = None
    scanpath: Doubles | None = None


def at_scale(model: Model, viewing: Viewing) -> Model:
    """Tell a model the image's pixels in a degree, if it asks and has not been told."""
    scale, unset = scale_of(viewing), type(model).model_fields.keys() - model.model_fields_set
    if scale is None or "pixels_per_degree" not in unset:
        return model
    return model.replace(pixels_per_degree=float(np.sqrt(scale.prod())))


def predict(model: Model, image: Floats, count: int, seed: int) -> Prediction:
    """Give a model's densities, if it has any, and a scanpath of `count` fixations, if not 0."""
    scanpath = None
    if count:
        rows = [
            (each.x, each.y, getattr(each, "duration_ms", each.steps * model.ms_per_step))
            for each in run(model.replace(fixations=count), image, seed=seed).fixations
        ]
        scanpath = np.array(rows, float).reshape(-1, 3)
    if not isinstance(model, TuningParameters):
        return Prediction(scanpath=scanpath)
    density = Density(model, image)
    return Prediction(density(), density, scanpath)
