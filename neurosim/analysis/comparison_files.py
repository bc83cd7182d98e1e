"""Comparing the rules on several images, into a folder."""

import gc
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import count

from tqdm import tqdm

from neurosim import viewer
from neurosim.analysis.comparison import RULES, Comparison, columns, compare, rivals
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, located, replacing
from neurosim.core.tables import write_csv
from neurosim.models.model import Model
from neurosim.recording.reader import Recording
from neurosim.stimuli.timing import Timing

TABLE = "comparison.csv"


def compare_files(
    model: Model,
    images: Sequence[PathLike],
    out: PathLike,
    seed: int = 0,
    force: bool = False,
    onsets: Sequence[int] | None = None,
    frame_steps: int | None = None,
    rules: Sequence[object] = RULES,
) -> dict[str, Comparison]:
    """Compare the rules on each image, writing two recordings and a figure for each, and one table.

    Nothing appears in `out` unless every image succeeds. `onsets` and `frame_steps` are those of
    `Frames`, and apply to every image.
    """
    out, stems, names = located(out), _stems(images), list(rivals(model, rules))
    endings = *(f"{name}.h5" for name in names), "comparison.png"
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; give the name of a folder")
    results = {}
    with ExitStack() as stack:
        table = stack.enter_context(replacing(out / TABLE, force))
        drafts = {
            image: [stack.enter_context(replacing(out / f"{stem}-{end}", force)) for end in endings]
            for image, stem in stems.items()
        }
        for image in tqdm(drafts, unit=" images", delay=2, leave=False, disable=None):
            first, second, picture = drafts[image]
            stimulus = Timing(onsets, frame_steps).of(image)
            result = compare(model, stimulus, seed, (first, second), rules=rules)
            runs = {
                rule: replace(run, path=out / f"{stems[image]}-{rule}.h5")
                for rule, run in result.runs.items()
            }
            results[image] = replace(result, runs=runs)
            with Recording(first) as one, Recording(second) as other:
                title = f"{located(image).name}\n{result.verdict}"
                viewer.save(viewer.comparison_sheet(one, other, result.table(), title), picture)
            gc.collect()  # Finished simulations hold their arrays in reference cycles.
        rows = ({"image": image, **row} for image in results for row in results[image].rows())
        write_csv(table, ["image", *columns(names)], rows)
    return results


def _stems(images: Sequence[PathLike]) -> dict[str, str]:
    """Give each image a name of its own, even where the file system ignores case."""
    stems, taken = {}, set()
    for image in dict.fromkeys(map(str, images)):
        if not located(image).exists():
            raise InputError(f"there is no image {image}; check the path")
        stem = located(image).stem[:100]
        names = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
        stems[image] = next(name for name in names if name.casefold() not in taken)
        taken.add(stems[image].casefold())
    return stems
