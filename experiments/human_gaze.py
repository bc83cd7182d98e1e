"""Do the human-gaze preset's eyes move as people's do, and under which rule most of all?

    python -m experiments.human_gaze --data FOLDER

The folder must hold other photographs of OSIE than the preset was fitted to; for any other data,
use `neurosim gaze`. This needs the `deep` extra.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import wasserstein_distance

import neurosim
from experiments.findings import markdown, options, publish, with_data
from neurosim.analysis import gaze
from neurosim.analysis.density import Density
from neurosim.analysis.gaze_measures import LABELS
from neurosim.analysis.gaze_multimatch import multimatch
from neurosim.analysis.gaze_people import people_of
from neurosim.models.selective_tuning.model import RIVAL_TIMINGS

SCALE, COUNT, SEEDS = 24, 8, 8
TIMINGS = {"decay": {}, **RIVAL_TIMINGS}
QUIET = {
    "shot_noise": False,
    "retina": False,
    "inhibition_spread": None,
    "inhibition_radius": 0.076,
    "recovery": None,
    "rate": 1,
}


def simulated(model, image, density, seed):
    fixations = neurosim.run(model, image, seed=seed).fixations
    return [(each.x, each.y, getattr(each, "duration_ms", np.nan)) for each in fixations]


def sampled(remembers, image, density, seed):
    """Draw each place straight from the density, with no competition and so no duration."""
    rng, places = np.random.default_rng(seed), []
    for _ in range(COUNT):
        odds = density.of_units(places if remembers else None).astype(float)
        unit = np.unravel_index(rng.choice(odds.size, p=odds.ravel() / odds.sum()), odds.shape)
        places.append(((np.add(unit, 0.5) / odds.shape) * image.shape[:2] - 0.5)[::-1])
    return [(x, y, np.nan) for x, y in places]


def peaks(image, density, seed):
    return [(x, y, np.nan) for x, y in gaze.greedy_fixations(density.of_units(), image.shape)]


def methods(model):
    """Give each way of making a scanpath, and whether it depends on the seed."""
    for rule, timing in TIMINGS.items():
        yield rule, partial(simulated, model.replace(wta=rule, **timing)), True
    yield "sampling the same priorities", partial(sampled, True), True
    yield "sampling the map, with no retina", partial(sampled, False), True
    yield "the beam with no noise or retina", partial(simulated, model.replace(**QUIET)), False
    yield "picking the map's peaks", peaks, False


def rows_of(model, viewing, number, seeds):
    """Give a row for each scanpath on a photograph, people's included."""
    image, people = neurosim.load_image(viewing.path), people_of(viewing, ordered=True)
    density, looks = Density(model, image), [look.scored for look in people.looks]
    human = gaze.human_map(viewing.fixations[["x", "y"]], image.shape)
    for name, method, random in methods(model):
        for seed in range(seeds if random else 1):
            path = np.array(method(image, density, seeds * number + seed))
            like = [multimatch(path, look, image.shape)[:4] for look in looks]
            facts = {"score": gaze.gaze_score(human, path[:, :2]), "multimatch": np.nanmean(like)}
            yield {"method": name, "image": number, "path": path} | facts
    yield from ({"method": "people", "image": number, "path": look} for look in looks)


def movements(rows):
    """Give the amplitudes of the saccades, in degrees, and the durations."""
    amplitudes = [np.hypot(*np.diff(path[:, :2], axis=0).T) / SCALE for path in rows.path]
    durations = np.concatenate([path[:, 2] for path in rows.path])
    return np.concatenate(amplitudes), durations[~np.isnan(durations)]


def distances(own, people):
    pairs = zip(movements(own), movements(people), strict=True)
    return [wasserstein_distance(ours, theirs) if ours.size else np.nan for ours, theirs in pairs]


def summary(rows, repeats):
    """Give a row for each method. Intervals come from drawing photographs with replacement."""
    table, by_image = [], rows.set_index("image")
    images, people = by_image.index.unique(), by_image.query("method == 'people'")
    draws = np.random.default_rng(0).choice(images, (repeats, len(images)))
    for name, own in by_image.groupby("method", sort=False):
        amplitudes, durations = movements(own)
        row = {"method": name, "score": own.score.mean(), "multimatch": own.multimatch.mean()}
        row |= {"median_deg": np.median(amplitudes), "short": np.mean(amplitudes < 2.5)}
        row["sd_ms"] = durations.std() if durations.size else np.nan
        if name != "people":
            again = np.array([distances(own.loc[each], people.loc[each]) for each in draws])
            for kind, value, others in zip(
                ("deg", "ms"), distances(own, people), again.T, strict=True
            ):
                low, high = np.quantile(others, [0.025, 0.975])
                row |= {f"distance_{kind}": value, f"low_{kind}": low, f"high_{kind}": high}
        table.append(row)
    return pd.DataFrame(table).set_index("method")


