"""What layers compute. The simulation and the recording's reader both call these functions.

Each gives a unit the same value, to the last bit, whichever other units are computed with it. So
only the units that a change reaches need be.
"""

from math import prod
from typing import Any, TypeAlias

import numpy as np

from neurosim.core.arrays import Array, Doubles, Floats, Ints
from neurosim.engine.geometry import Windows

# Some of a ply's units, as indices into its flattened (feature, y, x) array; or None, for all.
Units: TypeAlias = Ints | None
Shape: TypeAlias = tuple[int, int, int]

FREE = np.float32(-1)  # The held value of a unit that is neither clamped nor lesioned.
GONE = np.float32(1e-3)
_BLOCK = 16384  # Windows gathered at once, so that they stay in the cache.


def at(array: Any, units: Units) -> Any:
    """Give some units' values."""
    return array if units is None else array.take(units, mode="wrap")  # The quickest mode.


def put(array: Floats, units: Units, values: Any) -> None:
    """Change some units' values."""
    if units is None:
        array[...] = values
    else:
        array.ravel()[units] = values


def modulated(
    maps: Floats,
    inhibition: Floats,
    bias: Floats,
    onset: Floats | None = None,
    trace: Floats | None = None,
) -> Floats:
    """Give a bottom layer's drive: max(map, trace) × (1 − inhibition) × bias × (1 + onset)."""
    drive: Floats = (maps if trace is None else np.maximum(maps, trace)) * (1 - inhibition)
    drive *= bias if onset is None else bias * (1 + onset)
    np.maximum(drive, 0, out=drive)
    return drive


def gate_of(share: Floats, gating: float) -> Floats:
    """Give the gate that a competition's shares call for."""
    return share if gating == 1 else 1 - np.float32(gating) * (1 - share)


def gated(drive: Floats, gate: Floats | None, held: Floats | None) -> Floats:
    """Give the activation: drive × gate, except where a unit is clamped or lesioned."""
    activation = drive if gate is None else drive * gate
    return activation if held is None else np.where(held == FREE, activation, held)


def faded(values: Floats, factor: np.float32) -> Floats:
    """Fade values by a step. Those below `GONE` become 0, so that the network can rest."""
    values = values * factor
    values *= values >= GONE
    return values


class Pooling:
    """A weighted sum of a window of each feature (Teh §3.1.1); by default, the mean.

    It is summed in float64, down and then across.
    """

    def __init__(
        self, below: Shape, rows: Windows, columns: Windows, weights: Doubles | None = None
    ) -> None:
        self.rows, self.columns, self.weights = rows, columns, weights
        self.shape = below[0], rows.starts.size, columns.starts.size
        planes = np.arange(below[0])[:, None, None] * below[1]
        self._corners: Ints = (planes + rows.starts[:, None]) * below[2] + columns.starts
        down, across = np.ogrid[: rows.size, : columns.size]
        self._offsets: Ints = (down * below[2] + across)[..., None]

    def inputs(self, units: Ints) -> Ints:
        """Give some units' windows, as (down, across, unit) indices into the layer below."""
        corners: Ints = self._corners.take(units)
        return self._offsets + corners

    def total(self, windows: Floats) -> Floats:
        """Pool the values at `inputs`."""
        weighted = windows if self.weights is None else windows * self.weights[..., None]
        return self._finish(np.add.reduce(np.add.reduce(weighted, 0, np.float64), 0))

    def __call__(self, below: Floats, units: Units) -> Floats:
        """Pool a layer for some units."""
        if units is None and self.weights is None:
            # Windows in a row share their columns' sums, which saves two thirds of the work.
            planes = max(1, 4 * _BLOCK // below[0].size)
            blocks = (below[first : first + planes] for first in range(0, len(below), planes))
            sums = (_sums(_sums(block, self.rows, 1), self.columns, 2) for block in blocks)
            return np.concatenate([self._finish(each) for each in sums])
        if units is None:
            return self(below, np.arange(prod(self.shape))).reshape(self.shape)
        if units.size > _BLOCK:
            parts = np.split(units, range(_BLOCK, units.size, _BLOCK))
            return np.concatenate([self(below, part) for part in parts])
        return self.total(at(below, self.inputs(units)))

    def _finish(self, sums: Doubles) -> Floats:
        if self.weights is None:
            sums /= self.rows.size * self.columns.size
        return sums.astype(np.float32)


def _sums(values: Array, windows: Windows, axis: int) -> Doubles:
    places = np.arange(windows.size)[:, None] + windows.starts
    return np.add.reduce(values.take(places, axis, mode="wrap"), axis, np.float64)  # type: ignore[no-any-return]
