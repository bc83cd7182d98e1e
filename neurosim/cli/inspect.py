"""`neurosim inspect`."""

import json
from argparse import ArgumentParser, Namespace

from neurosim.cli import options as shared
from neurosim.cli.report import print_run, print_table, summary


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("recording", metavar="RUN.h5")
    shared.add_json(parser)


def execute(options: Namespace) -> None:
    from neurosim.core.parameters import as_setting
    from neurosim.recording.reader import Recording
    from neurosim.recording.trial import RecordedTrial, is_trial

    with Recording(options.recording) as recording:
        shapes = {name: recording.stored(name).shape for name in recording.signals}
        trial = RecordedTrial(recording) if is_trial(recording) else None
        if options.json:
            names = "model", "parameters", "layout", "image_shape", "versions", "format_version"
            details = {name: getattr(recording, name) for name in names}
            if trial:
                names = "task", "condition", "answer", "response", "rt_ms", "outcome"
                details["trial"] = {name: getattr(trial, name) for name in names}
            print(json.dumps(summary(recording) | details | {"signals": shapes}))
            return
        if recording.model:
            height, width = recording.image_shape
            print(
                f"{recording.model} on a {width}×{height} image, seed {recording.seed}, "
                f"neurosim {recording.versions['neurosim']}\n"
            )
        print_run(recording, recording.parameters.get("ms_per_step", 0))
        if trial:
            print(f"\nA trial of {trial.setting}. Its clock starts at step {trial.zero}.")
            print(trial.outcome)
        print("\nParameters:")
        for name, value in recording.parameters.items():
            print(f"  {name}={as_setting(value)}")
        print("\nSignals, at every step:")
        columns = "name", "features", "height", "width"
        print_table(
            [dict(zip(columns, (name, *shape), strict=True)) for name, shape in shapes.items()]
        )
        counts = (f"{recording.count(table)} {table}" for table in ("competitions", "events"))
        print(f"\nAlso {' and '.join(counts)}.")
