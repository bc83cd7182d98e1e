"""Who competes in a layer, and with what drive (Teh §3.1.2, §3.2.1)."""

import numpy as np

from neurosim.core.arrays import Doubles, Ints
from neurosim.core.errors import InputError
from neurosim.models.selective_tuning import receptive_fields as rf
from neurosim.models.selective_tuning.census import count_driven
from neurosim.models.selective_tuning.gates import Field
from neurosim.models.selective_tuning.memory import Memory
from neurosim.models.selective_tuning.parameters import TuningParameters
from neurosim.models.selective_tuning.pyramids import Pyramids
from neurosim.models.selective_tuning.search import Competitors, least_kept, search

BOTTOM_THICKNESS = 5  # The edge filters' response to a step is about this wide.
LEAST_THICKNESS = 2  # An oblique strip one unit thick can step off an edge that it runs along.
_FEW = 16  # So few competitors are quicker to simulate than to prune.


class Entry:
    """Finds the competitors.

    Attributes
    ----------
    field
        Who competes. It is "pruned" where the rule lets the leading RFs stand for them all.
    """

    def __init__(self, model: TuningParameters, pyramids: Pyramids, losers: int | None) -> None:
        self._model, self._pyramids, sizes = model, pyramids, pyramids.sizes
        self.thickness = model.thickness or tuple(
            max(LEAST_THICKNESS, round(BOTTOM_THICKNESS * size / sizes[0])) for size in sizes
        )
        if len(self.thickness) != len(sizes):
            raise InputError(
                f"thickness = {self.thickness} needs one value for each of the layers {sizes}"
            )
        band, who = model.winning_band, model.who_competes
        self.field: Field = "pruned" if who == "rfs" and band is not None else who  # type: ignore[assignment]
        self._band, self._losers = band or 0.0, losers if self.field == "pruned" else None
        self._peaks = model.peaks if who == "peaks" else 0
        # Teh's rules settle as fast on a faint pyramid as on any, so those may descend too.
        self._floor = model.min_saliency if band is None or who == "peaks" else 0.0
        self._families: dict[tuple[int, int], tuple[rf.Family, Memory]] = {}
        self._least = [min(pair) for pair in zip(self.thickness, sizes, strict=True)]
        self._used = [self._family(layer, least)[0] for layer, least in enumerate(self._least)]

    def family(self, layer: int) -> rf.Family:
        """Give the RFs that last competed in a layer."""
        return self._used[layer]

    def within(self, layer: int, areas: rf.Boxes, shared: bool) -> Competitors:
        """Give each pyramid's competitors within some areas."""
        drive = self._pyramids.layers[layer].ungated
        # Thinner RFs compete only where none of the usual thickness fits, as in a tiny image.
        for least in range(self._least[layer], 0, -1):
            self._used[layer], memory = self._family(layer, least)
            pruning = self._band, self._losers, self._peaks
            found = search(drive, self._used[layer], areas, shared, *pruning, memory)
            if found.saliency.size:
                break
        if (self._losers or 0) > 1:  # Someone is watching the losers.
            counts = count_driven(drive, self._used[layer], areas, shared)
            return found._replace(entrants=counts[found.rfs[found.bounds[:-1], rf.FEATURE]])
        return found.only(found.saliency >= self._floor) if self._floor else found

    def across(self, layer: int, rfs: Ints, saliency: Doubles) -> Competitors:
        """Give the winners of all the pyramids as one group, with the priors folded in."""
        weighted = self._weighted(layer, rfs, saliency)
        least = 0.0
        if self._losers and self._pyramids.priors.size > 1 and weighted.size > _FEW:
            least = least_kept(weighted, self._band, self._losers)
        keep = (weighted >= least if least else weighted).nonzero()[0]
        bounds, entrants = np.array([0, keep.size]), np.array([np.count_nonzero(weighted)])
        return Competitors(rfs.take(keep, axis=0), weighted[keep], bounds, entrants)

    def drive(self, layer: int, rfs: Ints, weighted: bool) -> Doubles:
        """Give what competitors score now."""
        saliency = rf.saliencies(self._pyramids.layers[layer].ungated, rfs, self.family(layer))
        saliency *= saliency >= self._floor
        return self._weighted(layer, rfs, saliency) if weighted else saliency

    def holds_leader(self, layer: int, rfs: Ints) -> bool:
        """Say whether any competitor overlaps the best RF in the whole of a layer."""
        drive, family = self._pyramids.layers[layer].ungated, self.family(layer)
        best = search(drive, family, rf.whole(drive.shape[1:]), True, 0, None, peaks=1)
        weighted = self._weighted(layer, best.rfs, best.saliency)
        if not weighted.any():
            return False
        leader, own = rf.sheared(best.rfs, family)[weighted.argmax()], rf.sheared(rfs, family)
        meet = (own[:, 1:3] < leader[1:3] + leader[3:]) & (leader[1:3] < own[:, 1:3] + own[:, 3:])
        return bool((meet.all(axis=1) & (own[:, rf.FEATURE] == leader[rf.FEATURE])).any())

    def _weighted(self, layer: int, rfs: Ints, saliency: Doubles) -> Doubles:
        weighted = saliency * self._pyramids.priors.take(rfs[:, rf.FEATURE])
        if layer == 0:
            weighted *= saliency >= self._model.min_saliency
        return weighted

    def _family(self, layer: int, least: int) -> tuple[rf.Family, Memory]:
        if (layer, least) not in self._families:
            orientations = [channel.strip_angle for channel in self._pyramids.channels]
            shape = self._pyramids.layers[layer].shape
            family = rf.family(self._model, orientations, shape[1:], least)
            self._families[layer, least] = family, Memory(shape)
        return self._families[layer, least]
