"""Eye trackers' tables, turned into one row for each fixation under one set of names."""

import logging
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from neurosim.core.errors import InputError, unknown_name
from neurosim.core.user_tables import MILLISECONDS, MISSING, UserTable, bare, unit

_log = logging.getLogger("neurosim")


class Format(NamedTuple):
    """The headings under which a program saves each of our columns, the best first."""

    headings: Mapping[str, tuple[str, ...]]
    no_value: tuple[str, ...] = ()
    """What the program writes, in lower case, where it has no image or no position."""


PLAIN = Format(
    {
        "image": ("image",),
        "x": ("x",),
        "y": ("y",),
        "subject": ("subject", "participant", "observer"),
        "trial": ("trial",),
        "index": ("index", "order"),
        "duration_ms": ("duration_ms", "duration"),
    }
)
EYELINK = Format(
    {
        "image": ("image",),
        "x": ("CURRENT_FIX_X",),
        "y": ("CURRENT_FIX_Y",),
        "subject": ("RECORDING_SESSION_LABEL", "DATA_FILE"),
        "trial": ("TRIAL_INDEX", "TRIAL_LABEL"),
        "index": ("CURRENT_FIX_INDEX",),
        "duration_ms": ("CURRENT_FIX_DURATION",),
    },
    no_value=("", ".", "undefined", "undefinednull"),
)
TOBII = Format(
    {
        "image": ("Presented Media name", "Presented Stimulus name"),
        "x": ("Fixation point X",),
        "y": ("Fixation point Y",),
        "subject": ("Participant name",),
        "trial": ("Recording name",),
        "index": ("Eye movement type index",),
        "duration_ms": ("Gaze event duration", "Eye movement event duration"),
        "movement": ("Eye movement type",),
        "left": ("Presented Media position X",),
        "top": ("Presented Media position Y",),
        "width": ("Presented Media width",),
        "height": ("Presented Media height",),
        "original_width": ("Original Media width",),
        "original_height": ("Original Media height",),
        "screen_width": ("Recording resolution width",),
        "screen_height": ("Recording resolution height",),
    },
    no_value=("",),
)
FORMATS = (TOBII, EYELINK, PLAIN)
LAYOUT = (
    *("left", "top", "width", "height"),
    *("original_width", "original_height", "screen_width", "screen_height"),
)
# Tobii's coordinate systems: DACS (RCS in old versions) is the screen's, and MCS the picture's.
SCREEN_PIXELS = ("", "px", "pix", "pixel", "pixels", "dacspx", "rcspx")
ON_PICTURE = ("mcsnorm", "mcspx")


class Fixations(NamedTuple):
    """What a table says, by line number, before its coordinates are put on the images."""

    rows: pd.DataFrame
    layout: pd.DataFrame
    """The columns of `LAYOUT`, NaN where the table does not say."""
    unit: str
    """The unit in the heading of x."""


def open_table(path: Path, columns: Mapping[str, str]) -> UserTable:
    """Open a gaze table. `columns` gives the user's headings for any of `PLAIN`'s names."""
    for name in columns:
        if name not in PLAIN.headings:
            raise unknown_name("gaze column", name, PLAIN.headings)
    known = [each for form in FORMATS for names in form.headings.values() for each in names]
    return UserTable(path, [*known, *columns.values()])


def format_of(table: UserTable) -> Format | None:
    """Recognise a table by its heading for x."""
    return next((form for form in FORMATS if table.matching(form.headings["x"][0])), None)


