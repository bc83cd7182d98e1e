"""A run as an animated GIF: the image, the main maps, and the running competition."""

from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.text import Text
from PIL import Image
from tqdm import tqdm

from neurosim.core.errors import InputError
from neurosim.core.files import PathLike
from neurosim.recording.reader import Recording
from neurosim.viewer import canvas, panels
from neurosim.viewer.competition import plot_competition
from neurosim.viewer.lettering import make_legible
from neurosim.viewer.packing import evenly

FRAMES, MOST_FRAMES, MOST_MAPS, MOST_IN_PATH = 120, 1000, 3, 20
FRAME_MS, PAUSE_MS = 120, 900
COMPETING, INHIBITED = "#56B4E9", (0.36, 0.23, 0.61)


def animate(
    recording: Recording,
    path: PathLike,
    fixation: int | None = None,
    frames: int = FRAMES,
    force: bool = False,
) -> None:
    """Write a GIF of a run, or of one fixation, in at most `frames` frames.

    Where there are more steps than that, those that complete a fixation are kept first.
    """
    if Path(path).suffix.lower() != ".gif":
        raise InputError(f"cannot write an animation as {path}; end the name in .gif")
    if not 2 <= frames <= MOST_FRAMES:
        raise InputError(f"frames must be from 2 to {MOST_FRAMES}, not {frames}")
    whole = range(recording.first_step, recording.steps + 1)
    span = np.array(whole if fixation is None else recording.fixation_steps(fixation))
    ends = np.intersect1d(span, [each.end_step for each in recording.fixations]).astype(np.int64)
    kept = np.union1d(evenly(ends, frames - 1), span[-1:])
    steps = np.union1d(kept, evenly(np.setdiff1d(span, kept), frames - kept.size)).tolist()
    with recording.writing(path, force) as draft:
        stage = _Stage(recording, steps)
        # One palette for all the frames lets each be stored as what changed.
        samples = [np.asarray(stage.draw(step)) for step in evenly(np.array(steps), 6).tolist()]
        palette = Image.fromarray(np.vstack(samples)).quantize(255, Image.Quantize.MAXCOVERAGE)
        first, *rest = (
            stage.draw(step).quantize(palette=palette, dither=Image.Dither.NONE)
            for step in tqdm(steps, unit="frame", delay=2, disable=None)
        )
        pauses = kept if 4 * kept.size < len(steps) else kept[-1:]
        times = [PAUSE_MS if step in pauses else FRAME_MS for step in steps]
        first.save(draft, save_all=True, append_images=rest, duration=times, loop=0)


