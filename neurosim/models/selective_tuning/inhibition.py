"""Inhibition of return (Teh §3.1.3, §3.2.5)."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from neurosim.core.arrays import Doubles, Floats, Ints
from neurosim.engine import Ply
from neurosim.engine.sheet import Cause
from neurosim.models.selective_tuning.features import Channel
from neurosim.models.selective_tuning.parameters import TuningParameters
from neurosim.models.selective_tuning.receptive_fields import (
    FEATURE,
    Boxes,
    Family,
    centres,
    units_in,
)
from neurosim.models.selective_tuning.retina import Place, VisualField


def closeness(channels: Sequence[Channel], width: float) -> Doubles:
    """Give the inhibition that a winner in each pyramid sends to each, falling off with angle."""
    angles = np.array([channel.orientation for channel in channels], float)
    difference = np.abs((angles[:, None] - angles + 90) % 180 - 90)
    return np.where(np.isnan(difference), 1.0, np.maximum(1 - difference / width, 0))


def discs(rfs: Ints, family: Family, radius: float, shape: tuple[int, int]) -> Boxes:
    """Give a disc round the middle of each RF, as one box for each row."""
    middles = np.column_stack([rfs[:, FEATURE], np.rint(2 * centres(rfs, family))])
    owner, y, x = np.unique(middles, axis=0).T
    y, x = y[:, None] / 2, x[:, None] / 2
    rows = np.ceil(y - radius) + np.arange(int(2 * radius) + 1)
    half = np.sqrt(np.maximum(radius**2 - (rows - y) ** 2, 0))
    left, right = np.ceil(x - half), np.floor(x + half) + (rows <= y + radius)
    boxes = np.stack([rows, rows + 1, left, right], axis=-1).reshape(-1, 4)
    boxes = boxes.clip(0, np.repeat(shape, 2)).astype(np.int64)
    return Boxes(owner.astype(np.int64), rows.shape[1] * np.arange(len(rows) + 1), boxes)


class InhibitionOfReturn:
    """Inhibits what has been attended, and lets it recover if the model says so."""

    def __init__(
        self, model: TuningParameters, ply: Ply, channels: Sequence[Channel], field: VisualField
    ) -> None:
        self._model, self._field = model, field
        self._ply, self._radius = ply, model.inhibition_radius * max(ply.shape[1:])
        width = model.inhibition_width
        self._amounts = closeness(channels, width).astype(np.float32) if width else None
        steps = model.mean_duration_ms / model.ms_per_step
        self._kept = np.float32(np.exp(-steps / (model.recovery or np.inf)))
        if model.recovery:
            ply.fade(model.recovery)

    def inhibit(self, passed: Boxes, winners: Ints, family: Family, place: Place) -> None:
        """From the next step, inhibit the pass zone and any disc round it, or else a Gaussian."""
        if self._model.inhibition_spread:
            self._ply.change(None, partial(self._spread, place), Cause.GRADUAL)
            return
        self._cover(passed)
        if self._radius:
            self._cover(discs(winners, family, self._radius, self._ply.shape[1:]))

    def after(self, history: Sequence[Place], least: float) -> Floats:
        """Give what some fixations would leave. A disc of radius `least` stands for a pass zone."""
        ply, left = self._ply, np.zeros(self._ply.shape[1:], np.float32)
        rows, columns = np.ogrid[: ply.shape[1], : ply.shape[2]]
        for x, y in history:
            left *= self._kept
            if self._model.inhibition_spread:
                left = self._spread((x, y), left)
            else:
                row, column = np.abs(ply.y.centre - y).argmin(), np.abs(ply.x.centre - x).argmin()
                left[np.hypot(rows - row, columns - column) <= max(self._radius, least)] = 1
        return left

    def _spread(self, place: Place, before: Floats) -> Floats:
        model = self._model
        share = model.inhibition_strength * self._field.gaussian(
            place, model.inhibition_spread or 1
        )
        return np.asarray(before + (1 - before) * share, np.float32)

    def _cover(self, areas: Boxes) -> None:
        ply, area = self._ply, self._ply.drive[0].size
        if self._amounts is None:
            ply.change(units_in(areas, ply.shape, shared=True), np.float32(1), Cause.GRADUAL)
            return
        owners, places = np.divmod(units_in(areas, ply.shape, shared=False), area)
        for owner in np.unique(owners):
            own = places[owners == owner]
            units = np.add.outer(area * np.arange(ply.shape[0]), own).ravel()
            amounts = self._amounts[owner].repeat(own.size)
            ply.change(units, partial(np.maximum, amounts), Cause.GRADUAL)
