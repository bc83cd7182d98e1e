"""What a reaction-time task is."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from neurosim.core.parameters import Parameters

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from neurosim.stimuli.images import ImageLike

Condition: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Trial:
    """What is shown in one trial, and the right answer.

    Attributes
    ----------
    frames
        Pictures of one size, of separate items on a plain background. The last stays on.
    answer
        The correct response.
    onsets_ms
        When each frame appears. The first is 0.
    timed_from
        The frame at whose onset the clock starts. No response is made before it.
    """

    frames: Sequence[ImageLike]
    answer: str
    onsets_ms: Sequence[float] = (0,)
    timed_from: int = 0


@dataclass(frozen=True)
class Priors:
    """What a participant is shown beforehand: pictures of one item each, at the displays' scale.

    Attributes
    ----------
    targets
        For each response, the items that call for it. Attention is guided to their features.
    distractors
        The items to be passed over.
    """

    targets: Mapping[str, Sequence[ImageLike]]
    distractors: Sequence[ImageLike]


class Task(Parameters):
    """A reaction-time experiment. Subclass it, with `conditions`, `priors` and `trial`.

    Attributes
    ----------
    name
        What fits and messages call it; by default, the class's name.
    conditions
        The values of each factor. Every combination is run.
    blocked
        The factors that stay the same through a block of trials. Only they reach `priors`.
    pixels_per_degree
        The scale of the pictures.
    grid
        The rows and columns of units that cover a display. No two items may fall in one.
    absent
        The response on giving up. With None, the participant then guesses.
    pool
        How many displays are made for each condition. Trials take them in turn.
    settings
        The parameters of `Participant` that suit this task, if they are not the defaults.
    free
        The parameters that `fit` adjusts, unless it is told otherwise.
    """

    name: ClassVar[str]
    conditions: ClassVar[Mapping[str, Sequence[Any]]]
    blocked: ClassVar[Sequence[str]] = ()
    pixels_per_degree: ClassVar[float] = 8.0
    grid: ClassVar[tuple[int, int]] = (7, 7)
    absent: ClassVar[str | None] = None
    pool: ClassVar[int] = 24
    settings: ClassVar[Mapping[str, Any]] = {}
    free: ClassVar[Sequence[str]] = ("motor_ms", "slowing", "lapses", "variability", "gain")

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in vars(cls):
            cls.name = cls.__name__

    @abstractmethod
    def priors(self, block: Condition) -> Priors:
        """Give the instructions for a block, whose `blocked` factors have these values."""

    @abstractmethod
    def trial(self, condition: Condition, number: int, rng: np.random.Generator) -> Trial:
        """Make a condition's display. `number` counts through the pool, for counterbalancing."""

    def score(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Turn runs into rows of the table, by adding `correct`.

        `trials` has the conditions, `answer`, `response` and `rt_ms`. Override it for a deadline,
        say, and keep the rows as they come.
        """
        return trials.assign(correct=(trials.response == trials.answer).astype(int))
