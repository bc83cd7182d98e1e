"""Making a task from its name."""

from collections.abc import Mapping
from typing import Any

from neurosim.core.choosing import choose_class
from neurosim.stimuli.cueing_task import CueingTask
from neurosim.stimuli.search_task import SearchTask
from neurosim.stimuli.task import Task

TASKS: Mapping[str, type[Task]] = {task.name: task for task in (SearchTask, CueingTask)}


def make_task(choice: Task | str, /, **values: Any) -> Task:
    """Make a task from itself, its name or `file.py:Class`, with any fields changed."""
    if isinstance(choice, Task):
        return choice.replace(**values) if values else choice
    task: Task = choose_class(choice, "task", Task, TASKS)(**values)
    return task
