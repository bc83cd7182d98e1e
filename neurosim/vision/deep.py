"""Feature maps from a pretrained network, which `transformers` loads by name or from a folder."""

import inspect
import json
import sys
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neurosim.core.arrays import Array, Floats
from neurosim.core.errors import InputError

_WEIGHTS, _CONFIG, _PREPROCESSOR = "model.safetensors", "config.json", "preprocessor_config.json"
_IMAGENET = {"image_mean": (0.485, 0.456, 0.406), "image_std": (0.229, 0.224, 0.225)}


class Backbone(NamedTuple):
    """A network, the mean and σ of the colours that it expects, and the pixels across a cell."""

    network: Any
    mean: Floats
    spread: Floats
    cell: int


def deep_features(image: Array, network: str, blocks: Sequence[int]) -> list[Floats]:
    """Give the output of some of a network's blocks, counted from 1, each as (channel, y, x).

    `image` is an array of (y, x) or (y, x, 3), from 0 to 1 or of unsigned integers, and is not
    resized. `network` is a vision transformer or a convolutional network: its name on the Hugging
    Face hub, or its folder.
    """
    import_deep()
    import torch

    backbone = load(network)
    pixels = (_fractions(image) - backbone.mean) / backbone.spread
    if min(image.shape[:2]) < backbone.cell:
        raise InputError(
            f"{network} needs at least {backbone.cell} pixels a side; enlarge the image"
        )
    batch = torch.from_numpy(pixels.astype(np.float32)).permute(2, 0, 1)[None]
    options = {"output_hidden_states": True}
    if "interpolate_pos_encoding" in inspect.signature(backbone.network.forward).parameters:
        options["interpolate_pos_encoding"] = True
    with torch.inference_mode():
        states = backbone.network(pixel_values=batch, **options).hidden_states
    if not all(0 < block < len(states) for block in blocks):
        raise InputError(f"{network} has blocks 1 to {len(states) - 1}, so not all of {blocks}")
    rows, columns = (side // backbone.cell for side in image.shape[:2])
    outputs = [states[block][0].numpy() for block in blocks]
    # A transformer gives a row for each cell, after any that stand for the whole image.
    return [
        each if each.ndim == 3 else each[-rows * columns :].T.reshape(-1, rows, columns)
        for each in outputs
    ]


def _fractions(image: Array) -> Array:
    if (
        not isinstance(image, np.ndarray)
        or image.ndim < 2
        or image.shape[2:] not in ((), (1,), (3,))
    ):
        raise InputError("give an array of (y, x) or (y, x, 3), as neurosim.load_image does")
    if image.dtype.kind == "u":
        image = image / np.iinfo(image.dtype).max
    if not -0.02 <= image.min(initial=0) <= image.max(initial=0) <= 1.02:
        raise InputError("the image must lie from 0 to 1, or be unsigned integers; rescale it")
    return np.atleast_3d(image)


@lru_cache(maxsize=2)
def load(network: str) -> Backbone:
    """Load a network's weights from safetensors, so that none of its publisher's code is run."""
    import_deep()
    import transformers

    folder = Path(network) if Path(network).is_dir() else _downloaded(network)
    transformers.utils.logging.disable_progress_bar()
    try:
        if json.loads((folder / _CONFIG).read_bytes()).get("quantization_config"):
            raise ValueError("it is quantised, which may fetch code; use the original network")
        model, loading = transformers.AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            attn_implementation=None,  # A config may name code on the hub for this.
            dtype="float32",
            output_loading_info=True,
        )
        own = folder / _PREPROCESSOR
        colours = _IMAGENET | (json.loads(own.read_bytes()) if own.is_file() else {})
        mean, spread = (
            np.broadcast_to(
                np.array(usual if colours[name] is None else colours[name], np.float32), 3
            )
            for name, usual in _IMAGENET.items()
        )
    except Exception as error:
        raise InputError(f"cannot load the network {network}: {error}") from None
    if model.main_input_name != "pixel_values":
        raise InputError(f"{network} does not take images; name one such as facebook/dinov2-small")
    # Missing weights would be random. Classifiers often lack these parts, which no block uses.
    unused = "pooler", "mask_token"
    if missing := [key for key in loading["missing_keys"] if not any(u in key for u in unused)]:
        raise InputError(f"{network} lacks weights, such as {min(missing)}; get a whole copy")
    return Backbone(model.eval(), mean, spread, getattr(model.config, "patch_size", 16))


def import_deep() -> None:
    """Say what to do if the `deep` extra is missing."""
    try:
        import torch  # noqa: F401
        import transformers  # noqa: F401
    except ImportError as error:
        raise InputError(
            f'deep features need {error.name}; in your clone, run pip install ".[deep]", or use '
            "the free-viewing preset"
        ) from None


def _downloaded(name: str) -> Path:
    """Give a network's folder in Hugging Face's cache. The hub is asked only if it is not there."""
    import huggingface_hub as hub

    try:
        weights, config, colours = (
            hub.try_to_load_from_cache(name, file) for file in (_WEIGHTS, _CONFIG, _PREPROCESSOR)
        )
        if isinstance(weights, str) and isinstance(config, str):
            if colours is None:  # Another program may have fetched the weights alone.
                _fetch_colours(name, Path(weights).parent.name)
            return Path(weights).parent
        size = hub.get_hf_file_metadata(hub.hf_hub_url(name, _WEIGHTS)).size or 0
        print(
            f"neurosim: downloading {name} from Hugging Face, {size / 1e6:.0f} MB", file=sys.stderr
        )
        hub.hf_hub_download(name, _CONFIG)
        if hub.file_exists(name, _PREPROCESSOR):
            hub.hf_hub_download(name, _PREPROCESSOR)
        return Path(hub.hf_hub_download(name, _WEIGHTS)).parent
    except Exception as error:
        raise InputError(
            f"{name} is not a folder, and cannot be downloaded from Hugging Face "
            f"({type(error).__name__}); check the name and your connection, or copy its {_CONFIG}, "
            f"{_PREPROCESSOR} and {_WEIGHTS} to a folder and set network to that"
        ) from error


def _fetch_colours(name: str, revision: str) -> None:
    import huggingface_hub as hub

    try:
        hub.hf_hub_download(name, _PREPROCESSOR, revision=revision)
    except Exception:
        print(
            f"neurosim: cannot get {name}'s {_PREPROCESSOR}, so using ImageNet's colours",
            file=sys.stderr,
        )
