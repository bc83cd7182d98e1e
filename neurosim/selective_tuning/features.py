"""The interpretation process's first step: feature maps from the image (Teh §3.1.1)."""

from dataclasses import dataclass

import numpy as np

from neurosim.arrays import Floats
from neurosim.filters import steerable
from neurosim.selective_tuning.model import SelectiveTuning
from neurosim.stimuli.images import luminance, resize

# Rounding to 16 bits removes the float error that would let a change of gain break ties anew.
_LEVELS = 65535
_FLAT = 1e-3  # Cutting the filters off leaves them a response below this to a flat area.


@dataclass(frozen=True)
class Channel:
    """What one pyramid measures."""

    feature: str
    orientation: float | None = None
    prior: float = 1.0

    @property
    def name(self) -> str:
        """The label of this channel on a ply's feature axis."""
        return self.feature if self.orientation is None else f"{self.feature} {self.orientation:g}"


class Features:
    """Turns each stimulus into one map for each channel, at the working size.

    The first stimulus that is not blank fixes the gain and offset for all that follow.
    """

    def __init__(
        self, model: SelectiveTuning, shape: tuple[int, int], rng: np.random.Generator
    ) -> None:
        self._model, self._shape, self._rng = model, shape, rng
        self._scale: tuple[float, float] | None = None
        self.channels: list[Channel] = []
        for feature in model.features:
            if feature == "edge":
                self.channels += [
                    Channel(feature, float(angle), model.orientation_priors.get(angle, 1.0))
                    for angle in model.orientations
                ]
            else:
                self.channels.append(Channel(feature))
        self.reach = steerable.radius(model.edge_sigma) if "edge" in model.features else 0

    def __call__(self, image: Floats) -> Floats:
        model = self._model
        grey = self._normalised(resize(luminance(image), self._shape))
        groups = [
            steerable.edge_maps(grey, model.orientations, model.edge_sigma, _FLAT)
            if feature == "edge"
            else np.maximum(grey, 0)[None]
            for feature in model.features
        ]
        maps = groups[0] if len(groups) == 1 else np.concatenate(groups)
        if model.noise:
            normal = self._rng.standard_normal(maps.shape, np.float32)
            maps *= np.exp(model.noise * normal - model.noise**2 / 2)
        return maps

    def _normalised(self, grey: Floats) -> Floats:
        if self._scale is None:
            low, high = float(grey.min()), float(grey.max())
            # Resampling leaves ripples of a few parts in 10⁸ on a blank image.
            if high - low <= 1e-6 * max(abs(low), abs(high)):
                return np.zeros_like(grey)
            self._scale = low, high - low
        offset, span = self._scale
        levels = np.rint((grey.astype(np.float64) - offset) * (_LEVELS / span))
        return np.asarray(levels / _LEVELS, np.float32)
