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
        attention, normed = layer.self_attn, layer.layer_norm1(tokens)
        query, key, value = (
            f(normed) for f in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        tokens = tokens + attention.out_proj(
            attend(query, key, value, weights, attention.num_heads)
        )
        tokens, weights = merge(tokens, weights, key, tokens_left(patches, depth / len(layers)))
        tokens = tokens + layer.mlp(layer.layer_norm2(tokens))
    tokens, head = tower.post_layernorm(tokens), tower.head
    probe = head.probe.repeat(len(tokens), 1, 1)
    pooled, _ = head.attention(probe, tokens, tokens, key_padding_mask=weights.log()[..., 0])
    features: Tensor = (pooled + head.mlp(head.layernorm(pooled)))[:, 0]
    return features


def tokens_left(patches: int, share_of_layers: float) -> int:
    return round(patches * float(np.interp(share_of_layers, *_SCHEDULE)))


def attend(query: Tensor, key: Tensor, value: Tensor, weights: Tensor | None, heads: int) -> Tensor:
    """Attention over (B, N, D), in which a token counts once for each of its patches."""
    query, key, value = (
        torch.unflatten(p, 2, (heads, -1)).transpose(1, 2) for p in (query, key, value)
    )
    bias = None if weights is None else weights.log()[:, None, None, :, 0]
    return scaled_dot_product_attention(query, key, value, bias).transpose(1, 2).flatten(2)


def merge(tokens: Tensor, weights: Tensor, keys: Tensor, left: int) -> tuple[Tensor, Tensor]:
    """Average the even tokens that are most like an odd one into it, until `left` remain."""
    if not (count := tokens.shape[1] - left):
        return tokens, weights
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
