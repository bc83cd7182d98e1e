"""An animation's views of a trial: its items on the display, and the evidence about them."""

from collections.abc import Mapping

from PIL import Image, ImageDraw

from neurosim.core.arrays import Floats
from neurosim.recording.reader import Recording
from neurosim.recording.trial import RecordedTrial
from neurosim.viewer import canvas, raster
from neurosim.viewer import trial as shared
from neurosim.viewer.gif_image import INHIBITED, ImageView
from neurosim.viewer.raster import LINE, Box, Plot

_WIDEST_RING, _BADGE = 4, 8


class ItemsView(ImageView):
    """Draws the display, with rings round the items that are attended or inhibited."""

    def __init__(self, recording: Recording, box: Box, trial: RecordedTrial) -> None:
        super().__init__(recording, box)
        self._trial, self.signals = trial, ["inhibition"]
        zoom = self._plot.box.size[0] / recording.image_shape[1]
        self._radius = zoom * shared.ring_radius(recording)

    def _key(self) -> list[tuple[str, str]]:
        return [("attended", canvas.WINNER), ("inhibition of return", INHIBITED)]

    def _mark(self, picture: Image.Image, step: int, values: Mapping[str, Floats]) -> str:
        pen, trial = ImageDraw.Draw(picture), self._trial
        attended = {
            look.item
            for look in trial.looks
            if look.won and look.start <= step and (step <= look.stop or look.fate == "accepted")
        }
        for number, item in enumerate(trial.items):
            x, y = self._plot.pixels(item.x, item.y) - self._plot.box[:2]
            inhibition = values["inhibition"][0, item.row, item.column].clip(0, 1)
            if width := round(_WIDEST_RING * inhibition):
                pen.circle((x, y), self._radius + width, outline=INHIBITED, width=width)
            if number in attended:
                pen.circle((x, y), self._radius, outline=canvas.WINNER, width=3)
            away = 0.9 * self._radius
            corner = [each - away if each > away + _BADGE else each + away for each in (x, y)]
            pen.circle(corner, _BADGE, "white")
            raster.write(picture, item.name, *corner)
        return ""


class EvidenceView:
    """Draws the evidence so far, with the rest faint."""

    def __init__(self, recording: Recording, box: Box, trial: RecordedTrial) -> None:
        self._box, self._trial = box, trial
        self.signals: list[str] = []
        self._whole, (width, height) = Image.new("RGB", box.size, "white"), box.size
        labels = [f"for “{name}”" for name in trial.targets]
        key = zip(labels, shared.colours(trial), strict=True)
        top = raster.draw_key(self._whole, key, Box(72, 0, width, height))
        room = Box(72, top + LINE, width - 12, height - 42)
        self._plot = Plot(room, shared.time_span(recording, trial), shared.EVIDENCE_LIMITS[::-1])
        self._plot.draw_axes(self._whole, shared.TIME, "evidence", whole_y=True)
        self._draw_marks()
        self._draw_looks()

    def draw_still(self, frame: Image.Image) -> None:
        """Draw nothing, since the present step moves over it all."""

    def draw(self, frame: Image.Image, step: int, values: Mapping[str, Floats]) -> None:
        """Draw one step."""
        frame.paste(self._plot.until(self._whole, self._trial.ms(step)), self._box[:2])

    def _draw_marks(self) -> None:
        pen, plot = ImageDraw.Draw(self._whole), self._plot
        for bound, name in enumerate(("reject", "accept")):
            y = plot.pixels(0, bound)[1]
            pen.line((plot.box.left, y, plot.box.right, y), raster.RULE)
            raster.write(self._whole, name, plot.box.left - 20, y, align=1)
        for time, name in shared.moments(self._trial):
            x = plot.pixels(time, 0)[0]
            pen.line((x, plot.box.top, x, plot.box.bottom), raster.FAINT)
            raster.write(self._whole, name, x, plot.box.top - 9, align=x > plot.box.centre[0])

    def _draw_looks(self) -> None:
        pen, plot, trial = ImageDraw.Draw(self._whole), self._plot, self._trial
        for look in trial.looks:
            when = shared.times(trial, look)
            for curve, colour in zip(look.evidence.T, shared.colours(trial), strict=True):
                pen.line(plot.pixels(when, curve).ravel().tolist(), colour, 2)
        for step, height, name in shared.letters(trial):
            raster.write(self._whole, name, *plot.pixels(trial.ms(step), height), size=11)
