"""How does search time grow with set size, for singletons and for conjunctions?"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import linregress, t

import neurosim
from experiments.findings import markdown, options, publish
from neurosim.stimuli import search

SET_SIZES = (4, 8, 16, 32, 48)
RULES = ("decay", "direct-max")
NOISE = 0.5
GUIDANCE = {"red": 3, "orientation 90": 3}
CONDITIONS = {
    "colour singleton": (search.colour_singleton(orientation=90), {}),
    "orientation singleton": (search.orientation_singleton(), {}),
    "conjunction": (search.conjunction(), {}),
    "guided conjunction": (search.conjunction(), GUIDANCE),
}


def trial(model, kinds, set_size, present, seed):
    """Give the step of the response, and the fixation on the target if there was one."""
    display = search.search_display(*kinds, set_size, present=present, seed=seed)
    sim = neurosim.Simulation(model, display.image, seed=seed)
    while not sim.finished:
        sim.step()
        if present and sim.fixations and display.target.contains(*place(sim.fixations[-1])):
            return sim.now, sim.fixations[-1]
    return sim.now, None


def place(fixation):
    return fixation.x, fixation.y


def block(model, kinds, set_size, trials):
    """Set the quitting criterion in practice, and then run target-present and absent trials."""
    seeds = iter(range(1000 * set_size, 1000 * set_size + 1000))
    practice = [trial(model, kinds, set_size, True, next(seeds))[1] for _ in range(trials // 3 + 1)]
    criterion = 0.8 * min((hit.saliency for hit in practice if hit), default=0.05)
    for present in [True] * trials + [False] * (trials // 2):
        steps, hit = trial(
            model.replace(min_saliency=criterion), kinds, set_size, present, next(seeds)
        )
        yield "present" if present else "absent", steps, present == (hit is not None)


def slope(part):
    right = part[part.correct]
    if right.set_size.nunique() < 2:  # A quick run can leave too few correct trials for a line.
        errors = 1 - part.correct.mean()
        return pd.Series({"slope": np.nan, "half_interval": np.nan, "errors": errors})
    fit = linregress(right.set_size, right.steps)
    half = t.ppf(0.975, max(len(right) - 2, 1)) * np.nan_to_num(fit.stderr)
    return pd.Series({"slope": fit.slope, "half_interval": half, "errors": 1 - part.correct.mean()})


def main():
    args = options("visual_search", __doc__).parse_args()
    trials, sizes = (2, (4, 16)) if args.quick else (20, SET_SIZES)
    rows = []
    for (name, (kinds, priors)), wta, size in product(CONDITIONS.items(), RULES, sizes):
        model = neurosim.SelectiveTuning.preset(
            "pop-out", wta=wta, noise=NOISE, feature_priors=priors, fixations=200
        )
        rows += [(name, wta, size, *result) for result in block(model, kinds, size, trials)]
    data = pd.DataFrame(rows, columns=["search", "wta", "set_size", "target", "steps", "correct"])
    groups = data.groupby(["search", "wta", "target"], sort=False)
    table = groups.apply(slope, include_groups=False).reset_index()

    figure = neurosim.viewer.figure(10, 4)
    for ax, wta in zip(figure.subplots(1, 2), RULES, strict=True):
        means = (
            data[data.correct & (data.wta == wta)].groupby(["search", "target", "set_size"]).steps
        )
        for index, name in enumerate(CONDITIONS):
            for target, style in (("present", "o-"), ("absent", "o:")):
                line, spread = means.mean()[name, target], 2 * means.sem()[name, target]
                label = name if target == "present" else None
                ax.errorbar(line.index, line, spread, fmt=style, color=f"C{index}", label=label)
        ax.set(title=wta, xlabel="set size", ylabel="steps to respond, ± 2 SE", xticks=sizes)
    ax.legend(title="solid: present; dotted: absent")

    table["text"] = table.apply(lambda r: f"{r.slope:.2f} ± {r.half_interval:.2f}", axis=1)
    summary = table.pivot_table("text", ["search", "wta"], "target", "first", sort=False)
    misses = table[table.target == "present"].set_index(["search", "wta"]).errors
    summary["misses"] = misses.map("{:.0%}".format)
    text = (
        "# Visual search\n\nSlopes in steps for each item, with 95% intervals, from correct trials "
        f"({trials} present and {trials // 2} absent at each set size). The model is `pop-out` "
        f"with `noise={NOISE}`; guidance is `feature_priors={GUIDANCE}`. The target is found when "
        "the strongest winner lies on it. The model quits when nothing is left with 80% of the "
        "least saliency that a target had in that block's practice trials.\n\nPeople have flat "
        "slopes for singletons and rising ones for conjunctions, about twice as steep when the "
        "target is absent, and guidance flattens them. Decay misses a target that wins together "
        "with a stronger distractor, since both are then inhibited.\n\n"
    )
    publish(args, table.drop(columns="text"), figure, text + markdown(summary.reset_index()))


if __name__ == "__main__":
    main()
