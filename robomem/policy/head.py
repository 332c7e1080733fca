"""The network: tokens fused with their banks, a pointer into the workspace, and the denoiser."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from robomem.policy import cells
from robomem.policy.denoiser import Context, Denoiser
from robomem.policy.recipe import Recipe
from robomem.policy.retrieval import Retrieval, time_code
from robomem.policy.scaling import Scale
from robomem.policy.target import RECORD_FEATURES
from robomem.settings import Settings

_BANK_WIDTH = 48
_POINTED = 3  # the cells that the denoiser attends to
OFFSET_M = 0.05  # the unit of the pointer's offsets


class Sizes(Settings):
    """Of the head's inputs and output. They follow from the recipe and the demonstrations."""

    patches: int
    cells: int
    cognitive: int
    text: int
    """The part of the cognitive token that is the instruction. 0 if the head is given none."""
    situation: int
    action: int
    record: bool
    """Whether the head takes the scene memory's record of the target."""


class Recall(NamedTuple):
    """The banks' entries (B, E, ...) and their ages (B, E), as `Banks.read` orders them."""

    perceptual: Tensor
    perceptual_ages: Tensor
    cognitive: Tensor
    cognitive_ages: Tensor


class Fused(NamedTuple):
    """The present tokens, with what their banks add, and where the head points."""

    patches: Tensor
    cells: Tensor
    cognitive: Tensor
    scores: Tensor
    """(B, N), the logit that the gripper should make for each cell."""
    offsets: Tensor
    """(B, N, 3), from the cell's anchor to that point, in units of OFFSET_M."""

    def focus(self, anchors: Tensor) -> Tensor:
        """(B, 3), the likeliest point."""
        best = self.scores.argmax(dim=1)
        return (anchors + OFFSET_M * self.offsets)[torch.arange(len(best)), best]


class Head(nn.Module):
    def __init__(self, recipe: Recipe, sizes: Sizes) -> None:
        super().__init__()
        self.sizes, self._look_every = sizes, recipe.senses.look_every
        self._features, width, small = recipe.senses.features, recipe.head.width, _BANK_WIDTH
        self.situation_scale, self.record_scale = Scale(sizes.situation), Scale(RECORD_FEATURES)
        self.cognitive_scale, self.patch_scale = Scale(sizes.cognitive), Scale(self._features)
        self.action_scale = Scale(recipe.head.horizon, sizes.action)

        def stream(features: int, count: int) -> "_Stream":
            return _Stream(features, count, width, recipe.bank.entries > 0)

        self.cognitive = stream(sizes.cognitive, 1)
        self.no_cognitive = nn.Parameter(torch.zeros(width))
        if sizes.patches:
            self.patches = stream(self._features, sizes.patches)
        if sizes.cells:
            self.cells = stream(cells.FEATURES, 0)
            self.asked = _perceptron(sizes.text + 1, small, small)
            self.pointer = _perceptron(small, 2 * small, 4)
        if sizes.record:
            self.record = nn.Linear(RECORD_FEATURES + 1, width)
        inputs = sizes.situation + sizes.record * (RECORD_FEATURES + 1)
        self.situation = _perceptron(inputs + width, 2 * width, 2 * width, width)
        attends = bool(sizes.patches or sizes.cells or sizes.record)
        self.denoiser = Denoiser(recipe.head, sizes.action, attends)

    def fuse(self, recall: Recall) -> Fused:
        sizes = self.sizes
        meanings = self.cognitive_scale(recall.cognitive)
        when = time_code(recall.cognitive_ages, self._look_every), recall.cognitive_ages >= 0
        cognitive = self.cognitive(meanings[:, :, None], *when)[:, 0]
        when = time_code(recall.perceptual_ages, self._look_every), recall.perceptual_ages >= 0
        patches = places = cognitive[:, None][:, :0]
        pointed = cognitive.new_zeros(len(cognitive), 0, 4)
        pictured = sizes.patches * self._features
        if sizes.patches:
            entries = torch.unflatten(recall.perceptual[..., :pictured], -1, (sizes.patches, -1))
            patches = self.patches(self.patch_scale(entries), *when)
        if sizes.cells:
            # It is told the instruction and whether the gripper is full, but not where the arm is:
            # that would give the answer away in training, and it would never learn to remember.
            asked = self.asked(torch.cat([meanings[:, 0, : sizes.text], meanings[:, 0, -1:]], 1))
            entries = torch.unflatten(recall.perceptual[..., pictured:], -1, (-1, cells.FEATURES))
            places = self.cells(entries, *when, asked[:, None])
            pointed = self.pointer(places).float()
        return Fused(patches, places, cognitive, pointed[..., 0], pointed[..., 1:])

    def context(self, fused: Fused, situation: Tensor, record: Tensor, guided: Tensor) -> Context:
        """From the scaled situation, and the record with NaN for none.

        Where `guided` (B,) is false, the cognitive token is dropped.
        """
        cognitive = self.cognitive.widen(fused.cognitive)
        cognitive = torch.where(guided[:, None], cognitive, self.no_cognitive.to(cognitive.dtype))
        inputs, tokens = [situation, cognitive], [cognitive[:, None][:, :0]]
        if self.sizes.patches:
            tokens.append(self.patches.widen(fused.patches))
        if self.sizes.cells:
            best = fused.scores.topk(min(_POINTED, fused.cells.shape[1]), dim=1).indices
            pointed = torch.take_along_dim(fused.cells, best[..., None], dim=1)
            # Only the pointer's own loss shapes these, as it is the far clearer teacher.
            tokens.append(self.cells.widen(pointed.detach()))
        if self.sizes.record:
            known = ~record[:, :1].isnan()
            inputs.append(torch.cat([known, self.record_scale(record).nan_to_num()], dim=1))
            tokens.append(self.record(inputs[-1])[:, None])
        return Context(
            self.situation(torch.cat(inputs, dim=1)), cognitive, torch.cat(tokens, dim=1)
        )


class _Stream(nn.Module):
    """One kind of token: embedded, with `count` learned places, and fused with its bank.

    Cells have no learned places, so that what is learned of one holds for all.
    """

    def __init__(self, features: int, count: int, width: int, banked: bool) -> None:
        super().__init__()
        self.embed = _perceptron(features, _BANK_WIDTH, _BANK_WIDTH)
        self.places = nn.Parameter(0.3 * torch.randn(max(count, 1), _BANK_WIDTH))
        self.retrieval = Retrieval(features, _BANK_WIDTH, changes=not count) if banked else None
        self.widen = nn.Sequential(nn.LayerNorm(_BANK_WIDTH), nn.Linear(_BANK_WIDTH, width))

    def forward(
        self, entries: Tensor, times: Tensor, filled: Tensor, added: Tensor | float = 0.0
    ) -> Tensor:
        tokens: Tensor = self.embed(entries[:, 0])
        tokens = tokens + self.places.to(tokens.dtype) + added
        return self.retrieval(tokens, entries, times, filled) if self.retrieval else tokens


def _perceptron(*sizes: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise(sizes):
        layers += [nn.Linear(before, after), nn.SiLU()]
    return nn.Sequential(*layers[:-1])
