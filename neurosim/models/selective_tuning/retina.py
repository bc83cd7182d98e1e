"""Where the eye points, and what that does to the maps and to each place's priority."""

from collections.abc import Sequence

import numpy as np

from neurosim.core.arrays import Floats
from neurosim.engine import Ply
from neurosim.models.selective_tuning.parameters import TuningParameters
from neurosim.vision.centre_surround import smooth

USUAL_SPAN = 100 / 3  # Degrees along a picture's longer side, as in the data that were fitted.
PERIPHERAL_BLUR = 1.0  # Degrees.

Place = tuple[float, float]


class VisualField:
    """The units of a ply, in degrees from any point of the picture."""

    def __init__(self, model: TuningParameters, ply: Ply, shape: tuple[int, int]) -> None:
        self.scale = model.pixels_per_degree or max(shape) / USUAL_SPAN
        self._x, self._y = (axis.centre.astype(np.float32) for axis in (ply.x, ply.y))
        self.degrees_a_unit = max(shape) / max(ply.shape[1:]) / self.scale

    def offsets(self, place: Place) -> tuple[Floats, Floats]:
        """Give how far each column lies to the right of a place, and each row below it."""
        right, down = self._x - np.float32(place[0]), self._y[:, None] - np.float32(place[1])
        return right / np.float32(self.scale), down / np.float32(self.scale)

    def gaussian(self, place: Place, sigma: float) -> Floats:
        """Give a Gaussian with a peak of 1 at a place."""
        # The cut keeps out subnormal numbers, which are slow.
        across, down = (np.exp(-np.minimum((d / sigma) ** 2 / 2, 30)) for d in self.offsets(place))
        return np.asarray(down * across)


class Retina:
    """The eye starts at the picture's centre, and then points at the last of `history`."""

    def __init__(self, model: TuningParameters, field: VisualField, shape: tuple[int, int]) -> None:
        self._model, self._field = model, field
        self.start: Place = (shape[1] - 1) / 2, (shape[0] - 1) / 2
        self._sharp = self._blurred = np.zeros(0, np.float32)

    def seen(self, maps: Floats, history: Sequence[Place]) -> Floats:
        """Blend the maps into a blurred copy, the more so the farther from the eye."""
        if maps is not self._sharp:
            sigma = PERIPHERAL_BLUR / self._field.degrees_a_unit
            self._sharp, self._blurred = maps, smooth(maps, max(sigma, 0.1))
        right, down = self._field.offsets([self.start, *history][-1])
        acuity = 1 / (1 + (right**2 + down**2) / self._model.acuity_radius**2)
        return np.asarray(self._blurred + acuity * (maps - self._blurred))

    def gain(self, history: Sequence[Place]) -> Floats:
        """Favour places near the eye and on its axes, ahead of it, and where it has been before."""
        model, field = self._model, self._field
        right, down = field.offsets([self.start, *history][-1])
        # Adding the two distances, and not their squares, favours level and upright saccades.
        distance = (np.abs(right) + model.retina_aspect * np.abs(down)) / model.retina_radius
        log_gain = -model.retina_falloff * np.log1p(distance**2)
        if len(history) > 1 and history[-1] != history[-2]:
            last = np.subtract(history[-1], history[-2])
            x, y = (model.momentum * last / np.hypot(*last)).tolist()
            log_gain += (x * right + y * down) / np.sqrt(right**2 + down**2 + 0.1)
        visits = sum(field.gaussian(each, model.familiarity_spread) for each in history[:-1])
        return np.asarray(np.exp(log_gain) * (1 + model.familiarity * visits), np.float32)
