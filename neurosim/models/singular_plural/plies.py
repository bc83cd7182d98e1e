"""The gates and the classifier's nine plies, as simulated objects (§2.1, §4)."""

from functools import partial

import numpy as np

from neurosim.core.arrays import Floats, Mask
from neurosim.engine import Axis, Function, Network, Ply
from neurosim.engine.connections import Input
from neurosim.engine.geometry import Windows
from neurosim.engine.sheet import Sheet
from neurosim.models.singular_plural import gating
from neurosim.models.singular_plural.classifier import RETINA, Classifier, ply_shapes, window
from neurosim.models.singular_plural.parameters import SCALES, Scale
from neurosim.models.singular_plural.zoom import Window
from neurosim.stimuli.shapes import bounds

_LINE_REACH = 4  # Half the width of the oriented filters.


class WeightLayer(Function):
    """One of the eight layers of weights."""

    def __init__(self, classifier: Classifier, layer: int, below: Ply) -> None:
        super().__init__(partial(classifier.step, layer), below, pure=True)
        self._layer = layer

    def attach(self, target: Sheet) -> None:
        (below,), self.target = self.sources, target
        stride = window(self._layer, 1, 1)[0].start
        self.rows = self.columns = Windows(stride * np.arange(target.shape[1]), 2)
        target.y, target.x = self.rows.axis(below.y), self.columns.axis(below.x)

    def inputs(self, feature: int, y: int, x: int) -> list[Input]:
        (below,), (rows, columns) = self.sources, window(self._layer, y, x)
        features = [feature] if self._layer % 2 else range(below.shape[0])
        cells = [
            (y, x) for y in range(rows.start, rows.stop) for x in range(columns.start, columns.stop)
        ]
        return [(below, each, *cell) for cell in cells for each in features]


class Plies:
    """A change of the gates reaches the input ply a step later, and then climbs a ply a step.

    Attributes
    ----------
    window
        The square of the image that the input ply looks at: its top row, left column and side.
    """

    def __init__(self, classifier: Classifier, network: Network, ink: Ply) -> None:
        self._size, self._rescaled = ink.shape[1:], classifier.rescaled
        self.gate = network.ply("gate", ink.shape, features=["gate"])
        self._opened = 0, slice(0), slice(0)
        self.scale_gate = network.ply("scale_gate", (2, 1, 1), features=SCALES)
        self.window = network.ply("window", (3, 1, 1), features=Window._fields)
        self.window.connect(Function(self._place, ink, self.gate, pure=True))
        shapes = ply_shapes(len(classifier.names))
        bottom = network.ply("ply0", shapes[0], features=gating.FEATURES)
        bottom.connect(Function(self._gated, ink, self.gate, self.scale_gate, pure=True))
        self.layers = [bottom]
        bottom.y = bottom.x = self._retina = Axis.over(RETINA, RETINA, _LINE_REACH)
        for layer, shape in enumerate(shapes[1:]):
            below = self.layers[-1]
            names = (*classifier.names, "none") if layer >= len(shapes) - 3 else None
            at_rest = classifier.step(layer, below.activation)
            ply = network.ply(f"ply{layer + 1}", shape, at_rest, names)
            self.layers.append(ply.connect(WeightLayer(classifier, layer, below)))

    def open(self, gate: Mask, scale: Scale) -> None:
        """Set both gates, from the next step."""
        self.gate.set(0, self._opened, abrupt=False)
        self._opened = 0, *bounds(gate)
        self.gate.set(gate[self._opened[1:]], self._opened, abrupt=False)
        self.scale_gate.set([[[name == scale]] for name in SCALES], abrupt=False)

    def _place(self, ink: Floats, gate: Floats) -> Floats:
        """Find the window, and move the units' receptive fields with it."""
        box = _passing(gate)
        within = gating.window_for(ink[0][box], gate[0][box] != 0, self._rescaled)
        if within is None:
            return self.window.activation
        # Receptive fields are whole pixels.
        top, left, side = np.rint(np.add(within, (box[0].start, box[1].start, 0)))
        own, zoom = self._retina, side / RETINA
        self.layers[0].y, self.layers[0].x = (
            Axis(
                (at + np.floor(own.first * zoom)).clip(0, size - 1),
                (at + np.ceil((own.last + 1) * zoom) - 1).clip(0, size - 1),
                at + (own.centre + 0.5) * zoom - 0.5,
            )
            for at, size in zip((top, left), self._size, strict=True)
        )
        for ply in self.layers[1:]:
            ply.connections[0].attach(ply)
        return np.array([top, left, side], np.float32).reshape(3, 1, 1)

    def _gated(self, ink: Floats, gate: Floats, scale_gate: Floats) -> Floats:
        ply, box = np.zeros(ply_shapes()[0], np.float32), _passing(gate)
        for scale, is_open in zip(SCALES, scale_gate.ravel(), strict=True):
            if is_open:
                ply += gating.input_ply(ink[0][box], gate[0][box] != 0, scale, self._rescaled)
        return ply


def _passing(gate: Floats) -> tuple[slice, slice]:
    """Give a rectangle outside which the gate passes nothing."""
    passes = gate[0] != 0
    return bounds(passes) if passes.any() else (slice(0, 1), slice(0, 1))
