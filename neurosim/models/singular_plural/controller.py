"""The selection mechanism: choose a region, gate it in, read the output ply, inhibit."""

import json
from collections.abc import Generator, Sequence
from typing import Any

import numpy as np
import simpy

from neurosim.core.arrays import Floats, Mask
from neurosim.engine import Ply
from neurosim.engine.clock import Process
from neurosim.engine.network import OPEN
from neurosim.engine.sheet import Cause
from neurosim.models.attention import Attention, Setup
from neurosim.models.fixations import ShapeFixation
from neurosim.models.singular_plural.classifier import load_classifier
from neurosim.models.singular_plural.gating import open_gate
from neurosim.models.singular_plural.maps import Maps
from neurosim.models.singular_plural.parameters import ShapeParameters
from neurosim.models.singular_plural.plies import Plies
from neurosim.models.singular_plural.region_set import RegionSet
from neurosim.models.singular_plural.regions import Region
from neurosim.models.singular_plural.rescaled_selection import attend_rescaled
from neurosim.models.singular_plural.selection import attend


class Controller(Attention):
    """The singular-plural model, running."""

    fixation_type = ShapeFixation

    def __init__(self, model: ShapeParameters, setup: Setup) -> None:
        super().__init__(model, setup)
        self._model = model
        self._classifier = load_classifier(model.weights)
        self._maps = Maps(model, self._classifier, setup)
        self._regions = RegionSet(model, self._maps)
        self._plies = Plies(self._classifier, self.network, self._maps.grey)
        # One unit stands for each region, at its middle.
        self._candidates = self.ply("candidates", (1, *setup.shape), None, ["candidates"])
        self.network.gate(self._candidates)
        self._units = np.empty(0, np.int64)
        self._watched = self._maps.plies
        self._appeared = 0
        self._postponed: Floats | None = None
        self.layers = self._plies.layers
        self.layout = {
            "shapes": self._classifier.names,
            "training": json.loads(self._classifier.training),
            "windowed": True,
            "pass_zone": "gate",
        }
        self.network.stage = "interpret"

    def present(self, image: Floats) -> None:
        self._maps.present(image)
        self._postponed = None

    def next_frame(self, image: Floats) -> None:
        """Put off a frame that only takes things away, until they have been seen for a while."""
        if self._maps.gains_ink(image):
            self._appeared = self.network.now
        elif (left := self._appeared + self._model.persistence - self.network.now) > 0:
            self._postponed = image
            self.network.process(self._present_after(left, image))
            return
        self.present(image)

    def _present_after(self, steps: int, image: Floats) -> Process:
        yield self.network.env.timeout(steps)
        if self._postponed is image:
            self.present(image)

    def cue(self, gain: Floats) -> None:
        self._maps.bias.set(gain)

    def state(self) -> list[Ply]:
        return [*self._maps.chain[0], self._maps.inhibition]

    def attended(self) -> tuple[Ply, Mask]:
        return self._plies.gate, self._plies.gate.activation[0] > 0

    def attend(self) -> Process:
        network, chain = self.network, self._maps.chain
        yield from self.interpret(chain, until=len(chain) - 1)
        while not self.done:
            onset = network.now
            self._regions.update()
            region = yield from self._select()
            if region is not None:
                yield from self._read(region, onset)
            if not self.done:
                yield from self.interpret(chain)

    def _select(self) -> Generator[simpy.Event, Any, Region | None]:
        """Let the regions compete. The classifier reads one at a time, so give the strongest."""
        network, model, regions, ply = self.network, self._model, self._regions, self._candidates
        drive = regions.odds * (1 if self.rule.draws_lots else np.maximum(regions.contrasts, 1e-9))
        ply.show(np.setdiff1d(self._units, regions.middles), np.float32(0), Cause.GATING)
        ply.show(regions.middles, drive.astype(np.float32), Cause.GATING)
        self._units = regions.middles
        if not ply.ungated.take(self._units).any():
            yield from self.wait_for_change([*self._watched, ply])
            return None
        network.stage, started = "select", network.now
        watched = self.heeded(self._watched)
        options = model.wta_noise, model.gating, model.max_wta_steps, self.heeded([*watched, ply])
        won = yield from network.compete_once(ply, self.rule, self._units, "regions", *options)
        regions.lift_suppression()
        if won is not None:
            yield from self.wait(model.dwell or 0)
        network.gate(ply).change(self._units, OPEN, Cause.GATING)
        # Under a rule that follows its drive, the regions themselves may have changed meanwhile.
        if won is None or self._disturbed(watched, started):
            self.restarts += 1
            return None
        return regions.regions[won[0]]  # type: ignore[no-any-return]

    def _disturbed(self, plies: Sequence[Ply], since: int) -> bool:
        disturbed = [ply.name for ply in plies if ply.disturbed_at > since]
        if disturbed:
            self.network.note("restart", f"{disturbed[0]} changed")
        return bool(disturbed)

    def _read(self, region: Region, onset: int) -> Process:
        """Take each look at a region, and then inhibit it."""
        network, model, selected = self.network, self._model, self.network.now
        rescaled, shape, watched = self._classifier.rescaled, None, self.heeded(self._watched)
        looks = (attend_rescaled if rescaled else attend)(region, self._regions.maps)
        while True:
            try:
                look = looks.send(shape)
            except StopIteration as end:
                self._regions.inhibit(region, end.value)
                break
            if self.done:
                return
            network.stage = f"classify {look.scale}"
            gate = look.gate if model.spatial_gating else open_gate(look.gate, rescaled)
            self._plies.open(gate, look.scale)
            for _ in range(1 + len(self.layers)):
                yield network.env.next("attend")
                if self._disturbed(watched, selected):
                    self.restarts += 1
                    return
            shape = self._classifier.read(self.layers[-1].activation, model.recognition_threshold)
            number = look.number if shape else None
            steps = network.now - onset
            self.report(ShapeFixation(look.x, look.y, onset, steps, look.scale, shape, number))
            onset = network.now
        network.stage = "inhibit"
        yield from self.wait(2)  # For the inhibition, and then the master map.
