"""The parameters of selective tuning."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PlainSerializer,
    model_validator,
)

from neurosim.core.files import located
from neurosim.core.parameters import PathText, Several, described, file_or
from neurosim.models.model import Model
from neurosim.models.parameters import MAX_RUN_STEPS

if TYPE_CHECKING:
    from neurosim.engine import Connection, Ply

MAX_WORKING_SIZE = 4096


def _short(name: str) -> str:
    if len(name.encode()) > 56:
        raise ValueError("A map's name must fit in 56 bytes")
    return name


def _undotted(priors: Any) -> Any:
    """Read `22.5 = 2` as it was meant. To TOML it is a table 22 with a key 5."""
    if not isinstance(priors, Mapping):
        return priors
    flat: dict[Any, Any] = {}
    for key, value in priors.items():
        nested = isinstance(value, Mapping)
        flat |= {f"{key}.{rest}": each for rest, each in value.items()} if nested else {key: value}
    return flat


def _squared(weights: Any) -> Any:
    """Take an array as its rows, and a single row as its outer product."""
    import numpy as np

    if weights is None:
        return None
    array = np.array(weights, float)
    return (np.outer(array, array) if array.ndim == 1 else array).tolist()


def _kept(source: Any) -> Any:
    """Keep a user's map as it is now. A list becomes an array, of which the model has a copy."""
    import numpy as np

    if np.ma.is_masked(source):
        raise ValueError("A masked map cannot be used; fill it, as with map.filled(0)")
    return np.array(source) if isinstance(source, list) else file_or()(source)


def _folder_or_name(network: Any) -> Any:
    is_folder = isinstance(network, str | PurePath) and located(network).is_dir()
    return str(located(network)) if is_folder else network


OwnMap = Annotated[
    Any, BeforeValidator(_kept), PlainSerializer(described, when_used="json-unless-none")
]
Name = Annotated[str, Field(min_length=1), AfterValidator(_short)]
Feature = Literal["edge", "intensity", "contrast", "colour", "orientation", "gaze", "deep"]
Orientation = Annotated[float, AfterValidator(lambda degrees: round(degrees, 9) % 180)]
Size = Annotated[int, Field(ge=1, le=MAX_WORKING_SIZE)]


