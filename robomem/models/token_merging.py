"""SigLIP's image tower at half the cost, by merging patches that have come to say the same.

The method is Bolya et al., "Token Merging: Your ViT But Faster" (2023). SigLIP loses much by merges
in its first layers and little by later ones, so the schedule starts late.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, scaled_dot_product_attention

# The share of the patches left, against the share of the layers passed.
_SCHEDULE = (0, 0.25, 0.5, 0.67, 0.84), (1, 1, 0.54, 0.34, 0.24)


def image_features(tower: Any, pixels: Tensor) -> Tensor:
    """The pooled features (B, D) of a `SiglipVisionModel`."""
    tokens = tower.embeddings(pixels)
    patches, layers = tokens.shape[1], tower.encoder.layers
    weights = tokens.new_ones(*tokens.shape[:2], 1)  # how many patches each token stands for
    for depth, layer in enumerate(layers, start=1):
        attended, keys = _attend(layer.self_attn, layer.layer_norm1(tokens), weights)
        tokens = tokens + attended
        left = round(patches * float(np.interp(depth / len(layers), *_SCHEDULE)))
        if surplus := tokens.shape[1] - left:
            tokens, weights = _merge(tokens, weights, keys, surplus)
        tokens = tokens + layer.mlp(layer.layer_norm2(tokens))
    tokens, head = tower.post_layernorm(tokens), tower.head
    probe = head.probe.repeat(len(tokens), 1, 1)
    pooled, _ = head.attention(probe, tokens, tokens, key_padding_mask=weights.log()[..., 0])
    features: Tensor = (pooled + head.mlp(head.layernorm(pooled)))[:, 0]
    return features


def _attend(attention: Any, tokens: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Self-attention in which a token counts once for each of its patches, and its keys."""
    projected = [f(tokens) for f in (attention.q_proj, attention.k_proj, attention.v_proj)]
    query, key, value = (
        p.unflatten(2, (attention.num_heads, -1)).transpose(1, 2) for p in projected
    )
    mixed = scaled_dot_product_attention(query, key, value, weights.log()[:, None, None, :, 0])
    return attention.out_proj(mixed.transpose(1, 2).flatten(2)), projected[1]


def _merge(tokens: Tensor, weights: Tensor, keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Average the `count` even tokens that are most like an odd one into it."""
    keys = normalize(keys.float(), dim=-1)
    likeness, partner = (keys[:, ::2] @ keys[:, 1::2].transpose(1, 2)).max(dim=-1, keepdim=True)
    order = likeness.argsort(dim=1, descending=True, stable=True)
    merged, kept = order[:, :count], order[:, count:]
    sums = torch.cat([tokens * weights, weights], dim=-1)
    even, odd = sums[:, ::2], sums[:, 1::2]
    into = partner.take_along_dim(merged, dim=1).expand(-1, -1, sums.shape[-1])
    odd = odd.scatter_add(1, into, even.take_along_dim(merged, dim=1))
    sums = torch.cat([even.take_along_dim(kept, dim=1), odd], dim=1)
    return sums[..., :-1] / sums[..., -1:], sums[..., -1:]
