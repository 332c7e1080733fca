"""The default SigLIP's image tower in 8-bit integers."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, normalize

from robomem.geometry import Array
from robomem.models import token_merging
from robomem.models.checkpoint import Checkpoint
from robomem.models.quantised import Linear

_SIDE, _PATCH, _LAYERS, _HEADS = 224, 16, 12, 12
_BATCH = 4  # more would not stay in the CPU's cache


class ImageTower:
    def __init__(self, weights: Checkpoint, merging: bool) -> None:
        self._merging = merging
        kernel, bias = _tensors(weights, "embeddings.patch_embedding")
        self._patches = kernel.permute(0, 2, 3, 1).flatten(1), bias
        self._positions = torch.tensor(weights["vision_model.embeddings.position_embedding.weight"])
        self._layers = [_Layer(weights, f"encoder.layers.{i}") for i in range(_LAYERS)]
        self._norm = _tensors(weights, "post_layernorm")
        self._head = _Head(weights)
        # Once glibc has freed a block this large it keeps smaller ones for reuse, where it would
        # else map and fault in every layer's activations afresh.
        np.empty(30 << 20, np.uint8)

    @torch.inference_mode()
    def __call__(self, images: Sequence[Array]) -> Array:
        batches = [self._embed(images[i : i + _BATCH]) for i in range(0, len(images), _BATCH)]
        return np.asarray(normalize(torch.cat(batches), dim=1))

    def _embed(self, images: Sequence[Array]) -> Tensor:
        tokens = torch.stack([linear(_cut(image), *self._patches) for image in images])
        tokens += self._positions
        sizes = tokens.new_ones(*tokens.shape[:2], 1)
        for depth, layer in enumerate(self._layers, start=1):
            query, key, value = layer.qkv(_norm(tokens, layer.norms[0])).chunk(3, dim=-1)
            tokens += layer.out(token_merging.attend(query, key, value, sizes, _HEADS))
            if self._merging:
                left = token_merging.tokens_left(len(self._positions), depth / _LAYERS)
                tokens, sizes = token_merging.merge(tokens, sizes, key, left)
            tokens += layer.mlp(_norm(tokens, layer.norms[1]))
        return self._head(_norm(tokens, self._norm), sizes)


class _Mlp:
    def __init__(self, weights: Checkpoint, name: str) -> None:
        self._up, self._down = (Linear(weights.layer(f"{name}.mlp.fc{i}")) for i in (1, 2))

    def __call__(self, tokens: Tensor) -> Tensor:
        # SigLIP's tanh form of GELU is within 0.0005 of this, and several times slower in torch.
        return self._down(gelu(self._up(tokens)))


class _Layer:
    def __init__(self, weights: Checkpoint, name: str) -> None:
        self.norms = [_tensors(weights, f"{name}.layer_norm{i}") for i in (1, 2)]
        name = f"vision_model.{name}"
        self.qkv = Linear(*(weights.layer(f"{name}.self_attn.{p}_proj") for p in "qkv"))
        self.out = Linear(weights.layer(f"{name}.self_attn.out_proj"))
        self.mlp = _Mlp(weights, name)


class _Head:
    """One learnt query pools the tokens."""

    def __init__(self, weights: Checkpoint) -> None:
        name = "vision_model.head"
        weight, bias = (weights[f"{name}.attention.in_proj_{part}"] for part in ("weight", "bias"))
        width = weight.shape[1]
        self._query = torch.tensor(weights[f"{name}.probe"] @ weight[:width].T + bias[:width])
        self._kv = Linear((weight[width:], bias[width:]))
        self._out = Linear(weights.layer(f"{name}.attention.out_proj"))
        self._norm, self._mlp = _tensors(weights, "head.layernorm"), _Mlp(weights, name)

    def __call__(self, tokens: Tensor, sizes: Tensor) -> Tensor:
        key, value = self._kv(tokens).chunk(2, dim=-1)
        query = self._query.expand(len(tokens), -1, -1)
        pooled = self._out(token_merging.attend(query, key, value, sizes, _HEADS))[:, 0]
        return pooled + self._mlp(_norm(pooled, self._norm))


def _cut(image: Array) -> Tensor:
    """A picture as rows of patches, from -1 to 1."""
    picture = Image.fromarray(image).convert("RGB")
    pixels = np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC))
    across = _SIDE // _PATCH
    patches = pixels.reshape(across, _PATCH, across, -1).swapaxes(1, 2).reshape(across**2, -1)
    return torch.from_numpy(patches) / 127.5 - 1


def _tensors(weights: Checkpoint, name: str) -> tuple[Tensor, Tensor]:
    weight, bias = weights.layer(f"vision_model.{name}")
    return torch.tensor(weight), torch.tensor(bias)


def _norm(tokens: Tensor, affine: tuple[Tensor, Tensor]) -> Tensor:
    return layer_norm(tokens, tokens.shape[-1:], *affine, eps=1e-6)
