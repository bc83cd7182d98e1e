"""The interpretation process's first step: feature maps from the image (Teh §3.1.1)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from neurosim.core.arrays import Doubles, Floats
from neurosim.core.errors import InputError, unknown_name
from neurosim.models.selective_tuning.own_maps import own_maps
from neurosim.models.selective_tuning.parameters import TuningParameters
from neurosim.stimuli.images import luminance, resize
from neurosim.vision import steerable
from neurosim.vision.colour import POLES

# Rounding to 16 bits removes the float error that would let a change of gain break ties anew.
_LEVELS = 65535
_FLAT = 1e-3  # Cutting the filters off leaves them a response below this to a flat area.
_POLES = {"contrast": ("bright", "dark"), "colour": ("red", "green", "blue", "yellow")}


@dataclass(frozen=True)
class Channel:
    """What one pyramid measures. Only edges have RFs that are strips."""

    feature: str
    orientation: float | None = None

    @property
    def name(self) -> str:
        """The label of this channel on a ply's feature axis."""
        return self.feature if self.orientation is None else f"{self.feature} {self.orientation:g}"

    @property
    def strip_angle(self) -> float | None:
        """The orientation of this pyramid's RFs, or None if they are squares."""
        return self.orientation if self.feature == "edge" else None


class Scale:
    """Removes gain and offset. The first image that is not blank fixes them for all that follow."""

    def __init__(self) -> None:
        self._offset = self.span = 0.0

    def __call__(self, image: Floats) -> Floats:
        if not self.span:
            low, high = float(image.min()), float(image.max())
            # Resampling leaves ripples of a few parts in 10⁸ on a blank image.
            if np.abs(image - image[0, 0]).max() <= 1e-6 * max(abs(low), abs(high)):
                return np.zeros_like(image)
            self._offset, self.span = low, high - low
        levels = np.rint((image.astype(np.float64) - self._offset) * (_LEVELS / self.span))
        return np.asarray(levels / _LEVELS, np.float32)


class _View:
    """One stimulus at the working size. Each form of it is made only if a feature asks."""

    def __init__(self, image: Floats, features: "Features") -> None:
        self.image, self._features = image, features

    @cached_property
    def grey(self) -> Floats:
        return self._features.grey_scale(resize(luminance(self.image), self._features.shape))

    @cached_property
    def colour(self) -> Floats:
        return self._features.colour_scale(resize(self.image, self._features.shape))

    @cached_property
    def conspicuity(self) -> Floats:
        from neurosim.models.selective_tuning.conspicuity import search_maps

        return search_maps(self.colour, self._features.model.orientations)


class Features:
    """Turns each stimulus into one map for each pyramid, at the working size.

    Attributes
    ----------
    channels, priors
        What each pyramid measures, and its weight. They are known after the first stimulus.
    """

    def __init__(
        self, model: TuningParameters, shape: tuple[int, int], rng: np.random.Generator
    ) -> None:
        self.model, self.shape, self._rng = model, shape, rng
        self.grey_scale, self.colour_scale = Scale(), Scale()
        self._peaks: dict[str, float] = {}
        self.channels: list[Channel] = []
        self.priors = np.ones(0)

    @property
    def reach(self) -> int:
        """How many neighbours on either side can affect a unit."""
        if self.model.maps or not {"edge", "intensity"}.issuperset(self.model.features):
            return max(self.shape)  # Normalisation compares each place with all the others.
        return steerable.radius(self.model.edge_sigma) if "edge" in self.model.features else 0

    def __call__(self, image: Floats) -> Floats:
        model = self.model
        groups = list(self._measure(_View(image, self)))
        measured = [(group, channel) for group, channels, _ in groups for channel in channels]
        priors = self._weights(measured)
        maps = groups[0][2] if len(groups) == 1 else np.concatenate([g[2] for g in groups])
        channels = [channel for _, channel in measured]
        if model.master:
            maps = np.tensordot(priors.astype(np.float32), maps, 1)[None]
            channels, priors = [Channel("master")], np.ones(1)
        if self.channels and channels != self.channels:
            raise InputError(
                "a function in `maps` must give the same number of maps for each frame"
            )
        self.channels, self.priors = channels, priors
        if model.noise:
            normal = self._rng.standard_normal(maps.shape, np.float32)
            maps *= np.exp(model.noise * normal - model.noise**2 / 2)
        return maps

    def _measure(self, view: _View) -> Iterator[tuple[str, list[Channel], Floats]]:
        """Give each feature's name, channels and maps."""
        model = self.model
        for feature in model.features:
            channels = [Channel(feature, float(angle)) for angle in model.orientations]
            match feature:
                case "edge":
                    sigma = model.edge_sigma
                    maps = steerable.edge_maps(view.grey, model.orientations, sigma, _FLAT)
                case "orientation":
                    maps = view.conspicuity[len(POLES) :]
                case "contrast" | "colour":
                    channels = [Channel(pole) for pole in _POLES[feature]]
                    maps = view.conspicuity[[POLES.index(pole) for pole in _POLES[feature]]]
                case "intensity":
                    channels, maps = [Channel(feature)], np.maximum(view.grey, 0)[None]
                case "gaze":
                    from neurosim.models.selective_tuning.free_viewing import gaze_map, load_weights

                    weights = load_weights(model.gaze_weights)
                    channels, maps = [Channel(feature)], gaze_map(view.colour, weights)[None]
                case "deep":
                    from neurosim.models.selective_tuning import deep_gaze

                    odds = deep_gaze.gaze_map(view.image, model.network, model.deep_weights)
                    channels, maps = [Channel(feature)], resize(odds, self.shape)[None].copy()
            yield feature, channels, maps
        for name, source in model.maps.items():
            maps = own_maps(f"the map {name!r}", source, view.image, self.shape)
            self._peaks[name] = self._peaks.get(name) or float(maps.max())
            names = [f"{name} {index}" for index in range(len(maps))] if len(maps) > 1 else [name]
            yield name, [Channel(each) for each in names], maps / (self._peaks[name] or 1)

    def _weights(self, measured: list[tuple[str, Channel]]) -> Doubles:
        """Multiply the priors on each channel's feature, its name and its orientation."""
        model = self.model
        names = [{group, channel.name} for group, channel in measured]
        for key in model.feature_priors:
            if not any(key in own for own in names):
                raise unknown_name("feature in feature_priors", key, sorted(set().union(*names)))
        return np.array(
            [
                prod(model.feature_priors.get(name, 1.0) for name in own)
                * (1 if c.orientation is None else model.orientation_priors.get(c.orientation, 1))
                for own, (_, c) in zip(names, measured, strict=True)
            ]
        )
