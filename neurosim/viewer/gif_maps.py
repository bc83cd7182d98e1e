"""An animation's maps, in which the losers fade."""

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from PIL import Image

from neurosim.core.arrays import Array, Floats
from neurosim.recording.reader import Recording
from neurosim.viewer import canvas, panels, raster
from neurosim.viewer.packing import evenly
from neurosim.viewer.raster import LINE, Box

MOST_MAPS, GAP = 3, 12
SCALE = colormaps["cividis"](np.linspace(0, 1, 48), bytes=True)[:, :3]


def map_views(recording: Recording, box: Box, pyramids: Mapping[int, int]) -> list["MapView"]:
    """Put the most telling maps side by side. `pyramids` gives the one to show at each step."""
    title, group = next(iter(panels.groups(recording).items()), ("", []))
    maps = [panel for panel in group if recording.stored(panel.signal).shape[1:] != (1, 1)]
    followed = title == panels.PYRAMID
    chosen = [maps[i] for i in evenly(np.arange(len(maps)), MOST_MAPS)] if followed else maps
    lefts = np.linspace(box.left, box.right + GAP, len(chosen[:MOST_MAPS]) + 1).astype(int).tolist()
    return [
        MapView(recording, panel, box._replace(left=left, right=after - GAP), pyramids, followed)
        for panel, left, after in zip(chosen, lefts, lefts[1:], strict=False)
    ]


class MapView:
    """Draws one map, on one colour scale throughout. `signals` names what `draw` needs."""

    def __init__(
        self,
        recording: Recording,
        panel: panels.Panel,
        box: Box,
        pyramids: Mapping[int, int],
        followed: bool,
    ) -> None:
        self._signal, self._box = recording.stored(panel.signal), box
        self._feature, self._pyramids = panel.feature, pyramids if followed else None
        self._zone = panels.zones(recording).get(panel.signal)
        self.signals = list(filter(None, [panel.signal, self._zone]))
        x, y = canvas.borders(self._signal)
        room = box._replace(top=box.top + LINE + 4, bottom=box.bottom - LINE - 4)
        self._map = room.fitted(np.ptp(x), np.ptp(y))
        extremes = [(0, 0)]
        for step, flat in zip(pyramids, self._signal.replay(np.array([*pyramids])), strict=True):
            state = flat.reshape(self._signal.shape)
            shown = state[self._chosen(step, state)]
            extremes.append((shown.min(), shown.max()))
        self._low, self._high = float(np.min(extremes)), float(np.max(extremes)) or 1

    def draw_still(self, frame: Image.Image) -> None:
        """Draw the colour bar."""
        y, x = self._map.bottom + 13, round(self._box.centre[0])
        ramp = np.tile(np.linspace(self._low, self._high, 60), (8, 1))
        frame.paste(self._coloured(ramp), (x - 30, y - 3))
        raster.write(frame, f"{self._low:.2g}", x - 34, y, align=1, size=11, colour=raster.FAINT)
        raster.write(frame, f"{self._high:.2g}", x + 34, y, align=0, size=11, colour=raster.FAINT)

    def draw(self, frame: Image.Image, step: int, values: Mapping[str, Floats]) -> None:
        """Draw one step."""
        signal, state = self._signal, values[self._signal.name]
        feature = self._chosen(step, state)
        frame.paste(self._coloured(raster.resized(state[feature], self._map)), self._map[:2])
        if self._zone:
            raster.draw_zones(frame, values[self._zone][feature], self._map)
        title = signal.name + (f", {signal.features[feature]}" if len(state) > 1 else "")
        x, y = self._box.centre[0], self._map.top - 13
        raster.write(frame, title, x, y, size=13, width=self._box.size[0])

    def _chosen(self, step: int, state: Floats) -> int:
        if self._feature is not None:
            return self._feature
        return self._pyramids[step] if self._pyramids else int(state.max(axis=(1, 2)).argmax())

    def _coloured(self, values: Array) -> Image.Image:
        shares = ((values - self._low) / (self._high - self._low)).clip(0, 1)
        picture = Image.fromarray(np.rint(shares * (len(SCALE) - 1)).astype(np.uint8))
        picture.putpalette(SCALE.tobytes())
        return picture
