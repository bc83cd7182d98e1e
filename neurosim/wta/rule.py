"""What a winner-take-all rule is."""

import inspect
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from neurosim.core.arrays import Array, Doubles, Ints, Mask
from neurosim.core.errors import InputError
from neurosim.core.parameters import Parameters
from neurosim.wta.batch import Batch
from neurosim.wta.competition import Competition

_DYNAMICS = ("start", "step", "winners", "begin")
_METHODS = (*_DYNAMICS, "winning_band", "competition")
_PROMISES = ("ignores_drive", "always_settles", "winning_band", "competition")


class Rule(Parameters):
    """A way to choose among competitors. Subclass it, with fields, `step` and `winners`.

    Competitors lie along the last axis, and any leading axes are independent competitions.

    A subclass that redefines the dynamics does not inherit its parent's declarations.

    Attributes
    ----------
    name
        What recordings and messages call it; by default, the class's name.
    ignores_drive
        Declares that `step` does not follow the input, so that a change of input restarts it.
    always_settles
        Declares that it settles if given time. Running out of steps is then a limit of the run,
        and not a fault of the rule.
    draws_lots
        Declares that its drive is odds. Walles' model then gives it the cue's bias alone.
    shorthand
        The parameters of a model that set its fields.

    Examples
    --------
    >>> class Race(Rule):
    ...     threshold: float = 3.0
    ...
    ...     def step(self, activity, drive, rng):
    ...         return activity + 0.1 * drive
    ...
    ...     def winners(self, activity):
    ...         return activity >= self.threshold
    >>> from neurosim.wta import settle
    >>> settle(Race(threshold=2), [0.5, 0.9]).winners
    array([1])
    """

    name: ClassVar[str]
    ignores_drive: ClassVar[bool] = False
    always_settles: ClassVar[bool] = False
    draws_lots: ClassVar[bool] = False
    shorthand: ClassVar[Mapping[str, str]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in vars(cls):
            cls.name = cls.__name__
        for field in inspect.get_annotations(cls).keys() & _METHODS:
            raise InputError(f"{cls.__name__}.{field} is a rule's method; name the field otherwise")

        def depth(name: str) -> int:
            return next(n for n, base in enumerate(cls.__mro__) if name in vars(base))

        # What a parent promised of its own dynamics need not hold for new ones.
        for promise in _PROMISES:
            if depth(promise) > min(map(depth, _DYNAMICS)):
                setattr(cls, promise, vars(Rule)[promise])

    def start(self, drive: Doubles) -> Doubles:
        """Give the first activities. By default they are the drive."""
        return drive

    @abstractmethod
    def step(self, activity: Doubles, drive: Doubles, rng: np.random.Generator) -> Doubles:
        """Give the next activities. `drive` is the present input."""

    @abstractmethod
    def winners(self, activity: Doubles) -> Mask:
        """Give a mask of the winners, all False in a competition that has not settled."""

    def begin(self, drive: Doubles) -> Any:
        """Give what runs one competition: an object with `start`, `step` and `winners`.

        That is the rule itself, unless it needs to remember more than the activities.
        """
        return self

    def winning_band(self) -> float | None:
        """Declare that weaker competitors never affect stronger ones, by giving a number.

        It is how far below the strongest drive, as a fraction of it, a winner's can be. All RFs
        can then compete, since only those in the band and a few more need be simulated.
        """
        return None

    def competition(
        self,
        drive: Doubles,
        bounds: Ints | None = None,
        noise: float = 0.0,
        rng: np.random.Generator | None = None,
    ) -> Competition:
        """Start a competition. `noise` is the σ that is added to each activity at each step."""
        return Competition(self, drive, bounds, noise, rng)

    def batch(
        self, drive: Array, noise: float = 0.0, rng: np.random.Generator | None = None
    ) -> Competition:
        """Start a competition with a group for each row of `drive`, which is (trials, competitors).

        Each row needs a driven competitor. Unless the rule has a `begin` or a `competition` of its
        own, its methods get all the unsettled rows at once, as float32. Call `check_batchable`
        first, to be sure that they keep the rows apart.
        """
        flat, bounds = as_groups(drive)
        if takes_rows(self):
            return Batch(self, flat, bounds, noise, rng)
        return self.competition(flat, bounds, noise, rng)

    def _remembers_rows(self) -> bool:
        """Say whether what `begin` gives may depend on which competitions it was begun for."""
        return type(self).begin is not Rule.begin


def takes_rows(rule: Rule) -> bool:
    """Say whether a batch calls the rule's methods with a leading axis."""
    return type(rule).competition is Rule.competition and not rule._remembers_rows()


def as_groups(values: Doubles) -> tuple[Doubles, Ints]:
    """Give a flat copy of competitions that lie along the last axis, and their bounds."""
    flat = np.array(values, np.float64, order="C").ravel()
    return flat, np.arange(0, flat.size + 1, np.shape(values)[-1])
