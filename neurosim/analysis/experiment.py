"""A task's displays, measured once, and the trials that a participant does on them."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product
from math import prod
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from neurosim.analysis import fit_files
from neurosim.analysis.conditions import DETAILS, blocks_of, design_of
from neurosim.core.arrays import Doubles, Ints
from neurosim.core.errors import InputError
from neurosim.core.files import PathLike
from neurosim.models.participant.batch import Outcomes, run_batch
from neurosim.models.participant.measuring import Eye, Measured
from neurosim.models.participant.parameters import Participant
from neurosim.models.participant.plies import Layout
from neurosim.models.participant.single import Given, OneTrial
from neurosim.models.participant.trials import onset_steps
from neurosim.simulation import Simulation
from neurosim.stimuli.frames import Frames
from neurosim.stimuli.task import Condition, Task, Trial
from neurosim.stimuli.tasks import make_task
from neurosim.wta import check_batchable

MOST_TRIALS = 20_000_000
BATCH_UNITS = 250_000


@dataclass(frozen=True)
class Batch:
    """Trials that can share a network, and their `rows` in the table. It can go to a worker."""

    layout: Layout
    pool: Measured
    rows: Ints
    shown: Ints
    seeds: Ints
    motor_ms: Doubles

    def run(self, who: Participant) -> Outcomes:
        """Run them."""
        return run_batch(who, self.layout, self.pool, self.shown, self.seeds, self.motor_ms)


class Experiment:
    """A task whose displays have been drawn and measured, ready for any number of trials.

    Parameters
    ----------
    task
        "search", "cueing", a `Task`, or `file.py:Class`.
    conditions
        Other values for any of the task's factors, or a table with a row for each condition.
    progress
        Show a bar for work that takes over a second.

    Attributes
    ----------
    task, conditions
        The task, and a table of its conditions in the order in which they are run.

    Examples
    --------
    >>> experiment = Experiment("search", {"task": ["2-vs-5"], "set_size": [3, 12], "present": [1]})
    >>> few, many = experiment.run(100).groupby("set_size").rt_ms.median()
    >>> many > few + 200
    True
    """

    def __init__(
        self,
        task: Task | str,
        conditions: Mapping[str, Sequence[Any]] | pd.DataFrame | None = None,
        progress: bool = True,
    ) -> None:
        self.task = task = make_task(task)
        _check(task)
        self.conditions = design_of(task, {} if conditions is None else conditions)
        self._conditions: list[Condition] = self.conditions.to_dict("records")
        self._bar = partial(tqdm, delay=1, leave=False, disable=None if progress else True)
        self._blocks = blocks_of(task, self.conditions).tolist()
        self._eyes: dict[str, Eye] = {}
        self._displays: list[tuple[Layout, Measured]] = []
        self._answers: list[str] = []
        everything = product(range(len(self._conditions)), range(task.pool))
        for condition, number in self._bar(list(everything), unit=" displays"):
            if (block := self._blocks[condition]) not in self._eyes:
                priors = task.priors({k: self._conditions[condition][k] for k in task.blocked})
                self._eyes[block] = Eye(priors, task.pixels_per_degree)
            eye, trial = self._eyes[block], self._drawn(condition, number)
            measured = eye(trial.frames)
            self._displays.append((_layout(task, trial, measured, eye.targets), measured))
            self._answers.append(trial.answer)
        members = defaultdict(list)
        for display, (layout, _) in enumerate(self._displays):
            members[layout].append(display)
        self._pools = {
            layout: (np.array(own), Measured.joined([self._displays[each][1] for each in own]))
            for layout, own in members.items()
        }

    def run(
        self,
        trials: int,
        participant: Participant | None = None,
        seed: int = 0,
        details: bool = False,
    ) -> pd.DataFrame:
        """Run so many trials of each condition. Give a row for each: conditions, correct, rt_ms.

        `details` adds the right `answer`, the `response`, the number of `selections`, and how many
        items were `inspected`. A trial that runs out of `steps` is incorrect, and has no time.
        """
        who = participant or fit_files.participant(self.task)
        check_batchable(who.rule)
        batches = self.batches(trials, who, seed)
        with self._bar(total=trials * len(self._conditions), unit=" trials") as bar:

            def done() -> Iterator[tuple[Batch, Outcomes]]:
                for batch in batches:
                    yield batch, batch.run(who)
                    bar.update(batch.rows.size)

            table = self.table(trials, done())
        return table[[*self.conditions, "correct", "rt_ms", *(DETAILS if details else ())]]

    def trial(
        self,
        row: int,
        trials: int,
        participant: Participant | None = None,
        seed: int = 0,
        out: PathLike | None = None,
        force: bool = False,
    ) -> Simulation:
        """Set up the trial in a row, counted from 0, of the table that `run` would give.

        Call the result's `run`, or step and disturb it first. Undisturbed, it gives that row's
        response and time, unless the rule draws random numbers of its own.
        """
        who, total = participant or fit_files.participant(self.task), self._checked(trials, seed)
        if not (isinstance(row, Integral) and 0 <= row < total):
            raise InputError(f"there is no row {row}; the rows run from 0 to {total - 1}")
        condition, number = divmod(int(row), trials)
        own, shown = int(self._seeds(condition, number + 1, seed)[-1]), number % self.task.pool
        layout, display = self._displays[condition * self.task.pool + shown]
        drawn = self._drawn(condition, shown)
        again = self._eyes[self._blocks[condition]](drawn.frames)
        if not (
            np.array_equal(again.places, display.places) and np.allclose(again.lead, display.lead)
        ):
            raise InputError(
                f"{self.task.name}.trial drew another display for this row than before; take "
                "every random choice from the `rng` that it is given"
            )
        facts = {"task": self.task.name, "condition": self._conditions[condition]}
        given = Given(
            layout, display, own, self._blocks[condition], facts | {"answer": drawn.answer}
        )
        model = OneTrial(given=given, **{name: getattr(who, name) for name in who.model_fields_set})
        frames = Frames(list(drawn.frames), onset_steps(layout, who.ms_per_step))
        return Simulation(model, frames, out, own, "all", force)

    def batches(self, trials: int, who: Participant, seed: int) -> Iterator[Batch]:
        """Divide the trials into batches of bounded size. `run` and `fit` use this and `table`."""
        self._checked(trials, seed)
        seeds = np.concatenate([self._seeds(c, trials, seed) for c in range(len(self._conditions))])
        motor_ms = np.repeat(list(map(who.motor_time, self._blocks)), self.task.pool)
        displays = self._shown(trials)
        for layout, (members, pool) in self._pools.items():
            rows = np.flatnonzero(np.isin(displays, members))
            most = max(1, BATCH_UNITS // (prod(layout.grid) * len(layout.targets)))
            for part in np.array_split(rows, -(-rows.size // most)) if rows.size else ():
                shown = np.searchsorted(members, displays[part])
                yield Batch(layout, pool, part, shown, seeds[part], motor_ms[displays[part]])

    def table(self, trials: int, done: Iterable[tuple[Batch, Outcomes]]) -> pd.DataFrame:
        """Gather the outcomes of all the batches, and have the task score them."""
        names = sorted({name for layout in self._pools for name in layout.responses})
        displays = self._shown(trials)
        response, selections, inspected = np.zeros((3, displays.size), np.int32)
        rt_ms = np.zeros(displays.size)
        for batch, (key, *others) in done:
            response[batch.rows] = np.array([*map(names.index, batch.layout.responses), -1])[key]
            rt_ms[batch.rows], selections[batch.rows], inspected[batch.rows] = others
        answer = np.array(list(map(names.index, self._answers)), np.int32)[displays]
        table = self.conditions.take(displays // self.task.pool).reset_index(drop=True)
        scored = self.task.score(
            table.assign(
                answer=pd.Categorical.from_codes(answer, names),
                response=pd.Categorical.from_codes(response, names),
                rt_ms=rt_ms,
                selections=selections,
                inspected=inspected,
            )
        )
        needed = {*self.conditions, "correct", "rt_ms", *DETAILS}
        if not (
            isinstance(scored, pd.DataFrame)
            and scored.index.equals(table.index)
            and needed <= {*scored}
        ):
            raise InputError(
                f"{self.task.name}.score must give back every row and column, in order, and add "
                "`correct`; to leave a trial out, set its rt_ms to NaN"
            )
        return scored

    def _checked(self, trials: int, seed: int) -> int:
        """Give the number of rows, or refuse."""
        if not (isinstance(trials, Integral) and trials >= 1):
            raise InputError(f"trials must be a whole number of at least 1, not {trials!r}")
        if not (isinstance(seed, Integral) and seed >= 0):
            raise InputError(f"seed must be a whole number of at least 0, not {seed!r}")
        if (total := trials * len(self._conditions)) > MOST_TRIALS:
            raise InputError(
                f"{trials:,} trials of each of {len(self._conditions)} conditions is over the "
                f"limit of {MOST_TRIALS:,} in all; run fewer, with several seeds"
            )
        return total

    def _shown(self, trials: int) -> Ints:
        """Give the display of each row."""
        firsts = self.task.pool * np.arange(len(self._conditions), dtype=np.int32)
        return np.add.outer(firsts, np.arange(trials, dtype=np.int32) % self.task.pool).ravel()

    def _rng(self, condition: int, *more: int) -> np.random.Generator:
        """Seed by a condition's values, so that it runs the same whichever others are run."""
        values = self._conditions[condition].values()
        text = repr([float(each) if isinstance(each, Real) else str(each) for each in values])
        return np.random.default_rng([zlib.crc32(text.encode()), *more])

    def _seeds(self, condition: int, trials: int, seed: int) -> Ints:
        return self._rng(condition, 1, seed).integers(2**53, size=trials)

    def _drawn(self, condition: int, number: int) -> Trial:
        trial = self.task.trial(
            self._conditions[condition], number, self._rng(condition, 0, number)
        )
        if not (isinstance(trial, Trial) and isinstance(trial.frames, list | tuple)):
            raise InputError(
                f"{self.task.name}.trial must give a Trial with a list of frames, as in "
                f"Trial([image], 'present'), not {trial!r:.80}"
            )
        return trial


