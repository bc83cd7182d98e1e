"""Pretrained networks. All but one test use tiny ones with random weights."""

import json
import sys

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from skimage import data

import neurosim
from neurosim import InputError, SelectiveTuning
from neurosim.analysis import deep_readout
from neurosim.models.selective_tuning import deep_gaze
from neurosim.vision import deep

SMALL = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1, "image_size": 16}
CONFIGS = {
    "dinov2": lambda: transformers.Dinov2Config(patch_size=4, **SMALL),
    "vit": lambda: transformers.ViTConfig(patch_size=4, intermediate_size=8, **SMALL),
    "resnet": lambda: transformers.ResNetConfig(
        embedding_size=4, hidden_sizes=[8, 8], depths=[1, 1]
    ),
}
IMAGE = np.random.default_rng(0).random((24, 40, 3), np.float32)


def saved(kind, folder):
    torch.manual_seed(0)
    network = transformers.AutoModel.from_config(CONFIGS[kind]()).eval()
    network.save_pretrained(folder / kind)
    return network, str(folder / kind)


def with_readout(kind, folder):
    _, name = saved(kind, folder)
    examples = [deep_readout.example(IMAGE, np.array([[5.0, 5.0]]), name, (1, 2))]
    weights = deep_readout.untrained(examples, name, (1, 2))
    np.savez(folder / "readout.npz", format_version=1, **weights)
    own = {"network": name, "deep_weights": folder / "readout.npz"}
    return SelectiveTuning.preset("human-gaze", fixations=2, **own)


def test_features_are_the_networks_own_at_their_places(tmp_path):
    network, name = saved("dinov2", tmp_path)
    (tmp_path / "dinov2" / "preprocessor_config.json").write_text('{"image_mean": 0.5}')
    pixels = (IMAGE - 0.5) / np.float32([0.229, 0.224, 0.225])
    with torch.no_grad():
        batch = torch.tensor(pixels).permute(2, 0, 1)[None]
        states = network(batch, output_hidden_states=True).hidden_states
    first, second = deep.deep_features(IMAGE, name, (1, 2))
    assert first.shape == (8, 6, 10)
    np.testing.assert_allclose(second[:, 2, 7], states[2][0, 1 + 2 * 10 + 7], atol=1e-5)
    with pytest.raises(InputError, match="has blocks 1 to 2"):
        deep.deep_features(IMAGE, name, (3,))


@pytest.mark.parametrize("kind", CONFIGS)
def test_transformers_and_convolutional_networks_run_on_any_picture(kind, tmp_path):
    model = with_readout(kind, tmp_path)
    for image in (IMAGE, IMAGE[:1, :, 0], 255 * IMAGE.transpose(1, 0, 2)):
        assert len(neurosim.run(model, image).fixations) == 2
    for blank in (np.full((30, 30), 0.3), np.full((600, 801), 128.0)):
        assert not neurosim.run(model, blank).fixations


def test_further_seeds_and_histories_reuse_a_pictures_features(tmp_path, monkeypatch):
    model, calls, features = with_readout("dinov2", tmp_path), [], deep.deep_features
    monkeypatch.setattr(deep, "deep_features", lambda *given: calls.append(1) or features(*given))
    image = IMAGE.copy()
    first = neurosim.density(model, image)
    neurosim.run(model, image, tmp_path / "run.h5", seed=1)
    neurosim.density(model, image, [(3, 4)])
    assert len(calls) == 1
    assert str(tmp_path).encode() not in (tmp_path / "run.h5").read_bytes()
    image[:12] = 0
    assert not np.allclose(neurosim.density(model, image), first)
    assert len(calls) == 2


def test_a_readout_of_another_network_is_refused(tmp_path):
    model = SelectiveTuning.preset("human-gaze", network=saved("vit", tmp_path)[1])
    with pytest.raises(InputError, match="fitted to another network"):
        neurosim.run(model, IMAGE)


