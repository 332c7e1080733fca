"""The frozen, pretrained encoders of pictures and of instructions."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import cv2
import numpy as np
import torch
from torch.nn import functional

from robomem.errors import InputError
from robomem.geometry import Array
from robomem.models import ModelConfig
from robomem.models.loading import choose_device, fetch, load_weights
from robomem.policy.recipe import SensesConfig

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's


def encode_pictures(pictures: Sequence[Array], config: SensesConfig) -> Array:
    """Tokens (pictures x rows x columns, features), each about 1 long, for RGB uint8 pictures."""
    model = _vision_model(config.encoder, config.encoder_layers)
    columns, rows = (side // model.config.patch_size for side in config.picture)
    size = columns * model.config.patch_size, rows * model.config.patch_size
    small = np.stack([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in pictures])
    pixels = (torch.from_numpy(small) / 255 - torch.tensor(_MEAN)) / torch.tensor(_DEVIATION)
    with torch.inference_mode():
        pixels = pixels.permute(0, 3, 1, 2).to(model.device, model.dtype)
        patches = model(pixels, interpolate_pos_encoding=True).last_hidden_state
        patches = patches[:, -rows * columns :].float().cpu().mT.unflatten(2, (rows, columns))
        pooled = functional.adaptive_avg_pool2d(patches, config.grid[::-1])
    return _shortened(pooled.flatten(2).mT.flatten(0, 1).numpy(), config.features)


@lru_cache(maxsize=1024)
def encode_text(text: str, config: SensesConfig) -> Array:
    """A vector about 1 long, or zeros for no text."""
    if not text.strip():
        return np.zeros(config.features, np.float32)
    tokenizer, model = _text_model(config.text_encoder)
    with torch.inference_mode():
        words = model(**tokenizer(text, return_tensors="pt", truncation=True)).last_hidden_state
    return np.asarray(_shortened(words.mean(dim=1).numpy(), config.features)[0])


def _shortened(vectors: Array, length: int) -> Array:
    """A fixed random projection keeps their angles, and needs no fitting to the data."""
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    return np.asarray(unit @ _projection(vectors.shape[1], length))


@cache
def _projection(width: int, length: int) -> Array:
    # Checkpoints depend on these numbers, and NumPy promises never to change this generator's.
    return np.asarray(np.random.RandomState(0).randn(width, length) / length**0.5, np.float32)


@cache
def _vision_model(name: str, layers: int) -> Any:
    from transformers import AutoConfig, AutoModel

    device, dtype = choose_device(ModelConfig())

    def load(**options: Any) -> Any:
        config = AutoConfig.from_pretrained(name, **options)
        if not isinstance(getattr(config, "patch_size", None), int):
            return None
        config.num_hidden_layers = min(layers, config.num_hidden_layers)
        return load_weights(AutoModel, name, config=config, dtype=dtype, **options)

    if (model := fetch(name, "senses.encoder", load)) is None:
        raise InputError(
            f"The encoder '{name}' is no vision transformer.",
            "Name one with square patches, such as facebook/dinov2-small.",
        )
    return model.to(device)


@cache
def _text_model(name: str) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer

    def load(**options: Any) -> tuple[Any, Any]:
        model = load_weights(AutoModel, name, dtype=torch.float32, **options)
        return AutoTokenizer.from_pretrained(name, **options), model

    return fetch(name, "senses.text_encoder", load)
