"""What the page says of two runs: what differs between them, and where they first part."""

from bisect import bisect_left
from itertools import islice
from typing import Any

import numpy as np

from neurosim.core.parameters import as_setting
from neurosim.models.divergence import Divergence, first_divergence, verdict
from neurosim.models.parameters import ModelParameters
from neurosim.recording.reader import Recording
from neurosim.recording.selections import recorded_selections


def describe_pair(runs: dict[str, Recording]) -> dict[str, Any]:
    """Compare two recordings, by the names under which they are shown."""
    one, other = runs.values()
    settings = [_settings(each) for each in (one, other)]
    differences = [
        [name, *(each.get(name, "–") for each in settings)]
        for name in settings[0] | settings[1]
        if settings[0].get(name) != settings[1].get(name)
    ]
    found = first_divergence(
        {name: recorded_selections(each) for name, each in runs.items()},
        {name: each.stop_reason for name, each in runs.items()},
        one.steady and other.steady,
    )
    fixation = None
    if found:
        fixation = max(_fixation_of(each, found.selection) for each in (one, other))
        found = _with_outside_cause(found, fixation, {name for name, *_ in differences}, one, other)
    words = verdict(found, any(each.fixations for each in (one, other)))
    if not found and (renamed := _first_renamed(one, other)) is not None:
        fixation = renamed
        words = f"They attend to the same places, but name fixation {renamed} differently."
    return {"differences": differences, "verdict": words, "fixation": fixation}


def _settings(recording: Recording) -> dict[str, str]:
    own = {name: as_setting(value) for name, value in recording.parameters.items()}
    picture = "×".join(map(str, recording.image_shape[::-1]))
    picture += f", sha256 {(recording.stimulus_sha256 or '')[:8]}"
    return {"model": str(recording.model), "seed": str(recording.seed), "picture": picture} | own


def _fixation_of(recording: Recording, selection: int) -> int:
    """Give the number of a selection's first fixation. A region may be given two looks."""
    chosen = next(islice(recorded_selections(recording), selection, None), None)
    onsets = [each.onset_step for each in recording.fixations]
    return len(onsets) if chosen is None else bisect_left(onsets, chosen.fixation.onset_step)


def _with_outside_cause(
    found: Divergence, fixation: int, differing: set[str], one: Recording, other: Recording
) -> Divergence:
    """Blame what `compare` keeps alike, and two recordings need not: scripts, and the input."""
    if found.cause in ("not converged", "step limit", "fixation limit", "cut short"):
        return found
    if _interventions(one, fixation) != _interventions(other, fixation):
        return Divergence(found.selection, "intervention")
    # The parameters that every model has are those of its competitions and of the run's length.
    common = {*ModelParameters.model_fields, "competitors"}
    own = {name.split(".")[0] for name in differing} - common
    if own - (set() if one.parameters.get("noise") else {"seed"}):
        return Divergence(found.selection, "different input")
    return found


def _interventions(recording: Recording, fixation: int) -> list[tuple[int, str, str]]:
    """List those up to a fixation's end, each with the fixation that was being worked on."""
    events, ends = recording.table("events"), [each.end_step for each in recording.fixations]
    events = events[~events.kind.isin(["restart", "stimulus"])]
    during = np.searchsorted(ends, events.step, "right").tolist()
    every = zip(during, events.kind, events.detail, strict=True)
    return [each for each in every if each[0] <= fixation]


def _first_renamed(one: Recording, other: Recording) -> int | None:
    pairs = enumerate(zip(one.fixations, other.fixations, strict=False))
    return next(
        (n for n, (a, b) in pairs if getattr(a, "noun", None) != getattr(b, "noun", None)), None
    )
