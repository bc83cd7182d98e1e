"""The arguments that `trials` and `fit` share: a task, and a participant to do it."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from neurosim.cli import options as shared

if TYPE_CHECKING:
    from neurosim.models.participant.parameters import Participant
    from neurosim.stimuli.task import Task

OF_TASK = "task."


def add_arguments(parser: ArgumentParser, fit_help: str) -> None:
    """Add the task, `--wta`, `--fit`, `--set` and `--seed`."""
    add = parser.add_argument
    add("task", metavar="TASK", help="search, cueing, or your own as file.py:Class")
    shared.add_rule(parser)
    add("--fit", metavar="FIT.toml", help=f"{fit_help} (default: the rule's shipped fit)")
    add(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="set a parameter listed below, or a task's, as in task.contrast=0.5",
    )
    shared.add_seed(parser)
    if shared.wants_help(parser):
        from neurosim.models.participant.parameters import Participant

        parser.epilog = shared.parameter_help("a participant, before any fit", Participant)


def chosen(options: Namespace) -> "tuple[Task, Participant]":
    """Make the task and the participant that the arguments describe."""
    from neurosim.analysis.fit_files import participant
    from neurosim.core.settings import parse_settings
    from neurosim.models.registry import from_toml
    from neurosim.stimuli.tasks import make_task

    values = parse_settings(options.set)
    own = {k.removeprefix(OF_TASK): values.pop(k) for k in list(values) if k.startswith(OF_TASK)}
    task, wta = make_task(options.task, **own), values.pop("wta", None)
    return task, participant(task, options.wta or wta, options.fit).adjusted(from_toml(values))
