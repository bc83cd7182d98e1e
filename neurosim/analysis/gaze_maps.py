"""A user's own saliency maps: a folder of files, or a function of the image."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

from numpy.typing import ArrayLike

from neurosim.analysis.gaze_data import Viewing
from neurosim.core.arrays import Floats
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, located
from neurosim.models.selective_tuning.own_maps import own_maps
from neurosim.stimuli.images import images_in

Maps: TypeAlias = PathLike | Callable[[Floats], ArrayLike]


def map_reader(maps: Maps, viewings: Sequence[Viewing]) -> Callable[[Viewing, Floats], Floats]:
    """Make a function from a viewing and its image to its map, checked and at the image's size."""
    files = {} if callable(maps) else _files(located(maps), viewings)

    def read(viewing: Viewing, image: Floats) -> Floats:
        label = f"the map {files.get(viewing.name, f'for {viewing.name}')}"
        found = own_maps(label, files.get(viewing.name, maps), image, image.shape[:2])
        if len(found) > 1:
            raise InputError(f"{label} has three axes; give one value for each place, as (y, x)")
        if found.min() == found.max():
            raise InputError(f"{label} is the same everywhere; check how it was made and saved")
        saliency: Floats = found[0]
        return saliency

    return read


def _files(folder: Path, viewings: Sequence[Viewing]) -> dict[str, Path]:
    """Find every map first, so that a missing one does not end a long run."""
    if not folder.is_dir():
        raise InputError(f"there is no folder of maps {folder}; check the path")
    by_stem = defaultdict(list)
    for file in [*images_in(folder), *folder.glob("*.[nN][pP][yY]")]:
        by_stem[file.stem.casefold()].append(file)
    names: dict[Path, str] = {}
    for name, path, _ in viewings:
        found = by_stem[path.name.casefold()] or by_stem[path.stem.casefold()]
        if not found:
            raise InputError(
                f"{folder} has no map for {name}; save it as {path.stem}.png or {path.stem}.npy"
            )
        if len(found) > 1:
            raise InputError(f"{found[0]} and {found[1]} are both maps for {name}; keep one")
        if found[0] in names:
            raise InputError(
                f"{found[0]} may be the map for {names[found[0]]} or {name}; rename one picture"
            )
        names[found[0]] = name
    return {name: file for file, name in names.items()}
