"""Training the classifier: progress, checkpoints and the weights file."""

import hashlib
import json
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np
from tqdm import tqdm

from neurosim.core.errors import InputError
from neurosim.core.files import PathLike, check_output, replacing
from neurosim.models.singular_plural.classifier import FORMAT_VERSION, Classifier
from neurosim.models.singular_plural.parameters import Training
from neurosim.models.singular_plural.repertoire import Repertoire, load_repertoire
from neurosim.models.singular_plural.rescaled_examples import make_sketches

if TYPE_CHECKING:
    from neurosim.models.singular_plural.learner import Learner


def train(
    training: Training | None = None,
    out: PathLike | None = None,
    *,
    force: bool = False,
    progress: bool = True,
) -> Classifier:
    """Train a classifier, and save it as `out` if that is given.

    Each epoch is saved beside `out`, so the same call after an interruption carries on, and
    ends with the weights that an unbroken run gives.
    """
    training = training or Training()
    path = None if out is None else check_output(out, force)
    shapes = load_repertoire(training.shapes)
    if find_spec("torch") is None:
        raise InputError('training needs torch; in your clone, run pip install ".[train]"')
    from neurosim.models.singular_plural.adam import Adam
    from neurosim.models.singular_plural.rprop import Rprop

    extended = training.regime == "extended"
    learner = Adam(training, shapes) if extended else Rprop(training, shapes)
    job = _job(training, shapes)
    checkpoint = path and path.with_name(f"{path.name}.checkpoint")
    done = _resume(learner, checkpoint, job) if checkpoint and checkpoint.exists() else 0
    with tqdm(total=training.epochs, initial=done, unit="epoch", disable=not progress) as bar:
        for epoch in range(done, training.epochs):
            loss = learner.cycle(epoch)
            if checkpoint:
                _save(checkpoint, {"job": job, "done": epoch + 1, **learner.state()}, force=True)
            bar.set_postfix(loss=f"{loss:.4f}", refresh=False)
            bar.update()

    # The folder's path says nothing about the weights, and they may be shared.
    settings = json.dumps(training.model_dump(exclude={"shapes"}))
    sketches = make_sketches(shapes, training.seed) if extended else None
    classifier = Classifier(shapes.names, learner.weights(), shapes.small, settings, sketches)
    if path and checkpoint:
        _save(path, classifier.arrays(), force)
        checkpoint.unlink()
    return classifier


def _job(training: Training, shapes: Repertoire) -> str:
    """Digest all that decides the course of training. How long it goes on does not."""
    inks = [ink.tolist() for ink in shapes.small + shapes.large]
    described = [
        FORMAT_VERSION,
        training.model_dump(exclude={"epochs", "shapes"}),
        shapes.names,
        inks,
    ]
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()


def _resume(learner: "Learner", checkpoint: Path, job: str) -> int:
    remedy = "delete it to start again, or choose another output"
    try:
        with checkpoint.open("rb") as stream, np.lib.npyio.NpzFile(stream) as file:
            state = dict(file)
        same = state["job"] == job and state["done"] <= learner.training.epochs
    except (BadZipFile, KeyError, ValueError):
        raise InputError(f"{checkpoint} is not a readable checkpoint; {remedy}") from None
    if not same:
        raise InputError(
            f"{checkpoint} is from training with other settings or shapes; "
            f"repeat those to resume it, {remedy}"
        )
    learner.restore(state)
    return int(state["done"])


def _save(path: Path, arrays: dict[str, Any], force: bool) -> None:
    with replacing(path, force) as draft, draft.open("wb") as stream:
        np.savez(stream, **arrays)
