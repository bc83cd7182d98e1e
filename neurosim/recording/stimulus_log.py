"""Logging each stimulus: whole, or as the pixels in which it differs from the last whole one."""

import h5py
import numpy as np

from neurosim.core.arrays import Array, Floats
from neurosim.engine import Axis
from neurosim.recording import store
from neurosim.recording.format import PLANES, TABLES
from neurosim.recording.signal_log import runs_of
from neurosim.stimuli.images import fitted, resize

# A stimulus of more pixels than this is stored shrunk, or it would be most of the file.
STIMULUS_PIXELS = 2_500_000
SHRUNK_SIDE = 1024


class StimulusLog:
    """Holds the stimuli that are yet to be written."""

    def __init__(self) -> None:
        self.pending_bytes = self._patched_bytes = 0
        self._whole: Floats = np.empty(0, np.float32)
        self._pending: list[tuple[int, int, Array | None, Floats]] = []

    def add(self, step: int, image: Floats) -> None:
        """Keep a stimulus. It is stored whole once the differences would have paid for that."""
        planes = np.moveaxis(np.atleast_3d(resize(image, _stored_shape(image))), 2, 0).copy()
        if planes.shape == self._whole.shape:
            changed = np.flatnonzero(planes != self._whole)
            runs, values = runs_of(changed), planes.take(changed)
            self._patched_bytes += runs.nbytes + values.nbytes
            if self._patched_bytes < planes.nbytes:
                self._pending.append((step, len(planes), runs, values))
                self.pending_bytes += runs.nbytes + values.nbytes + 400
                return
        self._whole, self._patched_bytes = planes, 0
        self._pending.append((step, len(planes), None, planes))
        self.pending_bytes += planes.nbytes

    def flush(self, file: store.Store) -> None:
        """Append what is pending."""
        pending, self._pending, self.pending_bytes = self._pending, [], 0
        frames = []
        for step, planes, runs, values in pending:
            first_run, first_value = file.rows["changes/runs"], file.rows["changes/values"]
            if runs is None:
                file.append(PLANES, {"image": values})
            else:
                file.append("changes/runs", {"start": runs[:, 0], "length": runs[:, 1]})
                file.append("changes/values", {"value": values})
            count = file.rows["changes/runs"] - first_run
            frames.append((step, file.rows[PLANES] - planes, planes, first_run, count, first_value))
        if frames:
            file.append("frames", dict(zip(TABLES["frames"], np.transpose(frames), strict=True)))


def add_planes(file: h5py.File, image: Floats, pixels: tuple[int, int]) -> None:
    """Lay out the group for stimuli like `image`, which stands for one of so many `pixels`."""
    group, shape = file.create_group(PLANES), _stored_shape(image)
    planes = store.growing(group, "image", "f4", 1, shape)
    planes.dims[0].attach_scale(store.bare_dimension(group, "row"))
    for index, name in enumerate("yx"):
        centres = Axis.over(pixels[index], shape[index]).centre
        planes.dims[index + 1].attach_scale(store.scale(group, name, centres))
    group.attrs.update(NX_class="NXdata", signal="image", axes=[".", "y", "x"])
    file.attrs["default"] = PLANES


def _stored_shape(image: Floats) -> tuple[int, int]:
    height, width = image.shape[:2]
    return fitted(image.shape, SHRUNK_SIDE) if height * width > STIMULUS_PIXELS else (height, width)
