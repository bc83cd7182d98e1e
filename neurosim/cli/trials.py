"""`neurosim trials`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from math import isclose
from typing import TYPE_CHECKING

from neurosim.cli import options as shared
from neurosim.cli import participant

if TYPE_CHECKING:
    import pandas as pd

    from neurosim.stimuli.task import Task

_ROWS_AT_ONCE = 50_000
_OTHER_TIME = (
    ", but with another time than the table's: the rule draws random numbers of its own, or the "
    "task's `score` changes times"
)


def add_arguments(parser: ArgumentParser) -> None:
    participant.add_arguments(parser, "the participant's parameters")
    add = parser.add_argument
    add("--trials", type=int, default=1000, metavar="N", help="of each condition (default: 1000)")
    add(
        "--condition",
        action="append",
        default=[],
        metavar="NAME=VALUES",
        help="run other values of a factor, as in set_size=2,4,8; may be repeated",
    )
    add("--out", metavar="TRIALS.csv", help="write a row for each trial")
    add("--details", action="store_true", help="add the answer, response and items inspected")
    add(
        "--record",
        type=int,
        action="append",
        default=[],
        metavar="ROW",
        help="record the trial in this row, counted from 0, as TRIALS-ROW.h5; may be repeated",
    )
    shared.add_force(parser)
    shared.add_json(parser)


def execute(options: Namespace) -> None:
    from pathlib import Path

    from neurosim.core.errors import InputError
    from neurosim.core.files import check_output, replacing, same_file

    task, who = participant.chosen(options)
    if options.record and not options.out:
        raise InputError("--record names its files after the table; add --out TRIALS.csv")
    recordings = {row: f"{Path(options.out).with_suffix('')}-{row}.h5" for row in options.record}
    for path in filter(None, [options.out, *recordings.values()]):
        check_output(path, options.force)
        if options.fit and same_file(path, options.fit):
            raise InputError(f"{path} is the fit itself; choose another name")

    from neurosim.analysis.experiment import Experiment
    from neurosim.analysis.quantiles import LIMITS, summarise
    from neurosim.core.tables import write_csv

    experiment = Experiment(task, _levels(task, options.condition))
    # Nothing is replaced until all has run, so that the table and its recordings stay a set.
    with ExitStack() as drafts:
        recorded = {}
        for row, path in recordings.items():
            draft = drafts.enter_context(replacing(path, options.force))
            run = experiment.trial(row, options.trials, who, options.seed, draft).run()
            recorded[row] = getattr(run.fixations[-1], "rt_ms", None) if run.fixations else None
        table = experiment.run(options.trials, who, options.seed, options.details)
        if options.out:
            parts = (table[n : n + _ROWS_AT_ONCE] for n in range(0, len(table), _ROWS_AT_ONCE))
            rows = (row for part in parts for row in _records(part.round({"rt_ms": 1})))
            write_csv(
                drafts.enter_context(replacing(options.out, options.force)), list(table), rows
            )
    if options.out:
        print(f"{len(table):,} trials are in {options.out}", file=sys.stderr)
    for row, rt_ms in recorded.items():
        own, alone = table.rt_ms.fillna(0).iloc[row], rt_ms or 0
        note = "" if isclose(own, alone, abs_tol=0.05) else _OTHER_TIME
        print(f"row {row} is recorded in {recordings[row]}{note}", file=sys.stderr)
    if outside := (~table.rt_ms.between(*LIMITS)).sum():
        print(
            f"the summary leaves out {outside:,} trials with no time from {LIMITS[0]} to "
            f"{LIMITS[1]:,} ms, of which {table.rt_ms.isna().sum():,} had no response within "
            f"steps = {who.steps}",
            file=sys.stderr,
        )
    summary = summarise(table, list(experiment.conditions)).drop(columns="observers")
    if options.json:
        print(json.dumps({"rule": who.rule.name, "conditions": _records(summary.reset_index())}))
    else:
        print(summary.reset_index().to_string(index=False, float_format="{:.1f}".format))


def _levels(task: "Task", settings: list[str]) -> dict[str, list[object]]:
    """Read NAME=VALUE,VALUE. A word of the task's own stays one, even if it looks like a number."""
    from neurosim.analysis.conditions import levels_of
    from neurosim.core.settings import parse_settings

    levels: dict[str, list[object]] = {}
    for setting in settings:
        (name,) = parse_settings([setting])
        own = {str(each): each for each in levels_of(task).get(name, ())}
        for word in map(str.strip, setting.partition("=")[2].strip(" []").split(",")):
            value = own[word] if word in own else parse_settings([f"{name}={word}"])[name]
            levels.setdefault(name, []).append(value)
    return levels


def _records(table: "pd.DataFrame") -> list[dict[str, object]]:
    """Give rows in which a missing value is None."""
    return list(table.astype(object).where(table.notna(), None).to_dict("records"))
