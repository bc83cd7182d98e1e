"""What the page knows about a recording."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import pairwise
from math import isfinite
from typing import Any

import numpy as np

from neurosim.core.arrays import Ints
from neurosim.core.files import printable
from neurosim.core.parameters import as_setting
from neurosim.models.fixations import Fixation
from neurosim.recording.reader import Recording
from neurosim.recording.signals import Signal
from neurosim.recording.summary import ending
from neurosim.viewer import panels
from neurosim.viewer.film import film
from neurosim.viewer.packing import Packed, Source, deflated, evenly, pack_all

MOST_WINNERS, MOST_LOSERS, MOST_SAMPLES, MOST_COMPETITIONS = 12, 20, 100, 20_000
CURVE_LEVELS = 1000
MOST_STAGES, MOST_EVENTS = 50_000, 2000


def describe(recording: Recording, budget: float) -> dict[str, Any]:
    """Gather a recording into about `budget` characters, once compressed."""
    notes: list[str] = []
    zones, events = panels.zones(recording), recording.table("events")
    if len(events) > MOST_EVENTS:
        notes.append(f"Events: the first {MOST_EVENTS:,} of {len(events):,} are marked.")
    run = {
        "name": printable(recording.path.name),
        "model": recording.model,
        "complete": recording.complete,
        "ending": ending(recording),
        "seed": None if recording.seed is None else str(recording.seed),
        "parameters": {name: as_setting(value) for name, value in recording.parameters.items()},
        "msPerStep": recording.parameters.get("ms_per_step"),
        "firstStep": recording.first_step,
        "lastStep": recording.steps,
        "imageShape": recording.image_shape,
        "stimulusHash": recording.stimulus_sha256,
        "fixations": list(map(_facts, recording.fixations)),
        "stages": _stages(recording, notes),
        "events": events[:MOST_EVENTS].to_dict("records"),
        "groups": list(panels.groups(recording).items()),
        "layers": recording.layers,
        "zones": zones,
        "hasPyramids": panels.has_pyramids(recording),
        "pyramids": panels.pyramids(recording),
        "output": panels.output(recording),
        "hasWindow": recording.layout.get("windowed", False),
        "competitions": _competitions(recording, budget / 4, notes),
        "curveLevels": CURVE_LEVELS,
    }
    stored = [recording.stored(name) for name in recording.signals]
    sources = [Source(each.shape, _changes(each, recording), each.replay) for each in stored]
    moments = np.array([each.end_step for each in recording.fixations] + [recording.steps])
    run["stimulus"] = (
        film(recording, moments, budget / 4, notes) if recording.count("frames") else None
    )
    axes = sum(5 * sum(source.shape) for source in sources)
    run["thinned"] = len(run["competitions"]) < recording.count("competitions")
    # Every fixation is kept, so a run with very many may overrun the budget.
    budget = max(budget - len(deflated(json.dumps(run).encode())) - axes, budget / 4)
    packed = pack_all(sources, moments, budget)
    run["signals"] = []
    for signal, source, pack in zip(stored, sources, packed, strict=True):
        notes += _reductions(signal.name, source, pack)
        axes_of = {
            axis: {
                "centre": centres[:: pack.stride].round(3).tolist(),
                "reach": signal.reach(axis)[:, :: pack.stride].tolist(),
            }
            for axis, centres in (("y", signal.y), ("x", signal.x))
        }
        named = {"name": signal.name, "features": signal.features}
        run["signals"].append(named | axes_of | _shaped(source, pack))
    return run | {"notes": notes}


def _changes(signal: Signal, recording: Recording) -> Ints:
    """Give the steps at which a signal changes. The page starts from zeros, and a gate does not."""
    first = recording.first_step
    return np.union1d(signal.change_steps, first) if signal.at(first).any() else signal.change_steps


def _facts(fixation: Fixation) -> dict[str, Any]:
    """Give a fixation's fields. JSON has no NaN or infinity, so those are given as text."""
    facts = asdict(fixation) | {"end_step": fixation.end_step}
    return {k: str(v) if isinstance(v, float) and not isfinite(v) else v for k, v in facts.items()}


def _shaped(source: Source, pack: Packed) -> dict[str, Any]:
    features, *size = source.shape
    shape = [features, *(len(range(0, side, pack.stride)) for side in size)]
    return pack.data | {"shape": shape, "fullShape": source.shape, "stride": pack.stride}


def _reductions(name: str, source: Source, pack: Packed) -> Iterator[str]:
    if pack.frames < source.steps.size:
        yield f"{name}: {pack.frames:,} of its {source.steps.size:,} changes are kept."
    if pack.stride > 1:
        yield f"{name}: one row and column in every {pack.stride} is kept."


def _stages(recording: Recording, notes: list[str]) -> list[tuple[int, str]]:
    """Give the first step and the name of each stretch of one stage."""
    table = recording.table("steps")
    starts = table[table.stage != table.stage.shift()]
    stages = list(zip(starts.index.tolist(), map(panels.phase, starts.stage), strict=True))
    if len(stages) > MOST_STAGES:
        notes.append(f"Phases: marked only up to step {stages[MOST_STAGES][0]:,}.")
        stages[MOST_STAGES:] = [(stages[MOST_STAGES][0], "")]
    return stages


def _competitions(recording: Recording, budget: float, notes: list[str]) -> list[dict[str, Any]]:
    """Give competitions' curves. Those of pyramids that lost are the first to be left out."""
    table = recording.table("competitions").reset_index()
    winner = table.fixation.map(dict(enumerate(panels.pyramids(recording))))
    table["aside"] = (table.feature >= 0) & winner.notna() & (table.feature != winner)
    kept = []
    for row in table.sort_values("aside", kind="stable")[:MOST_COMPETITIONS].to_dict("records"):
        row |= _curves(recording, row)
        # A number takes about two characters once compressed, and a row's other facts about 60.
        budget -= 60 + 2 * sum(map(len, row["won"] + row["lost"]))
        if budget < 0:
            break
        kept.append(row)
    if len(kept) < len(table):
        notes.append(
            f"Competitions: {len(kept):,} of {len(table):,} are kept: the earliest, and those "
            "that led to a fixation before the others."
        )
    return sorted(kept, key=lambda row: row["competition"])


def _curves(recording: Recording, row: dict[str, Any]) -> dict[str, Any]:
    history = recording.activities(row["competition"])
    low, best = min(float(history.min()), 0), float(history.max())
    samples = evenly(np.arange(len(history)), MOST_SAMPLES)
    won = np.arange(history.shape[1]) < row["winners"]
    found: dict[str, Any] = {
        "low": low,
        "best": best,
        "first": float(history[0].max()),
        "samples": samples.tolist(),
    }
    for name, members, most in (("won", won, MOST_WINNERS), ("lost", ~won, MOST_LOSERS)):
        chosen = history[np.ix_(samples, evenly(np.flatnonzero(members), most))]
        levels = np.rint(chosen.T * CURVE_LEVELS / (max(best, -low) or 1)).astype(int).tolist()
        found[name] = list(map(_until_steady, levels))
    return found


def _until_steady(curve: list[int]) -> list[int]:
    """Drop the repeats of a curve's last value.

    >>> _until_steady([5, 5, 2, 0, 0]), _until_steady([9, 9])
    ([5, 5, 2, 0], [9])
    """
    moves = [index for index, (old, new) in enumerate(pairwise(curve), 1) if old != new]
    return curve[: max(moves, default=0) + 1]
