"""Print the activation ranges in robomem/models/resnet.py, measured on some pictures.

python benchmarks/detr_ranges.py PICTURE...
"""

import sys
from collections import defaultdict

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import conv2d, max_pool2d

from robomem.models import DEFAULT_DETECTOR, checkpoint, defaults, resnet


def main(files: list[str]) -> None:
    weights = checkpoint.find(DEFAULT_DETECTOR, *defaults.DETR)
    assert weights, "Download the detector first, by running any replay."
    ranges: dict[str, list[float]] = defaultdict(list)

    def run(x: torch.Tensor, convolution: str, norm: str, stride: int = 1) -> torch.Tensor:
        weight, bias = resnet.folded(weights, convolution, norm)
        return conv2d(x, weight, bias, stride, weight.shape[-1] // 2)

    def note(name: str, x: torch.Tensor) -> torch.Tensor:
        ranges[name].append(float(f"{x.abs().max():.3g}"))
        return x

    pictures = np.array([Image.open(file).convert("RGB").resize((384, 288)) for file in files])
    x = torch.tensor((pictures - resnet.MEAN) / resnet.DEVIATION).float().permute(0, 3, 1, 2)
    x = max_pool2d(note("stem", run(x, "conv1", "bn1", 2).relu_()), 3, 2, 1)
    for stage, depth in enumerate((3, 4, 6, 3), start=1):
        for i in range(depth):
            name, stride = f"layer{stage}.{i}", 2 if stage > 1 and i == 0 else 1
            inner = note(name, run(x, f"{name}.conv1", f"{name}.bn1").relu_())
            inner = note(name, run(inner, f"{name}.conv2", f"{name}.bn2", stride).relu_())
            shortcut = x if i else run(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
            x = note(name, run(inner, f"{name}.conv3", f"{name}.bn3").add_(shortcut).relu_())
            if i == 0:
                note(name, shortcut)
    print("STEM =", *ranges.pop("stem"))
    print("BLOCKS: dict[str, tuple[float, ...]] =", {k: tuple(v) for k, v in ranges.items()})


if __name__ == "__main__":
    main(sys.argv[1:])