def test_pickled_weights_are_never_opened(tmp_path):
    network, name = saved("dinov2", tmp_path)
    (tmp_path / "dinov2" / "model.safetensors").unlink()
    torch.save(network.state_dict(), tmp_path / "dinov2" / "pytorch_model.bin")
    with pytest.raises(InputError, match="safetensors"):
        deep.load(name)
    np.savez(tmp_path / "bad.npz", format_version=1, mean=np.array([print], object))
    with pytest.raises(InputError, match="not a deep readout"):
        deep_gaze.load_weights(tmp_path / "bad.npz")


def test_a_download_is_announced_and_its_failure_explained(monkeypatch, capsys):
    def unreachable(*arguments):
        raise ConnectionError

    size = type("Metadata", (), {"size": 88_000_000})
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda url: size)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    with pytest.raises(InputError, match="to a folder and set network"):
        deep.load("some/network")
    assert "downloading some/network from Hugging Face, 88 MB" in capsys.readouterr().err


def test_a_config_cannot_choose_the_code_for_attention(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    _, name = saved("dinov2", tmp_path)
    config = tmp_path / "dinov2" / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"attn_implementation": "a/b"}))
    assert deep.load(name).network.config._attn_implementation == "sdpa"
    _, name = saved("vit", tmp_path)
    config, quantised = tmp_path / "vit" / "config.json", {"quantization_config": {"bits": 4}}
    config.write_text(json.dumps(json.loads(config.read_text()) | quantised))
    with pytest.raises(InputError, match="it is quantised"):
        deep.load(name)


def test_a_damaged_network_is_refused(tmp_path):
    network, name = saved("vit", tmp_path)
    (tmp_path / "vit" / "preprocessor_config.json").write_text("{")
    with pytest.raises(InputError, match="cannot load the network"):
        deep.load(name)
    network.pooler = None
    network.save_pretrained(tmp_path / "headless")
    assert deep.load(str(tmp_path / "headless")).cell == 4
    network.embeddings.cls_token = None
    network.save_pretrained(tmp_path / "partial")
    with pytest.raises(InputError, match=r"lacks weights, such as embeddings\.cls_token"):
        deep.load(str(tmp_path / "partial"))


def test_cached_weights_are_joined_by_their_colours(tmp_path, monkeypatch):
    saved("vit", tmp_path)

    def cached(name, file):
        return str(tmp_path / "vit" / file) if (tmp_path / "vit" / file).exists() else None

    def download(name, file, revision):
        (tmp_path / revision / file).write_text('{"image_mean": 0.5}')

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert deep.load("some/cached").mean.tolist() == [0.5] * 3


def test_features_are_of_pixels_on_the_networks_scale(tmp_path):
    _, name = saved("dinov2", tmp_path)
    whole = (255 * IMAGE).astype(np.uint8)
    np.testing.assert_array_equal(*(deep.deep_features(x, name, [2]) for x in (whole, whole / 255)))
    for image in ("photo.jpg", 255 * IMAGE, np.nan * IMAGE, IMAGE[..., :2], IMAGE[:3]):
        with pytest.raises(InputError):
            deep.deep_features(image, name, [2])


def test_a_missing_or_spoilt_readout_is_named(tmp_path):
    with pytest.raises(InputError, match="there is no file"):
        deep_gaze.load_weights(tmp_path / "mine.npz")
    np.savez(tmp_path / "mine.npz", format_version=1, **deep_gaze.load_weights() | {"bias": np.nan})
    with pytest.raises(InputError, match="holds NaN"):
        deep_gaze.load_weights(tmp_path / "mine.npz")


def test_a_film_has_no_density():
    with pytest.raises(InputError, match="give one of the frames"):
        neurosim.density(SelectiveTuning.preset("human-gaze"), neurosim.Frames([IMAGE], [0]))


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r'pip install "\.\[deep\]"'):
        neurosim.run(SelectiveTuning.preset("human-gaze", network="some/network"), IMAGE)


def test_the_shipped_readout_looks_at_a_face():
    odds = neurosim.density(SelectiveTuning.preset("human-gaze"), data.astronaut())
    face = odds[60:180, 170:280]
    assert face.sum() > 5 * face.size / odds.size
    assert face.max() == odds.max()
