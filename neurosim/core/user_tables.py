"""Delimited text as users save it: any usual separator, encoding and decimal mark."""

import csv
import re
import sys
from collections.abc import Collection, Generator, Iterable, Mapping
from contextlib import closing
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

import chardet
import numpy as np
import pandas as pd

from neurosim.core.errors import InputError, unknown_name

MISSING = ("", ".", "na", "n/a", "#n/a", "nan", "null")
"""What programs write for no value."""

MILLISECONDS = {
    **dict.fromkeys(("ms", "msec", "msecs", "millisecond", "milliseconds"), 1),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1000),
    **dict.fromkeys(("us", "µs", "μs"), 1e-3),
}
"""The length of each unit of time that a heading may give."""

# Among all encodings, a table's few accented letters are too little to choose by.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_TITLE_LINES = 50
_UNIT = re.compile(r"(.+?)\s*[\[(]([^\[\]()]*)[\])]")


def bare(heading: str) -> str:
    """Give a heading less its unit, case and punctuation, which is how headings are compared.

    >>> bare("Reaction_Time [ms]"), bare("reaction time")
    ('reactiontime', 'reactiontime')
    """
    with_unit = _UNIT.fullmatch(heading.strip())
    return _squeezed(with_unit[1] if with_unit else heading)


def unit(heading: str) -> str:
    """Give the unit in brackets at the end of a heading, or nothing.

    >>> unit("Time [ms]"), unit("Size (sq mm)"), unit("Time")
    ('ms', 'sqmm', '')
    """
    with_unit = _UNIT.fullmatch(heading.strip())
    return _squeezed(with_unit[2]) if with_unit else ""


def _squeezed(text: str) -> str:
    return re.sub(r"[\s_.-]", "", text).lower()


