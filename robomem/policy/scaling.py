"""The normalisation of the head's inputs and actions. It is kept with the weights."""

import torch
from torch import Tensor, nn

_CLIP = 8.0  # standard deviations


class Scale(nn.Module):
    """Subtracts a centre and divides by a spread."""

    centre: Tensor
    spread: Tensor

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(shape))
        self.register_buffer("spread", torch.ones(shape))

    def forward(self, values: Tensor) -> Tensor:
        return ((values - self.centre) / self.spread).clamp(-_CLIP, _CLIP)

    def undo(self, scaled: Tensor) -> Tensor:
        return scaled * self.spread + self.centre

    def clipped(self, samples: Tensor) -> float:
        """The share of the samples that are cut off, for the input that loses most."""
        return float((self(samples).abs() >= _CLIP).float().mean(dim=0).max())

    def fit_deviation(self, samples: Tensor) -> None:
        """An input that never changes is left at its own scale."""
        self.centre[:] = samples.double().mean(dim=0)
        deviation = samples.double().std(dim=0, correction=0)
        self.spread[:] = torch.where(deviation > 1e-5 * (1 + self.centre.abs()), deviation, 1)

    def fit_percentiles(self, samples: Tensor) -> None:
        """The 1st and the 99th become -1 and 1, unless that would clip the rare values."""
        ranked = samples.sort(dim=0).values
        low, high = ranked[len(ranked) // 100], ranked[-1 - len(ranked) // 100]
        self.centre[:] = (low + high) / 2
        farthest = torch.maximum(ranked[-1] - self.centre, self.centre - ranked[0])
        self.spread[:] = torch.maximum((high - low) / 2, farthest / _CLIP).clamp(min=1e-6)
