"""What training minimises: the denoiser's error, and the pointer's."""

import torch
from torch import Tensor, nn

from robomem.policy.diffusion import Diffusion
from robomem.policy.examples import Batch
from robomem.policy.head import OFFSET_M, Fused, Head
from robomem.policy.recipe import Recipe

_UNGUIDED = 0.1  # the share of steps without their cognitive token
_UNRECORDED = 0.1  # and without the scene memory's record
_UNEXECUTED = 0.25  # the weight of a chunk's actions that a later chunk will replace
_AIM_M = 0.025  # a cell is a right answer to the degree that it is this near the aim
_IN_REACH_M = 0.06  # an aim with no cell this near is outside the workspace
_POINTING = 0.05  # the weight of the pointer's loss


class Objective(nn.Module):
    def __init__(self, head: Head, recipe: Recipe) -> None:
        super().__init__()
        self.head, self._training, self._diffusion = head, recipe.training, Diffusion()
        self._executed = recipe.running.execute + recipe.running.delay + recipe.running.blend

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The loss, and its parts (2,): denoising and pointing."""
        head, draws = self.head, self._training.draws
        fused, situation = head.fuse(batch.recall), head.situation_scale(batch.situation)
        situation = situation + self._training.state_noise * torch.randn_like(situation)
        luck = torch.rand(2, len(situation), device=situation.device)
        record = batch.record.masked_fill(luck[0, :, None] < _UNRECORDED, torch.nan)
        context = head.context(fused, situation, record, luck[1] > _UNGUIDED)
        chunks = head.action_scale(batch.chunk)
        errors = self._diffusion.errors(head.denoiser, chunks, context, draws).mean(dim=(0, 1, 3))
        late = torch.arange(len(errors), device=errors.device) >= self._executed
        weights = torch.where(late, _UNEXECUTED, 1.0)
        denoising = (errors * weights).sum() / weights.sum()
        pointing = _pointing(fused, batch, record) if head.sizes.cells else 0 * denoising
        return denoising + _POINTING * pointing, torch.stack([denoising, pointing]).detach()


def _pointing(fused: Fused, batch: Batch, record: Tensor) -> Tensor:
    offsets = batch.aim[:, None] - batch.anchors
    distances = offsets[..., :2].norm(dim=-1)
    wanted = torch.softmax(-((distances / _AIM_M) ** 2) / 2, dim=1)
    surprise = torch.xlogy(wanted, wanted) - wanted * fused.scores.log_softmax(dim=1)
    errors = (fused.offsets - offsets / OFFSET_M).abs().clamp(max=4).sum(dim=-1)
    near = distances < 1.3 * _IN_REACH_M
    losses = surprise.sum(dim=1) + (errors * near).sum(dim=1) / near.sum(dim=1).clamp(min=1)
    # A step that has its record needs no pointer, and often cannot be solved without the record.
    counted = (distances.min(dim=1).values < _IN_REACH_M) & record[:, 0].isnan()
    return torch.sum(losses * counted) / torch.sum(counted).clamp(min=1)
