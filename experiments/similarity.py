"""Within one fixation, does a target take longer to win as it comes to resemble the rest?"""

import pandas as pd

import neurosim
from experiments.findings import markdown, options, publish
from neurosim.analysis.gaze import mean_interval
from neurosim.stimuli import search

SIMILARITIES = (0, 0.4, 0.6, 0.7, 0.75, 0.8, 0.85)
POP_OUT = neurosim.SelectiveTuning.preset("pop-out", fixations=1, rate=0.1)
# One layer of units, each about as wide as the spacing of the items, under the same maps.
ITEMS = POP_OUT.replace(competitors="units", layers=(256, 7), thickness=None)
MODELS = {
    "direct-max": POP_OUT.replace(wta="direct-max"),
    "decay among RFs": POP_OUT,
    "decay among item-sized units": ITEMS,
}


def main():
    args = options("similarity", __doc__).parse_args()
    trials, rows = 2 if args.quick else 30, []
    for similarity in SIMILARITIES:
        kinds = search.colour_singleton(similarity=similarity)
        displays = [search.search_display(*kinds, 16, seed=2027 + n) for n in range(trials)]
        for name, model in MODELS.items():
            firsts = [neurosim.run(model, display.image).fixations[0] for display in displays]
            pairs = zip(firsts, displays, strict=True)
            steps = [f.steps for f, display in pairs if display.target.contains(f.x, f.y)]
            if steps:
                rows.append((name, similarity, len(steps) / trials, *mean_interval(steps)))
    table = pd.DataFrame(rows, columns=["model", "similarity", "found", "steps", "low", "high"])

    figure = neurosim.viewer.figure(6.5, 4)
    ax = figure.add_subplot()
    for name, part in table.groupby("model", sort=False):
        ax.plot(part.similarity, part.steps, "o-", label=name)
        ax.fill_between(part.similarity, part.low, part.high, alpha=0.2)
    ax.set(xlabel="share of the distractors' colour in the target", ylim=(0, None))
    ax.set(ylabel="steps of the first fixation, with 95% interval")
    ax.legend()

    cells = table.apply(lambda r: f"{r.steps:.0f} ({r.found:.0%})", axis=1)
    summary = table.assign(text=cells).pivot_table(
        "text", "similarity", "model", "first", sort=False
    )
    text = (
        "# Similarity and the time of one fixation\n\nMean steps of the first fixation, where it "
        f"was on the target (and how often it was), in {trials} displays of 16 discs, at "
        "`rate=0.1`. People slow down as a target comes to resemble its distractors. Direct-max "
        "cannot. Decay's time is set by the strongest loser. Among overlapping RFs that is the "
        "target's own neighbour; only among units as large as the items can it be a distractor.\n\n"
    )
    publish(args, table, figure, text + markdown(summary.reset_index()))


if __name__ == "__main__":
    main()
