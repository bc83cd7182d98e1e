"""An animation's running competition."""

from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from neurosim.core.arrays import Floats
from neurosim.recording.reader import Recording
from neurosim.viewer import canvas, panels, raster
from neurosim.viewer.competition import (
    BAND_ALPHA,
    FEW_STEPS,
    NONE_RECORDED,
    WITHIN,
    Chart,
    chart,
)
from neurosim.viewer.packing import evenly
from neurosim.viewer.raster import LINE, Box, Plot

PALE_BAND = (
    "#"
    + bytes(
        round(255 - BAND_ALPHA * (255 - level)) for level in ImageColor.getrgb(canvas.BAND)
    ).hex()
)
_FINER = 2  # Pillow's lines are jagged, so they are drawn larger and then shrunk.


class CompetitionView:
    """Draws the latest competition to have started, in the pyramid given for each step."""

    def __init__(self, recording: Recording, box: Box, pyramids: Mapping[int, int]) -> None:
        self._recording, self._box, self._pyramids = recording, box, pyramids
        self._table = recording.table("competitions")
        self._of_pyramids = panels.has_pyramids(recording)
        self._shown: tuple[int, Image.Image, Plot] | None = None
        self.signals: list[str] = []

    def draw_still(self, frame: Image.Image) -> None:
        """Say so, if there will be nothing to draw."""
        if self._table.empty:
            raster.write(frame, NONE_RECORDED, *self._box.centre, colour=raster.FAINT)

    def draw(self, frame: Image.Image, step: int, values: Mapping[str, Floats]) -> None:
        """Draw one step, with the rest of the competition faint."""
        started = self._table.start_step.to_numpy() < step
        if self._of_pyramids:
            started &= np.isin(self._table.feature.to_numpy(), [-1, self._pyramids[step]])
        if not started.any():
            return
        number = int(self._table.index[np.flatnonzero(started)[-1]])
        if self._shown is None or self._shown[0] != number:
            self._shown = number, *self._whole(chart(self._recording, self._table, number))
        _, whole, plot = self._shown
        frame.paste(plot.until(whole, step), self._box[:2])

    def _whole(self, shown: Chart) -> tuple[Image.Image, Plot]:
        picture, (width, height) = Image.new("RGB", self._box.size, "white"), self._box.size
        for row, line in enumerate(shown.title):
            raster.write(picture, line, width / 2, LINE * (row + 0.5), size=13, width=width)
        entries = [(group.label, group.colour) for group in shown.groups]
        entries += [(WITHIN, PALE_BAND)] if shown.band else []
        top = raster.draw_key(picture, entries, Box(12, 2 * LINE + 2, width, height))
        first, last = shown.steps[[0, -1]]
        margin = 0.03 * (last - first) or 0.5
        box = Box(72, top + 6, width - 12, height - 38)
        plot = Plot(box, (first - margin, last + margin), shown.limits[::-1])
        picture.paste(_curves(shown, plot), box[:2])
        plot.draw_axes(picture, "step", "activity", whole_y=False)
        return picture, plot


def _curves(shown: Chart, plot: Plot) -> Image.Image:
    width, height = (_FINER * side for side in plot.box.size)
    fine, picture = (
        Plot(Box(0, 0, width, height), plot.x, plot.y),
        Image.new("RGB", (width, height), "white"),
    )
    pen = ImageDraw.Draw(picture)
    if shown.band:
        bottom, top = fine.pixels(0, shown.band)[:, 1]
        pen.rectangle((0, top, width, bottom), PALE_BAND)
    kept = evenly(np.arange(shown.steps.size), width)
    for _, colour, curves in shown.groups:
        for points in fine.pixels(shown.steps[kept], curves[:, kept]):
            pen.line(points.ravel().tolist(), colour, 3)
            for point in points.tolist() if kept.size < FEW_STEPS else ():
                pen.circle(point, 5, colour)
    return picture.reduce(_FINER)
