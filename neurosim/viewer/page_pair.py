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
from neurosim.recording.trial import is_trial
from neurosim.viewer.page_trial import trial_settings, trials_verdict


def describe_pair(runs: dict[str, Recording]) -> dict[str, Any]:
    """Compare two recordings, by the names under which they are shown."""
    one, other = runs.values()
    settings = [_settings(each) for each in (one, other)]
    differences = [
        [name, *(each.get(name, "–") for each in settings)]
        for name in settings[0] | settings[1]
        if settings[0].get(name) != settings[1].get(name)
    ]
    if (other_frames := _first_unlike_frame(one, other)) is not None:
        differences.append(["frames", *[f"differ from step {other_frames}"] * 2])
    if is_trial(one) or is_trial(other):
        alike = other_frames is None and one.stimulus_sha256 == other.stimulus_sha256
        words, fixation = trials_verdict(one, other, alike)
        return {"differences": differences, "verdict": words, "fixation": fixation}
    found = first_divergence(
        {name: recorded_selections(each) for name, each in runs.items()},
        {name: each.stop_reason for name, each in runs.items()},
        one.steady and other.steady,
    )
    fixation = None
    if found:
        fixation = max(_fixation_of(each, found.selection) for each in (one, other))
        differing = {name for name, *_ in differences}
        if (other_frames or 0) > max(_end_of(each, fixation) for each in (one, other)):
            differing.remove("frames")
        found = _with_outside_cause(found, fixation, differing, one, other)
    words = verdict(found, any(each.fixations for each in (one, other)))
    if not found and (renamed := _first_renamed(one, other)) is not None:
        fixation = renamed
        words = f"They attend to the same places, but name fixation {renamed} differently."
    if any("channels" in each.layout and not each.attended() for each in (one, other)):
        words += " (Only the fixations' centres are compared, since zone0 was not recorded.)"
    return {"differences": differences, "verdict": words, "fixation": fixation}


def _first_unlike_frame(one: Recording, other: Recording) -> int | None:
    """Give the first step after the start at which the runs were shown different pictures."""
    steps = np.union1d(one.table("frames").step, other.table("frames").step)
    if not (one.stimulus_sha256 and one.stimulus_sha256 == other.stimulus_sha256):
        return None
    shared = steps[steps <= min(one.steps, other.steps)].tolist()
    return next((n for n in shared if not np.array_equal(one.stimulus(n), other.stimulus(n))), None)


def _end_of(recording: Recording, fixation: int) -> int:
    made = fixation < recording.count("fixations")
    return recording.fixation(fixation).end_step if made else recording.steps


def _settings(recording: Recording) -> dict[str, str]:
    own = {name: as_setting(value) for name, value in recording.parameters.items()}
    picture = "×".join(map(str, recording.image_shape[::-1]))
    picture += f", sha256 {(recording.stimulus_sha256 or '')[:8]}"
    run = {"model": str(recording.model), "seed": str(recording.seed), "picture": picture}
    return run | trial_settings(recording) | own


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
    seeded = one.parameters.get("noise") or one.parameters.get("shot_noise")
    if own - (set() if seeded else {"seed"}):
        return Divergence(found.selection, "different input")
    return found


def _interventions(recording: Recording, fixation: int) -> list[object]:
    """Sum up those until a fixation's end: during which fixation each came, and what was held."""
    events, ends = recording.table("events"), [each.end_step for each in recording.fixations]
    events = events[~events.kind.isin(["restart", "stimulus"])]
    during = np.searchsorted(ends, events.step, "right").tolist()
    every = zip(during, events.kind, events.detail, strict=True)
    clamps = filter(None, (recording.stored(name).clamps for name in recording.signals))
    held = (each.at(_end_of(recording, fixation)) for each in clamps)
    found: list[object] = [each for each in every if each[0] <= fixation]
    return found + [each.tobytes() for each in held if each.max() >= 0]


def _first_renamed(one: Recording, other: Recording) -> int | None:
    pairs = enumerate(zip(one.fixations, other.fixations, strict=False))
    return next(
        (n for n, (a, b) in pairs if getattr(a, "noun", None) != getattr(b, "noun", None)), None
    )
