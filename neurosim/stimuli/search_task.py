"""The visual search experiments of Wolfe, Palmer and Horowitz (2010)."""

from functools import cache
from typing import ClassVar

import numpy as np
from pydantic import Field

from neurosim.core.arrays import Floats
from neurosim.core.errors import InputError, unknown_name
from neurosim.stimuli.search import GREEN, RED, WHITE, Colour
from neurosim.stimuli.task import Condition, Priors, Task, Trial

SCALE = 10  # Pixels a degree. The lengths below are in pixels.
CELLS, CELL = 5, 45
BAR = 35, 10
DIGIT, STROKE = (27, 15), 3


class SearchTask(Task):
    """Say whether a target is there: by its colour, by colour and orientation, or a 2 among 5s."""

    name: ClassVar[str] = "search"
    conditions: ClassVar = {
        "task": ("feature", "conjunction", "2-vs-5"),
        "set_size": (3, 6, 12, 18),
        "present": (0, 1),
    }
    blocked: ClassVar = ("task",)
    pixels_per_degree: ClassVar[float] = SCALE
    grid: ClassVar = (CELLS, CELLS)
    absent: ClassVar = "absent"
    free: ClassVar = (
        *Task.free,
        "colour_guidance",
        "form_guidance",
        "evidence_start",
        "evidence_noise",
        "crowding",
        "give_up",
        "impatience",
        "give_up_ms",
    )

    contrast: float = Field(1.0, gt=0, le=1)
    """The target's contrast, as a fraction of the usual."""

    def priors(self, block: Condition) -> Priors:
        target, *distractors = (np.pad(each, _MARGIN) for each in _kinds(block["task"]))
        return Priors({"present": [target]}, distractors)

    def trial(self, condition: Condition, number: int, rng: np.random.Generator) -> Trial:
        size, present = condition["set_size"], condition["present"]
        if size not in range(1, CELLS**2 + 1):
            raise InputError(f"set_size = {size}: a search display holds 1 to {CELLS**2} items")
        target, *distractors = _kinds(condition["task"])
        items = [distractors[(number + index) % len(distractors)] for index in range(int(size))]
        if present:
            items[0] = self.contrast * target
        image = np.zeros((CELLS * CELL, CELLS * CELL, 3), np.float32)
        for item, cell in zip(items, rng.permutation(CELLS**2), strict=False):
            height, width, _ = item.shape
            jitter = rng.integers(2, (CELL - height - 1, CELL - width - 1))
            top, left = CELL * np.array(divmod(cell, CELLS)) + jitter
            image[top : top + height, left : left + width] = item
        return Trial([image], "present" if present else "absent")


_MARGIN = (STROKE, STROKE), (STROKE, STROKE), (0, 0)


@cache
def _kinds(task: str) -> list[Floats]:
    """Draw a task's target, and then each kind of distractor."""
    bar, two = np.ones(BAR), np.zeros(DIGIT)
    middle = (DIGIT[0] - STROKE) // 2
    two[:STROKE] = two[middle : middle + STROKE] = two[-STROKE:] = 1
    two[:middle, -STROKE:] = two[middle:, :STROKE] = 1
    kinds: dict[str, list[tuple[np.ndarray, Colour]]] = {
        "feature": [(bar, RED), (bar, GREEN)],
        "conjunction": [(bar, RED), (bar, GREEN), (bar.T, RED)],
        "2-vs-5": [(two, WHITE), (two[:, ::-1], WHITE)],
    }
    if task not in kinds:
        raise unknown_name("search task", task, kinds)
    return [np.multiply.outer(ink, colour).astype(np.float32) for ink, colour in kinds[task]]
