"""Layers in 8-bit integers for x86 CPUs: twice as fast as bfloat16, where a CPU has that at all.

Plain dynamic quantisation ruins SigLIP, because a few channels are hundreds of times larger than
the rest. A Hadamard rotation spreads them out first (as in QuaRot, Ashkboos et al., 2024), and each
token gets a scale of its own, so a picture's result does not depend on what is batched with it.
"""

import platform
from functools import cache, reduce

import torch
from torch import Tensor

from robomem.geometry import Array

_ROTATION = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5] * 5)
# Adding this to a float32 leaves its nearest integer, plus 128, in the lowest byte.
_ROUNDER = 2.0**23 + 128


def is_supported() -> bool:
    return platform.machine() in ("x86_64", "AMD64") and hasattr(
        torch.ops.onednn, "qconv_pointwise"
    )


@cache
def weight_levels() -> int:
    """Without VNNI, pairs of products are added in 16 bits, which 8-bit weights would overflow."""
    weight = torch.ops.onednn.qlinear_prepack(torch.full((64, 64), 127, dtype=torch.int8), None)
    inputs = torch.full((64, 64), 255, dtype=torch.uint8)
    sums = _multiply(inputs, 0, weight, torch.ones(64), torch.zeros(64, dtype=torch.long))
    return 127 if bool((sums == 64 * 127 * 255).all()) else 63


class Linear:
    """Float32 in and out. Several (weight, bias) are run as one, with their outputs joined."""

    def __init__(self, *layers: tuple[Array, Array]) -> None:
        weight = torch.cat([_rotate(torch.from_numpy(w).flatten(1)) for w, _ in layers])
        self._bias = torch.cat([torch.from_numpy(bias) for _, bias in layers])
        levels, self._scales = _round(weight)
        self._weight = torch.ops.onednn.qlinear_prepack(levels, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, inputs: Tensor) -> Tensor:
        rotated = _rotate(inputs)
        largest = torch.maximum(rotated.amax(-1, keepdim=True), -rotated.amin(-1, keepdim=True))
        scale = largest.clamp_(min=1e-12) / 127
        levels = rotated.mul_(1 / scale).add_(_ROUNDER).view(torch.int32).to(torch.uint8)
        outputs = _multiply(levels, 128, self._weight, self._scales, self._zeros)
        return torch.addcmul(self._bias, outputs, scale, out=outputs)


class Convolution:
    """Bytes in and out, channels last. A byte is `step` of the real value, so 0 is 0."""

    def __init__(
        self, weight: Tensor, bias: Tensor, steps: tuple[float, float], stride: int, padding: int
    ) -> None:
        self._levels, self._scales = _round(weight)
        self._bias, self._zeros = bias, torch.zeros(len(weight), dtype=torch.long)
        self._step_in, self.step = steps
        self._geometry = [stride] * 2, [padding] * 2, [1, 1], 1
        self._packed: tuple[torch.Size, Tensor] | None = None

    def rectified(self, inputs: Tensor) -> Tensor:
        """relu(conv(inputs))."""
        outputs: Tensor = torch.ops.onednn.qconv_pointwise(
            *self._operands(inputs), self._bias, *self._geometry, self.step, 0, None, "relu", [], ""
        )
        return outputs

    def signed(self, inputs: Tensor) -> Tensor:
        """conv(inputs), with 0 at the byte 128."""
        outputs: Tensor = torch.ops.onednn.qconv_pointwise(
            *self._operands(inputs),
            *(self._bias, *self._geometry, self.step, 128, None, "none", [], ""),
        )
        return outputs

    def added(self, inputs: Tensor, other: Tensor, step: float, zero: int) -> Tensor:
        """relu(conv(inputs) + other), written over `other`."""
        outputs: Tensor = torch.ops.onednn.qconv2d_pointwise.binary(
            *self._operands(inputs),
            *(other, self._bias, *self._geometry, self.step, 0, None),
            *(step, zero, "sum", None, "relu", [], ""),
        )
        return outputs

    def _operands(self, inputs: Tensor) -> tuple[Tensor, float, int, Tensor, Tensor, Tensor]:
        if self._packed is None or self._packed[0] != inputs.shape:  # the best layout depends on it
            weight = torch.ops.onednn.qconv_prepack(
                self._levels, self._scales, self._step_in, 0, *self._geometry, list(inputs.shape)
            )
            self._packed = inputs.shape, weight
        return inputs, self._step_in, 0, self._packed[1], self._scales, self._zeros


def _round(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Integer weights, and the scale of each output channel."""
    rows = weight.flatten(1)
    scales = rows.abs().amax(dim=1).clamp(min=1e-12) / weight_levels()
    return (rows / scales[:, None]).round_().to(torch.int8).view(weight.shape), scales


def _multiply(levels: Tensor, zero: int, *weight: Tensor) -> Tensor:
    outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
        levels, 1.0, zero, *weight, None, 1.0, 0, torch.float32, "none", [], ""
    )
    return outputs


def _rotate(values: Tensor) -> Tensor:
    return (values.reshape(-1, len(_ROTATION)) @ _ROTATION).view(values.shape)
