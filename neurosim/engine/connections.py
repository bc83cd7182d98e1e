"""How a ply's drive follows from the previous step's activations in other plies."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy import uint64
from numpy.typing import ArrayLike

from neurosim.core.arrays import Floats, Ints
from neurosim.core.errors import InputError
from neurosim.core.jit import kernel
from neurosim.engine.arithmetic import Pooling, Shape, Units, at, modulated
from neurosim.engine.geometry import Windows
from neurosim.engine.sheet import Sheet, closed

Input: TypeAlias = tuple[Sheet, int, int, int]  # A ply, and a unit's feature, y and x in it.


class Connection(ABC):
    """An input to a ply. A ply's drive is the sum of its connections.

    For a kind of your own, subclass it and have `compute` return ``None, values``, with a value
    for each unit of `self.target`.

    Attributes
    ----------
    pure
        Declares that the result depends on the sources' activations alone. It is then computed
        only when they change, and otherwise at every step.
    rows, columns
        The windows of the first source that the target's rows and columns read: by default, all.
    repeatable, formula, constants
        Whether a recording's reader can repeat this connection's arithmetic; its description; and
        any array that it last used. `docs/recording.md` lists the formulas.
    """

    pure = repeatable = False
    formula: dict[str, Any] | None = None
    constants: Floats | None = None

    def __init_subclass__(cls) -> None:
        # What a parent declared of its own arithmetic need not hold for another.
        if "compute" in vars(cls):
            cls.pure, cls.repeatable = (
                vars(cls).get(name, False) for name in ("pure", "repeatable")
            )

    def __init__(self, *sources: Sheet) -> None:
        self.sources = sources

    def attach(self, target: Sheet) -> None:
        """Check the target's shape, and set its axes."""
        self.target: Sheet = target
        below = self.sources[0].shape if self.sources else (1, 1, 1)
        self.rows, self.columns = (
            Windows(np.zeros(target.shape[axis], np.int64), below[axis]) for axis in (1, 2)
        )

    def detach(self) -> None:
        """Stop keeping the target alive, since the network has been dismantled."""
        if not isinstance(self.target, weakref.ProxyType):
            self.target = weakref.proxy(self.target)

    @abstractmethod
    def compute(self, changed: Sequence[Units] | None) -> tuple[Units, Floats]:
        """Give the target's units that a change reaches, and their new float32 values.

        `changed` lists sets of units that have changed in any source. If it is None, give all.
        """

    def inputs(self, feature: int, y: int, x: int) -> list[Input]:
        """List the units that feed one of the target's."""
        return [(source, *unit) for source in self.sources for unit in np.ndindex(source.shape)]  # type: ignore[misc]


class Function(Connection):
    """Any function of the sources' activation arrays, the target's own included.

    It runs at every step, so it may hold noise or dynamics. With `pure`, it runs only when a source
    has changed.

    Draw any noise from the network's `rng`, so that the seed repeats it.
    """

    def __init__(
        self, function: Callable[..., ArrayLike], *sources: Sheet, pure: bool = False
    ) -> None:
        super().__init__(*sources)
        self.function: Callable[..., ArrayLike] = function
        self.pure = pure

    def attach(self, target: Sheet) -> None:
        super().attach(target)
        for source in self.sources:
            if source.shape[1:] == target.shape[1:]:
                target.y, target.x = source.y, source.x
                return

    def detach(self) -> None:
        super().detach()
        self.function = closed

    def compute(self, changed: Sequence[Units] | None) -> tuple[Units, Floats]:
        values = self.function(*(source.activation for source in self.sources))
        return None, self.target.fitted(values, self.target.shape)


class Pointwise(Function):
    """A pure function in which each place depends on that place alone, in sources of its size.

    It is given only the rectangle in which something has changed.
    """

    def __init__(self, function: Callable[..., ArrayLike], *sources: Sheet) -> None:
        super().__init__(function, *sources, pure=True)

    def attach(self, target: Sheet) -> None:
        if any(source.shape[1:] != target.shape[1:] for source in self.sources):
            raise InputError(f"Pointwise needs sources as high and wide as {target}")
        super().attach(target)
        self.rows, self.columns = (Windows(np.arange(size), 1) for size in target.shape[1:])

    def compute(self, changed: Sequence[Units] | None) -> tuple[Units, Floats]:
        places = _places(changed, self.target.shape)
        if places is None:
            return super().compute(None)
        y, x = np.divmod(places, self.target.shape[2])
        box = np.s_[:, y.min() : y.max() + 1, x.min() : x.max() + 1]
        values = self.function(*(source.activation[box] for source in self.sources))
        units, shape = self.target.select(box)
        return units, np.broadcast_to(self.target.fitted(values, shape), shape).ravel()

    def inputs(self, feature: int, y: int, x: int) -> list[Input]:
        return [(source, own, y, x) for source in self.sources for own in range(source.shape[0])]


