"""What the description of every model can do."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

from neurosim.models.parameters import ModelParameters

if TYPE_CHECKING:
    from neurosim.models.attention import Attention, Setup


class Model(ModelParameters):
    """A description of a model. Subclass it, with fields and `build`. `Simulation` runs it.

    Attributes
    ----------
    name
        What recordings call it; by default, the class's name.
    file_parameters
        The parameters that can name files, each with any words that it takes instead. A sweep finds
        those files, and notices when they change.
    """

    name: ClassVar[str]
    file_parameters: ClassVar[Mapping[str, Sequence[str]]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in vars(cls):
            cls.name = cls.__name__

    def enough_pixels(self) -> int | None:
        """Give the longer side to which a far larger image may be shrunk as it is read, if any."""
        return None

    def for_frames(self, schedule: Sequence[int]) -> Self:
        """Give the model that runs on frames with these onsets, the last entry being their end."""
        return self

    def for_comparison(self, other: Self) -> Self:
        """Give the model that has the same input and competitors as one with another rule."""
        return self

    @abstractmethod
    def build(self, setup: Setup) -> Attention:
        """Add this model's plies to a network."""
