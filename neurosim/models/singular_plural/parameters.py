"""The parameters of Walles' model and of its training."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainSerializer, model_validator

from neurosim.core.parameters import Parameters, PathText, described, file_or
from neurosim.models.model import Model

Weights = Annotated[
    str, BeforeValidator(file_or("extended", "paper")), PlainSerializer(described, when_used="json")
]
Scale = Literal["low", "high"]
SCALES: tuple[Scale, Scale] = ("high", "low")


class ShapeParameters(Model):
    """All of `SingularPlural` that its parts need to know."""

    fixations: int | None = Field(None, ge=1)
    """Stop after this many classifications. With none, go on until no region is left."""
    weights: Weights = "extended"
    """The classifier's weights: "extended", "paper", or a file from `neurosim train`. Attention
    rescales what it gates in if the weights were trained for that, as "extended" were."""
    wta: Any = "random"
    """How the next region is chosen: at `random`, as in the report, or by its mean contrast under
    any other rule."""
    saturation: float = Field(0.3, ge=0, lt=0.5)
    """A figure with less than this share of the strongest contrast counts as background. The
    others count as full ink."""
    sigma_high: float = Field(1.0, ge=1, le=100)
    """Width of the high-frequency contrast filter, in pixels (eq. 6)."""
    sigma_low: float = Field(15.0, ge=1, le=100)
    """Width of the low-frequency contrast filter, in pixels (eq. 7). If attention rescales, it only
    affects the contrast on which regions compete."""
    alpha: float = Field(15.5, gt=0)
    """Weight of contrast in low-frequency saliency (eq. 16)."""
    beta: float = Field(1.45, ge=0)
    """Weight of texture boundaries in low-frequency saliency (eq. 17)."""
    tau_low: float = Field(0.06, gt=0)
    """Threshold of low-frequency saliency (eq. 15)."""
    tau_high: float = Field(0.4, gt=0)
    """Threshold of high-frequency saliency (eq. 19)."""
    min_area: int = Field(55, ge=0)
    """Low-frequency regions with fewer pixels are discarded (eq. 20). If attention rescales, it is
    a lone figure's ink that is counted."""
    dilation_high: int = Field(2, ge=0, le=31)
    """Radius by which a high-frequency region is dilated, in pixels."""
    dilation_low: int = Field(4, ge=0, le=31)
    """Radius by which a low-frequency region is dilated, in pixels."""
    confusable: tuple[tuple[str, str], ...] = (
        ("ell", "square"),
        ("cross", "arrow"),
        ("arrow", "arm"),
        ("arrow", "triangle"),
        ("triangle", "arm"),
    )
    """Pairs of shapes between which no texture boundary is marked."""
    recognition_threshold: float = Field(0.5, gt=0, lt=1)
    """A shape is recognised when its output unit, and no other, is above this."""
    persistence: int = Field(30, ge=0, le=1_000_000)
    """What appears in a film is seen for this many steps at least, unless a new thing comes."""
    spatial_gating: bool = True
    """With false, the classifier sees all 31×31 pixels round a region, and not the region alone."""

    def salient_low(self, contrast: Any, boundary: Any) -> Any:
        """Threshold eq. 13's weighted mean of low-frequency contrast and texture boundaries."""
        weighted = (self.alpha * contrast - self.beta * boundary) / (self.alpha + self.beta)
        return weighted > self.tau_low


class Training(Parameters):
    """How the classifier is trained."""

    regime: Literal["extended", "paper"] = "extended"
    """The report's single shapes and noise ("paper"), or rescaled drawings of shapes, groups and
    other things ("extended")."""
    epochs: int = Field(300, ge=1)
    """Cycles of training. Each is one RPROP step on all the examples ("paper"), or 80 Adam steps
    on small batches ("extended")."""
    seed: int = Field(0, ge=0)
    """Seed of the examples and the first weights."""
    shapes: PathText | None = None
    """A folder of your own shapes, an image for each, in place of the six built in."""
    noise: int = Field(371, ge=1)
    """Noise examples, shown at both scales. The paper's regime draws them afresh for each cycle."""
    groups: int = Field(40_000, ge=1)
    """Examples that the extended regime draws for each scale."""
    first_step: float = Field(0.01, gt=0)
    """The first step size."""
    min_step: float = Field(1e-4, gt=0)
    """The smallest step size. Adam's falls to it over 300 epochs."""
    max_step: float = Field(0.1, gt=0)
    """The largest step size."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_step > self.max_step:
            raise ValueError(f"min_step = {self.min_step} is above max_step = {self.max_step}")
        return self
