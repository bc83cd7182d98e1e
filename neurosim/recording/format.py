"""The tables of a recording. `docs/recording.md` explains them."""

import zlib
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from neurosim.core.arrays import Array

FORMAT = "neurosim recording"
FORMAT_VERSION = 3

Columns: TypeAlias = Mapping[str, str]

TABLES: Mapping[str, Columns] = {
    "run": {"complete": "i1", "steps": "i8", "stop_reason": "S96"},
    "steps": {"step": "i8", "stage": "S24", "fixation": "i4"},
    "events": {"step": "i8", "kind": "S16", "detail": "S96"},
    "frames": {
        "step": "i8",
        "first_plane": "i8",
        "planes": "i1",
        "first_run": "i8",
        "runs": "i8",
        "first_value": "i8",
    },
    "signals/index": {
        "name": "S48",
        "features": "i4",
        "height": "i4",
        "width": "i4",
        "gates": "S48",
        "listed": "i1",
    },
    "signals/features": {"name": "S128"},
    "signals/axes": {"centre": "f8", "first_pixel": "i8", "last_pixel": "i8"},
    "changes/index": {
        "step": "i8",
        "signal": "i4",
        "part": "i1",
        "keyframe": "i1",
        "factor": "f4",
        "first_run": "i8",
        "runs": "i8",
        "first_value": "i8",
        "values": "i8",
    },
    "changes/runs": {"start": "i4", "length": "i4"},
    "changes/values": {"value": "f4"},
    "competitions/index": {
        "competition": "i8",
        "fixation": "i4",
        "label": "S16",
        "signal": "S48",
        "feature": "i2",
        "rule": "S48",
        "theta": "f8",
        "start_step": "i8",
        "steps": "i8",
        "outcome": "S16",
        "winners": "i8",
        "competitors": "i8",
        "entrants": "i8",
        "first_competitor": "i8",
        "first_winner": "i8",
    },
    "competitions/competitors": {
        "feature": "i2",
        "y": "i4",
        "x": "i4",
        "length": "i2",
        "thickness": "i2",
        "drive": "f8",
        "activity": "f8",
    },
    "competitions/winners": {"competitor": "i8"},
    "competitions/updates": {"step": "i8", "first_value": "i8", "values": "i8"},
    "competitions/values": {"competitor": "i8", "value": "f8"},
}
CHECKSUMS: Columns = {"table": "i2", "stop": "i8", "crc32": "u4"}
# Tables whose first column numbers the rows, and so serves as their dimension scale.
INDEXED = ("steps", "fixations")
# Tables that grow by thousands of rows at a time.
BULKY = (
    "changes/runs",
    "changes/values",
    "competitions/competitors",
    "competitions/winners",
    "competitions/values",
)
PLANES = "stimulus"
DRIVE, HELD, CONSTANTS = range(3)  # The parts of a signal that a change can be to.
PIECE_BYTES = 262_144  # About how much one checksum covers.


def checksum(arrays: Iterable[Array]) -> int:
    """Give the CRC-32 of some arrays' bytes, one after another."""
    crc = 0
    for array in arrays:
        crc = zlib.crc32(array.reshape(-1).view("u1").data, crc)
    return crc
