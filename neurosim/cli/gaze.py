"""`neurosim gaze`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from math import isnan
from typing import TYPE_CHECKING, Any

from neurosim.cli import gaze_table
from neurosim.cli import options as shared
from neurosim.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_FINE = ("auc", "multimatch")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--maps",
        metavar="FOLDER",
        help="score your own saliency maps, not a model: images or .npy, named as the pictures",
    )
    gaze_table.add_arguments(parser)
    shared.add_rule(parser)
    shared.add_model(parser)
    add("--sigma", type=float, default=24, metavar="PX", help="blurs human fixations (default: 24)")
    add(
        "--separation",
        type=float,
        default=60,
        metavar="PX",
        help="a fixation this near an earlier one scores 0 (default: 60)",
    )
    add("--out", metavar="SCORES.csv", help="write each image's score and measures")
    shared.add_force(parser)
    shared.add_json(parser)
    parser.description = (
        "Score a model's first 8 fixations (or --fixations) against human gaze. Then give NSS,\n"
        "AUC, information gain, MultiMatch and more, beside the centre bias and other observers.\n"
        "With no --model, --preset or --config, the preset is free-viewing."
    )


def execute(options: Namespace) -> None:
    from neurosim.core.files import check_output, replacing, same_file

    if options.maps and shared.chosen_values(options).keys() - {"fixations"}:
        raise InputError("--maps are scored in place of a model; give one or the other")
    if not (options.model or options.preset or options.config):
        options.preset = "free-viewing"
    model = shared.chosen_model(options)
    if options.out:
        check_output(options.out, options.force)

    from neurosim.analysis import gaze
    from neurosim.analysis.gaze_data import find_table
    from neurosim.analysis.gaze_scale import viewings_of
    from neurosim.core.tables import write_csv

    table = find_table(options.folder)
    if options.out and same_file(options.out, table):
        raise InputError(f"{options.out} holds the human fixations; choose another name")
    count = model.fixations if "fixations" in model.model_fields_set else None
    viewings = viewings_of(table, **gaze_table.reading(options))
    predictor, progress = options.maps or model, sys.stderr.isatty()
    scores = gaze.score_model(
        viewings,
        predictor,
        options.seed,
        sigma=options.sigma,
        count=count or gaze.FIXATIONS,
        separation=options.separation,
        progress=progress,
    )
    summary, images, notes = gaze.measures(viewings, predictor, options.seed, progress=progress)
    mean, low, high = gaze.mean_interval(scores.score)
    rows = _records(_widened(scores, images))
    if options.out:
        with replacing(options.out, options.force) as draft:
            write_csv(draft, list(rows[0]), rows)
    if options.json:
        interval = [low, high] if len(scores) > 1 else None
        measures = dict(zip(summary.index, _records(summary), strict=True))
        score = {"score": mean, "interval": interval, "images": rows}
        print(json.dumps(score | {"measures": measures, "notes": notes}))
    else:
        interval_text = f" (95% interval {low:.2f} to {high:.2f})" if len(scores) > 1 else ""
        print(f"gaze score {mean:.2f}{interval_text} over {len(scores)} images")
        _print_measures(summary, "your maps" if options.maps else "model")
        if notes:
            print("", *notes, sep="\n")
    if skipped := scores.off_image.sum():
        print(f"{skipped} human fixations lay off their image and were left out", file=sys.stderr)


def _widened(scores: "pd.DataFrame", images: "pd.DataFrame") -> "pd.DataFrame":
    """Put the measures beside each image's score, with a baseline's name before its own."""
    for who, own in images.groupby("predictor", sort=False):
        own = own.drop(columns="predictor").set_index("image").dropna(axis=1, how="all")
        if who == "model":
            own = own.rename(columns={"fixations": "scored_fixations"})
        else:
            own = own.drop(columns="fixations").add_prefix(f"{who}_")
        scores = scores.join(own, on="image")
    return scores


def _records(table: "pd.DataFrame") -> list[dict[str, Any]]:
    """Give the rows with None for NaN, which JSON lacks."""
    return [row.to_dict() for _, row in table.astype(object).where(table.notna(), None).iterrows()]


def _print_measures(summary: "pd.DataFrame", title: str) -> None:
    from neurosim.analysis.gaze_measures import LABELS
    from neurosim.cli.report import print_table

    if summary.empty:
        return
    headings = "", title, "centre bias", "other observers"
    width = max(len(LABELS[name]) for name in summary)
    rows = []
    for name, values in summary.items():
        digits = 0 if name.endswith(("_ms", "_px")) else 3 if name.startswith(_FINE) else 2
        cells = [None if isnan(value) else f"{value:z.{digits}f}" for value in values]
        rows.append(dict(zip(headings, [LABELS[name].ljust(width), *cells], strict=True)))
    print()
    print_table(rows)
