"""Writing tables that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

_FORMULA = ("=", "+", "-", "@")


def as_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    >>> as_cell("=1+1.png"), as_cell("cat.png"), as_cell(-1)
    ("'=1+1.png", 'cat.png', -1)
    """
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(_FORMULA) else value


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Stream rows to a file. A missing value is an empty cell."""
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([as_cell(row.get(name)) for name in columns] for row in rows)
