"""A run as an animated GIF: the image, the main maps, and the running competition."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import wrap

import numpy as np
from PIL import Image, ImageColor
from tqdm import tqdm

from neurosim.core.errors import InputError
from neurosim.core.files import PathLike
from neurosim.recording.reader import Recording
from neurosim.recording.trial import RecordedTrial, is_trial
from neurosim.viewer import canvas, panels, raster
from neurosim.viewer.gif_competition import CompetitionView
from neurosim.viewer.gif_image import INHIBITED, SHADE, ImageView
from neurosim.viewer.gif_maps import SCALE, MapView, map_views
from neurosim.viewer.gif_trial import EvidenceView, ItemsView
from neurosim.viewer.packing import evenly
from neurosim.viewer.raster import LINE, Box
from neurosim.viewer.trial import colours as response_colours

FRAMES, MOST_FRAMES = 120, 1000
FRAME_MS, PAUSE_MS = 120, 900
SIZE = 924, 520
TIMELINE, IMAGE = Box(10, 34, 914, 38), Box(6, 48, 410, 516)
MAPS, COMPETITION = Box(430, 46, 914, 244), Box(424, 250, 924, 518)
ITEMS, CAPTION = IMAGE._replace(bottom=456), Box(10, 452, 420, 520)
NEAR_WHITE = 246
TINTS = {"black": 33, raster.COMPETING: 4, canvas.WINNER: 6, canvas.LOSER: 11, canvas.BAND: 11}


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
    pauses = kept if 4 * kept.size < len(steps) else kept[-1:]
    times = [PAUSE_MS if step in pauses else FRAME_MS for step in steps]
    with recording.writing(path, force) as draft:
        stage = Stage(recording, steps)
        # One palette for all the frames lets each be stored as what changed.
        palette = stage.palette()
        pictures = (
            frame.quantize(palette=palette, dither=Image.Dither.NONE)
            for frame in tqdm(stage.frames(), total=len(steps), unit="frame", delay=2, disable=None)
        )
        next(pictures).save(draft, save_all=True, append_images=pictures, duration=times, loop=0)


class Stage:
    """The frames for some ascending steps. What is still is drawn once."""

    def __init__(self, recording: Recording, steps: list[int]) -> None:
        self._recording, self._steps = recording, steps
        self._ends = [each.end_step for each in recording.fixations]
        winners = panels.pyramids(recording) or [0]
        coming = {
            step: winners[min(bisect_left(self._ends, step), len(winners) - 1)] for step in steps
        }
        self._trial = RecordedTrial(recording) if is_trial(recording) else None
        self._image: ImageView | None
        self._maps: Sequence[MapView | EvidenceView]
        if self._trial:
            self._image = ItemsView(recording, ITEMS, self._trial)
            self._maps = [EvidenceView(recording, MAPS, self._trial)]
        else:
            self._image = ImageView(recording, IMAGE) if recording.count("frames") else None
            self._maps = map_views(recording, MAPS, coming)
        self._views: list[ImageView | MapView | EvidenceView | CompetitionView] = [
            *filter(None, [self._image]),
            *self._maps,
            CompetitionView(recording, COMPETITION, coming),
        ]

    def palette(self) -> Image.Image:
        """Choose the colours: the maps' scale, each ink with its tints, and the stimulus's own."""
        inks = (dict.fromkeys(response_colours(self._trial), 6) if self._trial else {}) | TINTS
        tints = [np.linspace(ImageColor.getrgb(ink), 255, n).round() for ink, n in inks.items()]
        flat = [ImageColor.getrgb(colour) for colour in (INHIBITED, SHADE)]
        colours = np.vstack([SCALE, *tints, flat])
        if self._image:
            spare = 255 - len(colours)  # The last stands for a pixel that has not changed.
            sample = self._image.colours(self._steps).quantize(spare)
            own = np.array(sample.getpalette()).reshape(-1, 3)
            # Pillow matches colours roughly, and would paint the white page in a near-white.
            colours = np.vstack([colours, own[own.min(axis=1) < NEAR_WHITE]])
        palette = Image.new("P", (1, 1))
        palette.putpalette(colours.astype(np.uint8).tobytes())
        return palette

    def frames(self) -> Iterator[Image.Image]:
        """Draw each step, reading each signal once from start to end."""
        recording, still = self._recording, self._still()
        stages = recording.table("steps").stage
        signals = {name: recording.stored(name) for view in self._views for name in view.signals}
        replays = {name: signal.replay(np.array(self._steps)) for name, signal in signals.items()}
        for step in self._steps:
            frame = still.copy()
            values = {name: next(replays[name]).reshape(signals[name].shape) for name in signals}
            self._draw_heading(frame, step, panels.phase(stages[step]))
            for view in self._views:
                view.draw(frame, step, values)
            yield frame

    def _still(self) -> Image.Image:
        frame, steps = Image.new("RGB", SIZE, "white"), self._steps
        span = f"steps {steps[0]:,} to {steps[-1]:,}"
        if len(steps) <= steps[-1] - steps[0]:
            span = f"{len(steps):,} of the {span}"
        raster.write(frame, span, TIMELINE.right, 18, align=1, colour=raster.FAINT)
        frame.paste(raster.RULE, TIMELINE)
        for end in self._ends:
            if steps[0] <= end <= steps[-1]:
                x = self._on_timeline(end)
                frame.paste(canvas.BAND, (x - 1, TIMELINE.top - 3, x + 1, TIMELINE.bottom + 3))
        if self._trial:
            lines = [self._trial.setting, *wrap(self._trial.outcome, 60)]
            for y, line in zip(range(CAPTION.top, CAPTION.bottom, LINE), lines, strict=False):
                raster.write(frame, line, CAPTION.left, y, align=0, width=CAPTION.size[0])
        if not self._image:
            raster.write(frame, "No stimulus was recorded.", *IMAGE.centre, colour=raster.FAINT)
        if not self._maps:
            raster.write(frame, "No map was recorded.", *MAPS.centre, colour=raster.FAINT)
        for view in self._views:
            view.draw_still(frame)
        return frame

    def _draw_heading(self, frame: Image.Image, step: int, phase: str) -> None:
        heading = " · ".join(filter(None, [f"Step {step:,}", phase]))
        raster.write(frame, heading, TIMELINE.left, 16, align=0, size=18, bold=True, width=660)
        frame.paste(raster.INK, TIMELINE._replace(right=self._on_timeline(step)))

    def _on_timeline(self, step: int) -> int:
        ends = self._steps[0], self._steps[-1]
        return round(np.interp(step, ends, (TIMELINE.left, TIMELINE.right)))
