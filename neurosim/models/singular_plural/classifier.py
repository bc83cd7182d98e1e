"""The convolutional classifier (§2.1): nine plies of cells, joined by eight layers of weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
from scipy.special import expit

from neurosim.core.arrays import Floats, Mask
from neurosim.core.errors import InputError
from neurosim.core.files import located
from neurosim.models.singular_plural.likeness import Sketches, checked

CELLS = (31, 30, 15, 14, 7, 6, 3, 2, 1)
RETINA = CELLS[0]
LAYERS = len(CELLS) - 1
FORMAT_VERSION = 2


def ply_shapes(shapes: int = 6) -> list[tuple[int, int, int]]:
    """Give (feature, y, x) for each ply. The output has a unit per shape and one for "none"."""
    features = (5, 25, 25, 32, 32, 32, 32, shapes + 1, shapes + 1)
    return [(count, cells, cells) for count, cells in zip(features, CELLS, strict=True)]


def parameter_shapes(shapes: int = 6) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """Give the shapes of each layer's weights and biases.

    A convolving layer's weights are (y, x, feature below, feature above).
    """
    features = [ply[0] for ply in ply_shapes(shapes)]
    return [
        ((above,) if layer % 2 else (2, 2, features[layer], above), (above,))
        for layer, above in enumerate(features[1:])
    ]


class Backend(NamedTuple):
    """The two primitives that NumPy and torch each supply. The layers are written over them."""

    correlate: Callable[[Any, Any, Any], Any]
    logistic: Callable[[Any], Any]


def _correlate(ply: Floats, weight: Floats, bias: Floats) -> Any:
    rows = np.concatenate([ply[..., :-1, :], ply[..., 1:, :]], -1)
    windows = np.concatenate([rows[..., :-1, :, :], rows[..., 1:, :, :]], -1)
    return windows @ weight.reshape(-1, len(bias)) + bias


NUMPY = Backend(_correlate, expit)


def convolving(ply: Any, weight: Any, bias: Any, backend: Backend) -> Any:
    """Sum every feature in each overlapping 2×2 window. The ply is (..., y, x, feature)."""
    return backend.correlate(ply, weight, bias)


def abstracting(ply: Any, weight: Any, bias: Any, backend: Backend) -> Any:
    """Sum each feature over abutting 2×2 windows, with one weight and one bias per feature."""
    *batch, height, width, features = ply.shape
    tiles = ply.reshape(*batch, height // 2, 2, width // 2, 2, features)
    return tiles.sum(-4).sum(-2) * weight + bias


def climb(ply: Any, layers: Sequence[Any], start: int, stop: int, backend: Backend = NUMPY) -> Any:
    """Carry activation, as (..., y, x, feature), from ply `start` up to ply `stop`."""
    for layer in range(start, stop):
        weighted_sum = abstracting if layer % 2 else convolving
        weight, bias = layers[layer]
        ply = backend.logistic(weighted_sum(ply, weight, bias, backend))
    return ply


def window(layer: int, y: int, x: int) -> tuple[slice, slice]:
    """Give the cells of ply `layer` that feed the cell at (y, x) of the ply above."""
    stride = 2 if layer % 2 else 1
    return slice(stride * y, stride * y + 2), slice(stride * x, stride * x + 2)


@dataclass(frozen=True, eq=False)
class Classifier:
    """Trained weights, and the shapes they were trained on."""

    names: tuple[str, ...]
    layers: tuple[tuple[Floats, Floats], ...]
    small_shapes: tuple[Mask, ...]
    """What attention's texture templates are made from. Classification never reads them."""
    training: str
    """The training parameters, as JSON."""
    sketches: Sketches | None = None
    """Attention's templates for figures of any size, if the weights learnt rescaled figures."""

    @property
    def rescaled(self) -> bool:
        """Whether attention must rescale what it gates in, or pass it pixel for pixel."""
        return self.sketches is not None

    def step(self, layer: int, ply: Floats) -> Floats:
        """Compute ply `layer + 1` from ply `layer`. Both are (..., feature, y, x)."""
        above = climb(np.moveaxis(ply, -3, -1), self.layers, layer, layer + 1)
        return np.ascontiguousarray(np.moveaxis(above, -1, -3), np.float32)

    def output(self, ply: Floats, start: int = 0) -> Floats:
        """Compute the output ply from a lower one, by default the input."""
        for layer in range(start, LAYERS):
            ply = self.step(layer, ply)
        return ply

    def read(self, output: Floats, threshold: float = 0.5) -> str | None:
        """Name the shape whose unit is the only active one in the output ply, if there is one."""
        active = np.flatnonzero(output > threshold)
        return (*self.names, None)[int(active[0])] if len(active) == 1 else None

    def arrays(self) -> dict[str, Any]:
        """Give the contents of a weights file."""
        sketches = self.sketches._asdict() if self.sketches else {}
        return {
            "format_version": FORMAT_VERSION,
            "names": np.array(self.names),
            "training": self.training,
            **{f"weight_{i}": weight for i, (weight, _) in enumerate(self.layers)},
            **{f"bias_{i}": bias for i, (_, bias) in enumerate(self.layers)},
            **{f"small_{i}": ink for i, ink in enumerate(self.small_shapes)},
            **{f"sketch_{key}": values for key, values in sketches.items()},
        }


def load_classifier(weights: str | Path = "extended") -> Classifier:
    """Load the shipped "extended" or "paper" weights, or a file that training wrote."""
    return _shipped(str(weights)) if weights in ("extended", "paper") else _read(located(weights))


@cache
def _shipped(name: str) -> Classifier:
    return _read(Path(__file__).parent / "weights" / f"{name}.npz")


def _read(path: Path) -> Classifier:
    remedy = "give 'extended', 'paper' or a file from `neurosim train`"
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            version = int(file["format_version"])
            if version > FORMAT_VERSION:
                remedy = "upgrade neurosim"
                raise ValueError(f"format version {version} is newer than this release")
            names = tuple(str(name) for name in file["names"])
            layers = tuple(
                (file[f"weight_{i}"].astype(np.float32), file[f"bias_{i}"].astype(np.float32))
                for i in range(LAYERS)
            )
            if [(w.shape, b.shape) for w, b in layers] != parameter_shapes(len(names)):
                raise ValueError("its layers have the wrong sizes")
            if not all(np.isfinite(values).all() for layer in layers for values in layer):
                raise ValueError("it holds weights that are not finite")
            small = tuple(file[f"small_{i}"].astype(bool) for i in range(len(names)))
            sketches = None
            if "sketch_pictures" in file:
                sketches = checked(Sketches(*(file[f"sketch_{key}"] for key in Sketches._fields)))
            return Classifier(names, layers, small, str(file["training"]), sketches)
    except (OSError, BadZipFile, KeyError, TypeError, ValueError) as error:
        raise InputError(f"cannot read weights from {path} ({error}); {remedy}") from None