class Unitwise(Function):
    """A pure function in which each unit depends on that unit alone, in sources of its shape.

    It is given only the units that have changed, as flat arrays.
    """

    def __init__(self, function: Callable[..., ArrayLike], *sources: Sheet) -> None:
        super().__init__(function, *sources, pure=True)

    def attach(self, target: Sheet) -> None:
        if any(source.shape != target.shape for source in self.sources):
            raise InputError(f"Unitwise needs sources of the same shape as {target}")
        super().attach(target)
        self.rows, self.columns = (Windows(np.arange(size), 1) for size in target.shape[1:])

    def compute(self, changed: Sequence[Units] | None) -> tuple[Units, Floats]:
        if (units := _joined(changed)) is None:
            return super().compute(None)
        values = self.function(*(at(source.activation, units) for source in self.sources))
        return units, self.target.fitted(values, units.shape)

    def inputs(self, feature: int, y: int, x: int) -> list[Input]:
        return [(source, feature, y, x) for source in self.sources]


class Dense(Function):
    """Every unit takes a weighted sum of all the source's units, rectified.

    `weights` has one row for each target unit and one column for each source unit.
    """

    def __init__(self, source: Sheet, weights: ArrayLike, bias: ArrayLike = 0.0) -> None:
        super().__init__(self._sum, source, pure=True)
        self.weights, self.bias = np.array(weights, float), np.array(bias, float)

    def attach(self, target: Sheet) -> None:
        (source,) = self.sources
        needed = prod(target.shape), prod(source.shape)
        if self.weights.shape != needed:
            raise InputError(f"weights must have shape {needed}, not {self.weights.shape}")
        Connection.attach(self, target)
        target.y, target.x = self.rows.axis(source.y), self.columns.axis(source.x)

    def _sum(self, activation: Floats) -> ArrayLike:
        total = self.weights @ activation.ravel() + self.bias
        return np.asarray(np.maximum(total, 0)).reshape(self.target.shape)


class Modulate(Connection):
    """The greater of feature maps and their trace, × (1 − inhibition) × bias × (1 + onset).

    The sources are inhibition, bias, onset and trace, of which the last one or two may be left out.
    Each has the maps' height and width, and one feature or all of theirs. After replacing `maps`,
    refresh the target.
    """

    pure = repeatable = True

    def __init__(self, maps: Floats, *sources: Sheet) -> None:
        super().__init__(*sources)
        self.maps, self.formula = maps, {"kind": "product"}

    def compute(self, changed: Sequence[Units] | None) -> tuple[Units, Floats]:
        self.constants = self.maps
        arrays = self.maps, *(source.activation for source in self.sources)
        places, area = _places(changed, self.target.shape), self.maps[0].size
        if places is None or 3 * places.size > area:
            return None, modulated(*arrays)
        values = modulated(
            *(array.reshape(-1, area).take(places, 1, mode="wrap") for array in arrays)
        )
        return np.add.outer(np.arange(0, self.maps.size, area), places).ravel(), values.ravel()

    def inputs(self, feature: int, y: int, x: int) -> list[Input]:
        return [(source, feature % source.shape[0], y, x) for source in self.sources]


