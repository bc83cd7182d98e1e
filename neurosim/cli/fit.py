"""`neurosim fit`."""

import json
import sys
from argparse import ArgumentParser, Namespace

from neurosim.cli import options as shared
from neurosim.cli import participant


def add_arguments(parser: ArgumentParser) -> None:
    def limits(text: str) -> tuple[float, float]:
        low, high = map(float, text.split(","))
        return low, high

    participant.add_arguments(parser, "where to start")
    add = parser.add_argument
    add(
        "data", metavar="DATA.csv", help="a row for each trial: subject, conditions, correct, rt_ms"
    )
    add("--out", required=True, metavar="FIT.toml", help="write the fit, and its figure as FIT.png")
    add("--free", metavar="NAME,...", help="the parameters to fit (default: the task's and rule's)")
    shared.add_columns(add, "subject, a condition, correct, rt_ms or rt_s", "rt_ms=latency")
    add(
        "--condition",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="the value of a condition that has no column, as in task=conjunction",
    )
    add(
        "--limits",
        type=limits,
        default=(200, 8000),
        metavar="LOW,HIGH",
        help="leave out times beyond these, in ms (default: 200,8000)",
    )
    add("--effort", type=float, default=1, help="scales the simulated trials (default: 1)")
    add("--workers", type=int, metavar="N", help="default: one for each core")
    shared.add_force(parser)
    shared.add_json(parser)


def execute(options: Namespace) -> None:
    from neurosim.core.errors import InputError
    from neurosim.core.files import check_output, draft_of, replacing, same_file

    task, start = participant.chosen(options)
    out = check_output(options.out, options.force)
    picture = check_output(out.with_suffix(".png"), options.force)
    if out == picture:
        raise InputError(f"{options.out} is the figure's name; end the fit's with .toml")
    if same_file(out, options.data) or same_file(picture, options.data):
        raise InputError(f"{options.out} holds the trials; choose another name")
    pairs = (each.partition("=") for each in options.condition)
    fixed = {name.strip(): value.strip() for name, _, value in pairs}
    if not all(fixed.values()):
        raise InputError("--condition takes a name and a value, as in task=conjunction")
    # Find out now, and not after some minutes, if the folder cannot be written in.
    (probe := draft_of(out)).touch()
    probe.unlink()

    from neurosim.analysis.fitting import fit

    result = fit(
        task,
        options.data,
        start,
        free=None if options.free is None else options.free.replace(",", " ").split(),
        columns=dict(options.column),
        fixed=fixed,
        limits=options.limits,
        seed=options.seed,
        effort=options.effort,
        workers=options.workers,
    )
    result.save(out, options.force)
    with replacing(picture, options.force) as draft:
        result.figure().savefig(draft, dpi=110)
    if options.json:
        errors = json.loads(result.errors.to_json(orient="index"))
        print(json.dumps({"rule": start.rule.name, "parameters": result.free, "errors": errors}))
    else:
        print(f"{len(result.free)} parameters fitted under {start.rule.name}:")
        print(*(f"  {name} = {value:g}" for name, value in result.free.items()), sep="\n")
        print(result.errors.to_string(float_format="{:.1f}".format))
        print("held_out: a fit to half of the trials, against the rest. halves: the two halves.")
    if result.left_out:
        print(f"{result.left_out:,} rows had no time within the limits", file=sys.stderr)
    print(f"the fit is in {options.out}, and its figure in {picture.name}", file=sys.stderr)
