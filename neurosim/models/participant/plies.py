"""The plies of a batch of trials: a unit for each place, and a plane for each trial."""

from dataclasses import dataclass
from math import prod

import numpy as np

from neurosim.core.arrays import Array, Floats, Ints
from neurosim.engine import Network, Ply, Unitwise
from neurosim.engine.arithmetic import at
from neurosim.engine.sheet import Cause
from neurosim.models.participant.measuring import Measured
from neurosim.models.participant.parameters import Participant

HALF_SEEN = 0.02  # The contrast at which an item has half its priority.


@dataclass(frozen=True)
class Layout:
    """What trials must share to run as one batch.

    Attributes
    ----------
    targets, absent
        The responses that have targets, and the one for giving up, if there is one.
    """

    grid: tuple[int, int]
    items: int
    onsets_ms: tuple[float, ...]
    timed_from: int
    targets: tuple[str, ...]
    absent: str | None

    @property
    def responses(self) -> tuple[str, ...]:
        """All the keys."""
        return tuple(dict.fromkeys([*self.targets, *filter(None, [self.absent])]))


class ItemPlies:
    """The state of some trials. A single trial is a batch of one.

    Attributes
    ----------
    guidance, onset, inhibition, priority
        Priority is guidance × (1 + onset) × (1 − inhibition). Its gate is attention.
    give_up
        The unit that competes with the items.
    likeness, trace, evidence
        A plane for each response: what speaks for it now, what is left of what did, and the sum.
    frame
        The number of the frame. Its change restarts competitions that ignore their drive.
    units, votes
        The items' units, as flat indices: (trial, item), and (trial, item, response).
    """

    def __init__(
        self, network: Network, who: Participant, layout: Layout, pool: Measured, shown: Ints
    ) -> None:
        trials, responses, area = shown.size, len(layout.targets), prod(layout.grid)
        cells, planes = pool.cells(layout.grid)[shown], np.arange(trials)[:, None]
        self.units: Ints = planes * area + cells
        self.votes: Ints = (planes * responses + np.arange(responses))[:, None] * area
        self.votes = self.votes + cells[..., None]

        def ply(name: str, names: tuple[str, ...] = ("all",), fades: float | None = None) -> Ply:
            made = network.ply(name, (trials * len(names), *layout.grid), None, names * trials)
            if fades:
                made.fade(fades)
            return made

        self.guidance = ply("guidance")
        self.onset = ply("onset", fades=who.onset_decay)
        self.inhibition = ply("inhibition", fades=who.recovery)
        self.priority = ply("priority").connect(
            Unitwise(
                lambda g, o, i: g * (1 + o) * (1 - i), self.guidance, self.onset, self.inhibition
            )
        )
        self.gate = network.gate(self.priority, "gate")
        self.give_up = network.ply("give_up", (trials, 1, 1), who.give_up, ["all"] * trials)
        self.likeness = ply("likeness", layout.targets)
        self.trace = ply("trace", layout.targets, who.persistence)
        self.evidence = ply("evidence", layout.targets)
        self.frame = network.ply("frame", (1, 1, 1), None, ["all"])

        guided = 1 - who.colour_guidance * pool.hue_gap - who.form_guidance * pool.form_gap
        seen = pool.contrast / (pool.contrast + HALF_SEEN)
        self._guidance = seen * np.maximum(guided + who.salience * pool.oddity, 0)
        crowd = 1 + who.crowding * pool.energy.sum(axis=2)
        self._likeness = pool.lead / crowd[..., None, None]
        self._onset, self._shown = who.onset_gain * pool.change, shown
        self._persists = who.persistence is not None
        self._show(0)

    def next_frame(self, frame: int) -> None:
        """Show a later frame. What has changed attracts, and a target that goes leaves a trace."""
        change(
            self.onset, self.units, read(self.onset, self.units) + self._onset[self._shown, frame]
        )
        if self._persists:
            was = read(self.likeness, self.votes) + read(self.trace, self.votes)
            lost = was - self._likeness[self._shown, frame]
            change(self.trace, self.votes, np.where(was > 0, np.maximum(lost, 0), 0))
        self._show(frame)
        self.frame.set(frame)

    def _show(self, frame: int) -> None:
        change(self.guidance, self.units, self._guidance[self._shown, frame])
        change(self.likeness, self.votes, self._likeness[self._shown, frame])


def read(ply: Ply, units: Ints) -> Floats:
    """Give some units' activations."""
    values: Floats = at(ply.activation, units)
    return values


def change(ply: Ply, units: Ints, values: Array | float) -> None:
    """Give units new values at once. The plies that they feed follow at the next step."""
    flat = np.asarray(values, np.float32)
    ply.show(units.ravel(), flat.ravel() if flat.ndim else flat, Cause.GRADUAL)
