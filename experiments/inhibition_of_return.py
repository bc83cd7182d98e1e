"""How do revisits and coverage depend on the time that inhibition of return takes to fade?"""

import numpy as np
from matplotlib.ticker import PercentFormatter

import neurosim
from experiments.findings import options, publish
from experiments.samples import band, drawings, means, photographs, pick, quote
from neurosim.analysis import selections

FIXATIONS = 20
RECOVERY = (3, 10, 30, 100, 300, 1000, None)
RULES = {"decay": "#D55E00", "direct-max": "#0072B2"}


def trial(image, rule, recovery):
    model = neurosim.SelectiveTuning(
        wta=rule, recovery=recovery, fixations=FIXATIONS, working_size=128
    )
    with neurosim.Simulation(model, image) as sim:
        sim.step()
        energy = sim.activation(0).max(axis=0) ** 2
        seen, revisits = np.zeros(energy.shape, bool), []
        for selection in selections(sim):
            revisits.append(seen[selection.zone].mean() > 0.5)
            seen |= selection.zone
    return {
        "revisits": np.mean(revisits),
        "coverage": energy[seen].sum() / energy.sum(),
        "steps a fixation": sim.now / len(revisits),
    }


def main():
    args = options("inhibition_of_return", __doc__).parse_args()
    count = 1 if args.quick else 36
    samples = {"drawings": list(drawings(count)), "photographs": list(photographs(count))}
    trials = [
        {"stimuli": stimuli, "rule": rule, "recovery": str(recovery or "never"), "source": source}
        | trial(image, rule, recovery)
        for stimuli, sample in samples.items()
        for rule in RULES
        for recovery in RECOVERY
        for source, image in sample
    ]
    table = means(trials, ["stimuli", "rule", "recovery"])
    figure = neurosim.viewer.figure(10, 6.5)
    grid = figure.subplots(2, 2, sharex=True, sharey=True)
    for panels, measure in zip(grid, ("revisits", "coverage"), strict=True):
        for ax, stimuli in zip(panels, samples, strict=True):
            for rule, colour in RULES.items():
                rows = pick(table, stimuli=stimuli, rule=rule, measure=measure)
                band(ax, list(rows.recovery), rows, color=colour, label=rule)
            ax.set(title=f"{measure.capitalize()} on {stimuli}", ylim=(-0.03, 1.03))
            ax.yaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel("recovery time constant (steps)")
    grid[0, 0].legend()
    lines = [
        f"# Inhibition of return\n\n{FIXATIONS} fixations on each of {count} drawings and {count} "
        "crops of photographs, at a working size of 128. A *revisit* has more than half of its "
        "pass zone in earlier ones. *Coverage* is the share of squared edge response that lies in "
        "any pass zone. Brackets are 95% bootstrap intervals.\n"
    ]
    for stimuli in samples:
        for rule in RULES:
            own = pick(table, stimuli=stimuli, rule=rule)
            revisits, coverage = (
                ", ".join(quote(own, measure=measure, recovery=r) for r in ("10", "100", "never"))
                for measure in ("revisits", "coverage")
            )
            pace = pick(own, measure="steps a fixation", recovery="100")["mean"].item()
            lines.append(
                f"- **{rule} on {stimuli}**, with recovery in 10 steps, in 100 and never: revisits "
                f"{revisits}; coverage {coverage}. At 100, a fixation takes {pace:.0f} steps."
            )
    lines.append(
        "\nRecovery is counted in steps, so the rule with the longer fixations forgets more "
        "between one and the next. Decay also attends to more at once, and so runs out of new "
        "edges sooner."
    )
    publish(args, table, figure, "\n".join(lines))


if __name__ == "__main__":
    main()
