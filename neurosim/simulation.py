"""Running a model on an image."""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, NoReturn, Self

import numpy as np
import simpy

from neurosim.core.arrays import Array, Floats
from neurosim.core.errors import InputError, unknown_name
from neurosim.core.files import PathLike, check_output, same_file
from neurosim.engine import Cell, Network, Ply, Probe, Unit
from neurosim.engine.clock import Process
from neurosim.models.attention import NOTHING_LEFT, STEP_LIMIT, Attention, Setup
from neurosim.models.fixations import Fixation
from neurosim.models.model import Model
from neurosim.models.parameters import MAX_RUN_STEPS
from neurosim.stimuli.frames import Frames, Stimulus, as_stimulus
from neurosim.stimuli.images import ImageLike, as_image, as_pixels, fitted

if TYPE_CHECKING:
    from neurosim.recording.recorder import Recorder

LEADING_LOSERS = 8
_CUT_SHORT = "closed before the end"


@dataclass(frozen=True)
class Run:
    """The outcome of a simulation. In Jupyter it shows its ending, parameters and first fixations.

    Attributes
    ----------
    complete
        Whether the run reached one of its stop conditions.
    path
        The recording, if one was made.
    """

    model: Model = field(repr=False)
    seed: int
    complete: bool
    steps: int
    stop_reason: str
    fixations: list[Fixation]
    path: Path | None

    def _repr_html_(self) -> str:
        from neurosim.recording.summary import as_html

        return as_html(self, self.model.name, self.model.as_json(), {})


