"""Local contrast at two spatial frequencies (§3.1)."""

import numpy as np

from neurosim.arrays import Floats
from neurosim.filters.log import convolve, laplacian_of_gaussian
from neurosim.stimuli.images import luminance


def ink_map(image: Floats, saturation: float = 0) -> Floats:
    """Stretch luminance (eq. 2) so that the background's extreme is 0 and the figures' is 1.

    The background is the extreme nearer to the median of the image's border, so light on dark
    gives the same map as dark on light. A uniform image has no ink. The `saturation` share
    of the range at each end is clipped, since faint noise scrambles histograms with unit bins.
    """
    grey = np.asarray(luminance(image), np.float32)
    darkest, lightest = grey.min(), grey.max()
    if darkest == lightest:
        return np.zeros_like(grey)
    stretched = (grey - darkest) / (lightest - darkest)
    border = np.concatenate([stretched[0], stretched[-1], stretched[:, 0], stretched[:, -1]])
    ink = stretched if np.median(border) < 0.5 else 1 - stretched
    return np.asarray(np.clip((ink - saturation) / (1 - 2 * saturation), 0, 1), np.float32)


def local_contrast(ink: Floats, sigma: float) -> Floats:
    """Compute eq. 6 or 7 as max(0, −LoG ∗ I′) / 128, where I′ = 127 − 255·ink.

    The report's modulus also marks the background beside a figure, which joins neighbouring
    shapes and puts a halo of regions around large ones.
    """
    kernel = laplacian_of_gaussian(sigma)
    contrast = (255 * convolve(ink, kernel) - 127 * float(kernel.sum())) / 128
    return np.maximum(contrast, 0, dtype=np.float32)
