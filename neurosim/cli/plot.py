"""`neurosim plot`."""

import sys
from argparse import ArgumentParser, Namespace

from neurosim.cli import options as shared


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("recording", metavar="RUN.h5")
    parser.add_argument("--out", required=True, metavar="FIGURE.png", help="PNG, SVG or PDF")
    parser.add_argument(
        "--fixation", type=int, metavar="N", help="the fixation shown in detail (default: 0)"
    )
    parser.add_argument(
        "--competition",
        type=int,
        metavar="N",
        help="the competition shown (default: that fixation's, at the bottom layer)",
    )
    shared.add_force(parser)


def execute(options: Namespace) -> None:
    from neurosim.files import check_output
    from neurosim.recording.reader import Recording

    check_output(options.out, options.force)
    with Recording(options.recording) as recording:
        from neurosim.viewer import overview, save

        figure = overview(recording, options.fixation, options.competition)
    save(figure, options.out, options.force)
    print(f"wrote {options.out}", file=sys.stderr)
