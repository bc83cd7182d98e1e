"""The outcomes that a sweep's folder holds, by job."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from neurosim.core.errors import InputError
from neurosim.core.files import draft_of
from neurosim.sweeps.jobs import Outcome
from neurosim.sweeps.plan import Job

FORMAT_VERSION = 1


class Ledger:
    """An SQLite file, so that a kill loses only the batches in flight."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, job: Job) -> Outcome | None:
        """Give a job's outcome, if it has been run."""
        query = "SELECT outcome FROM jobs WHERE key = ?"
        row = self._connection.execute(query, (job.key,)).fetchone()
        return json.loads(row[0]) if row else None

    def add(self, finished: Iterable[tuple[Job, Outcome]]) -> None:
        """Keep some outcomes."""
        rows = ((job.key, json.dumps(outcome)) for job, outcome in finished)
        with self._connection:
            self._connection.executemany("REPLACE INTO jobs VALUES (?, ?)", rows)


@contextmanager
def open_ledger(path: Path) -> Iterator[Ledger]:
    """Open or start a ledger. Where it can be, it is locked until the block or the process ends."""
    try:
        address = f"{path.absolute().as_uri()}?nolock={int(not _has_locks(path))}"
        with closing(sqlite3.connect(address, timeout=0.5, uri=True)) as connection:
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
            if connection.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise InputError(f"{path} is from a newer neurosim; upgrade")
            connection.execute(
                "CREATE TABLE IF NOT EXISTS jobs (key TEXT PRIMARY KEY, outcome TEXT)"
            )
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            connection.commit()
            yield Ledger(connection)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(
                f"another sweep is running in {path.parent}; wait for it, or use another folder"
            ) from None
        raise InputError(f"cannot use {path}: {error}; choose another folder") from None


def _has_locks(beside: Path) -> bool:
    """Try to lock a file that nobody else has. Many clusters' disks cannot."""
    trial = draft_of(beside)
    try:
        with closing(sqlite3.connect(trial, timeout=0)) as connection:
            connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError:
        return False
    finally:
        trial.unlink(missing_ok=True)
    return True