class _Stage:
    """One figure. Its axes are drawn once, and each frame adds only what moves."""

    def __init__(self, recording: Recording, steps: list[int]) -> None:
        self._recording, self._zones = recording, panels.zones(recording)
        self._ends = [each.end_step for each in recording.fixations]
        self._pyramids = panels.pyramids(recording)
        self._of_pyramids = panels.PYRAMID in panels.groups(recording)
        self._stages, self._competitions = (
            recording.table("steps").stage.map(panels.phase),
            recording.table("competitions"),
        )
        self._figure = figure = canvas.figure(8.4, 4.4)
        self._canvas: Any = FigureCanvasAgg(figure)
        self._title = figure.suptitle("Step", fontweight="bold", parse_math=False, animated=True)
        halves = figure.add_gridspec(1, 2, width_ratios=[1, 1.35])
        grid = halves[1].subgridspec(2, 1, height_ratios=[1, 1.15])
        self._image = figure.add_subplot(halves[0])
        self._range = panels.screen_range(recording) if recording.count("frames") else None
        if self._range:
            canvas.image_axes(self._image, recording)
            self._image.set(aspect="equal", autoscale_on=False)
            self._add_key()
        else:
            canvas.say(self._image, "No stimulus was recorded.")
        shown = self._chosen_panels()
        row = grid[0].subgridspec(1, max(len(shown), 1))
        self._maps = {
            p: self._add_map(figure.add_subplot(row[i]), p, steps) for i, p in enumerate(shown)
        }
        self._curves, self._competition = figure.add_subplot(grid[1]), -1
        self._curves.set(xlabel="step", ylabel="activity", ylim=(0, 0.125), title="\n")
        for ax in figure.axes:
            _shrink_text(ax)
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        self._backdrop: object = None

    def _add_key(self) -> None:
        signals = self._recording.signals
        keys = [
            Patch(color=colour, label=label)
            for label, colour, present in (
                ("inhibit zone", COMPETING, self._zones),
                ("pass zone", canvas.WINNER, self._zones),
                ("open gate", canvas.WINNER, "gate" in signals),
                ("inhibited", INHIBITED, "inhibition" in signals),
            )
            if present
        ]
        if keys:
            place: dict[str, Any] = {
                "loc": "lower center",
                "bbox_to_anchor": (0.5, 1),
                "frameon": False,
            }
            self._image.legend(handles=keys, ncols=3, fontsize=8, handlelength=1, **place)

    def _chosen_panels(self) -> list[panels.Panel]:
        group = next(iter(panels.groups(self._recording).values()), [])
        maps = [p for p in group if self._recording.stored(p.signal).shape[1:] != (1, 1)]
        if self._of_pyramids:
            return [maps[i] for i in evenly(np.arange(len(maps)), MOST_MAPS)]
        return maps[:MOST_MAPS]

    def _add_map(self, ax: Axes, panel: panels.Panel, steps: list[int]) -> AxesImage:
        signal = self._recording.stored(panel.signal)
        extremes = [(0, 0), *((each.min(), each.max()) for each in signal.replay(np.array(steps)))]
        x, y = canvas.borders(signal)
        shown = ax.imshow([[0]], "cividis", extent=(x[0], x[-1], y[-1], y[0]), animated=True)
        shown.set(clim=(np.min(extremes), np.max(extremes) or 1), interpolation="nearest")
        ax.set(xticks=[], yticks=[], title=panel.signal)
        ax.title.set(animated=True, parse_math=False)
        return shown

    def draw(self, step: int) -> Image.Image:
        """Render one step."""
        fixation = bisect_left(self._ends, step)
        pyramid = self._pyramids[min(fixation, len(self._pyramids) - 1)] if self._pyramids else 0
        self._draw_backdrop(step, pyramid)
        self._title.set_text(" · ".join(filter(None, [f"Step {step}", self._stages[step]])))
        still = {artist for ax in self._figure.axes for artist in ax.get_children()}
        moving: list[Artist] = [self._title]
        for panel, shown in self._maps.items():
            self._draw_map(panel, shown, step, pyramid)
            moving += [shown, shown.axes.title]
        if self._range:
            self._draw_image(step, *self._range)
        if self._competition >= 0:
            start, end = self._curves.get_xlim()
            if start <= step <= end:
                self._curves.axvspan(step, end, color="white", alpha=0.8, lw=0)
                self._curves.axvline(step, color="0.1", lw=1)
        added = [a for ax in self._figure.axes for a in ax.get_children() if a not in still]
        on_top = [*self._image.spines.values(), self._curves.get_legend()]
        make_legible(artist for artist in moving if isinstance(artist, Text))
        for artist in [*moving, *added, *filter(None, on_top)]:
            self._figure.draw_artist(artist)
        for artist in added:
            artist.remove()
        return Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")

    def _draw_backdrop(self, step: int, pyramid: int) -> None:
        """Draw all that is still, which changes only when another competition starts."""
        table = self._competitions[self._competitions.start_step < step]
        if panels.has_pyramids(self._recording):
            table = table[table.feature.isin([-1, pyramid])]
        competition = int(table.index[-1]) if len(table) else -1
        if self._backdrop is not None and competition == self._competition:
            self._canvas.restore_region(self._backdrop)
            return
        self._competition = competition
        self._curves.clear()
        self._curves.set_axis_off()
        if competition >= 0:
            self._curves.set_axis_on()
            plot_competition(self._recording, competition, self._curves).set_autoscale_on(False)
            _shrink_text(self._curves)
        self._canvas.draw()
        self._backdrop = self._canvas.copy_from_bbox(self._figure.bbox)

    def _draw_map(self, panel: panels.Panel, shown: AxesImage, step: int, pyramid: int) -> None:
        signal = self._recording.stored(panel.signal)
        values, feature = signal.at(step), panel.feature
        if feature is None:
            strongest = int(values.max(axis=(1, 2)).argmax())
            feature = pyramid if self._of_pyramids else strongest
        shown.set_data(values[feature])
        name = f", {signal.features[feature]}" if len(values) > 1 else ""
        shown.axes.title.set_text(panel.signal + name)
        if panel.signal in self._zones:
            self._draw_zone(shown.axes, self._zones[panel.signal], step, feature)

    def _draw_zone(self, ax: Axes, name: str, step: int, feature: int | None = None) -> bool:
        signal = self._recording.stored(name)
        zone = signal.at(step).max(axis=0) if feature is None else signal.at(step)[feature]
        canvas.outline(ax, signal, zone > 0, COMPETING, 0.9)
        canvas.outline(ax, signal, zone > 1, canvas.WINNER, 1.5)
        return bool(zone.any())

    def _draw_image(self, step: int, low: float, high: float) -> None:
        ax, recording = self._image, self._recording
        height, width = recording.image_shape
        extent = -0.5, width - 0.5, height - 0.5, -0.5
        ax.imshow(panels.on_screen(recording.stimulus(step), low, high), extent=extent)
        for name in sorted({"inhibition", "suppression"}.intersection(recording.signals)):
            amount = recording.stored(name).at(step).max(axis=0).clip(0, 1)
            veil = np.dstack([np.broadcast_to(INHIBITED, (*amount.shape, 3)), 0.65 * amount])
            ax.imshow(veil, extent=extent)
        for name in reversed(self._zones.values()):
            if self._draw_zone(ax, name, step):
                break
        if "gate" in recording.signals:
            gate = recording.stored("gate")
            canvas.outline(ax, gate, gate.at(step).max(axis=0) > 0, canvas.WINNER, 1.5)
        done = bisect_right(self._ends, step)
        first = max(0, done - MOST_IN_PATH)
        path = recording.fixations[first:done]
        ax.plot([each.x for each in path], [each.y for each in path], ".-", color=canvas.BAND, lw=1)
        for index, each in enumerate(path, first):
            told = filter(None, (getattr(each, name, None) for name in ("shape", "number")))
            label = " ".join([str(index), *(told if index == done - 1 else ())])
            box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": "0.4", "lw": 0.6}
            ax.annotate(
                label,
                (each.x, each.y),
                (0, 8),
                textcoords="offset points",
                ha="center",
                fontsize=8,
                bbox=box,
                parse_math=False,
            )


def _shrink_text(ax: Axes) -> None:
    ax.tick_params(labelsize=8)
    for text in (ax.title, ax.xaxis.label, ax.yaxis.label):
        text.set_fontsize(9)