class TuningParameters(Model):
    """All of `SelectiveTuning` that its parts need to know."""

    features: Several[Feature] = ("edge",)
    """What the bottom layer measures: any of `edge`, `intensity`, `contrast`, `colour`,
    `orientation`, `gaze` and `deep`."""

    maps: Mapping[Name, OwnMap] = {}
    """Further feature maps of your own, by name: each an array, a function of the image, or a .npy
    or image file. To have only these, set `features=[]`."""

    master: bool = False
    """Sum all the maps, each times its prior, into one pyramid."""

    orientations: Several[Orientation] = Field(
        (0, 30, 45, 60, 90, 120, 135, 150), min_length=1, max_length=180
    )
    """The edges' orientations, in degrees anticlockwise from horizontal."""

    orientation_priors: Annotated[
        Mapping[Orientation, NonNegativeFloat], BeforeValidator(_undotted)
    ] = {}
    """Weights on orientations when pyramids compete, such as `{90 = 2}`. The others have 1."""

    feature_priors: Mapping[str, NonNegativeFloat] = {}
    """Weights on features or single maps, such as `{red = 3}`. The others have 1."""

    centre_prior: float | None = Field(None, ge=0.05)
    """Weight places by a Gaussian with this σ, as a fraction of the width and of the height."""

    location_prior: OwnMap | None = None
    """Weight places by a map of your own, given as in `maps`."""

    gaze_weights: PathText | None = None
    """A readout for the `gaze` feature that you have fitted, in place of the shipped one."""

    network: Annotated[str, BeforeValidator(_folder_or_name)] = "facebook/dinov2-small"
    """The pretrained network of the `deep` feature: its name on Hugging Face, or its folder."""

    deep_weights: PathText | None = None
    """A readout of that network that you have fitted, in place of the shipped one."""

    edge_sigma: float = Field(1.4, ge=1, le=32)
    """The edge filters' σ, in units of the bottom layer."""

    working_size: Size = 256
    """An image whose longer side exceeds this is shrunk to it."""

    layers: Several[Size] | None = Field(None, min_length=1, max_length=32)
    """Each layer's longer side, bottom first; the image is resampled to the first. By default the
    sizes follow the paper's and adapt to the image."""

    window: Size = 5
    """Each unit averages a square of this side in the layer below, or a wider one where this would
    leave gaps or could not be centred."""

    tiled: bool = False
    """Let the windows cover each layer once, with no overlap, whatever the picture's shape. Each of
    `layers` must then be a multiple of the next, and `window` is not used."""

    pooling_weights: Annotated[
        tuple[tuple[NonNegativeFloat, ...], ...] | None, BeforeValidator(_squared)
    ] = None
    """Each unit sums a window of the layer below with these weights, as they are, in place of
    taking the mean. Give the window's rows, or one row whose outer product they are."""

    competitors: Literal["rfs", "peaks", "units"] | None = None
    """Who competes: all receptive fields (§3.2), the strongest that do not overlap, or single units
    (§3.1). By default `rfs` under decay and direct-max without noise, and else `peaks`."""

    shot_noise: bool = False
    """Divide each competitor's drive by an exponential random number, drawn for each competition,
    as if it were read from the wait for a first spike. The odds of leading are then in proportion
    to the drives."""

    peaks: int = Field(8, ge=1, le=1000)
    """The most peaks that compete in each pyramid."""

    thickness: Several[Size] | None = None
    """The least thickness of an RF in each layer, bottom first. By default 5 at the bottom and in
    proportion above, down to 2."""

    size_factor: Literal["teh", "culhane"] = "teh"
    """How an edge RF's size weights its mean: by relative length (eq. 3.4) or by area."""

    length_preference: float = Field(5.0, ge=0)
    """Eq. 3.4's b."""

    culhane_a: float = Field(10.0, gt=0)
    """The a of Culhane's factor."""

    culhane_b: float = Field(1.03, ge=1)
    """The b of Culhane's factor."""

    combine: Literal["teh", "tsotsos"] = "teh"
    """Where pyramids compete with each other: at the bottom layer, or at every layer (§3.2.4)."""

    inhibition_width: float | None = Field(None, gt=0)
    """Grade inhibition of return by orientation, falling linearly to nothing at this many degrees
    from the winner's. With none, every pyramid is fully inhibited."""

    inhibition_radius: float = Field(0.0, ge=0, le=1)
    """Also inhibit a disc round each winner, of this radius as a fraction of the longer side."""

    inhibition_spread: float | None = Field(None, gt=0)
    """Inhibit a Gaussian round each fixation, with this σ in degrees, in place of the pass zone."""

    inhibition_strength: float = Field(1.0, ge=0, le=1)
    """The share of what is left that the middle of that Gaussian takes away."""

    recovery: float | None = Field(None, gt=0, le=1e6)
    """The time constant, in steps, with which inhibition of return fades. With none, it stays."""

    mean_duration_ms: float = Field(220.0, gt=0)
    """How long `density` takes each earlier fixation to have lasted. It affects no run."""

    retina: bool = False
    """Look from an eye, which starts at the centre and moves to each fixation. A fixation then has
    a `duration_ms`, which lasts until the next has been chosen."""

    pixels_per_degree: float | None = Field(None, gt=0)
    """The picture's scale, in pixels of its file. With none, its longer side spans 33⅓°."""

    retina_radius: float = Field(2.44, gt=0)
    """Priority is multiplied by (1 + (distance from the eye / this)²) to the power of
    −`retina_falloff`. The distance is across plus `retina_aspect` × down, in degrees."""

    retina_falloff: float = Field(0.957, ge=0, le=10)
    """How steeply priority falls with that distance."""

    retina_aspect: float = Field(1.73, gt=0, le=100)
    """How much more a degree up or down counts than one to the side."""

    acuity_radius: float = Field(44.1, gt=0)
    """At this many degrees from the eye, half of what is seen is the maps blurred by 1°."""

    momentum: float = Field(0.296, ge=-10, le=10)
    """Priority straight on from the last saccade is multiplied by exp(this), and back by less."""

    familiarity: float = Field(1.01, ge=0, le=100)
    """Each earlier fixation adds this to the gain of the very spot that it fell on."""

    familiarity_spread: float = Field(0.495, gt=0)
    """The σ of that spot, in degrees."""

    onset_gain: float = Field(0.0, ge=0, le=1000)
    """Where a new stimulus differs from the last, multiply the input by up to 1 plus this."""

    onset_decay: float = Field(20.0, gt=0, le=1e6)
    """The time constant, in steps, with which that gain fades."""

    persistence: float | None = Field(None, gt=0, le=1e6)
    """The time constant, in steps, of the trace left by what appears in a film, so that a flash can
    be attended after it has gone. With none, there is no trace."""

    noise: float = Field(0.0, ge=0, le=5)
    """Each bottom unit's activation is multiplied by a log-normal factor of mean 1 and this σ,
    drawn from the seed for each stimulus."""

    min_saliency: float = Field(0.01, ge=0)
    """Nothing weaker is attended. A long step edge of full contrast scores about 0.9."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in ("features", "orientations"):
            values = getattr(self, name)
            if len(set(values)) < len(values):
                raise ValueError(f"{name} = {values} names one twice")
        if not (self.features or self.maps):
            raise ValueError("features is empty; name one, or give maps of your own")
        for name in self.maps.keys() & {*get_args(Feature), "master"}:
            raise ValueError(f"maps names {name!r}, as a built-in feature is; choose another name")
        for orientation in self.orientation_priors:
            if orientation not in self.orientations:
                raise ValueError(
                    f"orientation_priors weights {orientation:g}°, which is not among the "
                    f"orientations {self.orientations}"
                )
        if self.layers and any(above > below for below, above in pairwise(self.layers)):
            raise ValueError(f"layers = {self.layers} grows upwards; list the bottom layer first")
        divisible = self.layers and not any(a % b for a, b in pairwise(self.layers))
        if self.tiled and (self.pooling_weights or not divisible):
            raise ValueError("tiled needs layers such as 128,32,8, and no pooling_weights")
        return self

    @property
    def who_competes(self) -> str:
        """`competitors`, with the default worked out."""
        return self.competitors or ("peaks" if self.winning_band is None else "rfs")

    @property
    def winning_band(self) -> float | None:
        """The rule's, unless noise lets any competitor win."""
        return None if self.wta_noise or self.shot_noise else self.rule.winning_band()

    def pooling(self, below: Ply) -> Connection:
        """Give the connection from a layer to the one above it. A subclass may give another.

        The beam descends through whatever its `rows` and `columns` say a unit's inputs are.
        """
        from neurosim.engine import Pool

        if self.tiled:
            return Pool(below, window=1)  # Which it widens until there is no gap.
        return Pool(below, self.window, self.pooling_weights, mirrored=True)

    def for_comparison(self, other: Self) -> Self:
        model = self.replace(competitors="peaks") if other.who_competes == "peaks" else self
        longer = (other.persistence or 0) > (self.persistence or 0)
        return model.replace(persistence=other.persistence) if longer else model

    def enough_pixels(self) -> int | None:
        if any(map(callable, (*self.maps.values(), self.location_prior))):
            return None
        return max(1024, 2 * (self.layers[0] if self.layers else self.working_size))

    def for_frames(self, schedule: Sequence[int]) -> Self:
        """By default, let onsets attract and persist, inhibition recover, and the frames end it."""
        values: dict[str, Any] = {"onset_gain": 3.0, "recovery": 100.0}
        # The trace has to last for a descent, and rules that gather their drive are slower.
        values["persistence"] = (25.0 if self.rule.ignores_drive else 75.0) + 3 * self.min_wta_steps
        if "fixations" not in self.model_fields_set:
            values["fixations"] = None
        if self.fixations is None or "fixations" in values:
            # However brief the last frame is, it stays for a few fixations.
            end = max(schedule[-1], schedule[-2] + 100 + 10 * self.min_wta_steps)
            values["steps"] = min(end, MAX_RUN_STEPS)
        return self.replace(**{k: v for k, v in values.items() if k not in self.model_fields_set})
