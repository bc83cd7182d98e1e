"""Recordings of format 1, presented as the tables of today's format.

Format 1 has no checksums and no gates. Its signals are activations, each described by a group.
"""

import json
from typing import Any

import numpy as np

from neurosim.core.arrays import Array, Doubles, Ints, Mask
from neurosim.models.fixations import Fixation
from neurosim.recording.fixation_table import field_types
from neurosim.recording.format import BULKY, CONSTANTS, DRIVE, PLANES
from neurosim.recording.version2 import Version2

_JSON = ("parameters", "layout", "layers", "versions")


class Version1(Version2):
    """Reads as `Tables` does."""

    internal = (*Version2.internal, "leaders")

    def read(self, table: str, start: int = 0, stop: int | None = None) -> dict[str, Array]:
        if table in self._described:
            return {name: values[start:stop] for name, values in self._described[table].items()}
        columns = super().read(table, start, stop)
        if table == "competitions/competitors":
            return columns | {"drive": columns["activity"]}
        return self._changes(columns) if table == "changes/index" else columns

    def history(self, row: dict[str, Any]) -> tuple[Doubles, Mask]:
        """The leaders never change, the next take each step's values, the rest are 0."""
        first, leaders, start = row["first_competitor"], row["leaders"], row["start_step"]
        latched = self.read("competitions/competitors", first, first + row["competitors"])["drive"]
        history, updates = np.zeros((row["steps"] + 1, latched.size)), self._updates
        history[0], history[:, :leaders] = latched, latched[:leaders]
        low, high = np.searchsorted(updates["step"], [start, start + row["steps"]], "right")
        for i in low + np.flatnonzero(updates["competition"][low:high] == row["competition"]):
            first, count = updates["first_value"][i], updates["values"][i]
            values = self.read("competitions/values", first, first + count)["value"]
            history[updates["step"][i] - start, leaders : leaders + count] = values
        return history, (history[-1] > 0) & (row["outcome"] == "settled")

    def ranking(self, members: dict[str, Array]) -> Ints:
        """They were stored with the winners first, and keep that order."""
        return np.arange(members["won"].size)

    def _read_header(self) -> tuple[dict[str, Any], dict[str, int]]:
        hdf5 = self.file.hdf5
        header = {key: json.loads(v) if key in _JSON else v for key, v in hdf5.attrs.items()}
        header["fixation_fields"] = field_types(
            Fixation.kinds.get(header["fixation_type"], Fixation)
        )
        groups = dict(sorted(hdf5["signals"].items(), key=lambda item: item[1].attrs["signal"]))
        header["formulas"] = {
            name: json.loads(group.attrs["rule"].replace('"kind": "mean"', '"kind": "pool"'))
            for name, group in groups.items()
            if "rule" in group.attrs
        }
        self._factors = np.array(
            [group.attrs.get("fade", [1])[0] for group in groups.values()], "f4"
        )
        axes = [group[axis] for group in groups.values() for axis in "yx"]

        def joined(parts: Any) -> Array:
            return np.array([value for part in parts for value in part])

        self._described = {
            "signals/index": {
                "name": np.array(list(groups), str),
                "features": np.array([group["feature"].size for group in groups.values()], int),
                "height": np.array([axis.size for axis in axes[::2]], int),
                "width": np.array([axis.size for axis in axes[1::2]], int),
                "gates": np.full(len(groups), ""),
                "listed": np.ones(len(groups), bool),
            },
            "signals/features": {"name": joined(g["feature"].asstr()[:] for g in groups.values())},
            "signals/axes": {"centre": joined(axis[:] for axis in axes)}
            | {
                end: joined(axis.attrs[end] for axis in axes)
                for end in ("first_pixel", "last_pixel")
            },
        }
        self._described["signals/axes"]["centre"].flags.writeable = False
        committed = hdf5["committed"]
        return header, dict(
            zip(committed["table"].asstr()[:], self.file.counts.tolist(), strict=True)
        )

    def _changes(self, index: dict[str, Array]) -> dict[str, Array]:
        """A formula's constants were stored under further signal numbers, and all changes fade."""
        constant, signal = np.divmod(index["signal"], max(self._factors.size, 1))
        return index | {
            "signal": signal,
            "part": np.where(constant, CONSTANTS, DRIVE),
            "factor": self._factors[signal],
            "values": np.diff(index["first_value"], append=self.rows["changes/values"]),
        }

    def _edges(self, table: str) -> Ints:
        if table not in self._pieces:
            size = 1 if table == PLANES else 16384 if table in BULKY else 2**20
            edges = np.append(np.arange(0, self.rows[table], size), self.rows[table])
            self._pieces[table] = edges, np.empty(0)
        return super()._edges(table)

    def _check(self, table: str, piece: int, columns: dict[str, Array]) -> None:
        """There is nothing to check against."""
