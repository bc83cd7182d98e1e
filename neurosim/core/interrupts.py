"""Ctrl-C, where it would do harm or be mistaken for something else."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C, or a request to terminate that Python handles, until the end.

    Otherwise it could leave tables out of step, or be swallowed by one of h5py's destructors.
    """
    main = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    held: list[int] = []
    taken = [number for number, handler in handlers.items() if main and callable(handler)]
    for number in taken:
        signal.signal(number, lambda number, frame: held.append(number))
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, handlers[number])
        if held:
            signal.raise_signal(held[0])


def raise_any_interrupt(error: BaseException) -> None:
    """Raise the interrupt that caused an error, if one did.

    Compiled libraries that call back into Python report one as a `SystemError`, or as their own.
    """
    cause = error.__cause__
    while isinstance(cause, Exception):
        cause = cause.__cause__
    if cause is not None:
        raise cause from None
