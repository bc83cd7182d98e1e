"""Which rule comes nearest to people's reaction times: decay, direct-max or the leaky accumulator?

    python -m experiments.reaction_times --data FOLDER

The folder holds search.csv and cueing.csv, which docs/fitting.md describes. Each rule is fitted to
half of the trials and judged on the rest. With --ship, the fits to all the trials replace the
shipped ones. This takes about half an hour.
"""

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear

import neurosim
from experiments.findings import markdown, options, publish, with_data
from neurosim.analysis import Experiment, fit, fit_files, free_parameters, quantiles, read_trials
from neurosim.analysis.conditions import blocks_of
from neurosim.analysis.fitting import Misses, block_errors
from neurosim.analysis.predicting import Predictor
from neurosim.stimuli.tasks import make_task
from neurosim.viewer.quantiles import quantile_figure

CREDITS = {
    "search": "Wolfe, Palmer and Horowitz, Vision Research 2010 (CC BY-NC 4.0)",
    "cueing": "Mathôt, Dalmaijer, Grainger and Van der Stigchel, Journal of Vision 2014 "
    "(CC BY-SA 4.0)",
}
QUICK = {"search": "task == 'conjunction' and set_size < 7", "cueing": "soa_ms == 100"}
BLOCKS = ["feature", "conjunction", "2-vs-5", "cueing"]
RULES = ("decay", "direct-max", "leaky")
ALONE = "decay, θ = 0"
# With one winner at a time, the give-up unit has no band to clear, so it starts lower.
SERIAL = {"give_up": 0.77, "form_guidance": 0.05, "gain": 0.14, "impatience": 0.1}
STARTS = {
    "search": {
        "decay": {},
        "direct-max": {"wta": "direct-max", **SERIAL},
        "leaky": {"wta": "leaky", "wta.threshold": 0.6, **SERIAL, "give_up": 0.65},
        ALONE: {"theta": 0, **SERIAL, "gain": 0.2},
    },
    "cueing": {
        "decay": {},
        "direct-max": {"wta": "direct-max"},
        "leaky": {"wta": "leaky", "wta.threshold": 0.8},
    },
}


def fitted(name, label, trials, quick):
    """Fit from round numbers, and not from a shipped fit, which has seen every trial."""
    task = make_task(name)
    start = neurosim.Participant(**{**task.settings, **STARTS[name][label]})
    free = task.free if label == ALONE else free_parameters.usual(task, start)
    if quick:
        return fit(task, trials, start, free=["lapses"], effort=0.001, workers=1)
    return fit(task, trials, start, free=free)


def resampled_errors(found, trials, quick):
    """Give each block's held-out RMSE for samples of observers that are drawn with replacement.

    Each sample is fitted again, to first order: by least squares on the slopes of the fit.
    """
    task, by, columns = found.task, list(found.task.conditions), [*quantiles.COLUMNS, "errors"]
    near = free_parameters.Neighbourhood(found.participant, list(found.free))
    steps = np.eye(len(found.free))
    workers, count = (1, 20) if quick else (None, 2000)
    with Predictor(Experiment(task, trials[by]), quantiles.LIMITS, workers) as predictor:

        def measure(tried):
            return np.array(
                [s[columns].to_numpy().ravel() for s in predictor(tried, count, seed=0)]
            )

        slopes = near.slopes(np.zeros(len(steps)), measure)
    scale = Misses(task, found.data).scale.ravel()
    # A step's worth of ridge keeps the parameters that hardly matter from running off.
    system = np.vstack([slopes / scale[:, None], steps])
    limits = near.low.clip(-10), near.high.clip(max=10)
    halves = [quantiles.by_observer(half, by) for half in quantiles.halves(trials, by, seed=0)]
    people = halves[0].index.to_frame()
    members = people.groupby(blocks_of(task, people)).subject.unique()
    rng, rows = np.random.default_rng(0), []  # Every rule meets the same samples.
    for _ in range(3 if quick else 1000):
        drawn = {block: list(rng.choice(own, len(own))) for block, own in members.items()}
        seen, unseen = (quantiles.average(sample(task, half, drawn)) for half in halves)
        wanted = (seen[columns] - found.predicted[columns]).to_numpy().ravel() / scale
        change = lsq_linear(system, np.append(wanted, np.zeros(len(steps))), limits).x
        predicted = found.predicted[columns] + (slopes @ change).reshape(-1, len(columns))
        rows.append(block_errors(task, predicted, unseen).rmse_ms)
    return pd.DataFrame(rows).reset_index(drop=True)


