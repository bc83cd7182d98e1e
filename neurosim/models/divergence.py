"""Where two scanpaths first part, and which competition is to blame."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from math import isclose
from typing import Literal

from neurosim.models.attention import FIXATION_LIMIT, NOT_CONVERGED, NOTHING_LEFT, STEP_LIMIT
from neurosim.models.selection import Outcome, Selection

Cause = Literal[
    "not converged",
    "step limit",
    "already attended",
    "different choice",
    "different inhibition",
    "timing",
    "fixation limit",
    "cut short",
    "intervention",
    "different input",
]

_STORIES: dict[Cause, str] = {
    "not converged": "a competition under {} did not converge within max_wta_steps",
    "step limit": "the run of {} had used up its steps",
    "already attended": "{} had already attended to the other's choice",
    "different choice": "they chose differently from the same start",
    "different inhibition": "they had inhibited different areas",
    "timing": "they had taken different numbers of steps, and so met different states",
    "fixation limit": "the run of {} had made all the fixations that it was allowed",
    "cut short": "the run of {} was cut short",
    "intervention": "a script had intervened in one run and not alike in the other",
    "different input": "they differ in more than their rules: in picture, model or parameters",
}
_STOPS: dict[str, Cause] = {
    NOT_CONVERGED: "not converged",
    STEP_LIMIT: "step limit",
    FIXATION_LIMIT: "fixation limit",
}


@dataclass(frozen=True)
class Divergence:
    """The first selection at which two runs disagree.

    The causes are tried in this order. The last column is the competition that is named.

    | `cause` | meaning | competition |
    |---|---|---|
    | `not converged` | one run had stopped at a competition that outlasted `max_wta_steps` | |
    | `step limit`, `fixation limit` | one run had used up its steps or its fixations | |
    | `cut short` | one run is incomplete | |
    | `intervention` | on the page only: scripts had disturbed the runs differently | |
    | `already attended` | one rule's choice lay in an earlier pass zone of the other's | (1) |
    | `different choice` | both began in one state, or with the same top-layer leaders | (2) |
    | `different inhibition` | earlier pass zones differed, so the states do | (3) |
    | `timing` | none of those; one rule's extra steps met recovery or a new frame | |
    | `different input` | on the page only: they differ in picture, model or parameters | |

    1. The last with several winners in that earlier selection, or else as for 3.
    2. The one whose extra winners led a rule to something else, or else the first tie.
    3. The last with several winners in the first selection whose pass zones differed.

    Where something fades or moves, earlier pass zones are blamed only from the first selection at
    which the zones differ though both began with the same leaders. Until then, a difference between
    them is put down to timing.

    Among RFs the second strongest is usually the same edge shifted by a unit, so margins are tiny.

    Attributes
    ----------
    rule
        The rule whose stop or competition caused it, if either's did.
    origin, signal, winners, margin
        That competition: its selection, its layer, how many won, and the strongest's lead over the
        second as a fraction. None if no competition's winners caused it.
    """

    selection: int
    cause: Cause
    rule: str | None = None
    origin: int | None = None
    signal: str | None = None
    winners: int | None = None
    margin: float | None = None

    def __str__(self) -> str:
        story = (
            f"They part at selection {self.selection}: {_STORIES[self.cause].format(self.rule)}."
        )
        if self.margin is None:
            return story
        lead = "led by under 0.001%" if self.margin < 1e-5 else f"led by {self.margin:.3%}"
        lead = lead if self.margin else "were exactly tied"
        return (
            f"{story} In selection {self.origin}, {self.rule}'s competition in {self.signal} had "
            f"{self.winners:,} winner{'' if self.winners == 1 else 's'}, and the strongest {lead}."
        )


def verdict(divergence: Divergence | None, any_selected: bool) -> str:
    """Put a divergence, or the lack of one, into words."""
    if divergence:
        return str(divergence)
    return "They never part." if any_selected else "Neither run made a fixation."


def first_divergence(
    free: Mapping[str, Iterable[Selection]], stop_reasons: Mapping[str, str], steady: bool
) -> Divergence | None:
    """Find the first disagreement of two runs, by their names, and trace it to a competition.

    `steady` says that nothing fades or moves, so that the same pass zones leave the same state.
    """
    pairs = []
    for one, other in zip_longest(*free.values()):
        pairs.append((one, other))
        if not (one and other and one.agrees(other)):
            break
    else:
        return None
    at = len(pairs) - 1
    for rule, last in zip(free, pairs[at], strict=True):
        if last is None and stop_reasons[rule] != NOTHING_LEFT:
            return Divergence(at, _STOPS.get(stop_reasons[rule], "cut short"), rule)
    rules = list(free)

    def blame(cause: Cause, side: int, origin: int, outcomes: Sequence[Outcome]) -> Divergence:
        if not outcomes:
            return Divergence(at, cause, rules[side])
        last = outcomes[-1]
        return Divergence(at, cause, rules[side], origin, last.signal, last.winners, last.margin)

    # Zones that differ because their input did are the work of timing, not of a competition.
    differing = (i for i, (a, b) in enumerate(pairs[:at]) if a.overlap(b) < 1)
    first = next((index for index in differing if steady or _began_alike(*pairs[index])), at)
    for side in (0, 1):
        choice = pairs[at][1 - side]
        for index in reversed(range(first, at if choice else 0)):
            own, other = pairs[index][side], pairs[index][1 - side]
            if own.holds(choice) and not other.holds(choice):
                origin = index if _extra_winners(own) else first
                return blame("already attended", side, origin, _telling(pairs[origin][side]))
    if one and other and ((steady and first == at) or _began_alike(one, other)):
        side = _wider(one, other)
        return blame("different choice", side, at, _fork(*((other, one) if side else (one, other))))
    if first < at:
        side = _wider(*pairs[first])
        return blame("different inhibition", side, first, _telling(pairs[first][side]))
    return Divergence(at, "different choice" if steady else "timing")


def _began_alike(one: Selection, other: Selection) -> bool:
    """Say whether, in the pyramid that won on either side, both began with the same leader."""

    def leader(side: Selection, pyramid: int) -> float:
        own = (each.best for each in side.competitions if each.pyramid in (pyramid, None))
        return next(own, 0.0)

    return all(isclose(leader(one, p), leader(other, p)) for p in (one.pyramid, other.pyramid))


def _extra_winners(selection: Selection) -> list[Outcome]:
    """Give the competitions with several winners, in the pyramid that won or between pyramids."""
    own = (each for each in selection.competitions if each.pyramid in (selection.pyramid, None))
    return [each for each in own if each.winners > 1]


def _telling(selection: Selection) -> list[Outcome]:
    return _extra_winners(selection) or selection.competitions


def _wider(one: Selection, other: Selection) -> int:
    """Give the side with extra winners: the first, unless only the second has any."""
    return int(bool(_extra_winners(other)) and not _extra_winners(one))


def _fork(own: Selection, other: Selection) -> list[Outcome]:
    """Find the competition whose winners led a rule to something that the other never saw."""
    ours, theirs = (
        {each.signal: each for each in side.competitions if each.pyramid in (own.pyramid, None)}
        for side in (own, other)
    )
    for above, below in pairwise(ours.values()):
        if below.signal not in theirs or not isclose(below.best, theirs[below.signal].best):
            return [above]
    # The same best everywhere, so it was a tie, or noise.
    return [each for each in ours.values() if each.winners > 1][:1] or own.competitions
