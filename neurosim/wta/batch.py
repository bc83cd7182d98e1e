"""Many competitions of one size, for which a rule is called once a step."""

import numpy as np

from neurosim.core.arrays import Array, Doubles, Floats, Ints, Mask
from neurosim.wta.competition import Competition, ask, check_finite


class Batch(Competition):
    """Groups of equal size, which the rule sees as the rows of one array. See `Rule.batch`.

    Only the rows that are going are held that way. The flat `activity` is put together when it is
    read, and `drive` is taken apart when it is assigned, so editing either in place does nothing.
    """

    _activity: Doubles | None
    _rows: Ints

    @property
    def drive(self) -> Doubles:
        return self._drive

    @drive.setter
    def drive(self, values: Doubles) -> None:
        self._drive = values
        self._going_drive: Floats | None = None

    @property
    def activity(self) -> Doubles:
        if self._activity is None:
            self._last[self._rows] = self._going_activity
            self._activity = self._last.astype(np.float64).ravel()
        return self._activity

    @activity.setter
    def activity(self, values: Doubles) -> None:
        self._activity = values

    def step(self) -> None:
        if not self.settled:
            activity = self._going_activity.copy("F")
            if self.noise:
                activity += self._drawn_noise()
            self.steps += self.going
            self._judge_rows("step", activity, self._present_drive().copy("F"), self.rng)
        self.elapsed += 1

    def reopen(self) -> None:
        if not self.going.all():
            self._going_activity = as_rows(self.activity.reshape(self._shape))
            self._rows, self._going_drive = np.arange(self.going.size), None
        super().reopen()

    def _start(self) -> None:
        self._shape = self.going.size, int(self.bounds[min(1, self.going.size)])
        self._rows = np.arange(self.going.size)
        self._last = np.empty(self._shape, np.float32)
        self.settled = not self.going.size
        if not self.settled:
            self._mind = self.rule.begin(self._present_drive().copy("F"))
            self._judge_rows("start", self._present_drive().copy("F"))

    def _present_drive(self) -> Floats:
        if self._going_drive is None:
            self._going_drive = as_rows(self.drive.reshape(self._shape).take(self._rows, axis=0))
        return self._going_drive

    def _drawn_noise(self) -> Floats:
        if self.draws:
            return as_rows(self.noise * self.draws(self.going))
        draws = self.rng.standard_normal(self._going_activity.T.shape, np.float32)
        draws *= self.noise
        return draws.T

    def _judge_rows(self, method: str, *arguments: object) -> None:
        """Have the rule give the activities, ask it who has won, and drop the rows that settle."""
        given = ask(self.rule, self._mind, method, *arguments)
        activity = as_rows(given)
        if given.dtype != activity.dtype:  # A finite double can be an infinite float32.
            check_finite(self.rule, method, activity)
        won: Mask = ask(self.rule, self._mind, "winners", activity.copy("F"))
        self._going_activity, self._activity = activity, None
        ended = np.logical_or.reduce(won, axis=-1)
        done = ended.nonzero()[0]
        if done.size:
            rows, kept = self._rows[done], (~ended).nonzero()[0]
            self.won.reshape(self._shape)[rows] = _take(won, done)
            self._last[rows], self.going[rows] = _take(activity, done), False
            self._going_drive = _take(self._present_drive(), kept)
            self._going_activity, self._rows = _take(activity, kept), self._rows[kept]
            self.settled = not kept.size


def as_rows(values: Array) -> Floats:
    """Lay competitions out with the trials contiguous, which makes reducing each row quick."""
    return np.asarray(values, np.float32, order="F")


def _take(values: Array, rows: Ints) -> Array:
    """Give some rows, with the trials still contiguous."""
    return values.T.take(rows, axis=1).T
