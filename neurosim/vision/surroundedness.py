"""Surroundedness: figures are enclosed by contours, whereas ground reaches the image's border."""

import numpy as np

from neurosim.core.arrays import Floats
from neurosim.core.jit import kernel


def barrier_distance(values: Floats) -> Floats:
    """Give the smallest range of values that a path from each pixel to the border must span.

    This is the minimum barrier distance, approximated from above by four raster scans as in
    Zhang et al., "Minimum barrier salient object detection at 80 FPS", ICCV 2015. The scans
    favour one diagonal, so they are also made on the mirror image, and the results averaged.
    """
    return (_scanned(values) + _scanned(values[:, ::-1].copy())[:, ::-1]) / 2


@kernel
def _scanned(values: Floats) -> Floats:
    height, width = values.shape
    highest, lowest = values.copy(), values.copy()
    distance = np.zeros_like(values)
    distance[1:-1, 1:-1] = np.inf
    for step in (1, -1, 1, -1):
        for row in range(1, height - 1):
            y = row if step == 1 else height - 1 - row
            for column in range(1, width - 1):
                x = column if step == 1 else width - 1 - column
                for v, u in ((y - step, x), (y, x - step)):
                    high = max(highest[v, u], values[y, x])
                    low = min(lowest[v, u], values[y, x])
                    if high - low < distance[y, x]:
                        distance[y, x], highest[y, x], lowest[y, x] = high - low, high, low
    return distance
