"""What makes the default models fast must leave them saying the same."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.numpy import save_file

from robomem.models import ModelConfig, Models, checkpoint, quantised
from robomem.perception.captions import SHIPPED, caption, embed_names
from robomem.perception.vocabulary import load_vocabulary

NAMES = [entry.name for entry in load_vocabulary().entries]


@pytest.fixture(scope="module")
def plain():
    return Models(ModelConfig(precision="float32", token_merging=False)).embedder


def test_every_built_in_name_has_a_shipped_embedding():
    with np.load(SHIPPED) as shipped:
        assert set(shipped["captions"].tolist()) == {caption(name) for name in NAMES}


@pytest.mark.models
def test_shipped_and_new_names_are_embedded_as_the_model_does(plain):
    names = [*NAMES[::100], "pipette"]
    fresh = plain.embed_texts([caption(name) for name in names])
    assert np.sum(embed_names(plain, names) * fresh, axis=1).min() > 0.9995


@pytest.mark.models
def test_the_default_embedder_agrees_with_the_plain_one(plain, shared_data):
    files = sorted((shared_data / "hololens_000" / "images").iterdir())[::16]
    pictures = [np.asarray(Image.open(file).convert("RGB")) for file in files]
    fast = Models(ModelConfig()).embedder.embed_images(pictures)
    cosines = fast @ plain.embed_images(pictures).T
    assert cosines.argmax(axis=1).tolist() == list(range(6))
    assert cosines.diagonal().mean() > 0.92


@pytest.mark.skipif(not quantised.is_supported(), reason="needs an x86 CPU")
def test_an_int8_layer_bears_a_huge_channel_and_ignores_its_batch():
    torch.manual_seed(0)
    layer, tokens = torch.nn.Linear(256, 64), torch.randn(2, 5, 256)
    tokens[0, :, 7] = 40
    with torch.inference_mode():
        exact = layer(tokens)
        fast = quantised.Linear((layer.weight.detach().numpy(), layer.bias.detach().numpy()))
        error = (fast(tokens) - exact).norm(dim=-1) / exact.norm(dim=-1)
        assert 0 < error.max() < 0.03
        assert torch.equal(fast(tokens[1:]), fast(tokens)[1:])


@pytest.mark.models
def test_texts_are_cut_and_embedded_as_transformers_does(plain):
    own = Models(ModelConfig()).embedder
    texts = [
        "A photo of a Mug.",
        "",
        " ?! ",
        "Bob's  2nd\tT-shirt",
        "crème brûlée 杯子 ½ 🙂",
        "up " * 99,
    ]
    options = {"padding": "max_length", "max_length": 64, "truncation": True}
    expected = plain._processor.tokenizer(texts, **options).input_ids
    assert [own.text_tower.tokenise(text) for text in texts] == expected
    assert np.allclose(own.embed_texts(texts[::2]), plain.embed_texts(texts[::2]), atol=1e-5)
    assert own.sharpness == pytest.approx(plain.sharpness)


@pytest.mark.models
@pytest.mark.usefixtures("plain")  # which downloads the model
def test_a_text_needs_neither_torch_nor_transformers():
    code = """
import sys
from robomem.models import ModelConfig, Models
Models(ModelConfig()).embedder.embed_texts(["a mug"])
assert not {"torch", "transformers"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.models
def test_the_default_detector_draws_the_boxes_of_the_plain_one(shared_data):
    file = sorted((shared_data / "hololens_000" / "images").iterdir())[12]
    picture = np.asarray(Image.open(file).convert("RGB"))
    fast, exact = (Models(ModelConfig(precision=p)).detector for p in ("auto", "float32"))
    for view in (picture, picture[:, 100:401]):
        found, sure = fast.detect(view), [d for d in exact.detect(view) if d.score > 0.95]
        assert sure
        for box in sure:
            errors = [
                np.abs(np.subtract(d.box, box.box)).max() for d in found if d.label == box.label
            ]
            assert min(errors) < 12


def test_other_weights_are_not_taken_for_the_expected_ones(tmp_path):
    weights = np.arange(6, dtype="f4").reshape(2, 3)
    save_file({"w": weights}, tmp_path / checkpoint.WEIGHTS)
    expected = checkpoint.sample(tmp_path, ())
    assert np.array_equal(checkpoint.find(str(tmp_path), (), expected)["w"], weights)
    save_file({"w": weights + 1}, tmp_path / checkpoint.WEIGHTS)
    assert checkpoint.find(str(tmp_path), (), expected) is None
