"""Printing the outcome of a run, from memory or from its recording."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from neurosim.models.fixations import Fixation, GazeFixation, ShapeFixation, reported

if TYPE_CHECKING:
    from neurosim.recording.reader import Recording
    from neurosim.simulation import Run

_DIGITS = {"saliency": 3, "onset_ms": 0, "landing_ms": 0, "duration_ms": 0}


def summary(run: Run | Recording) -> dict[str, Any]:
    """Give what `--json` prints for any run."""
    return {
        "complete": run.complete,
        "steps": run.steps,
        "stop_reason": run.stop_reason,
        "seed": run.seed,
        "fixations": [reported(fixation) for fixation in run.fixations],
    }


def print_run(run: Run | Recording, ms_per_step: float) -> None:
    """Print the fixations, and how the run ended."""
    rows = [
        {"#": index, **reported(fixation), **_start(fixation, ms_per_step)}
        for index, fixation in enumerate(run.fixations)
    ]
    if run.fixations and isinstance(run.fixations[0], ShapeFixation):
        print(*map(_sentence, run.fixations), sep="\n")  # type: ignore[arg-type]
    else:
        print_table(rows)
    count = f"{len(rows)} fixation{'' if len(rows) == 1 else 's'}"
    ending = run.stop_reason if run.complete else f"INCOMPLETE, {run.stop_reason}"
    print(f"{count} in {run.steps} steps ({run.steps * ms_per_step:.0f} ms): {ending}")


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    """Print rows in aligned columns."""
    if not rows:
        return
    columns = [[name, *(_cell(name, row[name]) for row in rows)] for name in rows[0]]
    widths = [max(map(len, column)) for column in columns]
    for line in zip(*columns, strict=True):
        print("  ".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True)))


def _start(fixation: Fixation, ms_per_step: float) -> dict[str, float]:
    """Give the time from which a duration runs, if there is one, and else the selection's."""
    if isinstance(fixation, GazeFixation):
        return {"landing_ms": fixation.end_step * ms_per_step}
    return {"onset_ms": fixation.onset_step * ms_per_step}


def _sentence(fixation: ShapeFixation) -> str:
    named = f"{fixation.noun} ({fixation.number})" if fixation.shape else "nothing recognised"
    when = f"{fixation.scale} frequency, steps {fixation.onset_step}-{fixation.end_step}"
    return f"{f'{named} at {fixation.x:.0f}, {fixation.y:.0f}':<36}  [{when}]"


def _cell(name: str, value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}" if name == "orientation" else f"{value:.{_DIGITS.get(name, 1)}f}"
    return "-" if value is None else str(value)
