"""A batch of trials while it runs: select, identify, inhibit, and again, until a response."""

from collections.abc import Callable, Generator
from enum import IntEnum
from math import floor
from typing import Any

import numpy as np
import simpy

from neurosim.core.arrays import Array, Doubles, Ints, Mask
from neurosim.core.errors import InputError
from neurosim.engine import Network
from neurosim.engine.arithmetic import at, gate_of
from neurosim.engine.clock import Process
from neurosim.engine.streams import Streams
from neurosim.models.participant.parameters import Participant
from neurosim.models.participant.plies import ItemPlies, Layout, change, read
from neurosim.models.participant.responding import GAVE_UP, NO_DECISION, Responder
from neurosim.wta import Competition

SELECTION, EVIDENCE, RESPONSE = range(3)  # The purposes of the streams of noise.


class Stage(IntEnum):
    """What a trial is doing."""

    READY = 0
    SELECT = 1
    IDENTIFY = 2
    REST = 3
    RESPOND = 4


def onset_steps(layout: Layout, ms_per_step: float) -> list[int]:
    """Give the step at which each frame appears."""
    steps = [floor(ms / ms_per_step + 0.5) for ms in layout.onsets_ms]
    if len(set(steps)) < len(steps):
        raise InputError(
            f"frames that begin at {', '.join(f'{ms:g}' for ms in layout.onsets_ms)} ms do not "
            f"each get a step of {ms_per_step:g} ms; lower ms_per_step"
        )
    return steps


