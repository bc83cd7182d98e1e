"""Read a table of reaction-time trials, as an experiment's program or a spreadsheet saved it."""

import logging
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

import pandas as pd

from neurosim.core.errors import InputError, unknown_name
from neurosim.core.files import PathLike, inert, located
from neurosim.core.user_tables import MILLISECONDS, MISSING, UserFrame, UserTable, bare, unit

Levels = Sequence[str | int | float]

MOST_LINES = 1_000_000
MOST_BYTES = 200_000_000

_log = logging.getLogger("neurosim")
_NO_VALUE = (*MISSING, "none", "undefined", "[]", "-", "--", "timeout")
_SYNONYMS = {
    "rt_ms": ("response_time", "reaction_time", "latency"),
    "correct": ("accuracy", "acc", "corr", "is_correct"),
}
# PsychoPy and E-Prime put the name of the component first, as in key_resp.rt.
_ENDINGS = {"rt_ms": (".rt",), "correct": (".corr", ".acc")}
_OBSERVER = re.compile(
    r"(sub|subj|subject|participant|observer|pp|ppt|vp|worker|prolific)"
    r"(nr|no|num|number|id|pid|code|name|label)?"
)
_PERHAPS_OBSERVER = re.compile(r"subj|particip|observer|person|^(p|s|run|user)?id$|^name$")
# Excel translates TRUE and FALSE.
_YES = ("1", "true", "t", "yes", "y", "wahr", "vrai", "waar", "verdadero", "vero")
_NO = ("0", "false", "f", "no", "n", "falsch", "faux", "onwaar", "falso")
_OWN_WORDS = {
    "correct": {"error": 0, "wrong": 0},
    "present": {"absent": 0, "targetabsent": 0, "targetpresent": 1},
    "valid": {"uncued": 0, "cued": 1},
}
# Nobody answers in 20 ms, and no trial takes 20 s.
_SECONDS_BELOW = 20


