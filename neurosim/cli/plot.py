"""`neurosim plot`."""

import sys
from argparse import ArgumentParser, Namespace

from neurosim.cli import options as shared
from neurosim.core.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("recording", metavar="RUN.h5")
    parser.add_argument(
        "--out",
        required=True,
        metavar="FIGURE.png",
        help="PNG, SVG or PDF; or GIF, for an animation",
    )
    parser.add_argument(
        "--fixation",
        type=int,
        metavar="N",
        help="the fixation shown in detail (default: 0, or a trial's last), "
        "or the only one animated",
    )
    parser.add_argument(
        "--competition",
        type=int,
        metavar="N",
        help="the competition shown (default: the longest that led to that fixation)",
    )
    parser.add_argument(
        "--frames", type=int, metavar="N", help="the most frames in an animation (default: 120)"
    )
    shared.add_force(parser)


def execute(options: Namespace) -> None:
    from neurosim import viewer
    from neurosim.core.files import check_output
    from neurosim.recording.reader import Recording

    out, force = check_output(options.out, options.force), options.force
    animated = out.suffix.lower() == ".gif"
    if animated and options.competition is not None:
        raise InputError("an animation shows every competition in turn; leave out --competition")
    if not animated and options.frames is not None:
        raise InputError("--frames is for animations; end the name in .gif")
    with Recording(options.recording) as recording:
        if animated:
            frames = {} if options.frames is None else {"frames": options.frames}
            viewer.animate(recording, out, options.fixation, force=force, **frames)
        else:
            viewer.save(
                viewer.overview(recording, options.fixation, options.competition), out, force
            )
    print(f"wrote {options.out}", file=sys.stderr)
