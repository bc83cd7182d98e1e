"""What a notebook shows for a run or a recording."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from html import escape
from pathlib import Path
from typing import Any, Protocol

from neurosim.core.parameters import as_setting
from neurosim.models.fixations import Fixation, reported

MOST_ROWS = 20


class Outcome(Protocol):
    """What a run and its recording both say."""

    @property
    def complete(self) -> bool: ...
    @property
    def steps(self) -> int: ...
    @property
    def stop_reason(self) -> str: ...
    @property
    def seed(self) -> int | None: ...
    @property
    def fixations(self) -> list[Fixation]: ...
    @property
    def path(self) -> Path | None: ...


def ending(run: Outcome) -> str:
    """Say how far a run got, and why it ended."""
    count = len(run.fixations)
    reason = run.stop_reason if run.complete else f"incomplete, {run.stop_reason}"
    return f"{count:,} fixation{'' if count == 1 else 's'} in {run.steps:,} steps: {reason}"


def as_html(
    run: Outcome,
    model: str | None,
    parameters: Mapping[str, Any],
    shapes: Mapping[str, Sequence[int]],
) -> str:
    """Summarise a run: its ending and first fixations, and folded away, its other particulars."""
    what = f"{model}, seed {run.seed}" if model else "a network of your own"
    parts = [f"<p><b>{_text(run.path or 'Not recorded')}</b> ({_text(what)})<br>"]
    parts.append(f"{_text(ending(run))}</p>")
    if shown := run.fixations[:MOST_ROWS]:
        names = ["fixation", *(field.name for field in fields(shown[0]))]
        parts.append(_table(names, ((i, *reported(each).values()) for i, each in enumerate(shown))))
    if len(run.fixations) > MOST_ROWS:
        parts.append(f"<p>and {len(run.fixations) - MOST_ROWS:,} more in .fixations</p>")
    folded: dict[str, tuple[Sequence[str], Sequence[Sequence[object]]]] = {
        "Signals": (("name", "features", "height", "width"), [(n, *s) for n, s in shapes.items()]),
        "Parameters": (("name", "value"), [(n, as_setting(v)) for n, v in parameters.items()]),
    }
    for title, (header, rows) in folded.items():
        if rows:
            parts.append(f"<details><summary>{title}</summary>{_table(header, rows)}</details>")
    # These classes keep MathJax from reading dollar signs in names as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["".join(f"<th>{name}</th>" for name in header)]
    lines += ("".join(f"<td>{_text(cell)}</td>" for cell in row) for row in rows)
    return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.5g}"
    return "–" if value is None else escape(str(value))
