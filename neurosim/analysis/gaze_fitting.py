"""Fitting a gaze preset's readout to a table of fixations, into a file."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from tqdm import tqdm

from neurosim.analysis.gaze_data import Viewing
from neurosim.analysis.gaze_people import people_of, why_unordered
from neurosim.analysis.gaze_scale import Table, viewings_of
from neurosim.core.arrays import Doubles, Floats
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, check_output, replacing
from neurosim.models.selective_tuning import deep_gaze, free_viewing
from neurosim.models.selective_tuning.model import SelectiveTuning
from neurosim.stimuli.images import load_image
from neurosim.vision.deep import import_deep

MOST_PICTURES = 2000
TUNING = 0.25  # The share of the rate at which the shipped readout is improved.

Pictures: TypeAlias = Iterable[tuple[Floats, Doubles]]


def fit_readout(
    table: Table,
    out: PathLike,
    preset: str = "human-gaze",
    *,
    network: PathLike | None = None,
    blocks: Sequence[int] | None = None,
    from_scratch: bool = False,
    seed: int = 0,
    credit: str = "",
    force: bool = False,
    progress: bool = False,
    **reading: Any,
) -> Path:
    """Fit a preset's readout to where people looked, and give the file that it is written to.

    Parameters
    ----------
    table
        As for `measures`, with 1 to 2,000 pictures. Each takes about 1.8 MB of memory.
    out
        The .npz file: human-gaze's `deep_weights`, or free-viewing's `gaze_weights`.
    preset
        "human-gaze", which leaves out each observer's first fixation if the table has an order,
        or "free-viewing".
    network, blocks
        For human-gaze: the network's name or folder, and its blocks to read out, counted from 1.
        By default, the preset's network, a half, three quarters and all of the way through.
    from_scratch
        Start from random weights even if the shipped deep readout suits the network and blocks.
    credit
        The data's source, which is stored with the weights.
    **reading
        The options of `read_gaze`.
    """
    out = check_output(out, force)
    if out.suffix.lower() != ".npz":
        raise InputError(f"{out} is no name for a readout; end it in .npz")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed = {seed!r}: it must be a whole number, 0 or more")
    _check_choice(preset, network, blocks)
    model = SelectiveTuning.preset(preset)
    if network is not None:
        model = model.replace(network=network)
    # Opening the file first finds a folder that cannot be written to.
    with replacing(out, force) as draft, draft.open("wb") as file:
        viewings = viewings_of(table, **reading)
        if len(viewings) > MOST_PICTURES:
            raise InputError(
                f"{len(viewings):,} pictures are over the limit of {MOST_PICTURES:,}, since each "
                "takes about 1.8 MB of memory; fit to a sample of them"
            )
        if preset == "free-viewing":
            contents = _low_level(_pictures(viewings, False, progress), model, seed, progress)
        else:
            pictures = _pictures(viewings, why_unordered(viewings) is None, progress)
            contents = _deep(pictures, model, blocks, from_scratch, seed, progress)
        np.savez(file, credit=credit, **contents)
    return out


def _check_choice(preset: str, network: PathLike | None, blocks: Sequence[int] | None) -> None:
    if preset not in ("human-gaze", "free-viewing"):
        raise InputError(f"{preset!r} has no readout; choose human-gaze or free-viewing")
    if preset == "free-viewing" and (network is not None or blocks is not None):
        raise InputError("free-viewing reads no network; leave out --network and --blocks")
    if blocks is not None and not 0 < len(blocks) == len(set(blocks)):
        raise InputError(f"blocks = {blocks}: name at least one, and each once, as in 6,9,12")


def _pictures(
    viewings: Sequence[Viewing], skip_first: bool, progress: bool
) -> Iterator[tuple[Floats, Doubles]]:
    """Yield each picture that has fixations to fit, with their x and y."""
    looked = [(each.path, people_of(each, skip_first).xy) for each in viewings]
    looked = [(path, places) for path, places in looked if len(places)]
    if not looked:
        after = " after their first, which is left out" if skip_first else ""
        raise InputError(f"there is nothing to fit: nobody has a fixation on a picture{after}")
    for path, places in tqdm(looked, "measuring", unit=" images", disable=not progress):
        yield load_image(path), places


def _deep(
    pictures: Pictures,
    model: SelectiveTuning,
    blocks: Sequence[int] | None,
    from_scratch: bool,
    seed: int,
    progress: bool,
) -> dict[str, Any]:
    import_deep()
    from neurosim.analysis import deep_readout

    network, start = model.network, deep_gaze.load_weights()
    blocks = deep_readout.usual_blocks(network) if blocks is None else sorted(blocks)
    examples = [deep_readout.example(*each, network, blocks) for each in pictures]
    facts: dict[str, Any] = {"format_version": deep_gaze.FORMAT_VERSION}
    rate = deep_readout.RATE
    if from_scratch or blocks != start["blocks"].tolist() or not deep_gaze.fits(start, network):
        start = deep_readout.untrained(examples, network, blocks, seed)
    else:
        rate *= TUNING
        with np.load(deep_gaze.WEIGHTS) as shipped:
            facts["started_from"] = shipped["credit"]
    return facts | deep_readout.fit(examples, start, model.centre_prior, rate, seed, progress)


def _low_level(
    pictures: Pictures, model: SelectiveTuning, seed: int, progress: bool
) -> dict[str, Any]:
    if not find_spec("torch"):
        raise InputError('fitting a readout needs torch; in your clone, run pip install ".[train]"')
    from neurosim.analysis import free_viewing_readout

    examples = [free_viewing_readout.example(*each) for each in pictures]
    return {
        "format_version": free_viewing.FORMAT_VERSION,
        "cues_version": free_viewing.CUES_VERSION,
        **free_viewing_readout.fit(examples, model.centre_prior, seed, progress),
    }
