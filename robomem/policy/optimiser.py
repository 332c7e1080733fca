"""SOAP for the weight matrices and Adam for the rest, on one schedule.

SOAP (Vyas et al., 2024) is Adam in the principal axes of a matrix's gradients. torch's own Muon
has a like effect, but works in bfloat16, which a CPU with AVX2 alone does 20 times slower.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from robomem.policy.recipe import TrainingConfig

_WARM_UP = 100  # steps
_COOL_DOWN = 0.7  # the last share of a run, over which the rate falls to nothing
_FIRST, _SECOND, _SPREAD = 0.95, 0.99, 0.95  # what is kept of the moments, and of the covariances
_SAMPLE_EVERY, _TURN_EVERY = 4, 40  # steps between updates of the covariances, and of the axes


class Soap(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], rate: float, decay: float) -> None:
        super().__init__(matrices, {"lr": rate, "weight_decay": decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is not None:
                direction = _direction(self.state[weight], weight.grad)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(direction, alpha=group["lr"])


def _direction(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    if not state:
        state.update(step=torch.tensor(0.0), mean=0 * gradient, square=0 * gradient)
        for side, size in zip(("rows", "columns"), gradient.shape, strict=True):
            state[side] = torch.eye(size, device=gradient.device)
            state[f"{side}_spread"] = 0 * state[side]
    step = int(state["step"].add_(1))
    turned = state["rows"].T @ gradient @ state["columns"]
    mean = state["mean"].lerp_(turned, 1 - _FIRST)
    square = state["square"].lerp_(turned.square_(), 1 - _SECOND)
    unbiased = (1 - _SECOND**step) ** 0.5 / (1 - _FIRST**step)
    direction = state["rows"] @ (mean / square.sqrt().add_(1e-9)).mul_(unbiased)
    direction = direction @ state["columns"].T
    early = step < _TURN_EVERY
    if early or step % _SAMPLE_EVERY == 0:
        state["rows_spread"].addmm_(gradient, gradient.T, beta=_SPREAD)
        state["columns_spread"].addmm_(gradient.T, gradient, beta=_SPREAD)
    if step % (_TURN_EVERY // 4 if early else _TURN_EVERY) == 0:
        _turn(state)
    return direction


def _turn(state: dict[str, Tensor]) -> None:
    """Find the axes anew, and carry the moments over to them."""
    changes = []
    for side in ("rows", "columns"):
        spread = state[f"{side}_spread"].cpu()  # MPS has no eigh
        spread = (spread / (spread.trace() + 1e-30)).nan_to_num() + 1e-7 * torch.eye(len(spread))
        axes = torch.linalg.eigh(spread)[1].to(state[side].device).contiguous()
        changes.append(axes.T @ state[side])
        state[side] = axes
    rows, columns = changes
    state["mean"] = rows @ state["mean"] @ columns.T
    state["square"] = rows.square() @ state["square"] @ columns.square().T


def make_optimisers(model: nn.Module, config: TrainingConfig) -> list[Any]:
    matrices = [layer.weight for layer in model.modules() if isinstance(layer, nn.Linear)]
    rest = [value for value in model.parameters() if all(value is not each for each in matrices)]
    return [
        torch.optim.Adam(rest, config.learning_rate, betas=(_FIRST, _SECOND), fused=True),
        Soap(matrices, config.learning_rate, config.weight_decay),
    ]


def learning_rate(step: int, config: TrainingConfig) -> float:
    left = (1 - step / config.steps) / _COOL_DOWN
    return config.learning_rate * min((step + 1) / _WARM_UP, 1, left)
