"""A master map for photographs: low-level cues, weighted by a small network fitted to human gaze.

The shipped weights were fitted to 60 photographs of OSIE (Xu, Jiang, Wang, Kankanhalli and Zhao,
"Predicting human gaze beyond pixels", Journal of Vision 2014; MIT licence) by
`neurosim fit-gaze`. Any change to `cues` needs a refit and a new `CUES_VERSION`.
"""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from neurosim.core.arrays import Floats
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, located
from neurosim.stimuli.images import fitted, resize
from neurosim.vision.centre_surround import gaussian_weights, smooth
from neurosim.vision.colour import opponent
from neurosim.vision.normalisation import pool
from neurosim.vision.structure import structure
from neurosim.vision.surroundedness import barrier_distance

WEIGHTS = Path(__file__).with_name("gaze_readout.npz")
FORMAT_VERSION = 1
CUES_VERSION = 1
SIZE = 200
"""The longer side, in pixels, at which cues are measured. The readout's grid is 4 times coarser."""
CONTEXTS = (1.0, 3.0, 6.0)
"""The σ, in grid cells, of each neighbourhood over which the readout pools its hidden units."""


def gaze_map(image: Floats, weights: Mapping[str, Floats] | None = None) -> Floats:
    """Predict where people look, without a centre prior: (H, W), with a peak of 1.

    The map is the square root of the predicted density of fixations, which keeps the later
    fixations' peaks well above a competition's threshold. A blank image gives zeros.
    """
    shape = image.shape[:2]
    if (image == image[0, 0]).all():
        return np.zeros(shape, np.float32)
    log_density = smooth(readout(cues(image), weights or load_weights()), 0.6, shape)
    root: Floats = np.exp((log_density - log_density.max()) / 2)
    return root


def readout(
    cues: Any, weights: Mapping[str, Any], convert: Callable[[Floats], Any] = np.asarray
) -> Any:
    """Turn (..., cue, y, x) into a log density, up to a constant, through one hidden layer.

    It runs on NumPy arrays or, for fitting, on torch tensors with `convert=torch.tensor`.
    """
    *batch, count, rows, columns = cues.shape
    hidden = weights["hidden"] @ cues.reshape(*batch, count, -1) + weights["bias"]
    votes = (weights["output"] @ hidden.clip(min=0)).reshape(*batch, -1, rows, columns)
    return sum(
        convert(gaussian_weights(rows, rows, sigma))
        @ votes[..., context, :, :]
        @ convert(gaussian_weights(columns, columns, sigma)).T
        for context, sigma in enumerate(CONTEXTS)
    )


def load_weights(path: PathLike | None = None) -> Mapping[str, Floats]:
    """Read a readout's weights; by default, those that are shipped."""
    path = located(path or WEIGHTS)
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            if file["format_version"] != FORMAT_VERSION or file["cues_version"] != CUES_VERSION:
                raise ValueError("it is of another version")
            return {name: file[name] for name in ("hidden", "bias", "output")}
    except (OSError, BadZipFile, KeyError, ValueError) as error:
        raise InputError(
            f"{path} is not a gaze readout that this release knows ({error}); upgrade neurosim, "
            "or refit it with `neurosim fit-gaze --preset free-viewing`"
        ) from None


