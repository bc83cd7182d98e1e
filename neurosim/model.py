"""What the description of every model holds."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from neurosim.parameters import Parameters

if TYPE_CHECKING:
    from neurosim.attention import Attention, Setup

MAX_RUN_STEPS = 100_000_000
SLOW = {"rate": 0.05, "min_wta_steps": 25}


class Model(Parameters):
    """A description of a model. `neurosim.Simulation` runs it."""

    name: ClassVar[str]

    wta: str = "decay"
    """The winner-take-all rule."""

    theta: float = Field(0.05, ge=0, lt=1)
    """Decay's threshold θ, as a fraction of the strongest competitor."""

    rate: float = Field(1.0, gt=0)
    """Scales decay's summed inhibition. 1 is the paper's rule; less is slower."""

    min_wta_steps: int = Field(0, ge=0)
    """Lower a competition's rate as far as is needed for it to last this many steps. Inhibition is
    summed over the winners, so no one rate suits competitions of all sizes."""

    max_wta_steps: int = Field(100_000, ge=1)
    """A competition that has not converged after this many steps stops the run."""

    fixations: int | None = Field(15, ge=1)
    """Stop after this many fixations. With none, go on until nothing is left to attend."""

    steps: int = Field(1_000_000, ge=1, le=MAX_RUN_STEPS)
    """Stop after this many steps."""

    ms_per_step: float = Field(10.0, gt=0)
    """Milliseconds that a step stands for, when times are reported. It changes no result."""

    @abstractmethod
    def build(self, setup: Setup) -> Attention:
        """Add this model's plies and processes to a network."""
