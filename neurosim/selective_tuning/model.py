"""The parameters of selective tuning."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, model_validator

from neurosim.model import SLOW, Model
from neurosim.parameters import Several

if TYPE_CHECKING:
    from neurosim.attention import Attention, Setup

MAX_WORKING_SIZE = 4096

Orientation = Annotated[float, AfterValidator(lambda degrees: round(degrees, 9) % 180)]
Size = Annotated[int, Field(ge=1, le=MAX_WORKING_SIZE)]


class SelectiveTuning(Model):
    """Selective tuning: a beam of attention descends pyramids of edges, one competition a layer."""

    name: ClassVar[str] = "selective-tuning"
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {"wta": "direct-max"},
        "slow": SLOW,
    }

    wta: Literal["decay", "direct-max"] = "decay"
    """The winner-take-all rule."""

    features: Several[Literal["edge", "intensity"]] = ("edge",)
    """What the bottom layer measures: `edge` (a pyramid for each orientation), `intensity`."""

    orientations: Several[Orientation] = Field((0, 30, 45, 60, 90, 120, 135, 150), max_length=180)
    """The edges' orientations, in degrees anticlockwise from horizontal."""

    orientation_priors: Mapping[Orientation, NonNegativeFloat] = {}
    """Weights on orientations when pyramids compete, such as `{90 = 2}`. The others have 1."""

    edge_sigma: float = Field(1.4, ge=1, le=32)
    """The edge filters' σ, in units of the bottom layer."""

    working_size: Size = 256
    """An image whose longer side exceeds this is shrunk to it."""

    layers: Several[Size] | None = Field(None, max_length=32)
    """Each layer's longer side, bottom first; the image is resampled to the first. By default the
    sizes follow the paper's and adapt to the image."""

    window: Size = 5
    """Each unit averages a square of this side in the layer below, or a wider one where this would
    leave gaps."""

    competitors: Literal["rfs", "units"] = "rfs"
    """Who competes: receptive fields (§3.2) or single units (§3.1)."""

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

    recovery: float | None = Field(None, gt=0, le=1e6)
    """The time constant, in steps, with which inhibition of return fades. With none, it stays."""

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
        for orientation in self.orientation_priors:
            if orientation not in self.orientations:
                raise ValueError(
                    f"orientation_priors weights {orientation:g}°, which is not among the "
                    f"orientations {self.orientations}"
                )
        if self.layers and any(above > below for below, above in pairwise(self.layers)):
            raise ValueError(f"layers = {self.layers} grows upwards; list the bottom layer first")
        return self

    def build(self, setup: Setup) -> Attention:
        from neurosim.selective_tuning.controller import Controller

        return Controller(self, setup)