def _check(task: Task) -> None:
    def counts(*values: Any) -> bool:
        return all(isinstance(each, int | np.integer) and each >= 1 for each in values)

    scale = task.pixels_per_degree
    for name, sound, example in (
        ("pool", counts(task.pool), 24),
        ("grid", np.shape(task.grid) == (2,) and counts(*task.grid), (7, 7)),
        ("pixels_per_degree", isinstance(scale, Real) and scale > 0, 8),
        ("blocked", not isinstance(task.blocked, str), ("task",)),
        ("absent", isinstance(task.absent, str | None), "absent"),
    ):
        if not sound:
            raise InputError(
                f"{task.name} has {name} = {getattr(task, name)!r}; give one such as {example!r}"
            )


def _layout(task: Task, trial: Trial, measured: Measured, targets: tuple[str, ...]) -> Layout:
    onsets, count = tuple(trial.onsets_ms), len(trial.frames)
    if len(onsets) != count or onsets[0] != 0 or any(a >= b for a, b in pairwise(onsets)):
        raise InputError(f"{count} frame(s) need as many onsets_ms, rising from 0, not {onsets}")
    if trial.timed_from not in range(count):
        raise InputError(f"timed_from = {trial.timed_from}: name a frame, from 0 to {count - 1}")
    items = measured.cells(task.grid).shape[1]
    layout = Layout(
        (task.grid[0], task.grid[1]), items, onsets, trial.timed_from, targets, task.absent
    )
    if trial.answer not in layout.responses:
        raise InputError(
            f"a trial's answer is {trial.answer!r}, but the responses are {layout.responses}; they "
            "are the targets of the priors, and the task's `absent`"
        )
    return layout
