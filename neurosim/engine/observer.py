"""What the network tells its probes and recorders."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from neurosim.engine.contest import Contest
    from neurosim.engine.ply import Ply


class Observer:
    """Override the calls of interest. An observer reads the network and never changes it."""

    def ply_changed(self, ply: Ply) -> None:
        """`ply.changed` holds the spans that differ from the previous step."""

    def contest_started(self, contest: Contest) -> None:
        """A competition has latched its inputs."""

    def contest_stepped(self, contest: Contest) -> None:
        """A competition has updated."""

    def contest_ended(self, contest: Contest) -> None:
        """`contest.outcome` says how a competition ended."""

    def event(self, kind: str, detail: str) -> None:
        """An intervention or a restart has happened."""

    def step_ended(self, step: int) -> None:
        """The state of `step` is complete."""
