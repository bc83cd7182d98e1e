"""People's fixations on an image, sorted into scanpaths as far as the table allows."""

from collections.abc import Sequence
from math import ceil
from statistics import median
from typing import NamedTuple

import numpy as np

from neurosim.analysis.gaze_data import Viewing
from neurosim.analysis.gaze_placement import on_image
from neurosim.core.arrays import Doubles
from neurosim.stimuli.images import as_pixels


class Look(NamedTuple):
    """One observer's fixations on an image in one trial: (n, 3), as x, y and milliseconds.

    The `start`, which the experiment chose, is never scored. It has one row or none.
    """

    subject: str
    start: Doubles
    scored: Doubles


class People(NamedTuple):
    """All the looks at an image of this height and width, and whether each is in order."""

    shape: tuple[int, int]
    ordered: bool
    looks: list[Look]

    @property
    def xy(self) -> Doubles:
        """Every scored fixation, look after look."""
        return np.concatenate([look.scored[:, :2] for look in self.looks])

    @property
    def subjects(self) -> list[str]:
        """Who made each of `xy`."""
        return [look.subject for look in self.looks for _ in look.scored]

    @property
    def median_length(self) -> int:
        """The usual number of scored fixations in a look that has any, rounded up."""
        return ceil(median([len(look.scored) for look in self.looks if len(look.scored)] or [0]))


def why_unordered(viewings: Sequence[Viewing]) -> str | None:
    """Say what keeps a table's fixations from being put in order, if anything does."""
    for name, _, fixations in viewings:
        if "index" not in fixations:
            return "the table has no index column"
        if fixations["index"].isna().any():
            return f"a fixation on {name} has no index"
        if fixations.duplicated(
            fixations.columns.intersection(["subject", "trial", "index"])
        ).any():
            return f"an index repeats on {name}, and no subject or trial column tells whose it is"
    return None


def people_of(viewing: Viewing, ordered: bool) -> People:
    """Sort an image's fixations into looks, leaving out those that lie off it."""
    height, width = as_pixels(viewing.path).shape[:2]
    table = viewing.fixations.sort_values("index") if ordered else viewing.fixations
    rows = table.reindex(columns=["x", "y", "duration_ms"]).to_numpy(float)
    whose = table.reindex(columns=["subject", "trial"], fill_value="").map(str)
    looks = []
    for (subject, _), own in whose.groupby(["subject", "trial"]).indices.items():
        parts = np.split(rows[own], [1 if ordered else 0])
        looks.append(Look(subject, *(xy[on_image(xy[:, :2], (width, height))] for xy in parts)))
    return People((height, width), ordered, looks)
