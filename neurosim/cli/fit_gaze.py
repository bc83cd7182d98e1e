"""`neurosim fit-gaze`."""

import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from neurosim.cli import gaze_table
from neurosim.cli import options as shared

_WEIGHTS = {"human-gaze": "deep_weights", "free-viewing": "gaze_weights"}


def _blocks(text: str) -> list[int]:
    try:
        return [int(each) for each in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not whole numbers, as in 6,9,12") from None


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    gaze_table.add_arguments(parser)
    add("--out", required=True, metavar="READOUT.npz")
    add("--preset", choices=_WEIGHTS, default="human-gaze", help="default: human-gaze")
    add("--network", metavar="NAME|FOLDER", help="for human-gaze (default: the preset's)")
    add(
        "--blocks",
        type=_blocks,
        metavar="N,N,...",
        help="the network's blocks to read out (default: 6,9,12 of 12, or in proportion)",
    )
    add("--from-scratch", action="store_true", help="never start from the shipped readout")
    add("--credit", default="", metavar="TEXT", help="the data's source, stored with the weights")
    shared.add_seed(parser)
    shared.add_force(parser)
    parser.epilog = (
        "With the shipped network and blocks, human-gaze's fit starts from the shipped readout.\n"
        "It takes 1 to 2,000 pictures, and about 1.8 MB of memory for each."
    )


def execute(options: Namespace) -> None:
    from neurosim.analysis.gaze import fit_readout

    names = "network", "blocks", "from_scratch", "seed", "credit", "force"
    chosen = {name: getattr(options, name) for name in names} | gaze_table.reading(options)
    fit_readout(options.folder, options.out, options.preset, progress=sys.stderr.isatty(), **chosen)
    use = ["--preset", options.preset, "--set", f"{_WEIGHTS[options.preset]}={options.out}"]
    if options.network:
        use += ["--set", f"network={options.network}"]
    print(f"wrote {options.out}; use it with {shlex.join(use)}", file=sys.stderr)
