"""`neurosim run`."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from neurosim.cli import options as shared
from neurosim.cli.report import print_run, summary

if TYPE_CHECKING:
    from neurosim.simulation import Run, Simulation


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "image", metavar="IMAGE", help="an image, a video, an animation, or a folder of frames"
    )
    shared.add_rule(parser)
    shared.add_model(parser)
    shared.add_timing(parser)
    parser.add_argument("--out", metavar="RUN.h5", help="record the run in this file")
    parser.add_argument(
        "--record",
        default="default",
        metavar="WHAT",
        help="`all` also keeps every competitor; or choose signals, such as 'layer*,competitions'",
    )
    shared.add_force(parser)
    shared.add_json(parser)


def execute(options: Namespace) -> None:
    from neurosim.core.errors import InputError

    model = shared.chosen_model(options)
    if options.record != "default" and options.out is None:
        raise InputError("--record needs a file to record in; add --out RUN.h5")

    from neurosim.simulation import Simulation
    from neurosim.stimuli.timing import Timing

    image = Timing(options.onsets, options.frame_steps).of(options.image)
    arguments = image, options.out, options.seed, options.record, options.force
    with Simulation(model, *arguments) as simulation:
        run = _with_progress(simulation) if sys.stderr.isatty() else simulation.run()
    if options.json:
        print(json.dumps(summary(run)))
    else:
        print_run(run, model.ms_per_step)
    if run.path:
        print(f"recorded in {options.out}", file=sys.stderr)


def _with_progress(simulation: Simulation) -> Run:
    from tqdm import tqdm

    with tqdm(total=simulation.model.fixations, unit=" fixations", delay=1, leave=False) as bar:
        while not simulation.finished:
            simulation.step()
            bar.update(len(simulation.attention.fixations) - bar.n)
    return simulation.run()
