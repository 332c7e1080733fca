"""The default DETR's ResNet-50 in 8-bit integers from end to end, with its batch norms folded."""

import numpy as np
import torch
from torch import Tensor

from robomem.geometry import Array
from robomem.models.checkpoint import Checkpoint
from robomem.models.quantised import Convolution

_NAME = "model.backbone.conv_encoder.model"
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]) * 255, np.array([0.229, 0.224, 0.225]) * 255

# The largest activations that a byte must hold, from benchmarks/detr_ranges.py: after the
# stem, and in each block after its three convolutions and in its shortcut, if that has weights.
STEM = 3.78
BLOCKS: dict[str, tuple[float, ...]] = {
    "layer1.0": (1.44, 2.03, 2.53, 3.17),
    "layer1.1": (2.04, 2.57, 3.56),
    "layer1.2": (1.49, 2.86, 3.15),
    "layer2.0": (2.87, 1.75, 2.64, 2.04),
    "layer2.1": (0.952, 1.53, 3.13),
    "layer2.2": (1.38, 1.33, 3.22),
    "layer2.3": (1.46, 1.64, 3.2),
    "layer3.0": (2.46, 1.74, 2.31, 1.78),
    "layer3.1": (1.78, 1.39, 2.39),
    "layer3.2": (1.53, 1.17, 2.97),
    "layer3.3": (1.83, 1.28, 3.3),
    "layer3.4": (1.27, 1.28, 3.37),
    "layer3.5": (1.91, 1.38, 3.24),
    "layer4.0": (2.58, 2.02, 12.5, 6.1),
    "layer4.1": (2.18, 1.43, 15.0),
    "layer4.2": (1.5, 1.91, 12.5),
}


class ResNet:
    def __init__(self, weights: Checkpoint) -> None:
        weight, bias = folded(weights, "conv1", "bn1")
        weight = weight / torch.tensor(DEVIATION).float()[:, None, None]
        bias = bias - weight.sum(dim=(2, 3)) @ torch.tensor(MEAN).float()
        self._stem = Convolution(weight, bias, (1.0, STEM / 255), stride=2, padding=0)
        self._blocks, step = [], self._stem.step
        for name, ranges in BLOCKS.items():
            self._blocks.append(_Block(weights, name, step, ranges))
            step = self._blocks[-1].last.step

    def __call__(self, image: Array) -> Tensor:
        """(H / 32, W / 32, 2048) float32 for an RGB uint8 picture."""
        padded = np.empty((image.shape[0] + 6, image.shape[1] + 6, 3), np.uint8)
        padded[:], padded[3:-3, 3:-3] = MEAN.round(), image
        x = _pool(self._stem.rectified(torch.from_numpy(padded)[None].permute(0, 3, 1, 2)))
        for block in self._blocks:
            x = block(x)
        return x[0].permute(1, 2, 0) * self._blocks[-1].last.step


class _Block:
    def __init__(
        self, weights: Checkpoint, name: str, step: float, ranges: tuple[float, ...]
    ) -> None:
        def convolution(i: int, stride: int = 1, padding: int = 0) -> Convolution:
            layer = folded(weights, f"{name}.conv{i}", f"{name}.bn{i}")
            return Convolution(*layer, (steps[i - 1], steps[i]), stride, padding)

        steps = [step, *(largest / 255 for largest in ranges[:3])]
        stride = 2 if name.endswith(".0") and name != "layer1.0" else 1
        self._first, self._middle = convolution(1), convolution(2, stride, padding=1)
        self.last, self._step, self._shortcut = convolution(3), step, None
        if len(ranges) > 3:
            layer = folded(weights, f"{name}.downsample.0", f"{name}.downsample.1")
            self._shortcut = Convolution(*layer, (step, ranges[3] / 127), stride, padding=0)

    def __call__(self, x: Tensor) -> Tensor:
        inner = self._middle.rectified(self._first.rectified(x))
        if self._shortcut is None:
            return self.last.added(inner, x, self._step, 0)
        return self.last.added(inner, self._shortcut.signed(x), self._shortcut.step, 128)


def folded(weights: Checkpoint, convolution: str, norm: str) -> tuple[Tensor, Tensor]:
    gain, bias = weights.layer(f"{_NAME}.{norm}")
    gain = gain / np.sqrt(weights[f"{_NAME}.{norm}.running_var"] + 1e-5)
    weight = weights[f"{_NAME}.{convolution}.weight"] * gain[:, None, None, None]
    bias = bias - gain * weights[f"{_NAME}.{norm}.running_mean"]
    return torch.from_numpy(weight), torch.from_numpy(bias)


def _pool(x: Tensor) -> Tensor:
    """The largest of 3 x 3, at every second pixel. torch's own is slow on bytes."""
    x = torch.nn.functional.pad(x.permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1))
    x = x[:, :-2:2].maximum(x[:, 1:-1:2]).maximum(x[:, 2::2])
    x = x[:, :, :-2:2].maximum(x[:, :, 1:-1:2]).maximum(x[:, :, 2::2])
    return x.permute(0, 3, 1, 2)
