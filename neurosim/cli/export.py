"""`neurosim export`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from neurosim.cli import options as shared
from neurosim.core.errors import InputError

# Each format's usual ending, and the options that apply to it.
FORMATS = {
    "csv": (".csv", ()),
    "multimatch": (".tsv", ("seconds_per_step",)),
    "pysaliency": (".hdf5", ("seconds_per_step",)),
    "netcdf": (".nc", ("signals", "fixation")),
}
MULTIMATCH_LEAST = 3


def add_arguments(parser: ArgumentParser) -> None:
    add, endings = parser.add_argument, ", ".join(ending for ending, _ in FORMATS.values())
    add("recording", metavar="RUN.h5")
    add("--out", required=True, metavar="FILE")
    add("--format", choices=FORMATS, help=f"by default, what the name's ending implies: {endings}")
    add(
        "--seconds-per-step",
        type=float,
        metavar="S",
        help="for multimatch and pysaliency (default: the run's ms_per_step)",
    )
    add("--signals", metavar="NAMES", help="for netcdf, such as 'layer2,zone*' (default: layers)")
    add("--fixation", type=int, metavar="N", help="for netcdf: only the steps of this fixation")
    shared.add_force(parser)


def execute(options: Namespace) -> None:
    from neurosim import export
    from neurosim.recording.netcdf import chosen_signals
    from neurosim.recording.reader import Recording
    from neurosim.recording.scanpaths import scanpath

    kind, out, force = _format(options), options.out, options.force
    with Recording(options.recording) as recording:
        count = len(scanpath(recording))
        if not recording.complete:
            _say(f"{recording.path} is incomplete ({recording.stop_reason}), so the export is too")
        if kind == "netcdf":
            names = ", ".join(chosen_signals(recording, options.signals))
            size = export.dense_bytes(recording, options.signals, options.fixation)
            _say(f"{names} will take {size / 1e6:,.1f} MB")
            export.to_netcdf(recording, out, options.signals, options.fixation, force)
        elif kind == "csv":
            export.to_csv(recording, out, force)
        else:
            if nowhere := len(recording.fixations) - count:
                _say(f"fixations that took in no item are left out: {nowhere}")
            write = export.to_multimatch if kind == "multimatch" else export.to_pysaliency
            _say(f"a step is {write(recording, out, options.seconds_per_step, force):g} seconds")
    if kind == "multimatch" and count < MULTIMATCH_LEAST:
        _say(f"MultiMatch needs {MULTIMATCH_LEAST} fixations to compare, and this run has {count}")
    _say(f"wrote {out}")


def _format(options: Namespace) -> str:
    implied = {ending: name for name, (ending, _) in FORMATS.items()}
    kind: str | None = options.format or implied.get(Path(options.out).suffix.lower())
    if kind is None:
        raise InputError(f"{options.out} implies no format; add --format {'|'.join(FORMATS)}")
    for name in ("seconds_per_step", "signals", "fixation"):
        if getattr(options, name) is not None and name not in FORMATS[kind][1]:
            raise InputError(f"--{name.replace('_', '-')} does not apply to {kind}; leave it out")
    return kind


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
