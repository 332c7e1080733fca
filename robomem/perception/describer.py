"""Embedding a segment's crop, and naming it from the vocabulary."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np
from pydantic import Field
from scipy.special import logsumexp, softmax

from robomem.detection import Box
from robomem.geometry import Array
from robomem.models import Models
from robomem.perception.captions import embed_names
from robomem.perception.regions import extent
from robomem.perception.segments import Description, Segment
from robomem.perception.view import BLANK
from robomem.perception.vocabulary import Vocabulary
from robomem.settings import Settings

_CROP_SIDE = 224  # pixels on the short side; larger crops are shrunk
_KEPT_LABELS = 6


class LabelConfig(Settings):
    margin: float = Field(0.1, ge=0)
    """Context round a crop, as a share of its box."""
    detector_weight: float = Field(2.5, ge=0)
    """Logits added to the names that agree with the detector, and half as many taken from
    those that say there is no thing."""
    trust_detector: bool = False
    """Whether the names that the detector or perceiver gives are kept as they are."""
    standing_weight: float = Field(4.0, ge=0)
    """Logits taken from "wall", "shadow" and the like, for a small thing that stands on a top."""
    size_weight: float = Field(5.0, ge=0)
    """Logits taken from a name for each doubling by which a thing's size does not fit it."""


class Describer:
    def __init__(self, models: Models, vocabulary: Vocabulary, config: LabelConfig) -> None:
        self._models, self._vocabulary, self._config = models, vocabulary, config
        self._nothing = np.array([e.role in ("background", "unclear") for e in vocabulary.entries])
        self._background = np.array([e.role == "background" for e in vocabulary.entries])
        self._sizes = np.array([entry.size for entry in vocabulary.entries])

    def describe(
        self, picture: Array, segments: Sequence[Segment], *, keep_labels: bool
    ) -> list[Segment]:
        """The same segments, each with a description. `keep_labels` trusts the detector's names."""
        if not segments:
            return []
        crops = [_crop(picture, segment, self._config.margin) for segment in segments]
        embeddings = self._models.embedder.embed_images(crops)
        return [
            replace(segment, description=self._description(segment, crop, embedding, keep_labels))
            for segment, crop, embedding in zip(segments, crops, embeddings, strict=True)
        ]

    def _description(
        self, segment: Segment, crop: Array, embedding: Array, keep_label: bool
    ) -> Description:
        baseline = self.baseline(embedding)
        if (keep_label or self._config.trust_detector) and segment.label:
            return Description(crop, embedding, baseline, {segment.label: max(segment.score, 0.01)})
        size = extent(segment.points)
        labels = self.labels(
            embedding, size, segment.cut_off, segment.stands, segment.label, segment.score
        )
        return Description(crop, embedding, baseline, labels)

    def baseline(self, embedding: Array) -> float:
        sharpness = self._models.embedder.sharpness
        return float(logsumexp(sharpness * (self.names @ embedding))) / sharpness

    def labels(
        self,
        embedding: Array,
        size: float,
        cut_off: bool,
        stands: bool,
        detected: str | None,
        score: float,
    ) -> dict[str, float]:
        """The likeliest names of a thing of `size` metres, given what a detector called it."""
        entries, size = self._vocabulary.entries, max(size, 0.01)
        logits = self._models.embedder.sharpness * (self.names @ embedding)
        too_large = np.log2(np.maximum(size / np.maximum(self._sizes[:, 1], 0.01), 1))
        too_small = np.log2(np.maximum(self._sizes[:, 0] / size, 1))
        # Part of a thing may be hidden or out of the picture, so looking small says less.
        misfit = too_large + too_small * (0.25 if cut_off else 0.6)
        logits -= self._config.size_weight * misfit
        logits -= self._config.standing_weight * stands * self._background
        if detected:
            agrees = [self._vocabulary.covers(detected, entry.name) for entry in entries]
            logits += self._config.detector_weight * score * (agrees - self._nothing / 2)
        chances = softmax(logits)
        likeliest = np.argsort(-chances, kind="stable")[:_KEPT_LABELS]
        return {entries[i].name: round(float(chances[i]), 4) for i in likeliest}

    @cached_property
    def names(self) -> Array:
        """The vocabulary's embeddings."""
        return embed_names(self._models.embedder, [e.name for e in self._vocabulary.entries])


def crop_window(box: Box, margin: float) -> tuple[slice, slice]:
    """The rows and columns of a box's crop."""
    centre, sides = np.add(box[:2], box[2:]) / 2, np.subtract(box[2:], box[:2])
    sides = np.maximum(sides, sides.max() / 2) * (1 + 2 * margin)
    left, top = np.maximum(np.floor(centre - sides / 2), 0).astype(int)
    right, bottom = np.ceil(centre + sides / 2).astype(int)
    return slice(top, bottom), slice(left, right)


def _crop(picture: Array, segment: Segment, margin: float) -> Array:
    own = cv2.cvtColor(segment.color.astype(np.uint8)[None, None], cv2.COLOR_Lab2RGB)
    for cells, paint in ((segment.load, own), (segment.hidden, np.uint8(BLANK))):
        if cells is not None:
            covered = cv2.resize(cells.astype(np.uint8), picture.shape[1::-1])
            picture = np.where(covered[..., None], paint, picture)
    crop = picture[crop_window(segment.box, margin)]
    scale = min(1.0, _CROP_SIDE / min(crop.shape[:2]))
    return cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
