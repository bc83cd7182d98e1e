"""The parameters of a simulated participant."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from neurosim.core.errors import InputError, unknown_name
from neurosim.models.parameters import MAX_RUN_STEPS, ModelParameters

OF_BLOCK = "motor_ms."
Milliseconds = Annotated[float, Field(ge=0, le=1e5)]


class Participant(ModelParameters):
    """One who does a reaction-time task: selects items, identifies them, and presses a key."""

    name: ClassVar[str] = "participant"
    unused: ClassVar = ("dwell", "max_restarts", "fixations")
    fit_steps: ClassVar[Mapping[str, float]] = {
        "motor_ms": 10,
        "give_up_ms": 10,
        "give_up": 0.02,
        "impatience": 0.02,
        "evidence_start": 0.03,
        "lapses": 0.005,
    }

    theta: float = Field(0.14, ge=0, lt=1)
    """Decay's threshold θ. Items within it of the strongest are attended together."""

    wta_noise: float = Field(0.05, ge=0, le=1e6)
    """The σ of the noise that each competitor gets at each step."""

    max_wta_steps: int = Field(1000, ge=1)
    """A competition that has not settled after this many steps stops the run."""

    steps: int = Field(5000, ge=1, le=MAX_RUN_STEPS)
    """A trial that lasts this many steps ends with no response."""

    colour_guidance: float = Field(1.0, ge=0, le=100)
    """The priority, out of 1, that an item loses if its hue is wholly unlike a target's."""

    form_guidance: float = Field(0.17, ge=0, le=100)
    """The same for its form, which includes its orientation."""

    salience: float = Field(0.0, ge=0, le=100)
    """The priority that an item gains if its hue, or its form, is wholly unlike the others'."""

    onset_gain: float = Field(0.0, ge=0, le=1000)
    """When an item changes, its priority is multiplied by up to 1 plus this."""

    onset_decay: float = Field(20.0, gt=0, le=1e6)
    """The time constant, in steps, with which that gain fades."""

    inhibition: float = Field(1.0, ge=0, le=1)
    """How much of a rejected item's priority and evidence is lost to inhibition of return."""

    recovery: float | None = Field(None, gt=0, le=1e6)
    """The time constant, in steps, with which that inhibition fades. With none, it stays."""

    give_up: float = Field(0.93, gt=0, le=1000)
    """The drive of a unit that competes with the items. If it wins alone, the search ends."""

    impatience: float = Field(0.14, ge=0, le=1000)
    """How much that drive rises in a second."""

    gain: float = Field(0.1, ge=0, le=100)
    """Evidence in a step, for each unit by which an item is nearer a target than a distractor."""

    crowding: float = Field(0.01, ge=0, le=100)
    """That gain is divided by 1 plus this times the summed contrast energy of all the items."""

    evidence_start: float = Field(0.6, gt=0, lt=1)
    """Where evidence starts. At 1 the item is taken for a target, and at 0 it is rejected."""

    evidence_noise: float = Field(0.05, ge=0, le=100)
    """The σ of the noise in a step's evidence."""

    persistence: float | None = Field(None, gt=0, le=1e6)
    """The time constant, in steps, of the trace that a target leaves. With none, it leaves none."""

    variability: float = Field(0.33, ge=0, le=2)
    """Alertness scales the rate of evidence. It is drawn for each trial, from a Weibull
    distribution with a median of 1 and a shape of 1 over this."""

    motor_ms: Milliseconds | Mapping[str, Milliseconds] = 400.0
    """The median time of all but the decision: one time, or one for each block by name."""

    give_up_ms: Milliseconds = 80.0
    """The median of the least time for which the participant looks before giving up."""

    slowing: float = Field(0.48, ge=0, le=2)
    """Those two times are divided by alertness to this power."""

    lapses: float = Field(0.013, ge=0, le=1)
    """The share of trials in which another key is pressed than the one that was meant."""

    @model_validator(mode="after")
    def _all_used(self) -> Self:
        for name in self.model_fields_set.intersection(self.unused):
            raise ValueError(f"{name} has no meaning in a reaction-time trial; leave it out")
        return self

    @classmethod
    def describe(cls) -> list[tuple[str, str, str]]:
        return [row for row in super().describe() if row[0] not in cls.unused]

    @property
    def idle(self) -> set[str]:
        """The parameters that do nothing here, such as another rule's short forms."""
        from neurosim.wta import RULES

        short = {key for kind in RULES.values() for key in kind.shorthand}
        return {*self.unused, *short} - {*self.rule.shorthand}

    def adjusted(self, changes: Mapping[str, Any]) -> Self:
        """Do as `replace`, but take one block's motor time too, as `motor_ms.feature`."""
        changes = dict(changes)
        for key in [key for key in changes if key.startswith(OF_BLOCK)]:
            block, times = key.removeprefix(OF_BLOCK), changes.get("motor_ms", self.motor_ms)
            if not isinstance(times, Mapping):
                raise InputError(f"there is one motor time here, so set motor_ms and not {key}")
            if block not in times:
                raise unknown_name("block in motor_ms", block, times)
            changes["motor_ms"] = {**times, block: changes.pop(key)}
        return self.replace(**changes)

    def motor_time(self, block: str) -> float:
        """Give `motor_ms` for a block."""
        if not isinstance(self.motor_ms, Mapping):
            return self.motor_ms
        if block not in self.motor_ms:
            raise InputError(
                f"motor_ms has times for {', '.join(self.motor_ms)}, but none for "
                f"{block or 'this task'}; add one, or give one time for all"
            )
        return self.motor_ms[block]
