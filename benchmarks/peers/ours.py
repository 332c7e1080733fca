"""robomem as a contestant, with the given detections and embeddings in place of its models."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

import robomem
from peers.contestants import Thing
from peers.stopwatch import Stopwatch
from robomem.config import Config
from robomem.geometry import Array
from robomem.models import Embedder, ModelConfig, Models
from robomem.perception.describer import crop_window
from robomem_sim.suites.outlines import Outline

_SAME_CROP = 8  # grey levels by which the likest quarter of two thumbnails may differ


class GivenEmbedder:
    """Gives each crop the embedding of the outline that it shows. `texts` embeds the vocabulary."""

    def __init__(self, texts: Embedder, watch: Stopwatch, margin: float) -> None:
        self._texts, self._watch, self._margin = texts, watch, margin
        self.sharpness = texts.sharpness
        self._seen: Sequence[Outline] = ()
        self._thumbnails = np.zeros(0)

    def expect(self, picture: Array, seen: Sequence[Outline]) -> None:
        crops = [picture[crop_window(outline.box, self._margin)] for outline in seen]
        self._seen, self._thumbnails = seen, np.array([*map(_thumbnail, crops)])

    def embed_images(self, images: Sequence[Array]) -> Array:
        with self._watch.paused():
            return np.array([self._shown_in(image).embedding for image in images], "f4")

    def embed_texts(self, texts: Sequence[str]) -> Array:
        with self._watch.paused():
            return self._texts.embed_texts(texts)

    def _shown_in(self, crop: Array) -> Outline:
        """robomem shrinks a large crop and paints over what hides a thing, so none is exact."""
        if self._seen:
            gaps = np.abs(self._thumbnails - _thumbnail(crop))
            likest = int(gaps.mean(axis=1).argmin())
            if np.percentile(gaps[likest], 25) <= _SAME_CROP:
                return self._seen[likest]
        raise LookupError("robomem asked for a crop that is none of the given ones.")


class Ours:
    """Each patrol is a visit by a new Agent, which writes to its file as always."""

    def __init__(self, path: Path, config: Config, texts: Embedder, up: Sequence[float]) -> None:
        self._watch, self._up = Stopwatch(), up
        self._embedder = GivenEmbedder(texts, self._watch, config.labels.margin)
        self._memory = robomem.Memory(path, config, timezone="UTC", models=self._models)
        self.begin_patrol()

    def begin_patrol(self) -> None:
        self._agent = robomem.Agent(self._memory, up=self._up)

    def observe(self, frame: robomem.Frame, seen: Sequence[Outline] | None) -> list[float]:
        self._embedder.expect(frame.color, seen or ())
        detections = [
            robomem.Detection(outline.box, outline.label, mask=outline.mask(frame.color.shape))
            for outline in seen or ()
        ]
        with self._watch.running():
            self._agent.observe(frame, detections, attention="glance" if seen is None else "close")
        return [self._watch.seconds]

    def objects(self) -> list[Thing]:
        return [Thing(o.id, o.label, o.position, o.size, o.status) for o in self._memory.objects()]

    def close(self) -> None:
        self._memory.close()

    def _models(self, config: ModelConfig) -> Models:
        models = Models(config)
        models.embedder, models.detector = self._embedder, None
        return models


def _thumbnail(crop: Array) -> Array:
    return cv2.resize(crop, (16, 16), interpolation=cv2.INTER_AREA).ravel().astype(float)
