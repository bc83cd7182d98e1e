"""How long does decay take to settle, against the winner's margin, θ and the number competing?"""

from math import ceil, log

import numpy as np
import pandas as pd

import neurosim
from experiments.findings import options, publish
from experiments.samples import SEED, band, means, pick, quote

RATES = {1: "#D55E00", 0.1: "#0072B2"}
THETA, COMPETITORS = 0.001, 10
VARIED = {
    "margin": (0.0011, 0.003, 0.01, 0.03, 0.1, 0.3, 0.9),
    "theta": (0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3),
    "competitors": (2, 10, 100, 1_000, 10_000, 100_000),
}


def bound(gap, rate):
    """A loser's gap to a winner of 1 grows by a factor of at least 1 + rate a step, up to 1."""
    return ceil(log(1 / gap) / log(1 + rate))


def trial(rng, rate, theta=THETA, competitors=COMPETITORS, margin=None):
    """Let a unit at 1 compete with others drawn evenly below it, the best `margin` behind."""
    activity = rng.uniform(0, 1 - (margin or 0), competitors)
    activity[0] = 1
    if margin:
        activity[1] = 1 - margin
    result = neurosim.wta.decay(activity, theta, rate=rate)
    return {
        "steps": result.steps,
        "winners": result.winners.size,
        "bound": bound(theta, rate),
        "bound from the margin": bound(margin, rate) if margin else None,
    }


def picture(table):
    figure = neurosim.viewer.figure(12, 6.5)
    titles = {
        "margin": f"winner's margin (θ = {THETA}, {COMPETITORS} competitors)",
        "theta": "θ (1,000 competitors)",
        "competitors": f"competitors (θ = {THETA})",
    }
    grid = figure.subplots(2, 3, sharey="row", sharex="col")
    for panels, (rate, colour) in zip(grid, RATES.items(), strict=True):
        for ax, (varied, values) in zip(panels, VARIED.items(), strict=True):
            rows = pick(table, rate=rate, varied=varied)
            band(ax, values, pick(rows, measure="steps"), color=colour, label="measured")
            ax.plot(values, pick(rows, measure="bound")["mean"], "k--", label="bound from θ")
            if varied == "margin":
                tight = pick(rows, measure="bound from the margin")["mean"]
                ax.plot(values, tight, "k:", label="bound from the margin")
            ax.set(xscale="log", xlabel=titles[varied] if rate != 1 else None)
        panels[0].set(ylabel=f"steps to settle at rate {rate}", ylim=(0, None))
        panels[0].legend(loc="lower left")
    return figure


def main():
    args = options("settling", __doc__).parse_args()
    count, rng = 3 if args.quick else 200, np.random.default_rng(SEED)
    trials = pd.DataFrame(
        {"rate": rate, "varied": varied, "value": value, "source": source}
        | trial(rng, rate, **{"competitors": 1000 if varied == "theta" else 10} | {varied: value})
        for rate in RATES
        for varied, values in VARIED.items()
        for value in values
        for source in range(count)
    )
    table = means(trials, ["rate", "varied", "value"])
    limit = trials[["bound", "bound from the margin"]].min(axis=1)

    def steps(varied, *values):
        found = (
            quote(table, ".1f", rate=1, varied=varied, value=v, measure="steps") for v in values
        )
        return ", ".join(f"{text} at {v:,}" for text, v in zip(found, values, strict=True))

    text = f"""# How long decay takes to settle

One unit starts at 1 and the rest are drawn evenly below it, {count} times for each point. Steps \
are means at rate 1, with 95% bootstrap intervals.

- **The bound** is ⌈log(max/θ) / log(1 + rate)⌉, and the winner's margin can replace θ where it is \
greater. Of {len(trials):,} competitions, {(trials.steps > limit).sum()} exceeded the tighter of \
the two and {(trials.steps == limit).sum():,} met it exactly.
- **Margin.** Steps are {steps("margin", 0.0011, 0.03, 0.9)}. A lone winner doubles the \
runner-up's gap at each step, so the time is logarithmic in the margin.
- **θ.** Steps are {steps("theta", 0.0001, 0.01, 0.3)}. A wider θ turns the slowest losers into \
winners.
- **Competitors.** Steps are {steps("competitors", 2, 1_000, 100_000)}. More competitors first \
narrow the margin, and then add winners, whose inhibition sums."""
    publish(args, table, picture(table), text)


if __name__ == "__main__":
    main()
