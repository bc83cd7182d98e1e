"""What attention does with a selected region, when it rescales what it gates in.

As in `selection`, number is the scale at which a shape is read.
"""

from collections.abc import Generator

import numpy as np
from scipy import ndimage

from neurosim.core.arrays import Mask
from neurosim.models.singular_plural.figures import gate_on
from neurosim.models.singular_plural.likeness import UNLIKE_ANY
from neurosim.models.singular_plural.regions import Inhibition, Region
from neurosim.models.singular_plural.saliency import SaliencyMaps
from neurosim.models.singular_plural.selection import Look


def attend_rescaled(region: Region, maps: SaliencyMaps) -> Generator[Look, str | None, Inhibition]:
    """Yield each look at a region, be sent the shape that is named, and return what to inhibit."""
    pixels, nothing, centre = region.pixels, np.zeros_like(region.pixels), (region.x, region.y)
    done, broken_up = Inhibition(pixels, pixels), Inhibition(nothing, pixels)

    def gate(figure: Mask) -> Mask:
        return region.gate(gate_on(figure, maps.high[region.box]))

    if region.scale == "high":
        yield Look(gate(region.fine), "high", "singular", *centre)
        return Inhibition(pixels, nothing)

    fragments = pixels & maps.low[region.box] & (maps.ink[region.box] > 0.5)
    whole = yield Look(gate(region.fine | fragments), "low", "singular", *centre)
    if ndimage.label(region.fine)[1] < 2:
        return done

    category = maps.texture[region.box] * region.fine
    members, count = ndimage.label(category > 0)
    odd = category == UNLIKE_ANY
    if count >= 2 and len(np.unique(category[category > 0])) == 1:
        # The members are alike, so the one in the middle stands for them all.
        y, x = np.nonzero(members)
        middle = np.hypot(y - y.mean(), x - x.mean()).argmin()
        if (yield Look(gate(members == members[y[middle], x[middle]]), "high", "plural", *centre)):
            return Inhibition(pixels & ~odd, pixels)
    # Parts that are like no shape are fragments of the one that was named, not things to count.
    return done if whole and odd.any() else broken_up
