"""Keeping the salient regions up to date as attention inhibits them (§3.5, §3.6)."""

import numpy as np

from neurosim.core.arrays import Array
from neurosim.models.singular_plural.figures import Box
from neurosim.models.singular_plural.maps import Maps
from neurosim.models.singular_plural.parameters import SCALES, ShapeParameters
from neurosim.models.singular_plural.regions import Inhibition, Region, salient_regions
from neurosim.models.singular_plural.saliency import SaliencyMaps

_FACTS = np.dtype(
    [("place", "i8", 4), ("middle", "i8"), ("rank", "i8", 3), ("contrast", "f8"), ("odds", "f8")]
)


class RegionSet:
    """The regions, in the order in which §3.6 finds them.

    Inhibiting a region can change only those within reach of its box, so only they are found
    again. An intervention has them all found again.

    Attributes
    ----------
    middles, contrasts, odds
        For each region: its pixel nearest its centre, as a flat index; its mean contrast; and its
        mean bias.
    """

    def __init__(self, model: ShapeParameters, maps: Maps) -> None:
        self._model, self._source = model, maps
        network, (_, height, width) = maps.network, maps.ink.shape
        self._ply = network.ply("regions", (2, height, width), features=SCALES)
        self._numbers = np.zeros(self._ply.shape, np.float32)
        self._suppression = network.ply("suppression", (1, height, width), None, ["suppression"])
        self._window: Box = slice(0, height), slice(0, width)
        self._whole, self._inhibited = self._window, np.zeros(0, np.int64)
        self._updated_at, self._count = -2, 0
        self.regions: Array = np.empty(0, object)
        self._facts = np.empty(0, _FACTS)

    def update(self) -> None:
        """Find again the regions that may have changed, and show them and their suppression."""
        if any(ply.disturbed_at > self._updated_at for ply in self._source.plies):
            self.maps = self._source.current()
            self._find(np.ones(len(self.regions), bool), self._whole)
        elif self._inhibited.size:
            top, left, width, height = self._facts["place"].T
            y, x, wide, tall = self._inhibited
            reach = max(self._model.dilation_low, self._model.dilation_high)
            near = (top < y + tall + reach) & (y - reach < top + height)
            near &= (left < x + wide + reach) & (x - reach < left + width)
            rows = slice(int(top[near].min()), int((top + height)[near].max()))
            self._find(near, (rows, slice(int(left[near].min()), int((left + width)[near].max()))))
        self._updated_at, self._inhibited = self._source.network.now, np.zeros(0, np.int64)

    def lift_suppression(self) -> None:
        """Remove the suppression, once a region has been selected."""
        self._suppression.set(0, (0, *self._window), abrupt=False)

    def inhibit(self, region: Region, pixels: Inhibition) -> None:
        """Inhibit pixels of a region's box at each scale, from the next step."""
        inhibition, where = self._source.inhibition, (slice(None), *region.box)
        inhibition.set(lambda old: np.maximum(old, pixels), where, abrupt=False)
        self._inhibited = np.array(_place(region))

    def _find(self, stale: Array, window: Box) -> None:
        """Replace the stale regions, all of which lie in a window."""
        source, within = self._source, (slice(None), *window)
        known = {}
        for region in self.regions[stale]:
            numbers = self._numbers[SCALES.index(region.scale), *region.box]
            known[region.scale, region.rank] = numbers[region.pixels][0]
            numbers[region.pixels] = 0
        maps = SaliencyMaps(*(values[window] for values in self.maps))  # type: ignore[arg-type]
        active = source.master.activation[0][window] > 0
        found = salient_regions(
            maps._replace(high=maps.high & active, low=maps.low & active),
            Inhibition(*source.inhibition.activation[within] > 0),
            self._model,
            kept=self._numbers[within].sum(axis=0) > 0,
        )
        new = [
            each.moved(window[0].start, window[1].start, self._ply.shape[1:])
            for each in found.regions
        ]
        coarse = np.array([False, *(region.scale == "low" for region in new)])[found.suppression]
        # A region that is found again keeps its number, or a photograph's largest would change
        # in the maps, and so in the recording, whenever a speck within it was inhibited.
        labels = np.array([0, *(known.get((each.scale, each.rank), -1) for each in new)], np.int32)
        fresh = labels < 0
        labels[fresh] = self._count + 1 + np.arange(fresh.sum())
        numbers = labels[found.suppression]
        self._numbers[within] += np.array([numbers * ~coarse, numbers * coarse])
        self._ply.set(self._numbers[within], within, abrupt=False)
        self._suppression.set(fresh[found.suppression], (0, *window), abrupt=False)
        self._window, self._count = window, self._count + int(fresh.sum())

        rows = [self._facts_of(region) for region in new]
        facts = np.concatenate([self._facts[~stale], np.array(rows, _FACTS)])
        order = np.lexsort(facts["rank"].T[::-1])
        self.regions = np.concatenate([self.regions[~stale], np.array(new, object)])[order]
        self._facts = facts[order]
        self.middles = np.ascontiguousarray(self._facts["middle"])
        self.contrasts, self.odds = self._facts["contrast"], self._facts["odds"]

    def _facts_of(self, region: Region) -> tuple[object, ...]:
        ink, stretched, bias = (
            ply.activation[0][region.box][region.pixels]
            for ply in (self._source.ink, self._source.stretched, self._source.bias)
        )
        # The maps see every figure as full ink, so a faint one's contrast is scaled back down.
        faintness = (stretched * ink).sum() / (ink * ink).sum() if ink.any() else 1
        y, x = (
            own + span.start for own, span in zip(region.pixels.nonzero(), region.box, strict=True)
        )
        nearest = np.hypot(y - region.y, x - region.x).argmin()
        middle = y[nearest] * self._ply.shape[2] + x[nearest]
        return _place(region), middle, region.rank, region.contrast * faintness, bias.mean()


def _place(region: Region) -> tuple[int, ...]:
    rows, columns = region.box
    return rows.start, columns.start, *region.pixels.shape[::-1]
