"""The one way that loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function with Numba on first use, and keep the machine code on disk."""
    return _compiled(function)


def lean_kernel(function: Function) -> Function:
    """Compile a function that makes no new array, and returns none.

    It then counts no references, which would otherwise cost more than a short row's arithmetic.
    """
    return _compiled(function, _nrt=False)


def _compiled(function: Function, **options: Any) -> Function:
    options |= {"error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return cast(Function, numba.njit(**options)(function))


class _Notice(event.Listener):
    """Explains the pause, the first time that a kernel is not in the cache."""

    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and compilation.data["dispatcher"].__module__.startswith("neurosim."):
            self.given = True
            logging.getLogger("neurosim").warning(
                "neurosim: compiling for this machine, which takes some seconds the first time"
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())
