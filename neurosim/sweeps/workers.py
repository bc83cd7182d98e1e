"""Handing jobs to workers. Local processes and a Dask cluster differ only in how they start."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import islice
from typing import Any, Protocol, TypeAlias

from neurosim.core.errors import InputError
from neurosim.sweeps.jobs import Outcome, failure
from neurosim.sweeps.plan import Job

BATCH_SECONDS = 0.25
MAX_BATCH = 32
CONNECT_SECONDS = 15

Reply: TypeAlias = tuple[list[Outcome], float]
Work: TypeAlias = Callable[[Sequence[Job]], Reply]


class Workers(Protocol):
    """Somewhere to run batches."""

    def room(self) -> int:
        """Say how many batches may be in flight."""

    def submit(self, work: Work, batch: Sequence[Job]) -> Future[Reply]:
        """Start a batch."""

    def close(self) -> None:
        """Abandon whatever is still running."""


class Processes:
    """Local workers. Each is a pool of its own, since one death breaks a whole pool."""

    def __init__(self, count: int | None) -> None:
        from loky import cpu_count

        self._count: int = count or cpu_count()
        self._latest: dict[Any, Future[Reply]] = {}

    def room(self) -> int:
        return self._count

    def submit(self, work: Work, batch: Sequence[Job]) -> Future[Reply]:
        from loky import ProcessPoolExecutor

        idle = (pool for pool, future in self._latest.items() if future.done())
        pool = next(idle, None) if len(self._latest) == self._count else None
        pool = pool or ProcessPoolExecutor(1, initializer=serve, initargs=(os.getpid(),))
        try:
            self._latest[pool] = pool.submit(work, batch)
        except BrokenExecutor:
            if self._latest.pop(pool, None) is None:
                raise
            pool.shutdown()
            return self.submit(work, batch)
        return self._latest[pool]

    def close(self) -> None:
        for pool in self._latest:
            pool.shutdown(kill_workers=True)


def serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class Cluster:
    """The workers of a Dask scheduler, however many there are at the moment."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                'a scheduler needs Dask; in your clone, run pip install ".[cluster]"'
            ) from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot reach a Dask scheduler at {address} ({error}); give the address that "
                "`dask scheduler` printed"
            ) from None
        self._executor = self._client.get_executor(pure=False)
        if not self._client.nthreads():
            print(f"neurosim: waiting for workers to join {address}", file=sys.stderr)

    def room(self) -> int:
        try:
            # A second batch for each thread hides the network's delay.
            return max(2, 2 * int(sum(self._client.nthreads().values())))
        except Exception as error:
            raise _lost() from error

    def submit(self, work: Work, batch: Sequence[Job]) -> Future[Reply]:
        # Dask would search the arguments for keys of its own, so give it none.
        future: Future[Reply] = self._executor.submit(lambda: work(batch))
        return future

    def close(self) -> None:
        self._client.close()


def _lost() -> InputError:
    return InputError("the scheduler has gone; start it and run the sweep again to resume")


def distribute(
    workers: Workers, work: Work, jobs: Iterator[Job], count: int
) -> Iterator[list[tuple[Job, Outcome]]]:
    """Run `count` jobs with a bounded number in flight, yielding each batch as it ends.

    A batch that is lost with its worker is tried again a job at a time, so that a job which kills
    its worker fails alone.
    """
    flying: dict[Future[Reply], tuple[list[Job], bool]] = {}
    suspects: deque[Job] = deque()
    size = 1
    while True:
        room = workers.room()
        while len(flying) < room:
            if again := bool(suspects):
                batch = [suspects.popleft()]
            else:
                batch = list(islice(jobs, max(1, min(size, count // (2 * room)))))
                count -= len(batch)
            if not batch:
                break
            flying[workers.submit(work, batch)] = batch, again
        if not flying:
            return
        for future in wait(flying, timeout=2, return_when=FIRST_COMPLETED).done:
            batch, again = flying.pop(future)
            if future.cancelled():
                raise _lost()
            if (error := future.exception()) is None:
                outcomes, seconds = future.result()
                size = min(MAX_BATCH, 2 * size, int(BATCH_SECONDS * len(batch) / seconds) + 1)
                yield list(zip(batch, outcomes, strict=True))
            elif again:
                cause = f"its worker was lost twice, perhaps for want of memory ({error!r})"
                yield [(batch[0], failure(InputError(cause)))]
            else:
                suspects.extend(batch)
