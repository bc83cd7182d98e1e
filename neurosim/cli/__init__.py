"""The `neurosim` command. Each subcommand is a module with `add_arguments` and `execute`."""

import argparse
import gc
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NoReturn

import neurosim
from neurosim.cli.terminal import Interrupts, spell_out_missing_characters
from neurosim.core.errors import InputError

COMMANDS = {
    "demo": "run both rules and both models on drawn scenes, and picture them",
    "run": "run a model on an image",
    "inspect": "print a recording's fixations, parameters and signals",
    "compare": "run two winner-take-all rules on images, and say where they part",
    "sweep": "run images × a grid of parameters × replicates into one table",
    "plot": "draw a recording, as a figure or an animation",
    "view": "write an interactive page of one recording, or of two side by side",
    "export": "write a recording's fixations or signals for other tools",
    "stimulus": "draw shapes, groups and scenes, with their ground truth",
    "trials": "run reaction-time trials of a task into a table",
    "fit": "fit a simulated participant to people's reaction times",
    "gaze": "score a model's fixations against human gaze",
    "fit-gaze": "fit a gaze preset's readout to your own eye-tracking data",
    "train": "train the singular-plural model's classifier",
}


def console() -> NoReturn:
    """Be the whole process."""
    # Importing makes many objects and no garbage, and collecting at exit gains nothing.
    gc.set_threshold(1_000_000)
    spell_out_missing_characters()
    with Interrupts() as interrupts:
        status = main(interrupted=interrupts.seen)
    gc.freeze()
    sys.exit(status)


def main(
    arguments: Sequence[str] | None = None, interrupted: Callable[[], bool] = lambda: False
) -> int:
    """Run the command line and return its exit status."""
    try:
        options = _parsed(list(sys.argv[1:] if arguments is None else arguments))
        status = options.execute(options)
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as error:
        # Libraries turn an interrupt into all kinds of error, above all while they are imported.
        if isinstance(error, KeyboardInterrupt) or interrupted():
            return _fail(error, "interrupted", 130)
        if isinstance(error, BrokenPipeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        if isinstance(error, InputError | OSError):
            # SimPy passes on a copy of a process's error, which has lost the file's name.
            original = error.__cause__ if getattr(error.__cause__, "filename", None) else error
            return _fail(error, str(original if type(original) is type(error) else error), 2)
        if isinstance(error, MemoryError):
            return _fail(error, "out of memory; use a smaller image or working_size", 2)
        raise
    return int(status or 0)


def _parsed(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="neurosim", description="A step-by-step simulator of visual attention."
    )
    parser.add_argument("--version", action="version", version=f"neurosim {neurosim.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        # Importing only the chosen command keeps the others' libraries out of start-up.
        if arguments[:1] == [name]:
            module = import_module(f"neurosim.cli.{name.replace('-', '_')}")
            command.set_defaults(execute=module.execute, arguments=arguments)
            module.add_arguments(command)
    return parser.parse_args(arguments or ["--help"])


def _fail(error: BaseException, message: str, status: int) -> int:
    print("; ".join([f"neurosim: {message}", *getattr(error, "__notes__", ())]), file=sys.stderr)
    return status