class UserTable:
    """A table in a text file. Its header is the line near the top with most `expected` headings."""

    def __init__(self, path: Path, expected: Iterable[str]) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                found = chardet.detect(
                    file.read(200_000), include_encodings=_ENCODINGS, no_match_encoding="utf-8"
                )
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        if found["encoding"] is None:
            raise InputError(f"{path} is not text; save a workbook as CSV or tab-separated text")
        self._encoding = found["encoding"]
        with closing(self._lines()) as lines:
            top = list(islice(lines, _TITLE_LINES))
        wanted = set(map(bare, expected))
        splits = [
            (number, separator, [cell.strip() for cell in self._split(line, separator)])
            for number, line in enumerate(top, 1)
            for separator in [each for each in "\t;,|" if each in line] or " "
            if re.search(r"\w", line)
        ]
        if not splits:
            raise InputError(f"{path} is empty; it needs the column names, and then the rows")
        self._header_line, self._separator, self.headings = max(
            splits,
            key=lambda split: (len(wanted & set(map(bare, split[2]))), split[1] != " ", -split[0]),
        )
        # R's write.table begins each row with its number in quotes, under no heading.
        below = [line for line in top[self._header_line :] if line.strip()]
        if below and all(map(self._has_row_name, below)):
            self.headings.insert(0, "")

    def matching(self, name: str) -> list[str]:
        """List the headings that are `name`, whatever their case, punctuation and unit."""
        return [heading for heading in self.headings if bare(heading) == bare(name)]

    def heading(self, name: str) -> str:
        """Give the heading that a user means, or suggest the nearest."""
        found = [each for each in self.headings if each == name] or [
            each for each in self.matching(name) if unit(name) in ("", unit(each))
        ]
        if not found:
            raise InputError(f"{self.path}: {unknown_name('column', name, self.headings)}")
        if len(found) > 1:
            raise InputError(f"{self.path} has the columns {found}; keep or name only one of them")
        return found[0]

    def read(
        self, columns: Mapping[str, str], *, repeats: bool = True, rows: int | None = None
    ) -> pd.DataFrame:
        """Read text cells, indexed by line number. `columns` maps new names to headings.

        Without `repeats`, a row is dropped as it is read if these columns equal those of the row
        above, so that memory follows what changes.
        """
        places = [self.headings.index(heading) for heading in columns.values()]
        pick = itemgetter(*places)
        with closing(self._rows()) as every:
            wanted: Iterable[tuple[int, list[str]]] = islice(every, rows)
            if not repeats:
                wanted = (next(run) for _, run in groupby(wanted, lambda row: pick(row[1])))
            kept = {
                line: [sys.intern(cells[at].strip()) for at in places] for line, cells in wanted
            }
        table = pd.DataFrame(list(kept.values()), list(kept), list(columns), dtype=str)
        # Files that were joined repeat their header.
        return table[(table != list(columns.values())).any(axis=1)]

    def numbers(self, column: pd.Series, missing: Collection[str] = ()) -> pd.Series:
        """Convert a column that `read` gave. Cells in `missing` become NaN; other faults stop."""
        cells = column.drop_duplicates().astype(str)
        text = cells.str.normalize("NFKC").str.replace("−", "-")
        absent = text.str.lower().isin(missing)
        # 1,234 may be a thousand or one. Other cells may show which, as 1,5 does.
        doubtful = text.str.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
        for mark in "," if self._separator == "," else ",.":
            marked = text.str.contains(mark, regex=False) & ~absent
            decimal = text.str.fullmatch(rf"[^{mark}]*\d[{mark}]\d+") & ~doubtful
            if not (decimal.any() or marked[~absent].all()):
                remedy = "it may be thousands or decimals, so save it without thousands separators"
                self.refuse(cells, doubtful & marked, f"{remedy}, or with fixed decimals")
        grouped = text.str.fullmatch(r"[+-]?\d{1,3}(?:(?:[ ',]\d{3})+\.|(?:[ '.]\d{3})+,)\d+")
        text = text.mask(grouped, text.str.replace(r"[ '.,](?=.*[.,])", "", regex=True))
        values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
        self.refuse(
            cells,
            ~(np.isfinite(values) | absent),
            "give a number such as 243.6, or remove the line",
        )
        return column.map(values.set_axis(cells)).astype(float)

    def refuse(self, cells: pd.Series, wrong: pd.Series, remedy: str) -> None:
        """Stop at the first wrong cell of a column, if there is one."""
        if wrong.any():
            line = wrong.idxmax()
            raise InputError(f"{self.path}, line {line}: {cells.name} is {cells[line]!r}; {remedy}")

    def _has_row_name(self, line: str) -> bool:
        cells = self._split(line.strip(), self._separator)
        return bool(re.match(r'"\d+"', line) and cells[-1]) and len(cells) == len(self.headings) + 1

    def _lines(self) -> Generator[str, None, None]:
        try:
            with self.path.open(encoding=self._encoding) as file:
                # Each of several joined files may bring its byte-order mark.
                yield from (line.removeprefix("\ufeff") for line in file)
        except UnicodeError:
            raise InputError(
                f"{self.path} is cut short, or its encoding is unknown; save it as UTF-8"
            ) from None

    def _split(self, line: str, separator: str) -> list[str]:
        return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))

    def _rows(self) -> Generator[tuple[int, list[str]], None, None]:
        # When pandas reads only some columns, it lets a row with too many cells pass, shifted.
        width, line = len(self.headings), self._header_line
        named = max(place for place, heading in enumerate(self.headings, 1) if heading)
        with closing(self._lines()) as lines:
            reader = csv.reader(
                islice(lines, line, None),
                delimiter=self._separator,
                skipinitialspace=True,
                strict=True,
            )
            try:
                for cells in reader:
                    # Digits under no heading may be the decimals of a number that a comma split.
                    split = self._separator == "," and any(map(str.isdigit, cells[named:]))
                    if split or any(map(str.strip, cells[width:])):
                        raise InputError(
                            f"{self.path}, line {line + 1} has {len(cells)} cells, but the header "
                            f"names {named}; quote any cell that holds {self._separator!r}, or "
                            "save with another separator, and without row names"
                        )
                    if any(map(str.strip, cells)):
                        cells += [""] * (width - len(cells))
                        yield line + 1, cells
                    line = self._header_line + reader.line_num
            except csv.Error as error:
                raise InputError(
                    f"{self.path}, line {line + 1}: {error}; close or remove the quotation mark"
                ) from None


class UserFrame(UserTable):
    """A pandas table, read as its CSV file would be: the first row is line 2."""

    def __init__(self, frame: pd.DataFrame) -> None:
        named = [name for name in frame.index.names if name is not None and name not in frame]
        self._frame = frame.reset_index(named) if named else frame
        self.path, self._separator = Path("the DataFrame as CSV"), ","
        self.headings = [str(heading).strip() for heading in self._frame.columns]

    def _rows(self) -> Generator[tuple[int, list[str]], None, None]:
        cells = self._frame.astype(object).where(self._frame.notna(), "").to_numpy()
        yield from enumerate((list(map(str, row)) for row in cells), 2)
