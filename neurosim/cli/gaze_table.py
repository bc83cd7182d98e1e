"""The arguments that name a table of human fixations, and say how to read it."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from neurosim.cli import options as shared

_PLACEMENT = ("units", "pixels_per_degree", "origin", "screen", "shown", "corner")
_FINDING = ("images", "skip_missing", "trust")


def _pair(text: str) -> tuple[float, float]:
    try:
        first, second = map(float, re.split("[xX×,]", text))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not two numbers, as in 1920x1080 or 0,40") from None
    return first, second


def add_arguments(parser: ArgumentParser) -> None:
    """Add the table, and the options for reading it."""
    parser.add_argument(
        "folder",
        metavar="TABLE",
        help="a table (image, x, y), an EyeLink fixation report or a Tobii Pro Lab export, or the "
        "folder that holds it",
    )
    add = parser.add_argument_group("reading the table").add_argument
    shared.add_columns(add, "image, x, y, subject, trial, index or duration_ms", "image=picture")
    add("--images", metavar="FOLDER", help="default: images/ beside the table, or its own folder")
    add("--skip-missing", action="store_true", help="leave out stimuli that have no image file")
    add("--units", help="of x and y: pixels (default), fractions, percent or degrees")
    add(
        "--pixels-per-degree",
        type=float,
        metavar="N",
        help="on the screen; gives saccades in degrees, and is needed for --units degrees",
    )
    add("--origin", help="top-left (default), bottom-left, centre-y-up or centre-y-down")
    add("--screen", type=_pair, metavar="WxH", help="x and y are on a screen of this size")
    add(
        "--shown",
        type=lambda text: text if text == "fit" else _pair(text),
        metavar="WxH",
        help="the picture's size on the screen, or `fit` (default: its own size)",
    )
    add("--corner", type=_pair, metavar="X,Y", help="its top left corner there (default: centred)")
    add("--trust", action="store_true", help="accept coordinates that seem not to fit the images")


def reading(options: Namespace) -> dict[str, Any]:
    """Give the options that were chosen, as the keywords of `read_gaze`."""
    given = {name: getattr(options, name) for name in _PLACEMENT + _FINDING}
    chosen = {name: value for name, value in given.items() if value is not None}
    return chosen | {"columns": dict(options.column)}
