"""Reading a bank: two blocks of cross-attention, and a gate between the present and the past."""

import torch
from torch import Tensor, nn

_HEADS = 4
_TIMES = 4
_SHARPNESS = 2.0


def time_code(ages: Tensor, look_every: int) -> Tensor:
    """(B, E, 4) for ages (B, E) in steps, the newest first: an entry's rank, and its age.

    Each part levels off, so a delay that is longer than any in training looks like the longest.
    """
    counts = (ages >= 0).sum(dim=1, keepdim=True)
    rank = torch.arange(ages.shape[1], device=ages.device) / (counts - 1).clamp(min=1)
    looks = ages.clamp(min=0) / look_every
    return torch.stack([2 * rank, *(torch.exp(-looks / scale) for scale in (0.5, 2, 6))], dim=-1)


class Retrieval(nn.Module):
    """Each token attends to the entries of its own slot: the same cell, or patch, at other times.

    Keys and values are the raw entries with their time code. Their projections are folded into the
    query's and the output's, so the cost hardly grows with the bank. With `changes`, they also hold
    each entry's change from the one before, which marks the moment of an event.
    """

    def __init__(self, features: int, width: int, changes: bool) -> None:
        super().__init__()
        self._changes, features = changes, features * (1 + changes)
        self.blocks = nn.ModuleList(_Block(features + _TIMES, width) for _ in range(2))
        self.gate = nn.Linear(2 * width, width)

    def forward(self, tokens: Tensor, entries: Tensor, times: Tensor, filled: Tensor) -> Tensor:
        """Tokens (B, N, D) fused with entries (B, E, N, F), of which `filled` (B, E) exist."""
        if self._changes:
            changed = (entries - entries.roll(-1, dims=1)) * _has_older(filled)[..., None, None]
            entries = torch.cat([entries, changed], dim=-1)
        times = times[:, None].expand(-1, tokens.shape[1], -1, -1)
        keys = torch.cat([entries.transpose(1, 2), times], dim=-1)
        penalty = torch.where(filled, 0.0, -1e4)[:, None, None]
        recalled = tokens
        for block in self.blocks:
            recalled = block(recalled, keys, penalty)
        gate = torch.sigmoid(self.gate(torch.cat([tokens, recalled], dim=-1)))
        return torch.lerp(recalled, tokens, gate)


def _has_older(filled: Tensor) -> Tensor:
    return nn.functional.pad(filled[:, 1:], (0, 1))


class _Block(nn.Module):
    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.query = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, _HEADS * features))
        self.output = nn.Linear(_HEADS * features, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)
        )

    def forward(self, tokens: Tensor, keys: Tensor, penalty: Tensor) -> Tensor:
        queries = self.query(tokens).unflatten(-1, (_HEADS, -1))
        # Products of such small matrices are faster in single precision.
        with torch.autocast(tokens.device.type, enabled=False):
            weights = torch.softmax(_SHARPNESS * queries.float() @ keys.mT + penalty, dim=-1)
            read = (weights @ keys).flatten(2)
        tokens = tokens + self.output(read)
        fused: Tensor = tokens + self.think(tokens)
        return fused
