"""Putting off Ctrl-C."""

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
