"""The beam's pass and inhibit zones, kept as one ply beside each layer (Teh §3.1.2)."""

import numpy as np

from neurosim.arrays import Doubles, Floats, Ints
from neurosim.engine import Ply
from neurosim.engine.spans import Spans, widen
from neurosim.jit import kernel
from neurosim.selective_tuning.receptive_fields import Boxes

INHIBIT, PASS = 1.0, 2.0


class Zone:
    """For each unit of a layer: 0 outside the beam, 1 if it competed, and 2 if it won."""

    def __init__(self, name: str, layer: Ply) -> None:
        self.ply = layer.network.ply(name, layer.shape, features=layer.features)
        self.ply.y, self.ply.x = layer.y, layer.x
        self._own, self._all = np.eye(layer.shape[0]), np.ones((layer.shape[0],) * 2)
        self._entered: list[tuple[Boxes, Doubles]] = []

    def enter(self, areas: Boxes, shared: bool) -> None:
        """Mark the areas in which a competition is held."""
        pyramids = self._all if shared else self._own
        self._entered.append((areas, pyramids))
        paint(self.ply, areas, INHIBIT * pyramids)

    def admit(self, winners: Boxes) -> None:
        """Mark the winners' areas."""
        paint(self.ply, winners, PASS * self._own)

    def clear(self) -> None:
        """Withdraw the beam."""
        while self._entered:
            areas, pyramids = self._entered.pop()
            paint(self.ply, areas, -pyramids)


def paint(ply: Ply, areas: Boxes, amounts: Doubles) -> None:
    """Raise a ply, within each area, to ``amounts[owner, feature]``. A negative amount erases."""
    _paint(ply.drive, ply.fresh, *areas, amounts)
    ply.wake()


@kernel
def _paint(
    drive: Floats, fresh: Spans, owner: Ints, bounds: Ints, boxes: Ints, amounts: Doubles
) -> None:
    for area in range(owner.size):
        for feature in range(drive.shape[0]):
            amount = np.float32(amounts[owner[area], feature])
            if amount == 0:
                continue
            for box in range(bounds[area], bounds[area + 1]):
                left, right = boxes[box, 2], boxes[box, 3]
                for y in range(boxes[box, 0], boxes[box, 1]):
                    for x in range(left, right):
                        drive[feature, y, x] = max(drive[feature, y, x], amount) * (amount > 0)
                    widen(fresh, feature, y, left, right)
