"""Where two scanpaths first part, and which competition is to blame."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from math import isclose
from typing import Literal

from neurosim.analysis.selections import Bout, Selection

Cause = Literal["already attended", "different choice", "different inhibition", "timing"]
Pair = tuple[Selection | None, Selection | None]  # decay's, then direct-max's

_STORIES: dict[Cause, str] = {
    "already attended": "decay had already attended to direct-max's choice",
    "different choice": "the rules choose differently even from the same state",
    "different inhibition": "the rules had inhibited different areas",
    "timing": "the rules agree from the same state, but decay took a different number of steps",
}


@dataclass(frozen=True)
class Divergence:
    """The first selection at which the free-running rules disagree.

    Attributes
    ----------
    origin, signal, winners, margin
        The competition under decay that caused it: its selection, its layer, how many won, and the
        strongest's lead over the second as a fraction. None if the cause is timing.
    """

    selection: int
    cause: Cause
    origin: int | None = None
    signal: str | None = None
    winners: int | None = None
    margin: float | None = None

    def __str__(self) -> str:
        story = f"They part at selection {self.selection}: {_STORIES[self.cause]}."
        if self.margin is None:
            return story
        lead = "led by under 0.001%" if self.margin < 1e-5 else f"led by {self.margin:.3%}"
        lead = lead if self.margin else "were exactly tied"
        return (
            f"{story} In selection {self.origin}, decay's competition in {self.signal} had "
            f"{self.winners:,} winner{'' if self.winners == 1 else 's'}, and the strongest {lead}."
        )


def first_divergence(
    decay: Sequence[Selection], direct: Sequence[Selection], same_state: Sequence[Pair]
) -> Divergence | None:
    """Find the first disagreement of two free runs, and trace it to a competition."""
    pairs = enumerate(zip_longest(decay, direct))
    at = next((index for index, (a, b) in pairs if not (a and b and a.agrees(b))), None)
    if at is None:
        return None

    def blame(cause: Cause, origin: int, bout: Bout) -> Divergence:
        return Divergence(at, cause, origin, bout.signal, bout.winners, bout.margin)

    earlier = list(enumerate(zip(decay[:at], direct[:at], strict=True)))
    if at < len(direct):
        for index, (a, b) in reversed(earlier):
            if a.holds(direct[at]) and not b.holds(direct[at]):
                return blame("already attended", index, a.competitions[-1])
        one, other = same_state[at]
        if one and other and not one.agrees(other):
            return blame("different choice", at, _fork(one, other))
    for index, (a, b) in earlier:
        if a.overlap(b) < 1:
            return blame("different inhibition", index, a.competitions[-1])
    return Divergence(at, "timing")


def _fork(decay: Selection, direct: Selection) -> Bout:
    """Find the competition whose extra winners led decay to something that direct-max never saw."""
    ours, theirs = (
        {bout.signal: bout for bout in side.competitions if bout.pyramid in (decay.pyramid, None)}
        for side in (decay, direct)
    )
    for above, below in pairwise(ours.values()):
        if below.signal not in theirs or not isclose(below.best, theirs[below.signal].best):
            return above
    # The same best everywhere, so it was a tie.
    return next((bout for bout in ours.values() if bout.winners > 1), decay.competitions[-1])
