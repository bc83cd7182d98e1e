"""Simulating several participants at once, on all cores, and summarising each."""

import os
import pickle
from collections.abc import Sequence
from typing import Self

import pandas as pd
from loky import ProcessPoolExecutor, cpu_count

from neurosim.analysis.experiment import Batch, Experiment
from neurosim.analysis.quantiles import summarise
from neurosim.core.errors import InputError
from neurosim.models.participant.batch import Outcomes
from neurosim.models.participant.parameters import Participant
from neurosim.sweeps.code import packed
from neurosim.sweeps.workers import serve


class Predictor:
    """Worker processes for one experiment. The result does not depend on how many there are."""

    def __init__(
        self, experiment: Experiment, limits: tuple[float, float], workers: int | None
    ) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"workers must be at least 1, not {workers}")
        self._experiment, self._limits, count = experiment, limits, workers or cpu_count()
        self._pool = None
        if count > 1:
            self._pool = ProcessPoolExecutor(count, initializer=serve, initargs=(os.getpid(),))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)

    def __call__(
        self, participants: Sequence[Participant], trials: int, seed: int
    ) -> list[pd.DataFrame | InputError]:
        """Give each one's summary, or why it could not be run. All meet the same noise."""
        experiment, started = self._experiment, []
        for who in participants:
            batches = list(experiment.batches(trials, who, seed))
            sent = [packed({"who": who})[0]] * len(batches)
            started.append((batches, (self._pool.map if self._pool else map)(_run, batches, sent)))
        summaries: list[pd.DataFrame | InputError] = []
        for batches, outcomes in started:
            try:
                table = experiment.table(trials, zip(batches, outcomes, strict=True))
                summaries.append(summarise(table, list(experiment.conditions), self._limits))
            except InputError as error:
                summaries.append(error)
        return summaries


def _run(batch: Batch, participant: bytes) -> Outcomes:
    return batch.run(pickle.loads(participant)["who"])
