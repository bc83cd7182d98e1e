"""How far apart can shapes be and still form one group, here and in Walles' Table 1?

python -m experiments.grouping [--quick] [--out DIR]
"""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from experiments.findings import markdown, options, publish
from neurosim.models.singular_plural.classifier import load_classifier
from neurosim.models.singular_plural.model import SingularPlural
from neurosim.models.singular_plural.regions import Inhibition, salient_regions
from neurosim.models.singular_plural.saliency import partial_maps, saliency_maps
from neurosim.stimuli.scenes import compose, group
from neurosim.stimuli.shapes import NAMES

# β: the largest gap that groups unlike shapes, and the smallest that separates like ones.
TABLE_1 = {0.8: (3, 4), 1.45: (1, 3), 2.5: (1, 1)}
BETAS = (0, 0.2, 0.4, 0.8, 1.1, 1.45, 2, 2.5, 4, 8)
GAPS = range(1, 15)
COUNTS = (2, 4)
WEIGHTS = ("paper", "extended")
KINDS = ("like", "confusable", "unlike")


def measure(names: tuple[str, ...], betas: tuple[float, ...], weights: str) -> pd.DataFrame:
    """Show every ordered pair of shapes in a row, in a column, and as a 2×2 chequerboard."""
    model, classifier = SingularPlural(), load_classifier(weights)
    rows = []
    for (a, b), gap in product(product(names, repeat=2), GAPS):
        confusable = {a, b} in map(set, model.confusable)
        kind = "like" if a == b else "confusable" if confusable else "unlike"
        for members, columns in (([a, b], 1), ([a, b], 2), ([a, b, b, a], 2)):
            scene = compose([group(members, gap, columns)], [(22, 22)], (64, 64))
            maps = saliency_maps(scene.image, model, classifier)
            pairs = (maps.contrast_high, maps.contrast_low), (maps.texture, maps.boundary)
            for beta in betas:
                _, low = partial_maps(maps.ink, *pairs, model.replace(beta=beta), classifier)
                found = salient_regions(maps._replace(low=low), Inhibition.none(low.shape), model)
                rows.append((len(members), kind, model.alpha, beta, gap, len(found.regions) == 1))
    keys = ["shapes", "kind", "alpha", "beta", "gap"]
    return pd.DataFrame(rows, columns=[*keys, "grouped"]).groupby(keys, as_index=False).mean()


def main() -> None:
    args = options("grouping", __doc__).parse_args()
    names, betas = (NAMES[:3], tuple(TABLE_1)) if args.quick else (NAMES, BETAS)
    table = pd.concat(measure(names, betas, each).assign(weights=each) for each in WEIGHTS)

    figure = Figure((11, 11), layout="constrained")
    panels = figure.subplots(4, 3, sharex=True, sharey=True)
    reach = {}
    for axes, (weights, count, kind) in zip(
        panels.flat, product(WEIGHTS, COUNTS, KINDS), strict=True
    ):
        part = table[(table.weights == weights) & (table.shapes == count) & (table.kind == kind)]
        share = part.pivot(index="beta", columns="gap", values="grouped")
        # The last gap before most displays come apart.
        reach[weights, count, kind] = (share >= 0.5).cumprod(axis=1).sum(axis=1)
        mesh = axes.pcolormesh(GAPS, np.arange(len(share)), share, vmin=0, vmax=1)
        axes.set(title=f"{weights}: {count} {kind} shapes", xticks=GAPS)
        axes.set_yticks(range(len(share)), [f"{beta:g}" for beta in share.index])
    figure.supxlabel("gap (pixels)")
    figure.supylabel("β, with α = 15.5")
    figure.colorbar(mesh, ax=panels, label="share of displays that form one region")

    summary = pd.DataFrame({"β": list(TABLE_1)})
    summary["report"] = [f"{unlike} / {like}" for unlike, like in TABLE_1.values()]
    for weights, n in product(WEIGHTS, COUNTS):
        unlike, like = reach[weights, n, "unlike"], reach[weights, n, "like"]
        summary[f"{weights}, {n} shapes"] = [f"{unlike[b]} / {like[b] + 1}" for b in TABLE_1]
    falls = all(gaps.is_monotonic_decreasing for gaps in reach.values())
    ordered = all(
        (reach[*key, "like"] >= reach[*key, "unlike"]).all() for key in product(WEIGHTS, COUNTS)
    )
    text = (
        "# Grouping by contrast and homogeneity\n\nEach cell is the largest gap that groups unlike "
        "shapes / the smallest that separates like ones, in pixels. A gap groups when at least "
        "half of the displays form one region. α is 15.5; only β/α matters. The report does not "
        "say how many shapes it used. The `paper` weights go with its contrast and texture maps. "
        "With the `extended` ones attention groups figures by their gap over their size, "
        "so a chequerboard holds together by its like diagonals.\n\n"
        f"{markdown(summary)}\n\n"
        f"- No separation grows with β: {'yes' if falls else 'no'}.\n"
        f"- Like shapes group at least as far apart as unlike ones: {'yes' if ordered else 'no'}."
    )
    publish(args, table, figure, text)


if __name__ == "__main__":
    main()
