"""What the page knows about a recording."""

import json
import re
from collections.abc import Iterator
from math import isfinite, prod
from typing import Any

import numpy as np

from neurosim.core.arrays import Floats, Ints
from neurosim.core.files import printable
from neurosim.core.parameters import as_setting
from neurosim.engine.arithmetic import modulated
from neurosim.engine.geometry import slope
from neurosim.models.fixations import Fixation, ShapeFixation, reported
from neurosim.models.selection import nearest
from neurosim.recording.reader import Recording
from neurosim.recording.signals import Signal
from neurosim.recording.summary import ending
from neurosim.recording.trial import is_trial
from neurosim.viewer import panels
from neurosim.viewer.film import film
from neurosim.viewer.packing import Packed, Source, deflated, pack_all
from neurosim.viewer.page_competitions import CURVE_LEVELS, competitions
from neurosim.viewer.page_trial import describe_trial

MOST_STAGES, MOST_EVENTS = 50_000, 2000
WINDOW_SIDE = 31  # Cells across the window of a windowed model, whatever its size in pixels.
_CUE = re.compile(r"x (\S+), y (\S+), radius (\S+),")


def describe(recording: Recording, budget: float) -> dict[str, Any]:
    """Gather a recording into about `budget` characters, once compressed."""
    notes: list[str] = []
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
        "fixations": list(map(_facts, recording.fixations)),
        "fromTrace": _from_trace(recording),
        "stages": _stages(recording, notes),
        "events": _events(recording, notes),
        "groups": list(panels.groups(recording).items()),
        "layers": recording.layers,
        "zones": panels.zones(recording),
        "hasPyramids": panels.has_pyramids(recording),
        "pyramids": panels.pyramids(recording),
        "channels": list(map(_channel, recording.layout.get("channels", ()))),
        "entrant": {"rfs": "RF", "peaks": "peak"}.get(recording.layout.get("competitors", "")),
        "output": panels.output(recording),
        "eye": panels.eye(recording),
        "hasWindow": recording.layout.get("windowed", False),
        "windowSide": WINDOW_SIDE,
        "competitions": competitions(recording, budget / 4, notes),
        "curveLevels": CURVE_LEVELS,
    }
    if is_trial(recording):
        run["trial"] = describe_trial(recording)
    moments = np.array([each.end_step for each in recording.fixations] + [recording.steps])
    run["stimulus"] = (
        film(recording, moments, budget / 4, notes) if recording.count("frames") else None
    )
    run["thinned"] = len(run["competitions"]) < recording.count("competitions")
    # Every fixation is kept, so a run with very many may overrun the budget.
    budget = max(budget - len(deflated(json.dumps(run).encode())), budget / 4)
    return run | {"signals": _signals(recording, moments, budget, notes), "notes": notes}


def _signals(
    recording: Recording, moments: Ints, budget: float, notes: list[str]
) -> list[dict[str, Any]]:
    """Pack each signal's drive and clamps. As in the recording, its gate is another signal."""
    signals = {name: recording.stored(name) for name in recording.signals}
    gates = {each.gate.name: each.gate for each in signals.values() if each.gate}
    signals |= gates
    parts = {
        (name, part): values
        for name, each in signals.items()
        for part, values in (("drive", each.drive), ("clamps", each.clamps))
        if values
    }
    minor = {panel.signal for panel in panels.groups(recording).get("Other signals", ())}
    sources = [
        Source(each.shape, _changes(each, recording), each.replay, 1 if each.name in minor else 4)
        for each in parts.values()
    ]
    budget -= sum(5 * sum(each.shape) for each in signals.values())
    described = {name: _outline(each) for name, each in signals.items()}
    for (name, part), source, pack in zip(
        parts, sources, pack_all(sources, moments, max(budget, 1e4)), strict=True
    ):
        notes += _reductions(name if part == "drive" else f"{name}'s clamps", source, pack)
        described[name][part] = pack.data | {"stride": pack.stride}
    return list(described.values())


