"""Can a fit find the parameters, and the rule, that made some search trials?

Each rule makes a table as large as the one that was fitted, from parameters that are moved away
from its shipped fit. Every rule is then fitted to every table. This takes about 15 minutes.
"""

import numpy as np
import pandas as pd

import neurosim
from experiments.findings import markdown, options, publish
from neurosim.analysis import Experiment, fit, free_parameters, participant
from neurosim.stimuli import SearchTask

RULES = ("decay", "direct-max", "leaky")
TRIALS, EFFORT = 2300, 0.4
MOVED = 2  # Steps of the fit, either way: 20% for most parameters.
# The shipped fit of `leaky` settles in one step, as direct-max does. This one takes several.
SLOW_LEAKY = {"wta.threshold": 0.7}


def maker(rule, names, rng):
    """Move each free parameter of a shipped fit up or down, by lot."""
    near = free_parameters.Neighbourhood(participant("search", rule), names)
    who = near[MOVED * rng.choice([-1, 1], len(names))]
    return who.adjusted(SLOW_LEAKY) if rule == "leaky" else who


def main():
    args = options("recovery", __doc__).parse_args()
    task, rng = SearchTask(), np.random.default_rng(0)
    few = {"task": ["conjunction"], "set_size": [3], "present": [1]}
    experiment, values, errors = Experiment(task, few if args.quick else None), [], []
    free = {"free": ["gain"], "workers": 1} if args.quick else {}
    for seed, made_by in enumerate(RULES):
        start = participant(task, made_by)
        usual = free_parameters.usual(task, start)
        truth = maker(made_by, free_parameters.chosen(start, usual, task.conditions["task"]), rng)
        trials = experiment.run(200 if args.quick else TRIALS, truth, seed)
        for rule in RULES:
            effort = 0.0005 if args.quick else EFFORT
            found = fit(task, trials, participant(task, rule), effort=effort, **free)
            ratios = found.errors.held_out_rmse_ms / found.errors.halves_rmse_ms
            errors.append((made_by, rule, np.sqrt(np.mean(ratios**2))))
            for name, value in found.free.items() if rule == made_by else ():
                begun, true = (free_parameters.numbers(who)[name] for who in (start, truth))
                values.append((rule, name, begun, true, value))
    table = pd.DataFrame(values, columns=["rule", "parameter", "start", "true", "found"])
    table["left"] = (table.found - table.true) / (table.start - table.true)
    errors = pd.DataFrame(errors, columns=["made by", "fitted", "ratio"])
    errors = errors.pivot_table("ratio", "made by", "fitted", sort=False)
    publish(args, table, drawn(table), findings(table, errors))


def drawn(table):
    figure, names = neurosim.viewer.figure(7, 5), list(table.parameter.unique())
    ax = figure.add_subplot()
    for (rule, own), shift in zip(table.groupby("rule"), (-0.2, 0, 0.2), strict=True):
        ax.plot(own.left.clip(-2, 2), own.parameter.map(names.index) + shift, "o", label=rule)
    ax.axvline(0, color="0.2", lw=1)
    ax.axvline(1, color="0.6", lw=1, ls="--")
    ax.set_yticks(range(len(names)), names)
    ax.set_xticks([-2, -1, 0, 1, 2], ["≤ −2", "−1", "the truth", "the start", "≥ 2"])
    ax.set(xlabel="where the fit ended", xlim=(-2.1, 2.1), ylim=(len(names) - 0.5, -0.5))
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def findings(table, errors):
    lines = []
    for rule, own in table.groupby("rule"):
        lost = own.parameter[own.left.abs() > 0.5]
        rest = f" It did not for {', '.join(f'`{name}`' for name in lost)}." if len(lost) else ""
        lines.append(f"- **{rule}:** {len(own) - len(lost)} of {len(own)}.{rest}")
    told = []
    for made_by, row in errors.iterrows():
        near = " and ".join(row.index[row <= 1.2 * row.min()])
        told.append(f"- Trials made by **{made_by}** are fitted best, within a fifth, by {near}.")
    cells = table.assign(text=table.apply(lambda r: f"{r.found:.3g} ({r.true:.3g})", axis=1))
    wide = cells.pivot_table("text", "parameter", "rule", "first", sort=False).fillna("")
    return f"""# Recovery

Each rule simulated {TRIALS:,} search trials a condition, as many as people gave. Every free
parameter was first moved up or down from the shipped fit, most of them by 20%, and `leaky` was
given a threshold at which it takes several steps. Each rule was then fitted to each table, from its
shipped fit, with `effort={EFFORT}`. There is one table for each rule, so these are examples and not
rates.

## Which rule made the trials?

{chr(10).join(told)}

The cells are the held-out RMSE as a multiple of one half's against the other, over the three
searches. A fit that is as good as can be gives about 1.

{markdown(errors.round(2).reset_index())}

## Which parameters?

The true rule's fit at least halved its distance from the truth for so many of its parameters:

{chr(10).join(lines)}

Those that it missed trade off against others, or hardly affect the times, so do not interpret them.
Each cell is the fitted value, with the true one in brackets.

{markdown(wide.reset_index())}"""


if __name__ == "__main__":
    main()