class Simulation:
    """A run of a model, which a script can step, watch and disturb.

    An intervention made at one step takes effect at the next.

    A model, a simulation and a recording keep their own copies of the arrays that you give them,
    and hand out only copies or read-only views. A path keeps the meaning that it had when you gave
    it, with `~` expanded. A closed simulation can still be read. One that you never close has its
    recording finished when it is dropped or the script ends. A simulation cannot be copied: make
    another with the same seed.

    Parameters
    ----------
    image
        A path, a Pillow image or an array; or `Frames`, a folder of them, an animation or a video.
    out
        Where to write the recording. None records nothing.
    seed
        Seeds the run's one random generator.
    record
        "default", "all" (every competitor too), or the signals to keep, as names or patterns:
        ``["layer*", "competitions"]``. The choice never changes a result.
    force
        Replace `out` if it exists, once this run has succeeded.

    Attributes
    ----------
    network, env, rng
        The run's `Network`, its SimPy environment, and its one random generator.

    Examples
    --------
    >>> import neurosim
    >>> with Simulation(neurosim.SelectiveTuning(), neurosim.stimuli.square_and_hexagon()) as sim:
    ...     sim.step(3)
    ...     sim.ply(0).lesion(np.s_[:, :, :92])
    ...     run = sim.run()
    >>> min(fixation.x for fixation in run.fixations) > 90
    True
    """

    def __init__(
        self,
        model: Model,
        image: Stimulus,
        out: PathLike | None = None,
        seed: int = 0,
        record: str | Sequence[str] = "default",
        force: bool = False,
    ) -> None:
        if not isinstance(model, Model):
            raise InputError(f"model must be like neurosim.SelectiveTuning(), not {model!r}")
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
            raise InputError(f"seed must be a whole number from 0 to 2⁶⁴ − 1, not {seed!r}")
        self.path = None if out is None else check_output(out, force)
        if self.path and isinstance(image, str | os.PathLike) and same_file(self.path, image):
            raise InputError(f"{out} is the image itself; choose another name for the recording")
        self.seed, self.network = int(seed), Network(int(seed))
        self.env = self.network.env
        image = as_stimulus(image)
        if isinstance(image, Frames):
            schedule, frames = image.schedule(model.ms_per_step), image.shown(model.ms_per_step)
            if schedule[-1] > MAX_RUN_STEPS:
                raise InputError(
                    f"the frames last {schedule[-1]:,} steps, over the limit of {MAX_RUN_STEPS:,}; "
                    "shorten them, or raise ms_per_step"
                )
            model, image = model.for_frames(schedule), next(frames)
            self.process(self._play(frames, schedule[1:-1]))
        self.model = model
        self.rng = self.network.rng
        wanted = record.split(",") if isinstance(record, str) else list(record)
        wanted = [name.strip() for name in wanted]
        # One loser is enough to give the exact settling step; the rest are only there to be seen.
        losers = 1 if out is None else None if "all" in wanted else LEADING_LOSERS
        self._shape: tuple[int, int] = image.shape[0], image.shape[1]
        side = model.enough_pixels()
        self._seen = (
            fitted(self._shape, side) if side and max(self._shape) >= 2 * side else self._shape
        )
        image = as_image(image, self._seen)
        self.attention = model.build(Setup(self.network, image.copy(), self._shape, losers))
        if not isinstance(self.attention, Attention):
            raise InputError(f"{model.name}.build must give an Attention, not {self.attention!r}")
        self.process(self.attention.live())
        self._closed = False
        self._recorder: Recorder | None = None
        if self.path is not None:
            from neurosim.recording.recorder import Recorder, RunInfo

            info = RunInfo(model, self.seed, image, self._shape, self.attention)
            signals = ["*" if name in ("default", "all") else name for name in wanted]
            self._recorder = Recorder(self.network, self.path, signals, force, info)
            self._unclosed = weakref.finalize(self, _save_unclosed, self.attention, self._recorder)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close(error)

    @property
    def now(self) -> int:
        """The current step."""
        return self.network.now

    @property
    def fixations(self) -> list[Fixation]:
        """The fixations so far."""
        return list(self.attention.fixations)

    @property
    def stop_reason(self) -> str | None:
        """Why the run is over, or None while it is not.

        With nothing to attend, a run goes on for as long as any process is waiting for a time to
        come, because that process may present something; or a ply may change of itself.
        """
        return _stop_reason(self.attention)

    @property
    def finished(self) -> bool:
        """Whether the run has reached a stop condition."""
        return self.stop_reason is not None

    def step(self, count: int = 1) -> None:
        """Advance by whole steps, even if the run is `finished`."""
        if self._closed:
            raise InputError("this simulation is closed; make a new one")
        self.network.step(count)

    def run(self) -> Run:
        """Go on to the end, and close the recording."""
        try:
            while not self._closed and self.stop_reason is None:
                self.env.advance()
        except BaseException as error:
            self.close(error)
            raise
        self.close()
        return self._outcome()

    def close(self, error: BaseException | None = None) -> None:
        """End the run where it is. `error` is what cut it short, if anything did."""
        if self._closed:
            return
        self._closed, outcome = True, self._outcome()
        try:
            if self._recorder is not None:
                self._unclosed.detach()
                self._recorder.close(outcome.stop_reason, outcome.complete, error)
        finally:
            self.network.dismantle()

    def __reduce_ex__(self, protocol: object) -> NoReturn:
        raise InputError(
            "a Simulation cannot be copied or pickled; make another with the same seed, "
            "and step it to the same place"
        )

    def ply(self, layer: int | str) -> Ply:
        """Give a layer by number, 0 being the bottom, or any ply by name."""
        plies, layers = self.network.plies, self.attention.layers
        if isinstance(layer, str):
            if layer not in plies:
                raise unknown_name("signal", layer, plies)
            return plies[layer]
        if not -len(layers) <= layer < len(layers):
            raise InputError(f"there is no layer {layer}; use 0 to {len(layers) - 1}")
        return layers[layer]

    def activation(self, layer: int | str) -> Floats:
        """Give a copy of a layer's activations at the current step, as (feature, y, x)."""
        return self.ply(layer).activation.copy()

    def unit(self, layer: int | str, feature: int | str, y: int, x: int) -> Unit:
        """Give a live view of a unit. `y` and `x` index the layer, not the image."""
        return self.ply(layer).unit(feature, y, x)

    def cell(self, layer: int | str, y: int, x: int) -> Cell:
        """Give a live view of all the units at one place in a layer."""
        return self.ply(layer).cell(y, x)

    def probe(
        self, target: Ply | Cell | Unit, signal: str = "activation", keep: int | None = None
    ) -> Probe:
        """Sample a target's `activation`, `drive` or `gate` at every step from now."""
        return self.network.probe(target, signal, keep)

    def process(self, generator: Process) -> simpy.Process:
        """Start a SimPy process. After ``yield sim.env.timeout(n)`` it sees that step complete."""
        return self.network.process(generator)

    def present(self, image: ImageLike) -> None:
        """Replace the stimulus with another of the same height and width.

        Inhibition stays, and a film's trace is cleared.
        """
        self._show(image, self.attention.present)

    def cue(self, x: float, y: float, radius: float, gain: float = 2.0) -> None:
        """Multiply the input by `gain` within `radius` pixels of a point of the image.

        The cue stays until the next one, or `uncue`.
        """
        height, width = self._shape
        if not (0 <= x <= width - 1 and 0 <= y <= height - 1):
            raise InputError(f"the cue at ({x}, {y}) is outside the {width}×{height} image")
        if not (radius > 0 and 0 <= gain <= 1e6):
            raise InputError(f"a cue needs radius > 0 and gain from 0 to 1e6, not {radius}, {gain}")
        rows, columns = np.ogrid[:height, :width]
        inside = (columns - x) ** 2 <= radius**2 - (rows - y) ** 2
        self.attention.cue(np.where(inside, np.float32(gain), np.float32(1)))
        self.network.note("cue", f"x {x:g}, y {y:g}, radius {radius:g}, gain {gain:g}")

    def uncue(self) -> None:
        """Remove the cue."""
        self.attention.cue(np.ones(self._shape, np.float32))
        self.network.note("cue", "removed")

    def _play(self, frames: Iterator[Array], onsets: list[int]) -> Process:
        for onset, frame in zip(onsets, frames, strict=True):
            yield self.env.timeout(onset - self.now)
            self._show(frame, self.attention.next_frame)

    def _show(self, image: ImageLike, give: Callable[[Floats], None]) -> None:
        image = as_pixels(image)
        if image.shape[:2] != self._shape:
            raise InputError(
                f"the new stimulus has (height, width) {image.shape[:2]} but the first had "
                f"{self._shape}; make them the same"
            )
        image = as_image(image, self._seen)
        give(image.copy())
        if self._recorder is not None:
            self._recorder.stimulus(image)
        self.network.note("stimulus", "")

    def _outcome(self) -> Run:
        reason = self.stop_reason or _CUT_SHORT
        return Run(
            self.model, self.seed, self.finished, self.now, reason, self.fixations, self.path
        )


def run(
    model: Model,
    image: Stimulus,
    out: PathLike | None = None,
    seed: int = 0,
    record: str | Sequence[str] = "default",
    force: bool = False,
) -> Run:
    """Run a model on an image to the end. The arguments are those of `Simulation`."""
    return Simulation(model, image, out, seed, record, force).run()


def _stop_reason(attention: Attention) -> str | None:
    if attention.stop_reason:
        return attention.stop_reason
    network = attention.network
    late = network.now >= attention.model.steps
    if attention.idle and (
        late or (network.quiet and not any(p.restless for p in attention.awaited))
    ):
        return NOTHING_LEFT
    return STEP_LIMIT if late else None


def _save_unclosed(attention: Attention, recorder: Recorder) -> None:
    """Close the recording of a simulation that is dropped, or still open when the script ends."""
    reason = _stop_reason(attention)
    recorder.close(reason or _CUT_SHORT, reason is not None, replace=reason is not None)