def cues(image: Floats) -> Floats:
    """Measure every cue on a grid whose longer side is `SIZE` / 4: (cue, y, x)."""
    shapes = [fitted(image.shape, SIZE // 2**octave) for octave in range(4)]
    grid = shapes[2]
    octaves = [opponent(resize(image, shapes[0]))]
    for shape in shapes[1:]:
        octaves.append(smooth(octaves[-1], 1.0, shape))

    def on_grid(maps: Floats) -> Floats:
        return smooth(maps, max(0.5, 0.4 * max(maps.shape[1:]) / max(grid)), grid)

    texture = np.concatenate(
        [
            maps
            for lab in octaves
            for maps in (np.sqrt(on_grid(_contrasts(lab))), on_grid(_contours(lab, shapes[1])))
        ]
    )
    lab, coarse = octaves[1:3]
    figure = np.sqrt(on_grid(np.stack([barrier_distance(axis) for axis in lab])))
    return np.concatenate(
        [
            texture,
            figure,
            on_grid(_surfaces(lab)),
            on_grid(_colour_rarity(lab)),
            np.log1p(np.stack(list(_outliers(coarse, texture)))),
        ]
    )


def _contrasts(lab: Floats) -> Floats:
    """On-centre, off-centre and chromatic contrast at the octave's own scale."""
    lightness, a, b = lab - smooth(lab, 1.5)
    return np.stack([np.maximum(lightness, 0), np.maximum(-lightness, 0), np.sqrt(a * a + b * b)])


def _contours(lab: Floats, largest: tuple[int, ...]) -> Floats:
    """Vertical and horizontal contour, corners and straightness.

    Eyes and print are rich in corners; long straight edges are mostly background.
    """
    contour = structure(lab[:1], 1.5, min(largest, lab.shape[1:]))
    energy, oriented = contour.energy, contour.oriented
    amounts = np.stack([contour.xx, contour.yy, np.maximum(energy - oriented, 0)])
    return np.concatenate([np.sqrt(np.sqrt(amounts)), [oriented / (energy + 1e-4)]])


def _surfaces(lab: Floats) -> Floats:
    """The opponent axes, chroma, redness and nearness to the hue and saturation of skin."""
    lightness, a, b = lab
    chroma = np.sqrt(a * a + b * b)
    hue = (np.arctan2(b, a) - 0.8) / 0.3
    saturation = np.log((chroma / (lightness + 0.1) + 1e-3) / 0.38) / 0.5
    skin = np.exp(-0.5 * np.minimum(hue**2 + saturation**2, 50)) * np.clip(
        4 * lightness - 0.4, 0, 1
    )
    return np.stack([*lab, chroma, np.maximum(a, 0), skin])


def _colour_rarity(lab: Floats) -> Floats:
    """How rare each pixel's colour is, how widely it is scattered, and how far off its centroid."""
    spread = lab.std(axis=(1, 2), keepdims=True) + 0.01
    colour = (lab - lab.mean(axis=(1, 2), keepdims=True)) / (4 * spread)
    y, x = np.indices(lab.shape[1:], np.float32) / max(lab.shape[1:])
    sums = pool(np.stack([np.ones_like(x), x, y, x * x + y * y]), colour, tuning=0.09, bins=17)
    mean_x, mean_y, mean_square = sums[1:] / sums[0]
    scatter = np.sqrt(np.maximum(mean_square - mean_x**2 - mean_y**2, 0))
    return np.stack([np.log(x.size / sums[0]), scatter, np.hypot(x - mean_x, y - mean_y)])


def _outliers(lab: Floats, texture: Floats) -> Iterator[Floats]:
    """Distances from the whole image's texture and colour, and from the colours of its borders."""
    yield _mahalanobis(texture, texture, 1e-4)
    yield _mahalanobis(lab, lab, 1e-4)
    borders = (lab[:, :4], lab[:, -4:], lab[:, :, :4], lab[:, :, -4:])
    distances = np.stack([_mahalanobis(lab, border, 1e-3) for border in borders])
    yield distances.min(axis=0)
    yield distances.mean(axis=0)


def _mahalanobis(maps: Floats, sample: Floats, ridge: float) -> Floats:
    sample = sample.reshape(len(sample), -1)
    covariance = np.cov(sample, bias=True) + ridge * np.eye(len(sample))
    whiten = np.linalg.inv(np.linalg.cholesky(covariance)).astype(np.float32)
    whitened = np.tensordot(whiten, maps - sample.mean(axis=1)[:, None, None], 1)
    distance: Floats = np.linalg.norm(whitened, axis=0)
    return distance
