"""Does the classifier name single shapes at positions it was not trained on, and reject noise?

python -m experiments.single_shapes [--quick] [--out DIR] [--keep DIR]
"""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments.findings import markdown, options, publish
from neurosim.models.singular_plural.classifier import RETINA, Classifier, load_classifier
from neurosim.models.singular_plural.examples import NONE, Example, noise, single_shapes
from neurosim.models.singular_plural.gating import scale_gate
from neurosim.models.singular_plural.parameters import Training
from neurosim.models.singular_plural.repertoire import load_repertoire
from neurosim.models.singular_plural.training import train
from neurosim.models.singular_plural.zoom import zoomed


def named(classifier: Classifier, example: Example) -> str | None:
    retina = zoomed(example.retina, RETINA) if classifier.rescaled else example.retina
    return classifier.read(classifier.output(scale_gate(retina, example.scale)))


def score(classifier: Classifier, stride: int) -> list[dict[str, object]]:
    """Test at the two thirds of positions that training left out, with new ablations and noise."""
    settings = json.loads(classifier.training)
    conditions = defaultdict(list)
    for example, ablation in single_shapes(load_repertoire(), settings["seed"], held_out=True):
        large = f"large, {ablation:.0%} ablated" if ablation else "large, solid"
        conditions["small" if example.scale == "high" else large].append(example)
    for scale in ("high", "low"):
        retinas = noise(1000, np.random.default_rng(2024))
        conditions[f"noise, {scale} scale"] = [Example(r, scale, NONE) for r in retinas]
    answers = (*classifier.names, None)
    rows = []
    for condition, examples in conditions.items():
        right = [named(classifier, each) == answers[each.label] for each in examples[::stride]]
        row = {"regime": settings["regime"], "seed": settings["seed"], "condition": condition}
        rows.append({**row, "trials": len(right), "correct": np.mean(right)})
    return rows


def trained(training: Training, keep: Path | None) -> Classifier:
    path = keep and keep / f"paper-{training.epochs}-{training.seed}.npz"
    return load_classifier(path) if path and path.exists() else train(training, path)


def main() -> None:
    parser = options("single_shapes", __doc__)
    parser.add_argument("--keep", type=Path, help="save the weights here, and reuse any found")
    args = parser.parse_args()
    paper = Training(regime="paper")
    runs = [paper.replace(epochs=2)] if args.quick else [paper.replace(seed=s) for s in range(5)]
    classifiers = [*(trained(run, args.keep) for run in runs), load_classifier("extended")]
    table = pd.DataFrame([row for c in classifiers for row in score(c, 20 if args.quick else 1)])

    figure = Figure((8, 3.6), layout="constrained")
    axes = figure.subplots()
    for regime, marker in (("extended", "D"), ("paper", "o")):
        rows = table[table.regime == regime]
        label = f"{regime}, {rows.seed.nunique()} seed(s)"
        axes.plot(100 * rows.correct, rows.condition, marker, alpha=0.6, label=label)
    axes.set(xlabel="named or rejected correctly (%)", title="Single shapes at untrained positions")
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.3)
    axes.legend()

    seeds = table[table.regime == "paper"].groupby("condition", sort=False)
    summary = seeds.correct.agg(["mean", "min", "max"]).add_prefix("paper, ")
    summary["extended"] = table[table.regime == "extended"].set_index("condition").correct
    summary = summary.map("{:.1%}".format).assign(trials=seeds.trials.first()).reset_index()
    text = (
        f"# Single shapes\n\nThe paper's regime over {len(runs)} training seeds, and the shipped "
        "extended weights. Shapes stand at the positions that each seed's training left out, and "
        "are not centred. For the extended weights attention centres and rescales them, so their "
        "column tests only new ablations and noise.\n\n"
    )
    publish(args, table, figure, text + markdown(summary))


if __name__ == "__main__":
    main()