class Pool(Connection):
    """Each unit sums a window of its own feature in the source. The windows are spaced evenly.

    Give the side of a square `window` to take its mean, or the `weights` as (rows, columns).
    With `mirrored`, windows are a unit wider if the middle column's could not be centred otherwise.
    """

    pure = repeatable = True

    def __init__(
        self,
        source: Sheet,
        window: int = 5,
        weights: ArrayLike | None = None,
        mirrored: bool = False,
    ) -> None:
        super().__init__(source)
        self._mirrored = mirrored
        if window < 1:
            raise InputError(f"window must be at least 1, not {window}")
        self.weights = None if weights is None else np.array(weights, np.float64)
        if self.weights is not None and not (
            self.weights.ndim == 2 and np.isfinite(self.weights).all() and self.weights.any()
        ):
            raise InputError("pooling weights must be rows of finite numbers, not all of them 0")
        self._sizes = (window, window) if self.weights is None else self.weights.shape

    def attach(self, target: Sheet) -> None:
        (source,), self.target = self.sources, target
        if source.shape[0] != target.shape[0]:
            raise InputError(f"Pool needs as many features in {target} as in {source}")
        windows = list(map(Windows.spread, source.shape[1:], target.shape[1:], self._sizes))
        sizes = tuple(each.size for each in windows)
        if self.weights is not None and sizes != self.weights.shape:
            raise InputError(
                f"pooling weights of shape {self.weights.shape} do not tile {source} for {target}; "
                f"give shape {sizes}, or other sizes of layer"
            )
        if self._mirrored and windows[1].lopsided:
            windows[1] = Windows.spread(source.shape[2], target.shape[2], sizes[1] + 1)
            if self.weights is not None:
                self.weights = np.array([np.convolve(row, [0.5, 0.5]) for row in self.weights])
        self.rows, self.columns = windows
        self._pooling = Pooling(source.shape, self.rows, self.columns, self.weights)
        self._readers = (
            _readers(self.rows, source.shape[1]),
            _readers(self.columns, source.shape[2]),
        )
        self.formula = {"kind": "pool", "windows": [(w.starts.tolist(), w.size) for w in windows]}
        if self.weights is not None:
            self.formula["weights"] = self.weights.tolist()
            # A margin of zeros is no input.
            y, x = np.nonzero(self.weights)
            self.rows = Windows(self.rows.starts + y.min(), int(np.ptp(y)) + 1)
            self.columns = Windows(self.columns.starts + x.min(), int(np.ptp(x)) + 1)
        target.y, target.x = self.rows.axis(source.y), self.columns.axis(source.x)

    def compute(self, changed: Sequence[Units] | None) -> tuple[Units, Floats]:
        below, units = self.sources[0].activation, _joined(changed)
        if units is not None:
            reached = np.zeros(self.target.shape, bool)
            _mark_readers(units, *self._readers, reached)
            units = reached.ravel().nonzero()[0]
            units = None if 3 * units.size > reached.size else units
        return units, self._pooling(below, units)

    def inputs(self, feature: int, y: int, x: int) -> list[Input]:
        (source,), unit = self.sources, np.ravel_multi_index((feature, y, x), self.target.shape)
        window = self._pooling.inputs(np.array([unit]))[..., 0]
        window = window.ravel() if self.weights is None else window[self.weights != 0]
        return [
            (source, feature, y, x)
            for _, y, x in np.transpose(np.unravel_index(window, source.shape))
        ]


def _joined(changed: Sequence[Units] | None) -> Units:
    if changed is None or any(units is None for units in changed):
        return None
    return changed[0] if len(changed) == 1 else np.concatenate(changed)  # type: ignore[arg-type]


def _places(changed: Sequence[Units] | None, shape: Shape) -> Units:
    """Give the places, as indices into a flattened (y, x) array, at which any unit has changed."""
    units, area = _joined(changed), shape[1] * shape[2]
    if units is None or (len(changed or ()) == 1 and units.max() < area):
        return units
    marked = np.zeros(area, bool)
    marked[units % area] = True
    return np.flatnonzero(marked)


def _readers(windows: Windows, size: int) -> Ints:
    """For each row or column of the source, give the range of the windows that hold it."""
    places = np.arange(size)
    ends = windows.starts + windows.size, windows.starts
    return np.stack([np.searchsorted(each, places, "right") for each in ends], axis=1)


@kernel
def _mark_readers(units: Ints, rows: Ints, columns: Ints, reached: Any) -> None:
    """Mark the units whose windows hold any of the source's `units`, a run of a row at a time."""
    (_, tall, wide), marks, width = reached.shape, reached.reshape(-1), columns.shape[0]
    begin = 0
    for i in range(1, units.size + 1):
        if i < units.size and units[i] == units[i - 1] + 1:
            continue
        unit, stop, begin = uint64(units[begin]), uint64(units[i - 1] + 1), i
        while unit < stop:
            line, first = divmod(unit, uint64(width))
            feature, row = divmod(line, uint64(rows.shape[0]))
            count = min(stop - unit, uint64(width) - first)
            left, right = columns[first, 0], columns[first + count - uint64(1), 1]
            for y in range(rows[row, 0], rows[row, 1]):
                start = (np.int64(feature) * tall + y) * wide
                for mark in range(uint64(start + left), uint64(start + right)):
                    marks[mark] = True
            unit += count
