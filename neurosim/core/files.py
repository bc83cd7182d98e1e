"""Writing output files without losing what is already there."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from neurosim.core.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

# A spreadsheet takes a cell that starts with one of these, even after spaces, for a formula.
_FORMULA = tuple("=+-@＝＋－＠")


def located(path: PathLike) -> Path:
    """Fix what a path means now: after `~` is expanded, and whatever the working folder becomes."""
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111  Path's own can raise.


def printable(name: str) -> str:
    r"""Spell out the bytes of a file's name that are not text in the system's encoding.

    >>> print(printable("caf\udce9.png"), printable("café.png"))
    caf\xe9.png café.png
    """
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _exists(path: Path) -> InputError:
    return InputError(f"{path} exists; choose another name, or pass --force (force=True)")


def check_output(path: PathLike, force: bool) -> Path:
    """Refuse an output path before any work is spent on it."""
    path = located(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file; choose another name")
    if path.exists() and not force:
        raise _exists(path)
    return path


def same_file(first: PathLike, second: PathLike) -> bool:
    """Say whether two names lead to one file that exists."""
    first, second = located(first), located(second)
    return first.exists() and second.exists() and first.samefile(second)


def draft_of(path: Path) -> Path:
    """Give an unused name beside `path`, with its suffix, making the folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f"{path.stem}.partial-{secrets.token_hex(4)}{path.suffix}")


def move_into_place(draft: Path, path: Path, force: bool) -> None:
    """Rename a draft. Without `force`, only the first of two racing writers gets the name."""
    if not force:
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            raise _exists(path) from None
    draft.replace(path)


@contextmanager
def replacing(path: PathLike, force: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` only if the block succeeds."""
    path = check_output(path, force)
    draft = draft_of(path)
    try:
        yield draft
        move_into_place(draft, path, force)
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def inert(cell: object) -> object:
    """Keep text from being run as a formula.

    >>> inert("=1+1"), inert("cross"), inert(-0.5)
    ("'=1+1", 'cross', -0.5)
    """
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA) else cell
