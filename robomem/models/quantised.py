"""Linear layers in 8-bit integers, for x86 CPUs that have no bfloat16.

Plain dynamic quantisation ruins SigLIP, because a few channels are hundreds of times larger than
the rest. A Hadamard rotation spreads them out first (as in QuaRot, Ashkboos et al., 2024), and each
token gets a scale of its own, so a picture's result does not depend on what is batched with it.
"""

import platform

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

_BLOCK = 32  # channels that are rotated together
_WEIGHT_LEVELS = 63  # AVX2 adds pairs of products in 16 bits, which 8-bit weights would overflow


def is_supported() -> bool:
    return platform.machine() in ("x86_64", "AMD64") and hasattr(
        torch.ops.onednn, "qlinear_prepack"
    )


def quantise(module: nn.Module) -> None:
    """Replace the linear layers in a float32 module on the CPU."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear) and child.in_features % _BLOCK == 0:
            setattr(module, name, _Linear(child))
        else:
            quantise(child)


class _Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._rotation = torch.tensor(hadamard(_BLOCK) / _BLOCK**0.5, dtype=torch.float32)
        weight = self._rotate(linear.weight.detach())
        self._scales = weight.abs().amax(dim=1).clamp(min=1e-12) / _WEIGHT_LEVELS
        levels = (weight / self._scales[:, None]).round().to(torch.int8)
        self._weight = torch.ops.onednn.qlinear_prepack(levels, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias = torch.zeros(len(weight)) if linear.bias is None else linear.bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        rotated = self._rotate(inputs)
        largest = torch.maximum(rotated.amax(-1, keepdim=True), -rotated.amin(-1, keepdim=True))
        scale = largest.clamp(min=1e-12) / 127
        levels = rotated.div_(scale).add_(128.5).to(torch.uint8)
        weight = self._weight, self._scales, self._zeros
        outputs = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 128, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, outputs, scale, out=outputs)

    def _rotate(self, values: Tensor) -> Tensor:
        return (values.reshape(-1, _BLOCK) @ self._rotation).view_as(values)
