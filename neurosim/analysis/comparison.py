"""Two rules against each other, on one stimulus."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from itertools import zip_longest
from math import hypot
from statistics import fmean
from time import perf_counter
from typing import TYPE_CHECKING, Any

from neurosim.analysis.following import ClampedRun, Follower, selections
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike
from neurosim.models.divergence import Divergence as Divergence
from neurosim.models.divergence import first_divergence, verdict
from neurosim.models.model import Model
from neurosim.models.selection import Selection as Selection
from neurosim.simulation import Run, Simulation, run
from neurosim.stimuli.frames import Frames, Stimulus, as_stimulus

if TYPE_CHECKING:
    import pandas as pd

Pair = tuple[Selection | None, Selection | None]  # The first rule's, then the second's.
RULES = ("decay", "direct-max")
_OWN = ("x", "y", "area", "winners", "winners_per_competition", "steps_to_settle", "steps")


@dataclass(frozen=True)
class Comparison:
    """What the two rules did with one stimulus. Each mapping is by rule.

    Attributes
    ----------
    runs, selections
        The free runs.
    seconds
        The wall time of each, run again with nothing watching or recording.
    same_state
        What each selects from each state that the second's run passed through.
    divergence
        Where the free runs first part and why, or None if they never do.
    """

    runs: Mapping[str, Run]
    selections: Mapping[str, list[Selection]]
    seconds: Mapping[str, float]
    same_state: list[Pair]
    divergence: Divergence | None

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield a row for each selection under each condition: `same state` and `free`."""
        free = zip_longest(*self.selections.values())
        for condition, pairs in (("same state", self.same_state), ("free", free)):
            for index, pair in enumerate(pairs):
                yield {"condition": condition, "selection": index, **_measures(self.runs, *pair)}

    def table(self) -> pd.DataFrame:
        """Give `rows` as a DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.rows(), columns=columns(self.runs))

    def summary(self) -> dict[str, Any]:
        """Give the means, as `neurosim compare --json` prints them. A mean of nothing is None."""
        rows, summary = list(self.rows()), dict[str, Any]()
        for condition in ("same state", "free"):
            own = [row for row in rows if row["condition"] == condition]
            summary[condition.replace(" ", "_")] = {
                "selections": len(own),
                "agreement": _mean(row["agree"] for row in own),
                "contained": _mean(row["contained"] for row in own),
                "overlap": _mean(row["overlap"] for row in own),
                "distance": _mean(row["distance"] for row in own if "distance" in row),
            }
        for rule in self.runs:
            held = [each for chosen in self.selections[rule] for each in chosen.competitions]
            summary[prefix(rule)] = {
                "selections": len(self.selections[rule]),
                "winners_per_competition": _mean(each.winners for each in held),
                "steps_to_settle": _mean(each.steps for each in held),
                "steps": self.runs[rule].steps,
                "seconds": self.seconds[rule],
                "stop_reason": self.runs[rule].stop_reason,
            }
        return summary | {"divergence": asdict(self.divergence) if self.divergence else None}

    @property
    def verdict(self) -> str:
        """The divergence and its cause, in words."""
        return verdict(self.divergence, any(self.selections.values()))


def compare(
    model: Model,
    image: Stimulus,
    seed: int = 0,
    recordings: tuple[PathLike, PathLike] | None = None,
    force: bool = False,
    rules: Sequence[object] = RULES,
) -> Comparison:
    """Run a model under two rules, whichever it names itself.

    Parameters
    ----------
    recordings
        Where to record the two free runs.
    rules
        Each is whatever a model's `wta` takes.

    Examples
    --------
    >>> import neurosim
    >>> model = neurosim.SelectiveTuning(fixations=5)
    >>> compare(model, neurosim.stimuli.square_and_hexagon()).divergence.cause
    'already attended'
    """
    clamped = models = rivals(model, rules)
    image = as_stimulus(image)
    still = next(iter(image)) if isinstance(image, Frames) else image
    if isinstance(image, Frames):
        schedule = image.schedule(model.ms_per_step)
        models = _matched(models, *(each.for_frames(schedule) for each in models.values()))
    with ExitStack() as stack:
        first, second = (
            stack.enter_context(Simulation(each, image, out, seed, force=force))
            for each, out in zip(models.values(), recordings or (None, None), strict=True)
        )
        free: list[list[Selection]] = [list(selections(first)), []]
        leader, same_state = Follower(second), []
        # The second rule is clamped too: its free run sees the state change as it descends.
        one, other = (ClampedRun(each, still, seed) for each in clamped.values())
        for selection in leader:
            free[1].append(selection)
            same_state.append((one.select(leader.state), other.select(leader.state)))
        runs = dict(zip(models, (first.run(), second.run()), strict=True))
    seconds, chosen = {}, dict(zip(models, free, strict=True))
    for rule, each in models.items():
        start = perf_counter()
        run(each, image, seed=seed)
        seconds[rule] = perf_counter() - start
    stops = {rule: each.stop_reason for rule, each in runs.items()}
    fades = any(ply.fading for ply in first.network.plies.values())
    steady = not (fades or isinstance(image, Frames))
    return Comparison(runs, chosen, seconds, same_state, first_divergence(chosen, stops, steady))


def rivals(model: Model, rules: Sequence[object]) -> dict[str, Model]:
    """Give the model under each of two rules, with the same competitors, by the rules' names."""
    if isinstance(rules, str) or len(rules) != 2:
        raise InputError(f"give two rules to compare, such as {RULES}, not {rules!r}")
    # Naming the model's own rule keeps its fields.
    one, other = (model if rule == model.rule.name else model.replace(wta=rule) for rule in rules)
    names = [re.sub(r"[^\w-]", "_", each.rule.name) for each in (one, other)]
    names[1] += "-2" * (prefix(names[0]).casefold() == prefix(names[1]).casefold())
    return _matched(names, one, other)


def _matched(names: Iterable[str], one: Model, other: Model) -> dict[str, Model]:
    return dict(zip(names, (one.for_comparison(other), other.for_comparison(one)), strict=True))


def prefix(rule: str) -> str:
    """Give what a rule's columns start with."""
    return rule.replace("-", "_")


def columns(rules: Iterable[str]) -> list[str]:
    """Give the columns of a comparison's table."""
    own = (f"{prefix(rule)}_{name}" for name in _OWN for rule in rules)
    return ["condition", "selection", "agree", "contained", "overlap", "distance", *own]


def _measures(
    rules: Iterable[str], one: Selection | None, other: Selection | None
) -> dict[str, Any]:
    row: dict[str, Any] = {"agree": False, "contained": False, "overlap": 0.0}
    if one and other:
        a, b = one.fixation, other.fixation
        distance = hypot(a.x - b.x, a.y - b.y)
        row = {
            "agree": one.agrees(other),
            "contained": one.holds(other),
            "overlap": one.overlap(other),
            "distance": distance,
        }
    for rule, chosen in zip(rules, (one, other), strict=True):
        if chosen:
            fixation, held = chosen.fixation, chosen.competitions
            values = (
                *(fixation.x, fixation.y, chosen.passed.size, held[-1].winners if held else None),
                _mean(each.winners for each in held),
                _mean(each.steps for each in held),
                fixation.steps,
            )
            row |= {
                f"{prefix(rule)}_{name}": value for name, value in zip(_OWN, values, strict=True)
            }
    return row


def _mean(values: Iterable[float]) -> float | None:
    numbers = list(values)
    return fmean(numbers) if numbers else None
