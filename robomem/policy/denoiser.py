"""The diffusion transformer, which says how to take noise out of a chunk of actions."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from robomem.policy.recipe import HeadConfig

NOISE_LEVELS = 100


class Context(NamedTuple):
    """What a chunk is conditioned on."""

    situation: Tensor
    """(B, D), which modulates every block."""
    cognitive: Tensor
    """(B, D), which is put before the actions."""
    perceptual: Tensor
    """(B, N, D), which is cross-attended. N may be 0."""


class Denoiser(nn.Module):
    """A token holds several consecutive actions, which makes a chunk several times cheaper."""

    def __init__(self, config: HeadConfig, action_size: int, attends: bool) -> None:
        super().__init__()
        width, packed = config.width, config.actions_per_token * action_size
        self.embed = nn.Linear(packed, width)
        self.places = nn.Parameter(torch.randn(config.horizon // config.actions_per_token, width))
        self.whole = nn.Linear(config.horizon * action_size, width)
        self.level = nn.Sequential(nn.Linear(16, width), nn.SiLU(), nn.Linear(width, width))
        self.keys = nn.Linear(width, 2 * width) if attends else None
        self.blocks = nn.ModuleList(_Block(width, attends) for _ in range(config.blocks))
        self.output = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, packed))

    def forward(self, noisy: Tensor, levels: Tensor, context: Context) -> Tensor:
        """The velocity for K chunks (B, K, H, A) of each context, at noise levels (B, K)."""
        angles = levels[..., None] / NOISE_LEVELS * 1.6 ** torch.arange(1, 9, device=levels.device)
        condition = context.situation[:, None] + self.whole(noisy.flatten(2))
        condition = condition + self.level(torch.cat([angles.sin(), angles.cos()], dim=-1))
        actions = self.embed(noisy.reshape(*noisy.shape[:2], len(self.places), -1))
        actions = actions + self.places.to(actions.dtype)
        cognitive = context.cognitive.to(actions.dtype)[:, None, None].expand(
            -1, noisy.shape[1], -1, -1
        )
        tokens = torch.cat([cognitive, actions], dim=2) + condition[:, :, None]
        keys = self.keys(context.perceptual).chunk(2, dim=-1) if self.keys else None
        condition = functional.silu(condition)
        for block in self.blocks:
            tokens = block(tokens, condition, keys)
        velocity: Tensor = self.output(tokens[:, :, 1:]).reshape(noisy.shape)
        return velocity


class _Block(nn.Module):
    def __init__(self, width: int, attends: bool) -> None:
        super().__init__()
        self.modulation = nn.Linear(width, 2 * width)
        nn.init.zeros_(self.modulation.weight)
        self.mix, self.mixed = nn.Linear(width, 3 * width), nn.Linear(width, width)
        if attends:
            self.ask, self.answered = nn.Linear(width, width), nn.Linear(width, width)
        self.think = nn.Sequential(
            nn.Linear(width, 2 * width), nn.SiLU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: Tensor, condition: Tensor, keys: tuple[Tensor, ...] | None) -> Tensor:
        own = self.mix(_normed(tokens)).flatten(0, 1).chunk(3, dim=-1)
        tokens = tokens + self.mixed(_attend(*own)).reshape(tokens.shape)
        if keys:  # all the chunks of one context ask at once
            queries = self.ask(_normed(tokens)).flatten(1, 2)
            tokens = tokens + self.answered(_attend(queries, *keys)).reshape(tokens.shape)
        scale, shift = self.modulation(condition)[:, :, None].chunk(2, dim=-1)
        result: Tensor = tokens + self.think(_normed(tokens) * (1 + scale) + shift)
        return result


def _normed(tokens: Tensor) -> Tensor:
    return functional.layer_norm(tokens, tokens.shape[-1:])


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """With one head: among so few tokens, more would cost more than all the rest."""
    with torch.autocast(queries.device.type, enabled=False):  # as in `retrieval`
        scores = queries.float() @ keys.float().mT / queries.shape[-1] ** 0.5
        return torch.softmax(scores, dim=-1) @ values.float()
