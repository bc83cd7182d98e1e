"""Arguments that several commands share."""

import textwrap
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from neurosim.core.parameters import Parameters
    from neurosim.models.model import Model


def add_force(parser: ArgumentParser) -> None:
    """Add `--force`."""
    parser.add_argument("--force", action="store_true", help="replace output that already exists")


def add_json(parser: ArgumentParser) -> None:
    """Add `--json`."""
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_timing(parser: ArgumentParser) -> None:
    """Add `--onsets` and `--frame-steps`."""

    def onsets(text: str) -> list[int]:
        return [int(step) for step in text.split(",")]

    timing = parser.add_mutually_exclusive_group()
    timing.add_argument("--onsets", type=onsets, metavar="0,N,...", help="each frame's first step")
    timing.add_argument(
        "--frame-steps",
        type=int,
        metavar="N",
        help="the steps that every frame lasts (default: a film's own timing, or else 50)",
    )


def add_columns(add: Callable[..., object], names: str, example: str) -> None:
    """Add `--column`, with a parser's or a group's `add_argument`."""

    def column(text: str) -> tuple[str, str]:
        ours, _, theirs = map(str.strip, text.partition("="))
        if not theirs:
            raise ArgumentTypeError(f"{text!r} names no heading; write it as in {example}")
        return ours.lower(), theirs

    add(
        "--column",
        type=column,
        action="append",
        default=[],
        metavar="NAME=HEADING",
        help=f"your heading for {names}; may be repeated",
    )


def add_seed(parser: ArgumentParser) -> None:
    """Add `--seed`."""
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="seed for all randomness (default: 0)"
    )


def wants_help(parser: ArgumentParser) -> bool:
    """Say whether help is being asked for, so that it is worth listing the parameters."""
    return bool({"-h", "--help"}.intersection(parser.get_default("arguments")))


def add_rule(parser: ArgumentParser) -> None:
    """Add `--wta`."""
    parser.add_argument(
        "--wta",
        metavar="RULE",
        help="decay, direct-max, leaky, random, or your own as file.py:Class or module:Class",
    )


def add_model(parser: ArgumentParser) -> None:
    """Add the arguments that choose a model, and list every parameter in the help."""
    from neurosim.models.registry import DEFAULT_MODEL, MODELS

    presets = dict.fromkeys(name for model in MODELS.values() for name in model.presets)
    add = parser.add_argument
    add(
        "--model",
        metavar="NAME",
        help=f"{', '.join(MODELS)} or file.py:Class (default: {DEFAULT_MODEL})",
    )
    add("--preset", metavar="NAME", help=f"a named set of parameters: {', '.join(presets)}")
    add("--config", metavar="FILE.toml", help="parameters, one `key = value` to a line")
    add(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="set a parameter listed below; overrides --config, which overrides --preset",
    )
    add("--fixations", metavar="N", help="stop after N fixations; `none` for no limit")
    add("--steps", metavar="N", help="stop after N steps")
    add_seed(parser)
    if wants_help(parser):
        parser.epilog = "\n\n".join(parameter_help(name, model) for name, model in MODELS.items())


def parameter_help(title: str, parameters: "type[Parameters]") -> str:
    """List a parameter set with its defaults."""
    lines = [f"parameters of {title}:"]
    for name, default, meaning in parameters.describe():
        lines.append(f"  {name}={default}")
        lines += textwrap.wrap(meaning, 88, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join(lines)


def chosen_model(options: Namespace) -> "Model":
    """Make the model that the arguments describe."""
    from neurosim.models.registry import make_model

    return make_model(chosen_values(options))


def chosen_values(options: Namespace) -> dict[str, Any]:
    """Gather the arguments that describe a model."""
    from neurosim.core.settings import parse_settings, read_toml
    from neurosim.models.parameters import OF_RULE
    from neurosim.models.registry import dotted

    values = dotted(read_toml(options.config)) if options.config else {}
    if getattr(options, "wta", None) and values.get("wta", options.wta) != options.wta:
        values = {
            k: v for k, v in values.items() if not k.startswith(OF_RULE)
        }  # The file's rule's.
    values |= parse_settings(options.set)
    for name in ("model", "preset", "wta", "fixations", "steps"):
        if getattr(options, name, None) is not None:
            values[name] = getattr(options, name)
    return values
