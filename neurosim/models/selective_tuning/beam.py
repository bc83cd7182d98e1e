"""The attention process: one descent of the beam through the layers (Teh §3.1.2, §3.2.4)."""

from collections.abc import Generator, Sequence
from typing import Any, NamedTuple, TypeAlias

import simpy

from neurosim.core.arrays import Doubles, Ints
from neurosim.engine import Ply
from neurosim.engine.arithmetic import Units
from neurosim.models.attention import Setup
from neurosim.models.selective_tuning import receptive_fields as rf
from neurosim.models.selective_tuning.competitors import Entry
from neurosim.models.selective_tuning.gates import Gate
from neurosim.models.selective_tuning.parameters import TuningParameters
from neurosim.models.selective_tuning.pyramids import Pyramids
from neurosim.models.selective_tuning.search import Competitors
from neurosim.models.selective_tuning.zones import Zone


class Winners(NamedTuple):
    """The RFs that won at one layer, with their saliencies."""

    rfs: Ints
    saliency: Doubles


class Broken(Exception):
    """A descent ended early. The argument is "restarted" or "empty"."""


Selecting: TypeAlias = Generator[simpy.Event, Any, Winners]


class Beam:
    """Holds a competition in each layer, from the top, among the inputs of the winners above."""

    def __init__(self, model: TuningParameters, pyramids: Pyramids, setup: Setup) -> None:
        self._model, self._rule, self._network = model, model.rule, setup.network
        self._layers = layers = pyramids.layers
        self.entry = Entry(model, pyramids, setup.losers)
        self._zones = [Zone(setup.network, f"zone{n}", layer) for n, layer in enumerate(layers)]
        self._gates = [
            Gate(setup.network, f"gate{n}", layer, model.gating) for n, layer in enumerate(layers)
        ]
        self._top = rf.whole(layers[-1].shape[1:])

    def withdraw(self, at_once: bool = False) -> int:
        """Clear the zones and open the gates. Returns how many layers that has to climb."""
        for zone, gate in zip(self._zones, self._gates, strict=True):
            zone.clear()
            gate.open(at_once)
        return len(self._layers) - 1 - self._layer

    def descend(
        self, watch: Sequence[Ply]
    ) -> Generator[simpy.Event, Any, tuple[Winners, rf.Boxes]]:
        """Select a pass zone. Returns the bottom layer's winners and their areas.

        An intervention that changes a watched ply breaks the descent off, if the rule needs that.
        """
        self._watch, everywhere = watch, self._model.combine == "tsotsos"
        areas, shared, layer = self._top, True, len(self._layers) - 1
        beam: Units = None
        while True:
            self._layer, self._network.stage, ply = layer, f"layer {layer}", self._layers[layer]
            self._zones[layer].enter(beam)
            competitors = self.entry.within(layer, areas, shared)
            winners = yield from self._compete("within", competitors, beam)
            if everywhere or layer == 0:
                winners = yield from self._across_pyramids(winners)
            sheared, passed = self._areas(winners)
            self._zones[layer].admit(rf.units_in(passed, ply.shape, shared=False))
            if layer == 0:
                return winners, passed
            above, shared, layer = self.entry.family(layer), everywhere, layer - 1
            below, shape = self.entry.family(layer), self._layers[layer].shape
            connection = ply.connections[0]
            inputs = rf.inputs(sheared, above, below, connection.rows, connection.columns)
            areas = rf.areas(inputs, below, shape[1:])
            beam = rf.units_in(areas, shape, shared)

    def _areas(self, winners: Winners) -> tuple[Ints, rf.Boxes]:
        family = self.entry.family(self._layer)
        sheared = rf.outermost(winners.rfs, family)
        return sheared, rf.areas(sheared, family, self._layers[self._layer].shape[1:])

    def _across_pyramids(self, winners: Winners) -> Selecting:
        """Let the winners of all the pyramids compete."""
        competitors, shape = (
            self.entry.across(self._layer, *winners),
            self._layers[self._layer].shape,
        )
        if shape[0] == 1 and competitors.saliency.size:
            return Winners(competitors.rfs, competitors.saliency)
        self._network.stage = f"pyramids {self._layer}"
        beam = rf.units_in(self._areas(winners)[1], shape, False) if self._model.gating else None
        return (yield from self._compete("across", competitors, beam))

    def _overtaken(self, rfs: Ints) -> bool:
        """Say whether an intervention has just done what the present competitors cannot follow.

        That is to act on a layer that the beam has passed, or to put a newcomer in the lead.
        """
        ply, *above = self._layers[self._layer :]
        now = self._network.now
        if any(each.disturbed_at == now and ply not in each.trail for each in above):
            return True
        return ply.disturbed_at == now and not self.entry.holds_leader(self._layer, rfs)

    def _compete(self, label: str, competitors: Competitors, beam: Units) -> Selecting:
        rfs, saliency, bounds, entrants = competitors
        if not saliency.size:
            raise Broken("empty")
        model, network, layer, entry = self._model, self._network, self._layer, self.entry
        ply, started = self._layers[layer], network.now
        waits: Doubles | float = 1.0
        if model.shot_noise and label == "within":  # Between pyramids, the winners bring theirs.
            waits = network.rng.standard_exponential(saliency.size)
            saliency = saliency / waits
        competition = self._rule.competition(saliency, bounds, model.wta_noise, network.rng)
        competition.signal, competition.label = ply.name, label
        competition.competitors, competition.by_feature = rfs, label == "within"
        competition.entrants = entrants

        def drive() -> Doubles | None:
            if self._watch and self._overtaken(rfs):
                return None
            changed = ply.changed_at > started
            return entry.drive(layer, rfs, label == "across") / waits if changed else saliency

        move_gate = None
        if model.gating:
            move_gate = self._gates[layer].mover(
                competition, beam, entry.family(layer), entry.field
            )
        yield from network.hold(competition, self._watch, drive, move_gate, model.max_wta_steps)
        if competition.outcome != "settled":
            raise Broken(competition.outcome)
        won = competition.winners
        return Winners(rfs.take(won, axis=0), competition.drive.take(won))
