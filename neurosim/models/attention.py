"""A model while it runs."""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

import numpy as np
import simpy
from numpy.typing import ArrayLike

from neurosim.core.arrays import Floats, Mask
from neurosim.core.errors import InputError
from neurosim.engine import Axis, Network, Ply, Unit
from neurosim.engine.arithmetic import Shape
from neurosim.engine.clock import Process
from neurosim.engine.network import Unsettled
from neurosim.models.fixations import Fixation
from neurosim.models.parameters import ModelParameters

NOTHING_LEFT = "nothing left to attend"
FIXATION_LIMIT = "fixation limit reached"
STEP_LIMIT = "step limit reached"
NOT_CONVERGED = "a competition did not converge"


@dataclass(frozen=True)
class Setup:
    """What a model is built on.

    Attributes
    ----------
    image
        The stimulus, as (y, x) or (y, x, 3).
    shape
        The stimulus's height and width. `image` is smaller if the model's `enough_pixels` allows.
    losers
        How many leading losers to simulate in a competition among very many; None for all.
        The choice never changes a result.
    """

    network: Network
    image: Floats
    shape: tuple[int, int]
    losers: int | None


class Attention(ABC):
    """The plies and the controller of a running model. Subclass it, with `attend`.

    Attributes
    ----------
    fixation_type
        `Fixation`, or a frozen dataclass that adds fields to it.
    layers
        The plies that carry activation upwards, bottom first. They are numbered and drawn.
    layout
        Sizes and other facts that follow from the parameters and the image, for the recording.
    stop_reason
        Set when the controller has ended. A controller that only has nothing to attend waits.
    idle, awaited
        Whether it is waiting so, and for which plies.
    restarts
        How many selections in a row have been broken off.
    """

    fixation_type: ClassVar[type[Fixation]] = Fixation

    def __init__(self, model: ModelParameters, setup: Setup) -> None:
        self.model: Any = model
        self.rule, self.network, self.image_shape = model.rule, setup.network, setup.shape
        self.layers: list[Ply] = []
        self.layout: dict[str, Any] = {}
        self.fixations: list[Fixation] = []
        self.stop_reason: str | None = None
        self.idle, self.restarts = False, 0
        self.awaited: Sequence[Ply] = ()

    @abstractmethod
    def attend(self) -> Process:
        """Be the controller: a SimPy process that selects and reports until it is `done`."""

    def present(self, image: Floats) -> None:
        """Replace the stimulus with another of the same size. Define it for moving stimuli."""
        raise InputError(f"{self.model.name} takes one still image; for more, define `present`")

    def next_frame(self, image: Floats) -> None:
        """Take a film's next frame. By default, that is to `present` it."""
        self.present(image)

    def cue(self, gain: Floats) -> None:
        """Weight each place by a map of the image's size. Define it for `Simulation.cue`."""
        raise InputError(f"{self.model.name} takes no cue; for that, define `cue`")

    def state(self) -> list[Ply] | None:
        """Give the plies that fix what will be selected. `compare` clamps them.

        With None, it takes all but those that change in the course of the selection.
        """
        return None

    def attended(self) -> tuple[Ply, Mask] | None:
        """Give a ply and its places, as (y, x), that the latest fixation took in.

        With None, `compare` takes the winners of the last competition.
        """
        return None

    @property
    def done(self) -> bool:
        """Whether the model's limit on fixations has been reached."""
        return len(self.fixations) >= (self.model.fixations or math.inf)

    def ply(
        self,
        name: str,
        shape: Shape,
        values: ArrayLike | None = None,
        features: Sequence[str] | None = None,
    ) -> Ply:
        """Add a ply of shape (feature, y, x) whose units are spread over the image."""
        ply = self.network.ply(name, shape, values, features)
        ply.y, ply.x = map(Axis.over, self.image_shape, shape[1:])
        return ply

    def compete(self, ply: Ply) -> Generator[simpy.Event, Any, list[Unit]]:
        """Let a ply's driven units compete under the model's rule, while the losers fade.

        Use it as ``winners = yield from self.compete(ply)``. The winners come strongest first, and
        there are none if no unit is driven. See `Network.compete`.
        """
        model, self.network.stage = self.model, "select"
        return self.network.compete(
            ply,
            self.rule,
            noise=model.wta_noise,
            gating=model.gating,
            dwell=model.dwell or 0,
            max_steps=model.max_wta_steps,
            max_restarts=model.max_restarts,
        )

    def report(self, fixation: Fixation) -> None:
        """Add a fixation to the run."""
        if type(fixation) is not self.fixation_type:
            raise InputError(
                f"{self.model.name} reported {fixation!r:.200}, but its fixation_type is "
                f"{self.fixation_type.__name__}"
            )
        values = {field.name: getattr(fixation, field.name) for field in fields(fixation)}
        plain = {name: each.item() for name, each in values.items() if isinstance(each, np.generic)}
        self.fixations.append(replace(fixation, **plain) if plain else fixation)
        self.restarts = 0

    def wait(self, steps: int) -> Process:
        """Let some steps pass, as for a change to climb the layers."""
        if steps > 0:
            yield self.network.env.next("attend", steps)

    def wait_for_change(self, plies: Sequence[Ply], since: int | None = None) -> Process:
        """Be idle until one of the plies has changed. The run ends if nothing can change them.

        A `Function` that is not `pure` might always change, so with one beneath these plies the
        run lasts all its `steps`.
        """
        clock, since = self.network.env, self.network.now if since is None else since
        self.network.stage, self.idle, self.restarts = "idle", True, 0
        self.awaited = plies
        if all(ply.changed_at <= since for ply in plies):
            yield clock.any_of([ply.next_change() for ply in plies])
        yield clock.next("attend")
        self.idle = False

    def heeded(self, plies: Sequence[Ply]) -> Sequence[Ply]:
        """Give the plies whose disturbance restarts a selection: none, after too many restarts."""
        return plies if self.restarts < (self.model.max_restarts or math.inf) else ()

    def interpret(self, chain: Sequence[Sequence[Ply]], until: int = 0) -> Process:
        """Wait for a step, and for every intervention to have climbed a chain of plies."""
        network, top = self.network, len(chain) - 1
        # A stimulus that never stops changing must not hold attention up for ever.
        latest = max(until, network.now) + (self.model.max_restarts or math.inf) * len(chain)
        while True:
            climbed = (
                ply.disturbed_at + top - level
                for level, plies in enumerate(chain)
                for ply in self.heeded(plies)
            )
            remaining = max(until, min(latest, max(climbed, default=0))) - network.now
            if remaining <= 0:
                return
            network.stage = "interpret"
            yield network.env.next("attend", int(remaining))

    def live(self) -> Process:
        """Run the controller, and note why it ended. `Simulation` starts this."""
        try:
            yield from self.attend()
        except Unsettled as error:
            if not self.rule.always_settles:
                raise
            logging.getLogger("neurosim").warning("neurosim: %s", error)
            self.stop_reason = NOT_CONVERGED
        else:
            self.stop_reason = self.stop_reason or (FIXATION_LIMIT if self.done else NOTHING_LEFT)