def sample(task, observers, drawn):
    """Repeat each observer's rows as often as that observer was drawn."""
    people = observers.index.to_frame()
    pairs = zip(blocks_of(task, people), people.subject, strict=True)
    counts = [drawn[block].count(subject) for block, subject in pairs]
    return observers.iloc[np.repeat(np.arange(len(counts)), counts)]


def errors_table(fits, samples):
    rows = []
    for (name, label), found in fits.items():
        behind = samples[name, label] - samples[name, "decay"]
        for block, errors in found.errors.iterrows():
            low, high = behind[block].quantile([0.025, 0.975])
            facts = {"block": block, "rule": label, "free": len(found.free), **errors}
            rows.append(facts | {"behind_ms": behind[block].mean(), "low": low, "high": high})
    table = pd.DataFrame(rows)
    return table.sort_values("block", key=lambda b: b.map(BLOCKS.index), kind="stable")


def search_marks(summary):
    """Give the few numbers by which searches are usually told apart."""
    marks = {}
    for task in [each for each in BLOCKS[1:] if each in summary.index]:
        own = summary.loc[task]
        small, large = own.index.unique(0)[[0, -1]]
        for present, word in ((0, "absent"), (1, "present")):
            rise = own.q50[large, present] - own.q50[small, present]
            marks[f"{task}, {word}: median's slope (ms an item)"] = rise / (large - small)
        marks[f"{task}, absent, {large} items: 0.1 quantile (ms)"] = own.q10[large, 0]
        marks[f"{task}, absent, {large} items: 0.9 quantile (ms)"] = own.q90[large, 0]
        marks[f"{task}, {large} items: misses (%)"] = own.errors[large, 1]
    return marks


def cueing_marks(summary):
    benefit = -summary.mean_ms.unstack().diff(axis=1)[1]
    marks = {f"benefit at {soa:,} ms": value for soa, value in benefit.items()}
    return marks | {"fewest errors (%)": summary.errors.min(), "most": summary.errors.max()}


def marks_table(fits, name, marks):
    own = {label: found for (task, label), found in fits.items() if task == name}
    summaries = {"people": own["decay"].data} | {k: found.predicted for k, found in own.items()}
    table = pd.DataFrame({label: marks(summary) for label, summary in summaries.items()})
    return (
        table.map(lambda value: f"{value:.{int(abs(value) < 30)}f}").rename_axis("").reset_index()
    )


def verdict(table, label):
    """Say in which tasks a rule is clearly farther from people than decay is, or clearly nearer."""
    own = table[table.rule == label].set_index("block")
    kinds = {
        "is farther than decay in": own.low > 0,
        "is nearer in": own.high < 0,
        "cannot be told from it in": (own.low <= 0) & (own.high >= 0),
    }
    parts = [f"{words} {', '.join(own.index[mask])}" for words, mask in kinds.items() if mask.any()]
    return f"- **{label}** {'; it '.join(parts)}."


def shown(table):
    interval = table.apply(lambda r: f"{r.behind_ms:+.0f} ({r.low:+.0f} to {r.high:+.0f})", axis=1)
    return pd.DataFrame(
        {
            "task": table.block,
            "rule": table.rule,
            "held-out RMSE (ms)": table.held_out_rmse_ms.round(1),
            "behind decay (ms, 95% interval)": interval.where(table.rule != "decay", ""),
            "worst held-out error rate (points)": table.held_out_error_points.round(1),
            "half against half (ms)": table.halves_rmse_ms.round(1),
            "final fit, on all trials (ms)": table.rmse_ms.round(1),
        }
    )


