"""The conditions of an experiment, as a table."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import isfinite, prod
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from neurosim.core.errors import InputError, unknown_name
from neurosim.stimuli.task import Task

MOST_CONDITIONS = 1000
DETAILS = ("answer", "response", "selections", "inspected")


def levels_of(task: Task) -> dict[str, list[Any]]:
    """Give the task's own values of each factor."""
    factors = getattr(task, "conditions", None)
    if not (isinstance(factors, Mapping) and factors):
        raise InputError(f"{task.name} needs `conditions`, such as {{'set_size': (4, 8)}}")
    return {name: _distinct(name, own) for name, own in factors.items()}


def design_of(task: Task, given: Mapping[str, Sequence[Any]] | pd.DataFrame) -> pd.DataFrame:
    """Give a row for each condition: a table's own, or every combination of the factors' values."""
    factors = levels_of(task)
    for name in sorted({*factors} & {"subject", "correct", "rt_ms", *DETAILS}):
        raise InputError(f"{task.name} has a condition called {name}, as a column of results is")
    named = () if isinstance(given, pd.DataFrame) else given  # A table may have other columns.
    for name in sorted({*named, *task.blocked} - {*factors}):
        raise unknown_name("condition", name, factors)
    if isinstance(given, pd.DataFrame):
        for name in sorted({*factors} - {*given}):
            raise InputError(f"the table of conditions needs the column {name}")
        design = given[list(factors)].drop_duplicates(ignore_index=True)
        _check_count(len(design))
    else:
        levels = [_distinct(name, given.get(name, own)) for name, own in factors.items()]
        _check_count(prod(map(len, levels)))
        design = pd.DataFrame(product(*levels), columns=list(factors))
    for name, own in factors.items():
        _check_kind(name, own, design[name].tolist())
    words = design.select_dtypes(exclude=["number", "bool"])
    return design.assign(**{n: pd.Categorical(words[n], words[n].unique()) for n in words})


def blocks_of(task: Task, rows: pd.DataFrame) -> pd.Series:
    """Name each row's block by the values of the task's `blocked` factors."""
    names = (" " + rows[name].astype(str) for name in task.blocked)
    return sum(names, pd.Series("", rows.index)).str.removeprefix(" ")


def _distinct(name: str, values: Any) -> list[Any]:
    values = list(values) if pd.api.types.is_list_like(values) else [values]
    for value in values:
        if not (isinstance(value, str) or (isinstance(value, Real | np.bool_) and isfinite(value))):
            raise InputError(f"{name} = {value!r}: a condition's value is a word or a number")
    return list(dict.fromkeys(values))


def _check_count(count: int) -> None:
    if not 0 < count <= MOST_CONDITIONS:
        raise InputError(f"an experiment has 1 to {MOST_CONDITIONS:,} conditions, not {count:,}")


def _check_kind(name: str, own: list[Any], values: list[Any]) -> None:
    """Words and flags must be among the task's own values. Other numbers may be any."""
    any_number = all(isinstance(each, Real) for each in own) and {*own} != {0, 1}
    for value in values:
        if any_number and not isinstance(value, Real):
            raise InputError(f"{name} = {value!r}: give numbers, as in {name}={own[0]}")
        if not any_number and value not in own:
            raise unknown_name(f"value of {name}", value, map(str, own))
