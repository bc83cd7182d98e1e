"""The sizes of saccades and the durations of fixations, pooled over images."""

from collections import defaultdict

import numpy as np
from scipy.stats import wasserstein_distance

from neurosim.core.arrays import Doubles

SHORT_SACCADE = 2.5
"""A saccade of fewer degrees than this counts as short."""


class Movements:
    """Gathers scanpaths by who made them. Amplitudes are in `unit`: `deg` or `px`."""

    def __init__(self, unit: str) -> None:
        self._amplitude = f"amplitude_{unit}"
        self._values: dict[str, dict[str, list[float]]] = {
            kind: defaultdict(list) for kind in (self._amplitude, "duration_ms")
        }

    def add(self, who: str, fixations: Doubles, scale: Doubles | None) -> None:
        """Take (n, 3) fixations, and the pixels in a unit across and down if they are in order."""
        durations = fixations[:, 2]
        self._values["duration_ms"][who] += durations[~np.isnan(durations)].tolist()
        if scale is not None:
            saccades = np.diff(fixations[:, :2], axis=0) / scale
            self._values[self._amplitude][who] += np.hypot(*saccades.T).tolist()

    def against(self, people: "Movements") -> dict[str, float]:
        """Give the medians, the share of short saccades, and the distances from people's values.

        Against themselves, each person is compared with the rest, and the distances are averaged.
        """
        row = {}
        for kind, own in self._values.items():
            if not len(values := self._pooled(kind)):
                continue
            row[f"median_{kind}"] = float(np.median(values))
            if kind == "amplitude_deg":
                row["short_saccades"] = float(np.mean(values < SHORT_SACCADE))
            distances = [
                wasserstein_distance(mine, theirs)
                for who, mine in own.items()
                if mine and len(theirs := people._pooled(kind, who if people is self else None))
            ]
            if distances:
                row[f"wasserstein_{kind}"] = float(np.mean(distances))
        return row

    def _pooled(self, kind: str, without: str | None = None) -> Doubles:
        parts = [values for who, values in self._values[kind].items() if who != without]
        return np.concatenate([[], *parts])
