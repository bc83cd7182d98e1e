"""The field's measures of a prediction of gaze, beside the centre bias and other observers."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd
from tqdm import tqdm

from neurosim.analysis.gaze_baselines import SPREAD, CentreBias, as_density, drawn_scanpath
from neurosim.analysis.gaze_maps import Maps, map_reader
from neurosim.analysis.gaze_movements import SHORT_SACCADE, Movements
from neurosim.analysis.gaze_multimatch import SHORTEST, SIMILARITIES
from neurosim.analysis.gaze_people import People, people_of, why_unordered
from neurosim.analysis.gaze_predictions import Prediction, at_scale, predict
from neurosim.analysis.gaze_samples import Samples, means, score_others, score_prediction
from neurosim.analysis.gaze_scale import Table, scale_of, viewings_of
from neurosim.models.model import Model
from neurosim.stimuli.images import load_image

PREDICTORS = MODEL, CENTRE, OTHERS = "model", "centre_bias", "other_observers"
LABELS = {
    "nss": "NSS",
    "auc": "AUC",
    "bits_over_uniform": "information gain over uniform, bits",
    "bits_over_centre": "information gain over centre bias, bits",
    "next_bits": "next fixation over uniform, bits",
    "history_bits": "  of which history adds",
    **{f"multimatch_{name}": f"MultiMatch {name}" for name in SIMILARITIES},
    "median_amplitude_deg": "median saccade, degrees",
    "median_amplitude_px": "median saccade, pixels",
    "wasserstein_amplitude_deg": "  Wasserstein distance from people's",
    "wasserstein_amplitude_px": "  Wasserstein distance from people's",
    "short_saccades": f"  share under {SHORT_SACCADE} degrees",
    "median_duration_ms": "median fixation, ms",
    "wasserstein_duration_ms": "  Wasserstein distance from people's",
}
"""Every measure's column, in order, with its name in print."""

_FEW_IMAGES = 10


class Measures(NamedTuple):
    """What `measures` found. A measure is NaN where it does not apply, and absent if nowhere.

    Attributes
    ----------
    summary
        A column for each measure, and the rows `model`, `centre_bias` and `other_observers`.
    images
        A row for each `image` and `predictor`, with the number of `fixations` that were scored.
    notes
        What was left out or replaced, and why.
    """

    summary: pd.DataFrame
    images: pd.DataFrame
    notes: list[str]


def measures(
    table: Table, predictor: Model | Maps, seed: int = 0, *, progress: bool = False, **reading: Any
) -> Measures:
    """Give NSS, AUC, information gain, next-fixation likelihood, MultiMatch and saccade statistics.

    Parameters
    ----------
    table
        A gaze table, its folder, or a list of `Viewing`s.
    predictor
        A model, a function from an image to a saliency map, or a folder of maps.
    seed
        With an image's name, it makes the seed of the scanpaths on that image.
    progress
        Show a progress bar.
    **reading
        The options of `read_gaze`. `pixels_per_degree` may be given with any units. It is the
        screen's for a table, and the image files' for a list.
    """
    viewings = viewings_of(table, **reading)
    source = predictor if isinstance(predictor, Model) else map_reader(predictor, viewings)
    unordered = why_unordered(viewings)
    ordered = unordered is None
    everyone = [people_of(each, ordered) for each in viewings]
    centre_bias = CentreBias(everyone)
    in_degrees = all(scale_of(each) is not None for each in viewings)
    movements = {who: Movements("deg" if in_degrees else "px") for who in PREDICTORS}
    samples: dict[str, list[Samples]] = {who: [] for who in PREDICTORS}
    rows = []
    bar = tqdm(viewings, unit=" images", disable=not progress)
    for viewing, people in zip(bar, everyone, strict=True):
        count = people.median_length if ordered else 0
        own_seed = crc32(f"{seed} {viewing.name!a}".encode())
        image, centre = load_image(viewing.path), centre_bias.without(people)
        predictions = {
            MODEL: predict(at_scale(source, viewing), image, count, own_seed)
            if isinstance(source, Model)
            else Prediction(as_density(source(viewing, image))),
            CENTRE: Prediction(centre, scanpath=drawn_scanpath(centre, count, own_seed)),
        }
        scale = (scale_of(viewing) if in_degrees else np.ones(2)) if ordered else None
        for who, each in predictions.items():
            samples[who].append(score_prediction(each, people, centre))
            if each.scanpath is not None:
                movements[who].add(who, each.scanpath, scale)
        samples[OTHERS].append(score_others(people, centre))
        for look in people.looks:
            movements[OTHERS].add(look.subject, look.scored, scale)
        rows += [
            {"image": viewing.name, "predictor": who, "fixations": len(people.xy)}
            | means(samples[who][-1:])
            for who in PREDICTORS
        ]
    pooled = [means(samples[who]) | movements[who].against(movements[OTHERS]) for who in samples]
    summary = pd.DataFrame(pooled, pd.Index(PREDICTORS, name="predictor"), dtype=float)
    summary = summary[[name for name in LABELS if name in summary]]
    images = pd.DataFrame(rows)
    images = images[["image", "predictor", "fixations", *(n for n in LABELS if n in images)]]
    notes = _notes(summary, everyone, unordered, isinstance(source, Model))
    return Measures(summary, images, list(notes))


def _notes(
    summary: pd.DataFrame, everyone: Sequence[People], unordered: str | None, is_model: bool
) -> Iterator[str]:
    seen = [people for people in everyone if len(people.xy)]
    if not seen:
        yield "Nothing is measured: nobody has a fixation on an image after their first."
        return
    known = summary.reindex(columns=list(LABELS)).notna()
    if len(seen) == 1:
        yield f"With one image, the centre bias is a Gaussian whose σ is {SPREAD} of each side."
    elif len(seen) < _FEW_IMAGES:
        yield f"With only {len(seen)} images, the centre bias is rough and gains over it run high."
    if alone := sum(len(set(people.subjects)) < 2 for people in seen):
        yield (
            f"No other observers for {alone} of {len(seen)} images: a subject column must name "
            "at least two."
        )
    if not known.nss[MODEL]:
        yield "No NSS, AUC or bits for this model: only selective tuning has a density."
    if not known.median_duration_ms[OTHERS]:
        yield "Durations are not compared: the table has no duration_ms."
    if unordered:
        yield f"Nothing on scanpaths, and first fixations are scored too: {unordered}."
        return
    if not is_model:
        yield "A map has no scanpath, so no MultiMatch, saccades or durations."
    elif not known.multimatch_vector[MODEL]:
        yield f"No MultiMatch for the model: both scanpaths need {SHORTEST} scored fixations."
    if "median_amplitude_px" in summary:
        yield "Saccades are in pixels of the image; give --pixels-per-degree for degrees."
