"""The TOML file that holds a fit, and the fits that are shipped."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, replacing
from neurosim.core.settings import read_toml
from neurosim.models.parameters import OF_RULE, rule_class
from neurosim.models.participant.parameters import Participant
from neurosim.models.registry import from_toml
from neurosim.stimuli.task import Task
from neurosim.stimuli.tasks import make_task
from neurosim.wta import RULES, Rule

SHIPPED = Path(__file__).with_name("fits")
FORMAT_VERSION = 1
PLAINEST = "direct-max"  # It has no parameter, so its fit is a start for any other rule.


def participant(
    task: Task | str, wta: Any = None, fit: PathLike | None = None, **changes: Any
) -> Participant:
    """Give the participant of a fit's file, or else of the shipped fit of a rule, with any changes.

    A task that has no shipped fit starts from its own `settings`. The rule is theirs, or decay.

    Examples
    --------
    >>> participant("search", "leaky", lapses=0).rule.name
    'leaky'
    """
    task = make_task(task)
    if fit is not None:
        wta, values = _read(fit, task, wta)
    else:
        rule = rule_class(wta := wta or task.settings.get("wta", "decay"))
        ours = RULES.get(rule.name) is rule
        path = (ours and _shipped(task, rule.name)) or None
        if path is None and (path := _shipped(task, PLAINEST)):
            logging.getLogger("neurosim").warning(
                "neurosim: no fit of %s is shipped, so the other parameters are as fitted under %s",
                rule.name,
                PLAINEST,
            )
        values = from_toml(read_toml(path)["parameters"]) if path else dict(task.settings)
        values.pop("wta", None)
    if isinstance(wta, Rule):  # What a rule object sets wins over the fit.
        own = wta.model_fields_set
        values = {
            key: value
            for key, value in values.items()
            if wta.shorthand.get(key, key.removeprefix(OF_RULE) if "." in key else None) not in own
        }
    return Participant(**values, wta=wta).adjusted(from_toml(changes))


def write(
    path: PathLike, task: Task, who: Participant, report: Mapping[str, Any], force: bool = False
) -> None:
    """Write every parameter, so that the file means the same if a default changes."""
    values, rule = who.as_json(), who.rule
    parameters = {
        name: "none" if value is None else value
        for name, value in values.items()
        if name not in {"wta", *who.idle}
    }
    head = {"format_version": FORMAT_VERSION, "task": task.name, "wta": rule.name}
    with replacing(path, force) as draft:
        text = tomli_w.dumps(head | {"parameters": parameters, "fit": report})
        draft.write_text(text, encoding="utf-8")


def _shipped(task: Task, rule: str) -> Path | None:
    """Find the fit to a task, or to one that it extends without giving other `settings`."""
    for kind in type(task).__mro__:
        path = SHIPPED / f"{vars(kind).get('name')}-{rule}.toml"
        if kind.__module__.startswith("neurosim.") and path.is_file():
            return path
        if "settings" in vars(kind):
            break
    return None


def _read(path: PathLike, task: Task, wta: Any) -> tuple[Any, dict[str, Any]]:
    """Give a file's rule and parameters. A rule that it names is never loaded from code."""
    file = read_toml(path)
    name, parameters = file.get("wta"), file.get("parameters")
    if not (isinstance(name, str) and isinstance(parameters, dict)) or "wta" in parameters:
        raise InputError(
            f"{path} is not a fit; one has `task` and `wta` at the top, and then [parameters], as "
            "`neurosim fit` writes it"
        )
    if (version := file.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise InputError(
            f"{path} has format_version = {version!r}, but this release reads {FORMAT_VERSION}; "
            "upgrade neurosim"
        )
    tasks = [vars(kind).get("name") for kind in type(task).__mro__]
    if file.get("task", task.name) not in tasks:
        raise InputError(f"{path} is a fit to the task {file['task']}, and not to {task.name}")
    if wta is None and name not in RULES:
        raise InputError(
            f"{path} is a fit of the rule {name}; name its code with --wta file.py:Class"
        )
    if wta is not None and rule_class(wta).name != name:
        raise InputError(
            f"{path} is a fit of the rule {name}, and not of {rule_class(wta).name}; leave out "
            "--wta, or fit that rule"
        )
    return wta or name, from_toml(parameters)
