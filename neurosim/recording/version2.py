"""Recordings of format 2, which store each stimulus whole and do not count all entrants."""

import numpy as np

from neurosim.core.arrays import Array
from neurosim.recording.tables import Tables


class Version2(Tables):
    """Reads as `Tables` does."""

    def read(self, table: str, start: int = 0, stop: int | None = None) -> dict[str, Array]:
        columns = super().read(table, start, stop)
        if added := {"frames": "runs", "competitions/index": "entrants"}.get(table):
            return columns | {added: np.zeros(len(next(iter(columns.values()))), np.int64)}
        return columns
