"""The pyramids: one ply for each layer, holding every channel (Teh §3.1.1, §6)."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil, log

import numpy as np

from neurosim.core.arrays import Floats
from neurosim.core.errors import InputError
from neurosim.engine import Axis
from neurosim.engine.connections import Modulate
from neurosim.engine.geometry import Windows
from neurosim.engine.sheet import Cause
from neurosim.models.attention import Setup
from neurosim.models.selective_tuning.features import Features
from neurosim.models.selective_tuning.onsets import Onsets
from neurosim.models.selective_tuning.own_maps import own_maps
from neurosim.models.selective_tuning.parameters import TuningParameters
from neurosim.models.selective_tuning.retina import Place, Retina, VisualField
from neurosim.models.selective_tuning.trace import Trace
from neurosim.stimuli.images import fitted, resize

MAX_UNITS = 140_000_000
_PAPER = np.array([(0, 0, 0), (128, 64, 32), (187, 80, 30), (256, 100, 30)])


def layer_sizes(bottom: int) -> tuple[int, ...]:
    """Choose each layer's longer side: the paper's three examples, and sizes between and beyond.

    >>> layer_sizes(187), layer_sizes(64), layer_sizes(1024)
    ((187, 80, 30), (64, 32, 16), (1024, 424, 175, 73, 30))
    """
    largest, _, top = _PAPER[-1]
    if bottom <= largest:
        sizes = np.array([np.interp(bottom, _PAPER[:, 0], column) for column in _PAPER.T])
    else:
        sizes = np.geomspace(bottom, top, 1 + ceil(log(bottom / top, 3)))
    return tuple(max(1, round(float(size))) for size in sizes)


def layer_shapes(model: TuningParameters, image: tuple[int, int]) -> list[tuple[int, int]]:
    """Give each layer's height and width.

    A width that the user has not set gains a column if the middle one would be off centre.
    """
    sizes = model.layers or layer_sizes(min(max(image), model.working_size))
    if model.tiled:
        rows, columns = fitted(image, sizes[-1])
        return [(rows * size // sizes[-1], columns * size // sizes[-1]) for size in sizes]
    window = len(model.pooling_weights[0]) if model.pooling_weights else model.window
    shapes = [fitted(image, sizes[0])]
    for size in sizes[1:]:
        (rows, columns), below = fitted(image, size), shapes[-1][1]
        free = not model.layers or columns < rows
        shapes.append((rows, columns + (free and Windows.spread(below, columns, window).lopsided)))
    return shapes


def centre_prior(shape: tuple[int, ...], sigma: float) -> Floats:
    """Make a Gaussian with a peak of 1, whose σ is a fraction of the height and of the width."""
    y, x = (np.exp(-0.5 * (((np.arange(n) + 0.5) / n - 0.5) / sigma) ** 2) for n in shape[:2])
    return np.outer(y, x).astype(np.float32)


class Pyramids:
    """The layers, and the maps that modulate the bottom one.

    Attributes
    ----------
    inhibition
        Inhibition of return, from 0 to 1. It has one map for all channels unless it is graded.
    bias
        The gain that the location priors, any cue and any retina give each place.
    """

    def __init__(self, model: TuningParameters, setup: Setup) -> None:
        network, (height, width) = setup.network, setup.shape
        shapes = layer_shapes(model, setup.shape)
        self.sizes = tuple(map(max, shapes))
        oriented = len({"edge", "orientation"}.intersection(model.features))
        _check_units(oriented * len(model.orientations), shapes)
        self._features = Features(model, shapes[0], network.rng)
        maps = self._features(setup.image)
        _check_units(len(maps), shapes)
        self.channels, self.priors = self._features.channels, self._features.priors
        names = [channel.name for channel in self.channels]
        self.layers = [
            network.ply(f"layer{index}", (len(names), *shape), features=names)
            for index, shape in enumerate(shapes)
        ]
        inhibited = names if model.inhibition_width else ["all"]
        self.inhibition = network.ply("inhibition", (len(inhibited), *shapes[0]), None, inhibited)
        self._prior = _location_prior(model, setup.image, shapes[0])
        self.bias = network.ply("bias", (1, *shapes[0]), self._prior, ["all"])
        sources, self._onsets, self._trace = [self.inhibition, self.bias], None, None
        if model.onset_gain or model.persistence:
            sources.append(network.ply("onset", (1, *shapes[0]), None, ["all"]))
            self._onsets = Onsets(model, sources[-1], setup.image)
        if model.persistence:
            sources.append(network.ply("trace", self.layers[0].shape, maps, names))
            self._trace = Trace(sources[-1], model.persistence)
        for ply in (self.layers[0], *sources):
            reach = self._features.reach if ply.name in ("layer0", "trace") else 0
            ply.y = Axis.over(height, shapes[0][0], reach)
            ply.x = Axis.over(width, shapes[0][1], reach)
        self.field = VisualField(model, self.bias, setup.shape)
        self._maps, self._cue, self._retina = maps, np.ones_like(self._prior), None
        self._history: list[Place] = []
        if model.retina:
            self._retina = Retina(model, self.field, setup.shape)
            start = np.reshape(self._retina.start, (2, 1, 1))
            self._eye = network.ply("eye", (2, 1, 1), start, ["x", "y"])
            self._eye.y, self._eye.x = Axis.over(height, 1), Axis.over(width, 1)
            self.bias.show(None, self.weights([])[None], Cause.GRADUAL)
        self._input = Modulate(self.seen([]), *sources)
        self.layers[0].connect(self._input)
        for below, above in pairwise(self.layers):
            above.connect(model.pooling(below))

    def seen(self, history: Sequence[Place] | None) -> Floats:
        """Give the feature maps as the eye sees them after some fixations; with None, sharp."""
        if self._retina is None or history is None:
            return self._maps
        return self._retina.seen(self._maps, history)

    def weights(self, history: Sequence[Place] | None) -> Floats:
        """Give the bias after some fixations; with None, wherever the eye is."""
        bias: Floats = self._prior * self._cue
        return bias * self._retina.gain(history) if self._retina and history is not None else bias

    def look(self, x: float, y: float) -> None:
        """Move the eye."""
        self._history.append((x, y))
        self._eye.set(np.reshape((x, y), (2, 1, 1)), abrupt=False)
        self.bias.set(self.weights(self._history), abrupt=False)
        self._input.maps = self.seen(self._history)
        self.layers[0].refresh(abrupt=False)

    def present(self, image: Floats, follows: bool) -> None:
        """Give the bottom layer a new stimulus, which either replaces the last or `follows` it."""
        before, self._maps = self._input.maps, self._features(image)
        self._input.maps = self.seen(self._history)
        if self._trace and follows:
            self._trace.follow(before, self._input.maps)
        elif self._trace:
            self._trace.clear()
        self.layers[0].refresh(abrupt=True)
        if self._onsets:
            self._onsets.present(image)

    def cue(self, gain: Floats) -> None:
        """Set the bias from a map in image pixels."""
        self._cue = resize(gain, self.bias.shape[1:])
        self.bias.set(self.weights(self._history))


def _check_units(pyramids: int, shapes: list[tuple[int, int]]) -> None:
    units = pyramids * sum(rows * columns for rows, columns in shapes)
    if units > MAX_UNITS:
        raise InputError(
            f"the pyramids would have {units:,} units, over the limit of {MAX_UNITS:,}; "
            "lower working_size or use fewer orientations or maps"
        )


def _location_prior(model: TuningParameters, image: Floats, shape: tuple[int, int]) -> Floats:
    prior = np.ones(shape, np.float32)
    if model.centre_prior:
        prior *= centre_prior(shape, model.centre_prior)
    if model.location_prior is not None:
        own = own_maps("location_prior", model.location_prior, image, shape)
        if len(own) > 1:
            raise InputError(f"location_prior must be one map, not {len(own)}")
        prior *= own[0] / (own.max() or 1)
    return prior
