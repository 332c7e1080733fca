"""The default DETR (Carion et al., 2020) in 8-bit integers, as a Detector."""

import json

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import layer_norm, linear

from robomem.detection import Detection
from robomem.geometry import Array
from robomem.models import ModelConfig
from robomem.models.checkpoint import Checkpoint
from robomem.models.quantised import Linear
from robomem.models.resnet import ResNet
from robomem.models.token_merging import attend

_LAYERS, _HEADS, _WIDTH = 6, 8, 256
_OWN_SIZE = 800, 1333  # pixels on the short side, and the most on the long one


class Detr:
    def __init__(self, weights: Checkpoint, config: ModelConfig) -> None:
        self._config = config
        self._labels = json.loads((weights.folder / "config.json").read_bytes())["id2label"]
        self._backbone = ResNet(weights)
        self._projection = Linear(weights.layer("model.input_projection"))
        self._encoder = [
            (_Attention(weights, f"{name}.self_attn"), _Mlp(weights, name))
            for name in (f"model.encoder.layers.{i}" for i in range(_LAYERS))
        ]
        self._decoder = [
            (
                _Attention(weights, f"{name}.self_attn"),
                _Attention(weights, f"{name}.encoder_attn"),
                _Mlp(weights, name),
            )
            for name in (f"model.decoder.layers.{i}" for i in range(_LAYERS))
        ]
        self._queries = torch.tensor(weights["model.query_position_embeddings.weight"])[None]
        self._norm = _tensors(weights, "model.decoder.layernorm")
        self._classes = _tensors(weights, "class_labels_classifier")
        self._boxes = [_tensors(weights, f"bbox_predictor.layers.{i}") for i in range(3)]

    @torch.inference_mode()
    def detect(self, image: Array) -> list[Detection]:
        picture = Image.fromarray(image).convert("RGB")
        resized = picture.resize(self._size(picture), Image.Resampling.BILINEAR)
        found = self._transform(self._backbone(np.asarray(resized)))
        scores, labels = linear(found, *self._classes).softmax(dim=-1)[:, :-1].max(dim=-1)
        for layer in self._boxes[:-1]:
            found = linear(found, *layer).relu_()
        centres, sizes = linear(found, *self._boxes[-1]).sigmoid().chunk(2, dim=-1)
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], dim=-1)
        boxes *= torch.tensor(picture.size * 2)
        return [
            Detection((left, top, right, bottom), self._labels[str(label)], score)
            for label, score, (left, top, right, bottom) in zip(
                labels.tolist(), scores.tolist(), boxes.tolist(), strict=True
            )
            if score > self._config.detector_threshold and right > left and bottom > top
        ]

    def _size(self, picture: Image.Image) -> tuple[int, int]:
        short, long = _OWN_SIZE
        if self._config.detector_size is not None:
            short = min(self._config.detector_size, *picture.size)
            long = 2 * short
        scale = min(short / min(picture.size), long / max(picture.size))
        width, height = (max(1, int(side * scale + 1e-6)) for side in picture.size)
        return width, height

    def _transform(self, features: Tensor) -> Tensor:
        """A vector for each of the 100 queries."""
        places = _places(*features.shape[:2])
        seen = self._projection(features.flatten(0, 1))[None]
        for attention, mlp in self._encoder:
            placed = seen + places
            seen = mlp(attention(seen, placed, placed, seen))
        found, keys = torch.zeros_like(self._queries), seen + places
        for among, across, mlp in self._decoder:
            placed = found + self._queries
            found = among(found, placed, placed, found)
            found = mlp(across(found, found + self._queries, keys, seen))
        return layer_norm(found[0], [_WIDTH], *self._norm)


class _Attention:
    def __init__(self, weights: Checkpoint, name: str) -> None:
        self._q, self._k, self._v, self._out = (
            Linear(weights.layer(f"{name}.{part}_proj")) for part in ("q", "k", "v", "out")
        )
        self._norm = _tensors(weights, f"{name}_layer_norm")

    def __call__(self, tokens: Tensor, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        mixed = attend(self._q(query), self._k(key), self._v(value), None, _HEADS)
        return layer_norm(tokens + self._out(mixed), [_WIDTH], *self._norm)


class _Mlp:
    def __init__(self, weights: Checkpoint, name: str) -> None:
        self._up, self._down = (Linear(weights.layer(f"{name}.fc{i}")) for i in (1, 2))
        self._norm = _tensors(weights, f"{name}.final_layer_norm")

    def __call__(self, tokens: Tensor) -> Tensor:
        return layer_norm(tokens + self._down(self._up(tokens).relu_()), [_WIDTH], *self._norm)


def _places(height: int, width: int) -> Tensor:
    """(height * width, 256): sines and cosines of each cell's row, then of its column."""
    rates = 2 * torch.pi / 10000 ** (torch.arange(_WIDTH // 4) / (_WIDTH // 4))
    cells = torch.cartesian_prod(*(torch.arange(1, n + 1) / n for n in (height, width)))
    angles = cells[..., None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


def _tensors(weights: Checkpoint, name: str) -> tuple[Tensor, Tensor]:
    weight, bias = weights.layer(name)
    return torch.tensor(weight), torch.tensor(bias)
