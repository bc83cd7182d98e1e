"""Every measure's value on one image, for each fixation or each pair of scanpaths."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from neurosim.analysis.gaze_baselines import other_observers
from neurosim.analysis.gaze_metrics import auc, bits, nss
from neurosim.analysis.gaze_multimatch import SIMILARITIES, multimatch
from neurosim.analysis.gaze_people import People
from neurosim.analysis.gaze_predictions import Prediction
from neurosim.core.arrays import Doubles

Samples: TypeAlias = dict[str, Doubles]

# Each look is compared with this many later ones, lest the time grow as the observers squared.
_PARTNERS = 20


def score_prediction(prediction: Prediction, people: People, centre: Doubles) -> Samples:
    """Score whatever a prediction holds. `centre` is the centre bias's density."""
    density, after, scanpath = prediction
    samples = {}
    if density is not None:
        samples = _of_density(density, people.xy, bits(centre, people.xy), people.ordered)
    if after is not None and people.ordered:
        following = [
            bits(after(np.vstack([start, scored[:n]])[:, :2]), scored[n : n + 1, :2])
            for _, start, scored in people.looks
            for n in range(len(scored))
        ]
        samples["next_bits"] = np.ravel(following)
        samples["history_bits"] = samples["next_bits"] - samples["bits_over_uniform"]
    if scanpath is not None:
        samples |= _of_pairs([(scanpath, look.scored) for look in people.looks], people.shape)
    return samples


def score_others(people: People, centre: Doubles) -> Samples:
    """Score each observer by the others."""
    centre_bits = bits(centre, people.xy)
    samples = _joined(
        _of_density(density, xy, centre_bits[own], people.ordered)
        for own, density, xy in other_observers(people, centre)
    )
    pairs = [
        (one.scored, other.scored)
        for n, one in enumerate(people.looks, 1)
        for other in people.looks[n : n + _PARTNERS]
        if people.ordered and one.subject != other.subject
    ]
    return samples | _of_pairs(pairs, people.shape)


def means(parts: Iterable[Samples]) -> dict[str, float]:
    """Pool samples, and average each measure that has any values."""
    known = {name: values[~np.isnan(values)] for name, values in _joined(parts).items()}
    return {name: float(values.mean()) for name, values in known.items() if len(values)}


def _of_density(density: Doubles, xy: Doubles, centre_bits: Doubles, ordered: bool) -> Samples:
    gain = bits(density, xy)
    samples = {
        "nss": nss(density, xy),
        "auc": auc(density, xy),
        "bits_over_uniform": gain,
        "bits_over_centre": gain - centre_bits,
    }
    # A density that ignores history is its own forecast of the next fixation.
    return samples | ({"next_bits": gain, "history_bits": np.zeros(len(xy))} if ordered else {})


def _of_pairs(pairs: Sequence[tuple[Doubles, Doubles]], shape: tuple[int, int]) -> Samples:
    found = np.reshape([multimatch(*pair, shape) for pair in pairs], (-1, len(SIMILARITIES)))
    return {f"multimatch_{name}": each for name, each in zip(SIMILARITIES, found.T, strict=True)}


def _joined(parts: Iterable[Samples]) -> Samples:
    lists = defaultdict(list)
    for part in parts:
        for name, values in part.items():
            lists[name].append(values)
    return {name: np.concatenate(values) for name, values in lists.items()}
