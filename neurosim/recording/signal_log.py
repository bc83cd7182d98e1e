"""Logging each ply as what changed."""

from collections.abc import Sequence

import h5py
import numpy as np

from neurosim.arrays import Array, Floats
from neurosim.engine import Ply, spans
from neurosim.engine.spans import Spans
from neurosim.jit import kernel
from neurosim.recording.store import Store, scale, text

# A whole frame is stored once this many frames' worth has changed, so reading any step is quick.
KEYFRAME_EVERY = 8


class SignalLog:
    """Holds the changes that are yet to be written."""

    def __init__(self, plies: Sequence[Ply]) -> None:
        self._plies = plies
        self._numbers = {ply: number for number, ply in enumerate(plies)}
        self._since_keyframe = [0] * len(plies)
        self._pending: list[tuple[int, int, bool, Array, Floats]] = []
        self.pending_bytes = 0
        for ply in plies:
            if ply.activation.any():
                self.add(ply, spans.everything(ply.shape))

    def describe(self, file: h5py.File) -> None:
        """Add each signal's axes to the layout."""
        signals = file.create_group("signals")
        for number, ply in enumerate(self._plies):
            group = signals.create_group(ply.name)
            group.attrs["signal"] = number
            scale(group, "feature", text(ply.features))
            for name, axis in (("y", ply.y), ("x", ply.x)):
                dataset = scale(group, name, axis.centre)
                dataset.attrs["first_pixel"], dataset.attrs["last_pixel"] = axis.first, axis.last

    def add(self, ply: Ply, changed: Spans) -> None:
        """Note a ply's new values."""
        number = self._numbers.get(ply)
        if number is None:
            return
        size = ply.activation.size
        if self._since_keyframe[number] >= KEYFRAME_EVERY * size:
            changed = spans.everything(ply.shape)
        runs, values = _runs(ply.activation, changed)
        keyframe = values.size == size
        # Each change also costs the reader about as much as a few thousand values do.
        cost = values.size + 2048
        self._since_keyframe[number] = 0 if keyframe else self._since_keyframe[number] + cost
        self._pending.append((ply.network.now, number, keyframe, runs, values))
        self.pending_bytes += values.nbytes + runs.nbytes

    def flush(self, store: Store) -> None:
        """Append what is pending."""
        if not self._pending:
            return
        step, signal, keyframe, runs, values = zip(*self._pending, strict=True)
        self._pending, self.pending_bytes = [], 0
        run_counts, value_counts = np.array([[len(part) for part in runs], list(map(len, values))])
        index = {
            "step": step,
            "signal": signal,
            "keyframe": keyframe,
            "first_run": store.rows["changes/runs"] + np.cumsum(run_counts) - run_counts,
            "runs": run_counts,
            "first_value": store.rows["changes/values"] + np.cumsum(value_counts) - value_counts,
        }
        start, length = np.concatenate(runs).T
        store.append("changes/runs", {"start": start, "length": length})
        store.append("changes/values", {"value": np.concatenate(values)})
        store.append("changes/index", index)


@kernel
def _runs(activation: Floats, changed: Spans) -> tuple[Array, Floats]:
    """Turn spans into runs of the flattened array, joining those that touch."""
    rows, width = changed.reshape(-1, 2), activation.shape[2]
    count = total = 0
    for row in range(rows.shape[0]):
        count += rows[row, 1] > 0
        total += rows[row, 1] - rows[row, 0]
    runs, values = np.empty((count, 2), np.int32), np.empty(total, np.float32)
    flat = activation.reshape(-1)
    count = total = 0
    for row in range(rows.shape[0]):
        start, length = row * width + rows[row, 0], rows[row, 1] - rows[row, 0]
        if length:
            if count and runs[count - 1, 0] + runs[count - 1, 1] == start:
                runs[count - 1, 1] += length
            else:
                runs[count, 0], runs[count, 1] = start, length
                count += 1
            source, target = flat[start:], values[total:]
            for x in range(length):
                target[x] = source[x]
            total += length
    return runs[:count], values
