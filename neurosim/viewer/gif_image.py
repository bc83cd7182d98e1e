"""An animation's left half: the stimulus, the beam on it, inhibition, and the scanpath."""

from bisect import bisect_right
from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw

from neurosim.core.arrays import Array, Floats
from neurosim.recording.reader import Recording
from neurosim.viewer import badges, canvas, panels, raster
from neurosim.viewer.lettering import stencil
from neurosim.viewer.packing import evenly
from neurosim.viewer.raster import LINE, SMALL, Box, Plot

MOST_IN_PATH, MOST_SAMPLED, WIDEST_BADGE = 20, 6, 160
INHIBITED, SHADE = "#5C3B9C", "#808080"
INHIBITED_ALPHA, SHADE_ALPHA = 0.65, 0.5


class ImageView:
    """Draws the stimulus. `signals` names what `draw` needs."""

    def __init__(self, recording: Recording, box: Box) -> None:
        self._recording, self._box = recording, box
        self._onsets: list[int] = recording.table("frames").step.tolist()
        self._range = panels.screen_range(recording)
        self._ends = [each.end_step for each in recording.fixations]
        recorded, zones = recording.signals, [*panels.zones(recording).values()]
        # Each zone's gate, from the bottom layer up.
        self._beam = {zone: zone.replace("zone", "gate") for zone in reversed(zones)}
        self._veils = [name for name in ("inhibition", "suppression") if name in recorded]
        wanted = *zones, *self._beam.values(), *self._veils, "gate"
        self.signals = [name for name in wanted if name in recorded]
        height, width = recording.image_shape
        room = Box(box.left + 54, box.top + 2 * LINE + 10, box.right, box.bottom - 38 - LINE)
        self._plot = Plot(room.fitted(width, height), (-0.5, width - 0.5), (-0.5, height - 0.5))
        self._shown, self._stimulus = 0, self._picture(self._onsets[0])
        self._done, self._path = 0, (Image.new("RGBA", self._plot.box.size), "")

    def colours(self, steps: list[int]) -> Image.Image:
        """Give a sample of what the stimulus looks like at these steps, bare and covered."""
        onsets = np.unique([self._onsets[max(self._frame(step), 0)] for step in steps])
        samples = []
        for onset in evenly(onsets, MOST_SAMPLED).tolist():
            bare = self._picture(onset).resize((96, 96), Image.Resampling.NEAREST)
            shaded = Image.blend(bare, Image.new("RGB", bare.size, SHADE), SHADE_ALPHA)
            veiled = Image.blend(bare, Image.new("RGB", bare.size, INHIBITED), INHIBITED_ALPHA)
            samples += [np.asarray(bare), np.asarray(shaded), np.asarray(veiled)[::4]]
        return Image.fromarray(np.vstack(samples))

    def draw_still(self, frame: Image.Image) -> None:
        """Draw the key and the axes."""
        raster.draw_key(frame, self._key(), self._box._replace(left=self._box.left + 30))
        self._plot.draw_axes(frame, "x (px)", "y (px)", whole_y=True)

    def _key(self) -> list[tuple[str, str]]:
        gated = "gate" in self.signals
        entries = (
            ("pass zone", canvas.WINNER, self._beam),
            ("inhibit zone", raster.COMPETING, self._beam),
            ("open gate", canvas.WINNER, gated),
            ("fixations", canvas.BAND, self._ends),
            ("inhibition of return", INHIBITED, self._veils),
            ("lost, or outside the beam", SHADE, self._beam),
            ("outside the gate", SHADE, gated),
        )
        return [(label, colour) for label, colour, present in entries if present]

    def draw(self, frame: Image.Image, step: int, values: Mapping[str, Floats]) -> None:
        """Draw one step."""
        shown, box = self._frame(step), self._plot.box
        if shown < 0:
            return
        if shown != self._shown:
            self._shown, self._stimulus = shown, self._picture(step)
        picture = self._stimulus.copy()
        omissions = self._mark(picture, step, values)
        frame.paste(picture, box[:2])
        raster.write(frame, omissions, self._box.right, box.bottom + 48, align=1)

    def _mark(self, picture: Image.Image, step: int, values: Mapping[str, Floats]) -> str:
        """Draw what attention does and has done, and say what is left out."""
        if (done := bisect_right(self._ends, step)) != self._done:
            self._done, self._path = done, self._scanpath(done)
        self._draw_attention(picture, values)
        path, omissions = self._path
        picture.paste(path, mask=path)
        return omissions

    def _frame(self, step: int) -> int:
        return bisect_right(self._onsets, step) - 1

    def _picture(self, step: int) -> Image.Image:
        levels = 255 * panels.on_screen(self._recording.stimulus(step), *self._range)
        picture, size = Image.fromarray(levels.round().astype(np.uint8)), self._plot.box.size
        shrinks = picture.width > size[0]
        return picture.resize(size, Image.Resampling.LANCZOS if shrinks else Image.Resampling.BOX)

    def _draw_attention(self, picture: Image.Image, values: Mapping[str, Floats]) -> None:
        zone = next((name for name in self._beam if values[name].any()), None)
        gated = "gate" in values and values["gate"].any()
        if zone:
            passed = (values[zone] > 0) * values.get(self._beam[zone], np.float32(1))
            self._shade(picture, zone, passed.max(axis=0))
        elif gated:
            self._shade(picture, "gate", values["gate"].max(axis=0))
        for name in self._veils:
            box = self._extent(name)
            amount = raster.resized(values[name].max(axis=0), box)
            picture.paste(INHIBITED, box[:2], _opacity(amount, INHIBITED_ALPHA))
        if zone:
            raster.draw_zones(picture, values[zone].max(axis=0), self._extent(zone))
        elif gated:
            opened = values["gate"].max(axis=0) > 0
            raster.draw_ring(picture, opened, self._extent("gate"), canvas.WINNER)

    def _shade(self, picture: Image.Image, name: str, passed: Array) -> None:
        """Grey the picture in so far as it is not passed, and wholly beyond the signal's edge."""
        box, shade = self._extent(name), Image.new("L", picture.size, round(255 * SHADE_ALPHA))
        shade.paste(_opacity(1 - raster.resized(passed, box), SHADE_ALPHA), box[:2])
        picture.paste(SHADE, mask=shade)

    def _extent(self, name: str) -> Box:
        """Give the part of the picture that a signal covers."""
        x, y = canvas.borders(self._recording.stored(name))
        first, last = self._plot.pixels(x[[0, -1]], y[[0, -1]]) - self._plot.box[:2]
        corners = np.rint([*first, *np.maximum(last, first + 2)])
        return Box(*corners.astype(int).tolist())

    def _scanpath(self, done: int) -> tuple[Image.Image, str]:
        """Draw the latest fixations on a clear sheet, and say what is left out."""
        size = self._plot.box.size
        if done == 0:
            return Image.new("RGBA", size), ""
        path = self._recording.fixations[:done][::-1][:MOST_IN_PATH]
        labels = [str(done - 1 - age) for age in range(len(path))]
        if noun := getattr(path[0], "noun", None):
            labels[0] += f": {noun}"
        points = self._plot.pixels([each.x for each in path], [each.y for each in path])
        points -= self._plot.box[:2]
        widths = [min(stencil(label, SMALL).width, WIDEST_BADGE) for label in labels]
        sizes = np.c_[np.add(widths, 8), np.full(len(path), LINE)]
        above = np.full(len(path), -np.pi / 2)
        gap = 1.5 if "gate" in self.signals else 0  # So as not to hide the shape in the gate.
        centres = badges.place(points, sizes, above, np.array([(0, 0), size]), gap)
        placed = np.flatnonzero(np.isfinite(centres[:, 0]))
        fine = Image.new("RGBA", (2 * size[0], 2 * size[1]))
        pen = ImageDraw.Draw(fine)
        pen.line((2 * points).ravel().tolist(), canvas.BAND, 3)
        for index in placed:
            pen.line([*2 * points[index], *2 * centres[index]], raster.INK, 2)
        for point in points:
            pen.circle((2 * point).tolist(), 6, canvas.BAND)
        for centre, extent in zip(2 * centres[placed], sizes[placed] - 2, strict=True):
            pen.rounded_rectangle([*centre - extent, *centre + extent], 8, "white", raster.FAINT, 2)
        sheet = fine.reduce(2)
        for index in placed:
            raster.write(sheet, labels[index], *centres[index], width=WIDEST_BADGE)
        older = f"the latest {len(path)} of {done} fixations" if done > len(path) else ""
        return sheet, "; ".join(filter(None, [older, badges.left_out(centres)]))


def _opacity(amount: Array, alpha: float) -> Image.Image:
    return Image.fromarray((255 * alpha * amount.clip(0, 1)).round().astype(np.uint8))
