"""Read where people looked: a table of fixations, and the images that it names."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from neurosim.analysis.gaze_formats import format_of, open_table, read_fixations
from neurosim.analysis.gaze_placement import Placement, misfit, on_image, placed_by_tracker
from neurosim.core.arrays import Doubles
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, located
from neurosim.stimuli.images import images_in, load_image

_TABLES = (".csv", ".tsv", ".txt", ".xls", ".xlsx")


class Viewing(NamedTuple):
    """An image file and the fixations on it, by line number.

    They have x and y in the image's pixels and, if the table has them, `subject`, `trial`, `index`
    and `duration_ms`. A plain table's other columns are kept as text.
    """

    name: str
    path: Path
    fixations: pd.DataFrame


def read_gaze(
    folder: PathLike,
    *,
    columns: Mapping[str, str] | None = None,
    images: PathLike | None = None,
    skip_missing: bool = False,
    trust: bool = False,
    **placement: Any,
) -> list[Viewing]:
    """Read a plain table, an EyeLink fixation report or a Tobii Pro Lab export.

    Each image's `fixations` is a pandas table, indexed by line number, with x and y in the image's
    pixels and whichever of the columns below the file has. A plain table's others are kept as text.

    Parameters
    ----------
    folder
        The table, or the folder that holds it.
    columns
        The table's own headings for any of image, x, y, subject, trial, index and duration_ms.
    images
        The images' folder. By default it is `images` beside the table, or else the table's own.
    skip_missing
        Leave out stimuli that have no image file, such as instructions.
    trust
        Accept coordinates that do not seem to fit the images.
    **placement
        `units`, `pixels_per_degree`, `origin`, `screen`, `shown` and `corner`: the options of
        `neurosim gaze` that say where the picture lay. Sizes and places are pairs of numbers.
    """
    where, columns = Placement(**placement), columns or {}
    path = find_table(folder)
    beside = path.parent / "images" if (path.parent / "images").is_dir() else path.parent
    pictures = _Pictures(beside if images is None else located(images), path.parent)
    fixations = read_fixations(open_table(path, columns), columns, pictures.named)
    files = pictures.files(fixations.rows.image, path, skip_missing)
    found = fixations.rows.image.isin(files)
    rows = fixations.rows[found].copy()
    fixations = fixations._replace(rows=rows, layout=fixations.layout[found])
    # Two spellings of one file are one image.
    names = {file: name for name, file in reversed(files.items())}
    rows["image"] = rows.image.map(files).map(names)
    size = {name: load_image(file).shape[1::-1] for file, name in names.items()}
    sizes = np.array([size[name] for name in rows.image], float)
    try:
        rows[["x", "y"]] = where.on_images(fixations, sizes)
        if not (trust or (placed_by_tracker(fixations) and not where.model_fields_set)):
            _check(rows, sizes)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return [Viewing(name, files[name], own) for name, own in rows.groupby("image")]


def find_table(source: PathLike) -> Path:
    """Give the file itself, a folder's `fixations.csv`, or the folder's only gaze table."""
    source = located(source)
    if not source.is_dir():
        return source
    tables = [
        path
        for path in sorted(source.iterdir())
        if path.suffix.lower() in _TABLES and not path.name.startswith((".", "~$"))
    ]
    usual = [path for path in tables if path.name.lower() == "fixations.csv"]
    found = usual or list(filter(_holds_gaze, tables)) or tables
    if not found:
        raise InputError(f"{source} has no fixations.csv or other table; give the table's path")
    if len(found) > 1:
        listed = ", ".join(path.name for path in found)
        raise InputError(f"{source} has several tables ({listed:.400}); give the path of one")
    return found[0]


def _holds_gaze(path: Path) -> bool:
    with suppress(InputError):
        return format_of(open_table(path, {})) is not None
    return False


def _check(rows: pd.DataFrame, sizes: Doubles) -> None:
    """Stop if the whole table, or a fair sample of one image or subject, misfits the images."""
    xy = rows[["x", "y"]].to_numpy()
    parts = {"": np.arange(len(rows))}
    for column in rows.columns.intersection(["image", "subject"]):
        groups = rows.groupby(column).indices.items()
        parts |= {f"for {column} {name}, ": part for name, part in groups if len(part) >= 10}
    for label, part in parts.items():
        if fault := misfit(xy[part], sizes[part], rows.image.iloc[part].nunique(), not label):
            raise InputError(f"{label}{fault}. If the coordinates are right, give --trust")
    if (share := 1 - on_image(xy, sizes).mean()) >= 0.05:
        logging.getLogger("neurosim").warning(
            "neurosim: %.0f%% of the fixations lie off their image; if x and y are the screen's, "
            "check --screen, --shown and --corner",
            100 * share,
        )


class _Pictures:
    """A folder's images, found by name as Windows finds them, and with or without the extension."""

    def __init__(self, folder: Path, table_folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"there is no folder {folder}; check the path")
        self.folder, self._table_folder = folder, table_folder
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for file in images_in(folder):
            for name in (file.name, file.stem):
                self._by_name[self._folded(name)].append(file)

    @staticmethod
    def _folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold()

    def named(self, cell: str, without_folder: bool = True) -> list[Path]:
        """List the files that a cell may mean."""
        path = PureWindowsPath(cell)
        for folder in (self.folder, self._table_folder):
            with suppress(OSError):  # A cell may be too long for a name.
                if (file := folder / path.as_posix()).is_file():
                    return [file]
        return self._by_name.get(self._folded(path.name if without_folder else cell), [])

    def files(self, cells: pd.Series, table: Path, skip_missing: bool) -> dict[str, Path]:
        """Give the file for each name in a column."""
        names = cells.drop_duplicates()
        # cats/1.png and dogs/1.png are not both 1.png.
        one_folder = len({PureWindowsPath(name).parent for name in names}) == 1
        files = {}
        for line, name in names.items():
            found = self.named(name, one_folder)
            if len(found) > 1:
                raise InputError(
                    f"{table}, line {line}: {name!r} may be {found[0].name} or {found[1].name}; "
                    "give the file's name with its extension"
                )
            if found:
                files[name] = found[0]
        missing = names[~names.isin(files)]
        if len(missing) and not (skip_missing and files):
            raise InputError(
                f"{table}, line {missing.index[0]}: there is no image {missing.iloc[0]!r} in "
                f"{self.folder}; put it there, name the folder with --images, or leave out such "
                "stimuli with --skip-missing"
            )
        if len(missing):
            logging.getLogger("neurosim").warning(
                "neurosim: left out for want of an image: %.400s", ", ".join(missing)
            )
        return files
