"""Recordings of format 2, in which every stimulus is stored whole."""

import numpy as np

from neurosim.core.arrays import Array
from neurosim.recording.tables import Tables


class Version2(Tables):
    """Reads as `Tables` does."""

    def read(self, table: str, start: int = 0, stop: int | None = None) -> dict[str, Array]:
        columns = super().read(table, start, stop)
        return columns | {"runs": np.zeros_like(columns["step"])} if table == "frames" else columns