def _outline(signal: Signal) -> dict[str, Any]:
    axes = {
        axis: {"centre": centres.round(3).tolist(), "reach": signal.reach(axis).tolist()}
        for axis, centres in (("y", signal.y), ("x", signal.x))
    }
    gate = signal.gate.name if signal.gate else None
    return axes | {"name": signal.name, "features": signal.features, "gateName": gate}


def _changes(signal: Signal, recording: Recording) -> Ints:
    """Give the steps at which a signal changes. The page starts from zeros, and a gate does not."""
    first = recording.first_step
    return np.union1d(signal.change_steps, first) if signal.at(first).any() else signal.change_steps


def _reductions(name: str, source: Source, pack: Packed) -> Iterator[str]:
    if pack.frames < source.steps.size:
        yield f"{name}: {pack.frames:,} of its {source.steps.size:,} changes are kept."
    if pack.stride > 1:
        yield f"{name}: one row and column in every {pack.stride} is kept."


def _facts(fixation: Fixation) -> dict[str, Any]:
    """Give a fixation's fields. JSON has no NaN or infinity, so those are given as text."""
    facts = reported(fixation) | {"end_step": fixation.end_step}
    if isinstance(fixation, ShapeFixation) and fixation.shape:
        facts["plural"] = ShapeFixation(0, 0, 0, 0, "", fixation.shape, "plural").noun
    return {k: str(v) if isinstance(v, float) and not isfinite(v) else v for k, v in facts.items()}


def _from_trace(recording: Recording) -> list[int]:
    """List the fixations at whose place the drive came from a film's trace, and not its frame."""
    names, pyramids = ("trace", "inhibition", "bias", "onset"), panels.pyramids(recording)
    if not (pyramids and {"layer0", *names} <= {*recording.signals}):
        return []
    bottom, fixations = recording.stored(0).drive, recording.fixations
    places = np.array([nearest(each, bottom.y, bottom.x) for each in fixations])
    units = np.array(pyramids) * bottom.y.size * bottom.x.size + places
    ends = np.array([each.end_step for each in fixations])

    def values(signal: Signal, steps: Ints) -> Floats:
        needed, back = np.unique(units % prod(signal.shape), return_inverse=True)
        return np.array(
            [each[i] for each, i in zip(signal.replay(steps, needed), back, strict=True)]
        )

    alone = modulated(*(values(recording.stored(name), ends - 1) for name in names))
    return np.flatnonzero((alone > 0) & (alone == values(bottom, ends))).tolist()


def _channel(channel: tuple[str, float | None]) -> dict[str, Any]:
    """Name a pyramid, and say how its RFs are sheared."""
    feature, orientation = channel
    steep, shear = slope(orientation if feature == "edge" else None)
    name = feature if orientation is None else f"{feature} {orientation:g}"
    return {"name": name, "steep": steep, "shear": shear}


def _events(recording: Recording, notes: list[str]) -> list[dict[str, Any]]:
    """Give the events. If there are too many, interventions come before frames and restarts."""
    table = recording.table("events")
    if is_trial(recording):  # The response is no intervention, and has a card of its own.
        table = table[table.kind != "response"].copy()
    if len(table) > MOST_EVENTS:
        notes.append(f"Events: {MOST_EVENTS:,} of {len(table):,} are kept, interventions first.")
    table["routine"] = table.kind.isin(["restart", "stimulus"])
    events = table.sort_values("routine", kind="stable")[:MOST_EVENTS].sort_index()
    rows: list[dict[str, Any]] = events.to_dict("records")
    for row in rows:
        if row["kind"] == "cue" and (place := _CUE.match(row["detail"])):
            row["circle"] = place.groups()
    return rows


def _stages(recording: Recording, notes: list[str]) -> list[tuple[int, str]]:
    """Give the first step and the name of each stretch of one stage."""
    table = recording.table("steps")
    starts = table[table.stage != table.stage.shift()]
    stages = list(zip(starts.index.tolist(), map(panels.phase, starts.stage), strict=True))
    if len(stages) > MOST_STAGES:
        notes.append(f"Phases: marked only up to step {stages[MOST_STAGES][0]:,}.")
        stages[MOST_STAGES:] = [(stages[MOST_STAGES][0], "")]
    return stages
