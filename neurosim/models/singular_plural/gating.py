"""Spatial and scale gating (§4): what reaches the classifier's input ply."""

import numpy as np

from neurosim.core.arrays import Array, Floats, Mask
from neurosim.models.singular_plural.classifier import RETINA, ply_shapes
from neurosim.models.singular_plural.parameters import Scale
from neurosim.models.singular_plural.zoom import Window, window_on, zoomed
from neurosim.stimuli.shapes import bounds
from neurosim.vision.gabor import line_filter
from neurosim.vision.log import convolve

FEATURES = ("luminance", "line 0°", "line 45°", "line 90°", "line 135°")
_LINE_FILTERS = np.stack([line_filter(orientation) for orientation in (0, 45, 90, 135)])


def scale_gate(retina: Array, scale: Scale) -> Floats:
    """Turn ink, (..., 31, 31), into the input ply, with the other scale's features gated off."""
    ply = np.zeros((*retina.shape[:-2], *ply_shapes()[0]), np.float32)
    if scale == "high":
        ply[..., 0, :, :] = retina
    else:
        ply[..., 1:, :, :] = convolve(retina[..., None, :, :], _LINE_FILTERS)
    return ply


def window_for(ink: Floats, gate: Mask, rescaled: bool) -> Window | None:
    """Give the square of the image that the input ply looks at, centred on the gated ink.

    There is none if the gate passes no ink, or more than fits the ply without rescaling.
    """
    gated = ink * gate
    figure = gated > gated.max() / 2
    if not figure.any():
        return None
    if rescaled:
        return window_on(gated)
    rows, columns = bounds(figure)
    if max(figure[rows, columns].shape) > RETINA:
        return None
    return Window(_centre_on(rows), _centre_on(columns), RETINA)


def input_ply(ink: Floats, gate: Mask, scale: Scale, rescaled: bool = False) -> Floats:
    """Gate an ink map by space (eq. 23) and by scale into the 5×31×31 input ply.

    Ink that does not fit leaves the ply blank, since a cropped shape can pass for another.
    """
    retina, window = np.zeros((RETINA, RETINA), np.float32), window_for(ink, gate, rescaled)
    if window and rescaled:
        retina = zoomed(ink * gate, RETINA)
    elif window:
        top, left = int(window.top), int(window.left)
        seen = np.s_[max(top, 0) : top + RETINA, max(left, 0) : left + RETINA]
        gated = ink[seen] * gate[seen]
        # The classifier knows only full ink, and a grey shape is the same shape.
        retina[max(-top, 0) :, max(-left, 0) :][: len(gated), : gated.shape[1]] = (
            gated / gated.max()
        )
    return scale_gate(retina, scale)


def open_gate(gate: Mask, rescaled: bool = False) -> Mask:
    """Widen a gate to the whole 31×31 field around it, as if there were no spatial gating."""
    top, left = (_centre_on(span) for span in bounds(gate))
    field = gate.copy() if rescaled else np.zeros_like(gate)
    field[max(top, 0) : top + RETINA, max(left, 0) : left + RETINA] = True
    return field


def _centre_on(span: slice) -> int:
    return int(span.start + span.stop - RETINA) // 2