def read_fixations(
    table: UserTable, columns: Mapping[str, str], files: Callable[[str], list[Path]]
) -> Fixations:
    """Read a table's fixations. `files` lists the image files that a cell may mean."""
    form = format_of(table) or PLAIN
    headings = _headings(table, form, columns)
    if "image" not in headings:
        headings["image"] = _image_heading(table, files)
    others = {
        heading.lower(): heading
        for heading in table.headings
        if form is PLAIN and heading.lower() not in ("", *PLAIN.headings)
        if heading not in headings.values()
    }
    rows = table.read(headings | others, repeats=form is not TOBII)
    rows = rows[~rows.image.str.lower().isin(form.no_value)]
    if "movement" in headings:
        rows = rows[rows.pop("movement").str.lower() == "fixation"]
    rows = rows.assign(**{axis: table.numbers(rows[axis], form.no_value) for axis in "xy"})
    if form is TOBII:
        rows = _once_each(rows)
    if lost := rows[["x", "y"]].isna().any(axis=1).sum():
        _log.warning("neurosim: %d fixations have no position in the table and were left out", lost)
    rows = rows.dropna(subset=["x", "y"])
    if rows.empty:
        needed = [headings[name] for name in ("image", "x", "y", "movement") if name in headings]
        raise InputError(
            f"{table.path} has no fixations on an image; fill the columns {needed}, or name others "
            "with --column"
        )
    for name in [each for each in headings if each in ("index", "duration_ms", *LAYOUT)]:
        try:
            rows[name] = table.numbers(rows[name], MISSING)
        except InputError as error:
            # The score does not need it, and a column such as "order" may mean something else.
            if name in columns or name in LAYOUT:
                raise
            _log.warning("neurosim: %s (going on without that column)", error)
            del rows[name]
    if "duration_ms" in rows:
        # No eye rests for a hundredth of a second, so such durations are in seconds.
        unstated = 1000 if (rows.duration_ms.dropna() < 10).mean() > 0.5 else 1
        rows["duration_ms"] *= MILLISECONDS.get(unit(headings["duration_ms"]), unstated)
    stated = [name for name in LAYOUT if name in headings]
    layout = rows[stated].reindex(columns=LAYOUT)
    return Fixations(rows.drop(columns=stated), layout, unit(headings["x"]))


def _headings(table: UserTable, form: Format, columns: Mapping[str, str]) -> dict[str, str]:
    chosen = {name: table.heading(heading) for name, heading in columns.items()}
    # Screen coordinates also keep the fixations beside the picture, but need its place.
    placed = table.matching(TOBII.headings["left"][0]) and table.matching(
        TOBII.headings["width"][0]
    )
    best = (*SCREEN_PIXELS, *ON_PICTURE) if placed else (*ON_PICTURE, *SCREEN_PIXELS)
    for name, usual in form.headings.items():
        found = [each for one in usual for each in table.matching(one)]
        found = [each for each in found if each not in chosen.values()]
        if found and name not in chosen:
            rivals = [each for each in found if bare(each) == bare(found[0])]
            chosen[name] = table.heading(
                min(rivals, key=lambda each: (*best, unit(each)).index(unit(each)))
            )
    if not chosen.keys() >= {"x", "y"}:
        raise InputError(
            f"{table.path} needs the columns image, x and y, or those of an EyeLink fixation "
            f"report or a Tobii Pro Lab export, but has {_listed(table)}; name yours, as in "
            "--column x=NAME --column y=NAME"
        )
    if unit(chosen["x"]) != unit(chosen["y"]) and form is TOBII:
        raise InputError(
            f"{table.path}: {chosen['x']!r} and {chosen['y']!r} differ in unit; name a pair with "
            "--column x=NAME --column y=NAME"
        )
    if form is TOBII and "index" not in chosen:
        raise InputError(
            f"{table.path} has no 'Eye movement type index', by which a fixation's samples are "
            "counted once; export that column too, or name it with --column index=NAME"
        )
    return chosen


def _image_heading(table: UserTable, files: Callable[[str], list[Path]]) -> str:
    """Find the column that names the images, since each lab picks its own heading for it."""
    top = table.read({each: each for each in table.headings}, rows=2000)
    # Trial 1 does not mean the image 1.png.
    found = [
        heading
        for heading, cells in top.items()
        if any(not cell.isdigit() and files(cell) for cell in cells.unique())
    ]
    if not found:
        raise InputError(
            f"no column of {table.path} names an image in its folder; it has {_listed(table)}. "
            "Name the column with --column image=NAME, or the folder with --images"
        )
    meant = top[found].map(cache(files))
    if any(meant[each].tolist() != meant[found[0]].tolist() for each in found):
        raise InputError(
            f"the columns {found} of {table.path} all name images; choose with --column image=NAME"
        )
    return str(found[0])


def _once_each(samples: pd.DataFrame) -> pd.DataFrame:
    """Keep each fixation's first sample."""
    # The index starts again in each recording. Where those are unnamed, the place tells them apart.
    recording = ["trial"] if "trial" in samples else ["x", "y"]
    return samples.drop_duplicates(
        [*samples.columns.intersection(["subject", "index"]), *recording]
    )


def _listed(table: UserTable) -> str:
    return f"{', '.join(table.headings):.400}"
