"""What a process must put up with: Ctrl-C at any moment, and consoles that lack characters."""

import codecs
import io
import signal
import sys
import threading
import unicodedata
from typing import Any, Self

_SIGNALS = signal.SIGINT, signal.SIGTERM


class Interrupts:
    """Makes Ctrl-C and a request to terminate raise `KeyboardInterrupt`, so that drafts are tidied.

    After the block they are ignored, since all that is left is to exit.
    """

    def __enter__(self) -> Self:
        self._seen, self._report = False, sys.unraisablehook
        sys.unraisablehook = self._unraisable
        for number in _SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # As in a background job.
                signal.signal(number, self._raise)
        return self

    def __exit__(self, *exception: object) -> None:
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_IGN)

    def seen(self) -> bool:
        """Say whether there has been one."""
        return self._seen

    def _raise(self, number: int, frame: object) -> None:
        """Raise it, and again until the command has stopped, in case a library swallows it."""
        again = threading.Timer(0.2, signal.raise_signal, [number])
        again.daemon, tidying, self._seen = True, self._seen and sys.exception(), True
        again.start()
        if not tidying:
            raise KeyboardInterrupt

    def _unraisable(self, unraisable: Any) -> None:
        """Say nothing of one that fell in a destructor or a callback, nor of what it broke."""
        if not self._seen:
            self._report(unraisable)


def spell_out_missing_characters() -> None:
    """Let the console print what its encoding lacks: θ as theta, and anything else by its code."""
    codecs.register_error("neurosim", _spelt)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="neurosim")


def _spelt(error: Any) -> tuple[str | bytes, int]:
    character, after = error.object[error.start], error.start + 1
    if "\udc80" <= character <= "\udcff":  # A byte of a file's name, which goes out as it came.
        return character.encode(errors="surrogateescape"), after
    name = unicodedata.name(character, "")
    if name.startswith("GREEK "):
        return name.split()[-1].lower(), after
    return {"−": "-", "×": "x"}.get(character) or ascii(character)[1:-1], after
