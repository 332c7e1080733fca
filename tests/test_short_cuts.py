"""What makes SigLIP fast must leave it saying the same."""

import numpy as np
import pytest
import torch
from PIL import Image

from robomem.models import ModelConfig, Models, quantised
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
