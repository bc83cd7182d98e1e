"""A master map for photographs: a pretrained network's features, read out as where people look.

Only the readout is ours. The shipped one was fitted to 480 photographs of OSIE (Xu, Jiang, Wang,
Kankanhalli and Zhao, "Predicting human gaze beyond pixels", Journal of Vision 2014; MIT licence).
"""

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import sqrt
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from neurosim.core.arrays import Array, Floats
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, located
from neurosim.vision import deep
from neurosim.vision.centre_surround import gaussian_weights

WEIGHTS = Path(__file__).with_name("deep_readout.npz")
FORMAT_VERSION = 1
CELLS = 768  # A picture of any shape is resized to about so many of the network's cells.
FINER = 4  # The readout gives so many values along each side of a cell.
BLUR = 2.7  # In those finer units.
FLOOR = 0.02  # The share that is spread evenly, for pictures unlike those that were fitted.
_FLAT = 1e-5  # Above resizing's rounding errors, and below one step of 16 bits.
_ARRAYS = ("mean", "spread", "hidden", "bias", "output", "blocks", "fingerprint")


def gaze_map(image: Floats, network: str, path: PathLike | None = None) -> Floats:
    """Predict the density of fixations, without a centre prior and with a peak of 1.

    A blank image gives zeros. The last 64 maps are kept, so a picture is measured once.
    """
    path = located(path or WEIGHTS)
    stamp = path.stat().st_mtime_ns if path.is_file() else 0
    return _remembered(_Picture(as_seen(image, network)), network, path, stamp)


class _Picture:
    """Pixels, as a key by their contents. They are dropped once they have been used."""

    def __init__(self, pixels: Floats) -> None:
        self.pixels, self._key = [pixels], (pixels.shape, hashlib.sha256(pixels.data).digest())

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Picture) and self._key == other._key


@lru_cache(maxsize=64)
def _remembered(picture: _Picture, network: str, path: Path, stamp: int) -> Floats:
    import torch

    pixels, weights = picture.pixels.pop(), load_weights(path)
    if not fits(weights, network):
        raise InputError(
            f"{path.name} was fitted to another network than {network}; set network to that one, "
            "or fit a readout to this one with `neurosim fit-gaze`"
        )
    if np.ptp(pixels, axis=(1, 2)).max() < _FLAT:
        return np.zeros((1, 1), np.float32)
    tensors = {name: torch.from_numpy(each) for name, each in weights.items()}
    logits = readout(cues(pixels, network, weights["blocks"].tolist()), tensors).numpy()
    odds = np.exp(logits - logits.max())
    odds += FLOOR * odds.mean()
    return np.asarray(odds / odds.max(), np.float32)


def as_seen(image: Floats, network: str) -> Floats:
    """Resize a picture to whole cells of a network, as (colour, y, x) from 0 to 1."""
    cell = deep.load(network).cell
    import torch

    rows = min(max(round(sqrt(CELLS * image.shape[0] / image.shape[1])), 1), CELLS)
    size = rows * cell, round(CELLS / rows) * cell
    batch = torch.from_numpy(np.atleast_3d(image)).permute(2, 0, 1)[None]
    small = torch.nn.functional.interpolate(batch, size, mode="bilinear", antialias=True)
    pixels: Floats = small[0].contiguous().numpy()
    low, high = float(pixels.min()), float(pixels.max())
    if high - low <= _FLAT * max(high, -low):
        return np.full_like(pixels, min(max(low, 0), 1))
    # Only an array that is on some other scale is stretched.
    return (pixels - low) / (high - low) if low < -0.01 or high > 1.01 else pixels


def cues(pixels: Floats, network: str, blocks: Sequence[int]) -> Any:
    """Give a tensor of the blocks' features, each layer-normalised, as (channel, y, x)."""
    import torch
    from torch.nn.functional import adaptive_avg_pool2d, layer_norm

    size = [side // deep.load(network).cell for side in pixels.shape[1:]]
    parts = []
    for maps in map(
        torch.from_numpy, deep.deep_features(pixels.transpose(1, 2, 0), network, blocks)
    ):
        cells = maps if [*maps.shape[1:]] == size else adaptive_avg_pool2d(maps, (size[0], size[1]))
        parts.append(layer_norm(cells.permute(1, 2, 0), cells.shape[:1]))
    return torch.cat(parts, dim=2).permute(2, 0, 1)


def readout(cues: Any, weights: Mapping[str, Any]) -> Any:
    """Turn cues into a log density, up to a constant, through one hidden layer. All are tensors."""
    import torch

    _, rows, columns = cues.shape
    scaled = weights["hidden"] / weights["spread"]
    hidden = scaled @ cues.flatten(1) + (weights["bias"] - scaled @ weights["mean"])[:, None]
    votes = (weights["output"] @ torch.nn.functional.gelu(hidden)).reshape(-1, rows, columns)
    (fine,) = torch.nn.functional.pixel_shuffle(votes, FINER)
    down, across = (torch.tensor(gaussian_weights(side, side, BLUR)) for side in fine.shape)
    return down @ fine @ across.T


def fingerprint(network: str) -> Floats:
    """Give a few of a network's weights, which tell it from another under any name."""
    first = next(each for each in deep.load(network).network.parameters() if each.ndim == 4)
    return np.array(first.detach().flatten()[:16].numpy())


def fits(weights: Mapping[str, Array], network: str) -> bool:
    """Say whether a readout was fitted to a network."""
    return np.array_equal(weights["fingerprint"], fingerprint(network))


def load_weights(path: PathLike | None = None) -> dict[str, Array]:
    """Read a readout; by default, the one that is shipped."""
    path = located(path or WEIGHTS)
    if not path.is_file():
        raise InputError(f"there is no file {path}; check the path of deep_weights")
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            if file["format_version"] != FORMAT_VERSION:
                raise ValueError("it is of another version")
            weights = {name: file[name] for name in _ARRAYS}
        if not all(np.isfinite(each).all() for each in weights.values()):
            raise ValueError("it holds NaN or infinity")
        return weights
    except (OSError, BadZipFile, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a deep readout that this release knows ({error}); upgrade neurosim, or "
            "fit one with `neurosim fit-gaze`"
        ) from None
