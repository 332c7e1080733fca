"""How much two tracks in different places look like one thing."""

import math

from pydantic import Field

from robomem.memory.tracks import Looks, Track
from robomem.perception.colors import gap_in_any_light
from robomem.perception.regions import extent
from robomem.perception.vocabulary import Vocabulary
from robomem.settings import Settings

_UNOPPOSED = 0.4  # the agreement of two labels, or the doubt of one
_RIM = 0.02  # metres that outlining takes off any size
_MOST_MISFIT = 0.5, 0.8  # of height and width, as log ratios: a thing may be laid on its side


class LikenessConfig(Settings):
    """Weights are in nats. They come from a logistic fit to pairs of tracks in simulated homes."""

    cosine: float = Field(0.81, gt=0, le=1)
    """The cosine between the closest views of two tracks that speaks neither for nor against."""
    cosine_weight: float = Field(38, ge=0)
    """For each unit of cosine above or below that."""
    name_weight: float = Field(2.5, ge=0)
    """For having like labels."""
    size_weights: tuple[float, float] = (6, 2)
    """Against, for the log ratios of their heights and of their widths."""
    color_weights: tuple[float, float] = (0.05, 0.3)
    """Against, for each unit of `gap_in_any_light`, and more for each above `color_gap`."""
    color_gap: float = Field(20, ge=0)
    """The `gap_in_any_light` from which the second of `color_weights` counts too."""
    other_side: float = Field(1.6, ge=0)
    """The least that embeddings and labels count for, if the labels agree or one is unsure."""
    other_side_cosine: float = Field(0.62, gt=0, le=1)
    """The least cosine at which that holds."""


def likeness(a: Track, b: Track, vocabulary: Vocabulary, config: LikenessConfig) -> float:
    """The log odds that a thing that has gone and one that has come are the same."""
    cosine = float((a.embeddings @ b.embeddings.T).max())
    agreement = vocabulary.agreement(a.votes, b.votes) ** 0.5
    odds = config.cosine_weight * (cosine - config.cosine) + config.name_weight * agreement
    # The back of a thing may look little like its front, but keeps its size and colour.
    unopposed = max(agreement, 1 - min(a.confidence, b.confidence)) > _UNOPPOSED
    if unopposed and cosine >= config.other_side_cosine:
        odds = max(odds, config.other_side)
    for misfit, weight, most in zip(_misfits(a, b), config.size_weights, _MOST_MISFIT, strict=True):
        odds -= weight * min(misfit, most)
    return float(odds if a.switches and b.switches else odds - _color_misfit(a, b, config))


def at_most(a: Looks | Track, b: Track, config: LikenessConfig) -> float:
    """A bound on `likeness`, which spares working out the first one's shape and name."""
    cosine = float((a.embeddings @ b.embeddings.T).max())
    odds = config.cosine_weight * (cosine - config.cosine) + config.name_weight
    odds = max(odds, config.other_side) if cosine >= config.other_side_cosine else odds
    return odds if b.switches else odds - _color_misfit(a, b, config)


def _color_misfit(a: Looks | Track, b: Track, config: LikenessConfig) -> float:
    pairs = (a.colors, b.colors), (a.accents, b.accents)
    gap = min(float(gap_in_any_light(own[:, None], other).min()) for own, other in pairs)
    return config.color_weights[0] * gap + config.color_weights[1] * max(0, gap - config.color_gap)


def _misfits(a: Track, b: Track) -> tuple[float, float]:
    """Log ratios: of their heights, which are the same from every side, and of their widths."""
    sizes = [(t.high[2] - t.low[2], extent(t.points * (1, 1, 0)), t.view_width) for t in (a, b)]
    height, *widths = (abs(math.log((p + _RIM) / (q + _RIM))) for p, q in zip(*sizes, strict=True))
    return height, min(widths)