def report(fits, data, quick):
    samples = {key: resampled_errors(found, data[key[0]], quick) for key, found in fits.items()}
    table = errors_table(fits, samples)
    decay, leaky = fits["search", "decay"], fits["search", "leaky"].participant
    hardest = decay.data.nlargest(1, "q50").index.to_frame()
    runs = Experiment("search", hardest).run(2000, decay.participant, details=True)
    together = runs.inspected.sum() / (runs.selections - (runs.response == "absent")).sum()
    first_step = leaky.rule.dt * leaky.give_up
    counts = {name: len(fits[name, "decay"].free) for name in STARTS}
    text = f"""# Reaction times

The [participant](../../docs/participant.md) was fitted under each rule to the average observer of
{len(data["search"]):,} search trials from {CREDITS["search"]} and, separately, of
{len(data["cueing"]):,} cueing trials from {CREDITS["cueing"]}. One set of {counts["search"]} free
parameters covers the three searches, and only the motor time differs between them. Cueing has
{counts["cueing"]}. Direct-max has one fewer, having no parameter of its own.

## Which rule is nearest

{chr(10).join(verdict(table, label) for label in (*RULES[1:], ALONE))}

{markdown(shown(table))}

The RMSE is of five quantiles over the conditions, for a fit to half of each observer's trials
against the other half. For an interval, observers are drawn with replacement 1,000 times, and every
rule is fitted again to each sample, to first order. Competitive Guided Search (Moran et al. 2013),
with 8 parameters for each search and no pixels, reached 10, 21 and 48 ms in a separate trial fit,
on halves twice as large as these.

## What decides it

Decay attends to near-ties together: {together:.1f} items at a time, in the slowest search. With
θ = 0 it has one winner but keeps its gradual fading, so that row shows which of the two matters.
The fit sets `leaky`'s threshold to {leaky.rule.threshold:.2f}, where the give-up unit gathers
{first_step:.2f} in the first step; a threshold below that makes it direct-max in all but name.

The slopes of the medians are the usual measure of a search. To see where the rules part, set them
beside the quickest target-absent answers, and the misses:

{markdown(marks_table(fits, "search", search_marks))}

In cueing, the benefit is how much faster the mean correct time is at the cued side.

{markdown(marks_table(fits, "cueing", cueing_marks))}

## Read with care

- The model's form, its starting values and its fixed `wta_noise` were settled while looking at
  these trials, both halves, and mostly under decay. So the held-out errors are somewhat kind,
  most of all to decay.
- This compares rules within one model. Competitive Guided Search attends to one item at a time and
  also comes near, with half as many parameters again. So the data do not show that people
  attend in groups.
- Each fit is a local search from one start."""
    predicted = {label: fits["search", label].predicted for label in RULES}
    return table, quantile_figure(decay.data, predicted), text


def ship(fits):
    for (name, label), found in fits.items():
        if label in RULES:
            found.save(fit_files.SHIPPED / f"{name}-{label}.toml", True, CREDITS[name])


def main():
    parser = options("reaction_times", __doc__)
    parser.add_argument("--ship", action="store_true", help="replace the shipped fits")
    if not (args := with_data(parser, "trials", "search.csv and cueing.csv")):
        return
    if args.ship and args.quick:
        parser.error("quick fits are too rough to ship")
    data = {n: read_trials(args.data / f"{n}.csv", make_task(n).conditions) for n in STARTS}
    if args.quick:
        data = {name: trials.query(QUICK[name]) for name, trials in data.items()}
    fits = {
        (name, label): fitted(name, label, data[name], args.quick)
        for name, starts in STARTS.items()
        for label in starts
    }
    if args.ship:
        ship(fits)
    publish(args, *report(fits, data, args.quick))


if __name__ == "__main__":
    main()
