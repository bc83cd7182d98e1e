"""What the page knows about a trial, and says of two."""

from itertools import zip_longest
from typing import Any

from neurosim.recording.reader import Recording
from neurosim.recording.trial import RecordedTrial, is_trial
from neurosim.viewer import trial as shared

DIGITS = 4


def describe_trial(recording: Recording) -> dict[str, Any]:
    """Give the items, each one's evidence as a curve for each response, and the outcome."""
    trial = RecordedTrial(recording)
    looks = [
        vars(look) | {"evidence": look.evidence.T.astype(float).round(DIGITS).tolist()}
        for look in trial.looks
    ]
    return {
        "setting": trial.setting,
        "outcome": trial.outcome,
        "items": [item._asdict() for item in trial.items],
        "radius": shared.ring_radius(recording),
        "targets": trial.targets,
        "colours": shared.colours(trial),
        "looks": looks,
        "letters": shared.letters(trial),
        "zero": trial.zero,
        "pressedAt": trial.pressed_at,
        "span": shared.time_span(recording, trial),
        "limits": shared.EVIDENCE_LIMITS,
        "moments": list(shared.moments(trial)),
    }


def trial_settings(recording: Recording) -> dict[str, str]:
    """Give what sets a trial apart besides its parameters. Any other run has none."""
    if not is_trial(recording):
        return {}
    alertness = recording.layout["alertness"]
    return {"trial": RecordedTrial(recording).setting, "alertness": f"{alertness:.3g}"}


def trials_verdict(one: Recording, other: Recording, same_display: bool) -> tuple[str, int | None]:
    """Say in which fixation two trials first attend to different items, and give its number.

    No cause is named, since noise and alertness act along with whatever else differs.
    """
    if not (is_trial(one) and is_trial(other)):
        return "Only one of the runs is a trial, so their fixations are not compared.", None
    if not same_display:
        return "The trials have different displays, so their fixations are not compared.", None
    pairs = list(zip_longest(_attended(one), _attended(other)))
    for number, (first, second) in enumerate(pairs):
        if first is None or second is None:
            before = ", and before it they attend to the same items" if number else ""
            return f"Only one of the trials completes fixation {number}{before}.", number
        if first != second:
            return f"They first differ in fixation {number}: {first}, against {second}.", number
    if not pairs:
        return "Neither trial completes a fixation.", None
    return "In every fixation that they complete, they attend to the same items.", None


def _attended(recording: Recording) -> list[str]:
    """Name the items that won in each fixation."""
    trial = RecordedTrial(recording)
    names: list[list[str]] = [[] for _ in recording.fixations]
    for look in trial.looks:
        if look.won and look.fixation < len(names):
            names[look.fixation].append(f"item {trial.items[look.item].name}")
    return [" and ".join(each) or "no item" for each in names]