def read_trials(
    source: PathLike | pd.DataFrame,
    conditions: Mapping[str, Levels],
    columns: Mapping[str, str] | None = None,
    fixed: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read a table with a row for each trial, of at most 1,000,000 lines and 200 MB.

    The result is indexed by line number, and has `subject` (text), the conditions, `correct`
    (0 or 1) and `rt_ms`. Rows with no response, such as timeouts and instructions, are left out,
    and `attrs["left_out"]` is their number.

    Parameters
    ----------
    source
        A delimited text file, or a pandas table, whose first row counts as line 2.
    conditions
        The task's own values for each condition. Words are the only ones allowed, 0 and 1 make a
        flag, and other numbers are examples.
    columns
        The table's own headings for any of the result's columns. `rt_s` in place of `rt_ms` says
        that the column is in seconds, and so for any name that ends in `_ms`.
    fixed
        The value of each condition that has no column. A `subject` here pools all observers.

    Examples
    --------
    >>> saved = pd.DataFrame({"Valid": ["yes", "no"], "acc": [1, 0], "RT (s)": [0.41, None]})
    >>> trials = read_trials(saved, {"soa_ms": (100, 1000), "valid": (0, 1)}, {}, {"soa_ms": "50"})
    >>> trials
      subject  soa_ms  valid  correct  rt_ms
    2       1      50      1        1  410.0
    >>> trials.attrs["left_out"]
    1
    """
    design: dict[str, Levels] = {**conditions, "correct": (0, 1), "rt_ms": (500.0,)}
    fixed = dict(fixed or {})
    if unknown := fixed.keys() - {"subject", *conditions}:
        raise unknown_name("condition", min(unknown), conditions)
    chosen, units = _chosen(columns or {}, ["subject", *design])
    usual = [each for name in design for each in _usual(name)]
    table = _open(source, ["subject", *usual, *chosen.values()])
    headings = _headings(table, design, chosen, fixed)
    rows = table.read({each: each for each in [*headings.values(), *_helpful(table)]})
    answered = rows[_answered(table, rows, headings, design)]
    if answered.empty:
        raise InputError(
            f"{table.path} has no trial with a time in {headings['rt_ms']!r} and a value in "
            f"{headings['correct']!r}; fill those columns, or name others with --column"
        )
    subject = fixed.get("subject") or _subjects(table, answered, headings.get("subject"))
    trials = pd.DataFrame({"subject": subject}, answered.index, dtype=str)
    for name, levels in design.items():
        cells = answered[headings[name]] if name in headings else None
        if name in fixed:
            trials[name] = _fixed(table, cells, name, levels, fixed[name])
        else:
            trials[name] = _column(table, cells, name, levels, units.get(name))
        whole = all(isinstance(level, int) for level in levels)
        if whole and ((trials[name] % 1 == 0) & (trials[name].abs() < 2**53)).all():
            trials[name] = trials[name].astype(int)
    trials.attrs["left_out"] = len(rows) - len(trials)
    return trials


def _open(source: PathLike | pd.DataFrame, expected: Iterable[str]) -> UserTable:
    if isinstance(source, pd.DataFrame):
        if len(source) > MOST_LINES:
            raise InputError(f"the DataFrame has over {MOST_LINES:,} rows; keep fewer observers")
        return UserFrame(source)
    path = located(source)
    # UserTable says why a file cannot be read.
    with suppress(OSError):
        if path.stat().st_size > MOST_BYTES:
            raise InputError(
                f"{path} is over {MOST_BYTES // 10**6} MB; keep fewer columns or observers"
            )
        if path.is_file() and max(map(path.read_bytes().count, b"\n\r")) > MOST_LINES:
            raise InputError(f"{path} has over {MOST_LINES:,} lines; keep fewer observers")
    return UserTable(path, expected)


def _chosen(
    columns: Mapping[str, str], names: Sequence[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Give the user's headings under our names, and the units that names such as `rt_s` state."""
    headings, units = {}, {}
    for given, heading in columns.items():
        stem, stated = _timed(given)
        name = next((each for each in names if given == each or f"{stem}_ms" == each), None)
        if name is None:
            raise unknown_name("trial column", given, names)
        if name in headings:
            raise InputError(f"two columns are named for {name}; give only one of them")
        headings[name] = heading
        if stated and given != name:
            units[name] = stated
    return headings, units


def _timed(heading: str) -> tuple[str, str]:
    """Part a heading from its unit, which is in brackets or is a last word for a unit of time."""
    if unit(heading):
        return heading, unit(heading)
    last = re.fullmatch(r"(.+?)[\s_./-]+([^\W_]+)\.?", heading)
    return (last[1], last[2].lower()) if last and last[2].lower() in MILLISECONDS else (heading, "")


def _usual(name: str) -> list[str]:
    return [name, name.removesuffix("_ms"), *_SYNONYMS.get(name, ())]


def _candidates(name: str, table: UserTable, taken: Collection[str]) -> list[str]:
    """List the headings that have the best claim to be one of our columns."""
    headings = [each for each in table.headings if each not in taken]
    if name in headings:
        return [name]
    stems = {each: _timed(each)[0] if name.endswith("_ms") else each for each in headings}
    for usual in map(bare, _usual(name)):
        if found := [each for each in headings if usual in (bare(each), bare(stems[each]))]:
            return found
    found = [each for each in headings if each.lower().endswith(_ENDINGS.get(name, ()))]
    # The key that ends the instructions is timed too, but is not scored.
    scored = [each for each in table.headings if each.lower().endswith(_ENDINGS["correct"])]
    components = {each.rpartition(".")[0] for each in scored}
    return [each for each in found if each.rpartition(".")[0] in components] or found


def _headings(
    table: UserTable, names: Iterable[str], chosen: Mapping[str, str], fixed: Mapping[str, str]
) -> dict[str, str]:
    headings = {name: table.heading(heading) for name, heading in chosen.items()}
    for name in [each for each in names if each not in chosen]:
        found = _candidates(name, table, headings.values())
        naming = f"--column {name}=HEADING"
        if len(found) > 1:
            raise InputError(f"{table.path}: {name} may be any of {found}; choose with {naming}")
        if found:
            headings[name] = table.heading(found[0])
        elif name not in fixed:
            fixing = f", or give every trial's value with --condition {name}=VALUE"
            raise InputError(
                f"{table.path} has no column {name}, only {', '.join(table.headings):.400}; name "
                f"yours with {naming}{'' if name in ('correct', 'rt_ms') else fixing}"
            )
    return headings


def _helpful(table: UserTable) -> list[str]:
    """List the headings that may tell who answered, or that nobody did."""
    return [
        each
        for each in table.headings
        if _OBSERVER.fullmatch(bare(each))
        or _PERHAPS_OBSERVER.search(bare(each))
        or each == "response"
    ]


def _answered(
    table: UserTable, rows: pd.DataFrame, headings: Mapping[str, str], design: Mapping[str, Levels]
) -> pd.Series:
    """Mark the rows that are trials with a response."""
    blank = pd.DataFrame(
        {
            name: rows[headings[name]].str.lower().isin(set(_NO_VALUE) - set(design[name]))
            for name in design
            if name in headings
        }
    )
    # jsPsych times its instructions, which have neither a score nor all of the conditions.
    answered = ~(blank.pop("correct") & blank.any(axis=1))
    if headings["rt_ms"] == "response_time" and "response" in rows:
        # OpenSesame gives a timeout the time that it waited.
        answered &= rows["response"] != "None"
    # E-Prime and many scripts write 0 or -1 for no response.
    times = _numbers(table, rows.loc[answered, headings["rt_ms"]], _NO_VALUE)
    return (times > 0).reindex(rows.index, fill_value=False)


def _subjects(table: UserTable, rows: pd.DataFrame, heading: str | None) -> pd.Series | str:
    if heading is None:
        obvious = {
            each: cells.nunique()
            for each, cells in rows.items()
            if _OBSERVER.fullmatch(bare(each)) and (cells != "").any()
        }
        # A program's own column may stay at its default while the experimenter fills another.
        heading = max(obvious, key=obvious.__getitem__, default=None)
        if heading is None or obvious[heading] == 1:
            _warn_of_pooling(rows)
    if heading is None:
        return "1"
    table.refuse(rows[heading], rows[heading] == "", "name the observer on every trial's line")
    return _less_zeros(rows[heading])


def _warn_of_pooling(rows: pd.DataFrame) -> None:
    for heading, cells in rows.items():
        if _PERHAPS_OBSERVER.search(bare(heading)) and 1 < cells.nunique() < len(cells):
            _log.warning(
                "neurosim: all trials are taken to be one observer's; if %r tells observers "
                "apart, give --column subject=%s",
                heading,
                heading,
            )


def _column(
    table: UserTable, cells: pd.Series, name: str, levels: Levels, stated: str | None
) -> pd.Series:
    values = _values(table, cells, name, levels)
    if (wrong := values.isna()).any():
        cause = (
            "write 1 for yes and 0 for no"
            if _is_flag(levels)
            else str(unknown_name(name, cells[wrong.idxmax()], map(str, levels))).rpartition("; ")[
                2
            ]
        )
        other = f"If this is the wrong column, give --column {name}=HEADING"
        table.refuse(cells, wrong, f"{cause}{'' if cause.endswith('?') else '.'} {other}")
    if name.endswith("_ms") and not isinstance(levels[0], str):
        # Rounded, since 1.001 s is not quite 1,001 ms in binary.
        return (values * _scale(table, cells, values, name, levels, stated)).round(6)
    return values


def _fixed(
    table: UserTable, cells: pd.Series | None, name: str, levels: Levels, text: str
) -> object:
    """Give a condition's value on every trial, unless the table says otherwise."""
    value = None
    with suppress(InputError):
        value = _values(table, pd.Series([str(text).strip()], name=name), name, levels).iloc[0]
    if pd.isna(value):
        if isinstance(levels[0], str):
            raise unknown_name(name, text, map(str, levels))
        kind = "0 or 1" if _is_flag(levels) else f"a number such as {levels[0]}"
        raise InputError(f"--condition {name} is {text!r}; give {kind}")
    if cells is not None:
        # A column that holds none of the design's words, as jsPsych's `task`, is something else.
        own = _values(table, cells, name, levels)
        remedy = f"--condition {name}={text} selects no trials, so leave it out or remove the line"
        table.refuse(cells, own.notna() & (own != value), remedy)
    return value


def _values(table: UserTable, cells: pd.Series, name: str, levels: Levels) -> pd.Series:
    """Convert cells to the kind of `levels`. An unknown word becomes NaN."""
    meanings: Mapping[str, object]
    if isinstance(levels[0], str):
        folded = [_folded(str(level)) for level in levels]
        # Where punctuation is all that parts two words, as in A+ and A-, it has to be right.
        meanings = {
            k: level for k, level in zip(folded, levels, strict=True) if folded.count(k) == 1
        }
        exact = {text: level for level in levels for text in (level, inert(level))}
    elif _is_flag(levels):
        meanings, cells, exact = _flag_words(name, str(cells.name)), _less_zeros(cells), {}
    else:
        return _numbers(table, cells)
    known = {cell: meanings[_folded(cell)] for cell in cells.unique() if _folded(cell) in meanings}
    return cells.map(known | exact)


def _is_flag(levels: Levels) -> bool:
    return set(levels) == {0, 1}


def _flag_words(name: str, heading: str) -> dict[str, int]:
    own = {f"{prefix}{_folded(name)}": 0 for prefix in ("in", "un", "non", "not", "no")}
    own |= {_folded(name): 1, **_OWN_WORDS.get(name, {})}
    # Under the heading "error", 1 means not correct.
    yes = own.get(_folded(heading), 1)
    return dict.fromkeys(_YES, yes) | dict.fromkeys(_NO, 1 - yes) | own


def _folded(text: str) -> str:
    """Drop a word's case and punctuation. Without a letter it stays, since -1 is not 1."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"[\W_]", "", text) if any(map(str.isalpha, text)) else text


def _less_zeros(cells: pd.Series) -> pd.Series:
    return cells.str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)


def _numbers(table: UserTable, cells: pd.Series, missing: Sequence[str] = ()) -> pd.Series:
    # PsychoPy writes a list, [0.52], when it is told to keep every key.
    return table.numbers(cells.str.replace(r"^\[([^,]+)\]$", r"\1", regex=True), missing)


def _scale(
    table: UserTable,
    cells: pd.Series,
    values: pd.Series,
    name: str,
    levels: Levels,
    stated: str | None,
) -> float:
    """Give the milliseconds in one unit of a column of times."""
    heading, stem = str(cells.name), name.removesuffix("_ms")
    if stated := stated or _timed(heading)[1]:
        if stated not in MILLISECONDS:
            raise InputError(
                f"{table.path}: the unit of {heading!r} is not one of time; give it in ms or s"
            )
        return MILLISECONDS[stated]
    small = (values != 0) & (values.abs() < _SECONDS_BELOW)
    if small.sum() <= (values != 0).sum() / 2 or max(map(float, levels)) < _SECONDS_BELOW:
        return 1
    if not heading.endswith(".rt"):  # PsychoPy's, which is always in seconds.
        remedy = f"if so give --column {stem}_s={heading}, and if not add (ms) to the heading"
        table.refuse(cells, small, f"the column looks like seconds: {remedy}")
    return 1000
