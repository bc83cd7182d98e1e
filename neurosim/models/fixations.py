"""What a model reports each time that attention settles."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar


@dataclass(frozen=True, slots=True)
class Fixation:
    """One act of attention. Coordinates are 0-based pixels of the upright input image.

    A model's own kind is a frozen dataclass that adds fields: int, float, bool or str, or None.

    Attributes
    ----------
    x, y
        The centre of the strongest winner.
    onset_step
        The step at which the selection began.
    steps
        How long it took. The selection is complete at step ``onset_step + steps``.
    """

    x: float
    y: float
    onset_step: int
    steps: int

    kinds: ClassVar[dict[str, type["Fixation"]]] = {}

    def __init_subclass__(cls) -> None:
        Fixation.kinds[cls.__name__] = cls

    @property
    def end_step(self) -> int:
        """The step at which the selection is complete."""
        return self.onset_step + self.steps

    @property
    def pending(self) -> bool:
        """Whether the model has yet to fill in a field. A recording waits for that, or its end."""
        return False


@dataclass(frozen=True, slots=True)
class TuningFixation(Fixation):
    """A fixation of selective tuning.

    Attributes
    ----------
    saliency, feature
        The strongest winner's score, with any shot noise, and the kind of feature in its pyramid.
    orientation
        That pyramid's edges, in degrees anticlockwise from horizontal; None if it has none.
    length, thickness
        The strongest winner's size in image pixels, along its orientation and across it.
    winners
        How many competitors won at the bottom layer.
    """

    saliency: float
    feature: str
    orientation: float | None
    length: float
    thickness: float
    winners: int


@dataclass(frozen=True, slots=True)
class GazeFixation(TuningFixation):
    """A fixation of selective tuning with a retina. The eye lands at `end_step`.

    Attributes
    ----------
    duration_ms
        How long it stayed, which is until the next place was chosen. None if the run ended first.
    """

    duration_ms: float | None = None

    @property
    def pending(self) -> bool:
        return self.duration_ms is None


@dataclass(frozen=True, slots=True)
class TrialFixation(Fixation):
    """One selection in a reaction-time trial, with the identification that followed it.

    Attributes
    ----------
    items
        How many items won, and were identified together. With none there is no place, and x and
        y only hold the centre.
    verdict
        The answer for which the evidence reached 1, or "rejected", "gave up" or "rested".
    response, rt_ms
        The key that was pressed, and when. Only the trial's last fixation has them.
    """

    items: int
    verdict: str
    response: str | None
    rt_ms: float | None


def reported(fixation: Fixation) -> dict[str, Any]:
    """Give a fixation's fields. One that took in no item has None for its x and y."""
    nowhere = isinstance(fixation, TrialFixation) and not fixation.items
    return asdict(fixation) | ({"x": None, "y": None} if nowhere else {})


@dataclass(frozen=True, slots=True)
class ShapeFixation(Fixation):
    """One classification by the singular-plural model. A region read at both scales gives two.

    Attributes
    ----------
    scale
        The spatial frequency that was gated in: "low" or "high".
    shape
        What the output ply named, or None.
    number
        "singular" or "plural", or None if nothing was named.
    """

    scale: str
    shape: str | None
    number: str | None

    @property
    def noun(self) -> str | None:
        """The shape's name in its number, such as "crosses"."""
        if self.shape is None or self.number != "plural":
            return self.shape
        return self.shape + ("es" if self.shape.endswith(("s", "x", "z", "ch", "sh")) else "s")
