"""The cycle of interpretation, attention and inhibition (Teh §3.1)."""

from collections.abc import Sequence
from dataclasses import replace
from math import hypot
from typing import ClassVar

import numpy as np

from neurosim.core.arrays import Floats, Mask
from neurosim.engine import Ply
from neurosim.engine.clock import Process
from neurosim.engine.geometry import slope
from neurosim.models.attention import Attention, Setup
from neurosim.models.fixations import GazeFixation, TuningFixation
from neurosim.models.selective_tuning import receptive_fields as rf
from neurosim.models.selective_tuning.beam import Beam, Broken, Winners
from neurosim.models.selective_tuning.inhibition import InhibitionOfReturn
from neurosim.models.selective_tuning.parameters import TuningParameters
from neurosim.models.selective_tuning.pyramids import Pyramids
from neurosim.models.selective_tuning.retina import Place
from neurosim.models.selective_tuning.zones import PASS


class Controller(Attention):
    """Selective tuning, running."""

    fixation_type: ClassVar[type[TuningFixation]] = TuningFixation

    def __init__(self, model: TuningParameters, setup: Setup) -> None:
        super().__init__(model, setup)
        self._pyramids = pyramids = Pyramids(model, setup)
        self.layers = pyramids.layers
        self._beam = Beam(model, pyramids, setup)
        self._return = InhibitionOfReturn(
            model, pyramids.inhibition, pyramids.channels, pyramids.field
        )
        self.layout = {
            "working_size": pyramids.sizes[0],
            "layer_shapes": [layer.shape[1:] for layer in self.layers],
            "thickness": self._beam.entry.thickness,
            "competitors": model.who_competes,
            "dwell": len(self.layers) - 1 if model.dwell is None else model.dwell,
            "pass_zone": "zone0",
            "channels": [(channel.feature, channel.orientation) for channel in pyramids.channels],
        }
        self.network.stage = "interpret"

    def present(self, image: Floats) -> None:
        self._pyramids.present(image, follows=False)

    def next_frame(self, image: Floats) -> None:
        self._pyramids.present(image, follows=True)

    def cue(self, gain: Floats) -> None:
        self._pyramids.cue(gain)

    def state(self) -> list[Ply]:
        return self.layers[:1]

    def attended(self) -> tuple[Ply, Mask]:
        zone = self.network.plies["zone0"]
        return zone, zone.activation.max(axis=0) == PASS

    def priority(self, history: Sequence[Place] | None) -> Floats:
        """Give the bottom layer's drive after fixations at some (x, y), summed over pyramids."""
        pyramids = self._pyramids
        maps = np.tensordot(pyramids.priors.astype(np.float32), pyramids.seen(history), 1)
        drive = maps * pyramids.weights(history)
        if history is not None:
            drive *= 1 - self._return.after(history, self.layout["thickness"][0] / 2)
        return np.asarray(drive, np.float32)

    def attend(self) -> Process:
        network, depth, dwell = self.network, len(self.layers), self.layout["dwell"]
        chain = [[layer] for layer in self.layers]
        yield from self.interpret(chain, until=depth)
        while not self.done:
            onset = network.now
            try:
                winners, passed = yield from self._beam.descend(self.heeded(self.layers))
            except Broken as broken:
                climb = self._beam.withdraw(at_once=True)
                reopened = network.now + (climb if dwell or self.model.gating else 0)
                if broken.args[0] == "restarted":
                    self.restarts += 1
                else:
                    yield from self.wait_for_change(self.layers, since=onset)
                yield from self.interpret(chain, until=reopened)
                continue
            network.stage = "fixate"
            yield from self.wait(1 + dwell)
            fixation = self._fixation(winners, onset)
            self._land(fixation)
            place = fixation.x, fixation.y
            self._return.inhibit(passed, winners.rfs, self._beam.entry.family(0), place)
            yield from self.wait(1)
            network.stage = "inhibit"
            self._beam.withdraw()
            yield from self.wait(1)
            yield from self.interpret(chain, until=network.now + depth - 1)

    def _land(self, fixation: TuningFixation) -> None:
        self.report(fixation)

    def _fixation(self, winners: Winners, onset: int) -> TuningFixation:
        strongest = winners.saliency.argmax()
        feature, _, _, length, thickness = winners.rfs[strongest].tolist()
        ((y, x),) = rf.centres(winners.rfs[[strongest]], self._beam.entry.family(0)).tolist()
        channel = self._pyramids.channels[feature]
        steep, slant = slope(channel.strip_angle)
        tall, wide = (self.image_shape[i] / self.layers[0].shape[i + 1] for i in (0, 1))
        stride = hypot(tall, slant * wide) if steep else hypot(wide, slant * tall)
        return self.fixation_type(
            x=(x + 0.5) * wide - 0.5,
            y=(y + 0.5) * tall - 0.5,
            onset_step=onset,
            steps=self.network.now - onset,
            saliency=float(winners.saliency[strongest]),
            feature=channel.feature,
            orientation=channel.orientation,
            length=length * stride,
            thickness=thickness * tall * wide / stride,
            winners=winners.saliency.size,
        )


class EyeController(Controller):
    """With a retina. A fixation lasts until the next is chosen, so one more is always chosen."""

    fixation_type = GazeFixation

    @property
    def done(self) -> bool:
        return super().done and not self.fixations[-1].pending

    def _land(self, fixation: TuningFixation) -> None:
        if self.fixations and isinstance(last := self.fixations[-1], GazeFixation):
            duration_ms = round((fixation.end_step - last.end_step) * self.model.ms_per_step, 9)
            self.fixations[-1] = replace(last, duration_ms=duration_ms)
        if not self.done:
            self.report(fixation)
            self._pyramids.look(fixation.x, fixation.y)