def drawn(rows, viewing):
    figure = neurosim.viewer.figure(11, 3.6)
    paths, sizes, times = figure.subplots(1, 3)
    height, width = neurosim.load_image(viewing.path).shape[:2]
    for name in ("people", *TIMINGS):
        own, colour = rows[rows.method == name], {"color": "0.2"} if name == "people" else {}
        amplitudes, durations = movements(own)
        style = {"density": True, "histtype": "step", "lw": 1.5, "label": name, **colour}
        sizes.hist(amplitudes, np.arange(0, 26), **style)
        times.hist(durations, np.arange(0, 801, 40), **style)
        for path in own[own.image == 0].path[:4] if name in ("people", "decay") else ():
            paths.plot(*path[:, :2].T, "o-", ms=3, lw=0.7, color=colour.get("color", "C0"))
    paths.set(xlim=(0, width), ylim=(height, 0), aspect=1, xlabel="x", ylabel="y")
    paths.set_title("four scanpaths each, on one photograph", fontsize=10)
    sizes.set(xlabel="saccade amplitude (degrees)", ylabel="density")
    times.set(xlabel="fixation duration (ms)", ylim=(0, 0.008))
    times.legend()
    return figure


def findings(table, measured, count):
    def cell(value, digits):
        return "" if np.isnan(value) else f"{value:.{digits}f}"

    def distance(row, kind, digits):
        low, value, high = (cell(row[f"{n}_{kind}"], digits) for n in ("low", "distance", "high"))
        return value and f"{value} ({low}–{high})"

    shown = pd.DataFrame(
        {
            "method": name,
            "median saccade (°)": cell(row.median_deg, 1),
            "under 2.5°": f"{row.short:.0%}",
            "distance of amplitudes (°)": distance(row, "deg", 2),
            "SD of durations (ms)": cell(row.sd_ms, 0),
            "distance of durations (ms)": distance(row, "ms", 0),
            "MultiMatch": cell(row.multimatch, 3),
            "gaze score": cell(row.score, 2),
        }
        for name, row in table.iterrows()
    )
    rules = table.loc[list(TIMINGS)].sort_values("distance_ms")
    level = rules.index[1:][rules.low_ms[1:] <= rules.high_ms.iloc[0]]
    verdict = f", though {' and '.join(level)} cannot be told from it" if len(level) else ""
    settings = "; ".join(
        f"{rule} with {', '.join(f'`{name}={value}`' for name, value in timing.items())}"
        for rule, timing in TIMINGS.items()
        if timing
    )
    maps = measured.loc[:, :"history_bits"].rename(columns=LABELS).T.map(partial(cell, digits=2))
    return f"""# Eye movements

These are {count} photographs of OSIE (Xu, Jiang, Wang, Kankanhalli and Zhao 2014) on which
nothing of the [human-gaze preset](../../docs/eye-movements.md) was fitted. Each observer's
first fixation is left out.

## Where people look

The [measures](../../docs/gaze.md) are those of `neurosim gaze`.

{markdown(maps.rename_axis("measure").reset_index())}

## Which rule moves most like people?

With shot noise, all three rules choose places with nearly the same odds, so it is the
durations that part them. **{rules.index[0].capitalize()} comes nearest**{verdict}. Direct-max
always takes the same time, and `leaky` stays a little nearer, since it reads its drive while
inhibition recovers.
The rivals' timing was fitted as decay's was: {settings}.

A distance is the Wasserstein distance from people's distribution, with a 95% interval over
photographs. MultiMatch is the mean of its four spatial similarities to each observer. Each
noisy method made {SEEDS} scanpaths of {COUNT} fixations on each photograph.

{markdown(shown)}

## What the dynamics add, and what they lose

For *where* the eye goes they add nothing: sampling the same priorities directly gives the same
scanpaths, as it should. What they add is *when*, since a sampler has no durations. The retina
is what makes the saccades short.

The gaze score rewards visiting the {COUNT} best places once each, which people do not do. So
noise and short saccades cost most of it, and it is best for picking peaks. Without noise or a
retina, the beam scores {table.score.iloc[-3]:.2f} on this map, against
{table.score.iloc[-2]:.2f} for picking peaks: a descent takes the strongest region first, and
that need not hold the strongest unit."""


def main():
    parser = options("human_gaze", __doc__)
    if not (args := with_data(parser, "gaze", "images and their fixations.csv")):
        return
    viewings = gaze.read_gaze(args.data)[: 2 if args.quick else None]
    changes = {"features": ["gaze"]} if args.quick else {}  # Which needs no torch.
    model = neurosim.SelectiveTuning.preset("human-gaze", fixations=COUNT, **changes)
    seeds, repeats = (1, 3) if args.quick else (SEEDS, 200)
    rows = pd.DataFrame(
        row for number, each in enumerate(viewings) for row in rows_of(model, each, number, seeds)
    )
    measured = gaze.measures(viewings, model, pixels_per_degree=SCALE).summary
    measured = measured.rename(index=lambda name: name.replace("_", " "))
    table = summary(rows, repeats)
    both = pd.concat([table, measured.loc[:, :"history_bits"]]).rename_axis("method").reset_index()
    publish(args, both, drawn(rows, viewings[0]), findings(table, measured, len(viewings)))


if __name__ == "__main__":
    main()