class Trials:
    """Trials on one clock. Each goes its own way, and meets noise that follows from its own seed.

    Attributes
    ----------
    stage, selections, inspected
        For each trial: its `Stage`, and how many selections and items it has taken so far.
    decision, decided_at
        Its target's number, `GAVE_UP` or `NO_DECISION`, and the steps since its clock started.
    describe
        If set, it is given each competition before observers are.
    """

    def __init__(
        self, network: Network, who: Participant, layout: Layout, plies: ItemPlies, seeds: Array
    ) -> None:
        self.network, self.who, self.rule, self.plies = network, who, who.rule, plies
        self.onsets = onset_steps(layout, who.ms_per_step)
        self._zero = self.onsets[layout.timed_from]
        self.stage = np.full(len(seeds), Stage.READY, np.int8)
        self.selections, self.inspected, self.decided_at = np.zeros((3, len(seeds)), np.int64)
        self.decision = np.full(len(seeds), NO_DECISION)
        self.responder = Responder(who, layout, Streams(seeds, RESPONSE))
        self.describe: Callable[[Competition], None] | None = None
        self._selection_noise = Streams(seeds, SELECTION, (layout.items + 1,))
        self._evidence_noise = Streams(seeds, EVIDENCE, plies.votes.shape[1:])
        self._shown_at, self._settled_at = 0, np.zeros(len(seeds), np.int64)

    @property
    def going(self) -> bool:
        """Whether any trial has yet to decide, and has time left."""
        return self.network.now < self.who.steps and bool(self.stage.min() < Stage.RESPOND)

    def step(self) -> None:
        """Act on this step's state, in the attend phase."""
        now, plies = self.network.now, self.plies
        if now == self._shown_at + 1:  # A new frame has reached the priorities.
            self.stage[self.stage == Stage.REST] = Stage.READY
        if now > self._zero:
            live = np.flatnonzero(self.stage < Stage.RESPOND)
            seconds = (now - self._zero) * self.who.ms_per_step / 1000
            change(plies.give_up, live, self.who.give_up + self.who.impatience * seconds)
        if (ready := np.flatnonzero(self.stage == Stage.READY)).size:
            self.stage[ready] = Stage.SELECT
            change(plies.gate, plies.units[ready], 1)
            self.network.process(self._select(ready))
        if (rows := np.flatnonzero(self.stage == Stage.IDENTIFY)).size:
            # The gate of one that settled in this very step is read at the next.
            self._identify(rows[self._settled_at[rows] < now])
        if now in self.onsets:
            plies.next_frame(self.onsets.index(now))
            self._shown_at = now

    def _drive(self, rows: Ints) -> Doubles:
        """Give the competitors' input: the items' priorities, and then the give-up unit's."""
        priorities = np.maximum(at(self.plies.priority.ungated, self.plies.units[rows]), 0)
        give_up = np.maximum(read(self.plies.give_up, rows), np.finfo(np.float32).tiny)
        return np.column_stack([priorities, give_up]).astype(np.float64)

    def _select(self, rows: Ints) -> Process:
        """Hold a competition in each of some trials, and again in those that a frame breaks off."""
        while rows.size:
            rows = yield from self._compete(rows)

    def _compete(self, rows: Ints) -> Generator[simpy.Event, Any, Ints]:
        who, plies = self.who, self.plies
        competition = self.rule.batch(self._drive(rows), who.wta_noise, self.network.rng)
        # Otherwise items that look alike would tie with the give-up unit, whatever the noise.
        competition.reopen()
        competition.draws = lambda going: self._selection_noise.normal(rows[going])
        if self.describe:
            self.describe(competition)
        waiting = np.arange(rows.size)

        def move_gate() -> None:
            nonlocal waiting
            shares = competition.shares().reshape(rows.size, -1)[waiting, :-1]
            gate = gate_of(shares.astype(np.float32), who.gating)
            change(plies.gate, plies.units[rows[waiting]], gate)
            going = competition.going[waiting]
            if not going.all():
                settled, waiting = waiting[~going], waiting[going]
                self._settle(rows[settled], competition.won.reshape(rows.size, -1)[settled, :-1])

        def drive() -> Doubles:
            return self._drive(rows).ravel()

        watch = [plies.frame, plies.priority]
        yield from self.network.hold(competition, watch, drive, move_gate, who.max_wta_steps)
        return rows[waiting]

    def _settle(self, rows: Ints, won: Mask) -> None:
        """Begin to identify the items that have won. If none has, give up."""
        self.selections[rows] += 1
        self.inspected[rows] += won.sum(axis=1)
        self._settled_at[rows] = self.network.now
        found = won.any(axis=1)
        self.stage[rows[found]] = Stage.IDENTIFY
        passed = read(self.plies.gate, self.plies.units[rows[found]]) > 0
        change(self.plies.evidence, self.plies.votes[rows[found]][passed], self.who.evidence_start)
        if self.network.now > self._zero + 1:
            self._decide(rows[~found], GAVE_UP)
        else:  # There is nothing to answer yet, so attention waits for the display to change.
            self.stage[rows[~found]] = Stage.REST

    def _identify(self, rows: Ints) -> None:
        """Gather a step's evidence about the items that the gate lets through."""
        who, plies = self.who, self.plies
        gates = read(plies.gate, plies.units[rows])
        row, item = gates.nonzero()
        trial, gate = rows[row], gates[row, item]
        units, votes = plies.units[trial, item], plies.votes[trial, item]
        free = 1 - read(plies.inhibition, units)

        # A trial has a fixed supply of samples, which its attended items share.
        share = gate / np.bincount(row, gate * (free > 0), rows.size).clip(1)[row]
        samples = (self.responder.alertness[trial] * share * free.clip(0))[:, None]
        signal = who.gain * (read(plies.likeness, votes) + read(plies.trace, votes))
        noise = who.evidence_noise * self._evidence_noise.normal((trial, item))
        evidence = read(plies.evidence, votes) + samples * signal + np.sqrt(samples) * noise
        change(plies.evidence, votes, evidence.clip(0, 1))

        best = read(plies.evidence, votes).max(axis=1)
        rejected = (best <= 0) | (free <= 0)
        if rejected.any():
            change(plies.gate, units[rejected], 0)
            change(
                plies.inhibition, units[rejected], np.maximum(1 - free[rejected], who.inhibition)
            )
        held = np.bincount(row, (gate >= 1) & ~rejected, rows.size)
        self.stage[rows[held == 0]] = Stage.READY
        if self.network.now > self._zero and (found := best >= 1).any():
            self._decide(trial[found], evidence[found].argmax(axis=1))

    def _decide(self, rows: Ints, decision: Ints | int) -> None:
        self.stage[rows], self.decision[rows] = Stage.RESPOND, decision
        self.decided_at[rows] = self.network.now - self._zero
