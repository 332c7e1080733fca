"""The default SigLIP and DETR run on code of our own, which loads and runs faster.

It is used for exactly the weights that it was measured on, under any name. All else, and any
precision but "auto", goes through transformers.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from robomem.geometry import Array
from robomem.models import (
    DEFAULT_DETECTOR,
    DEFAULT_EMBEDDER,
    Detector,
    Embedder,
    ModelConfig,
    checkpoint,
)

# The files that count beside the weights, and `checkpoint.sample` of them.
SIGLIP = ("config.json", "preprocessor_config.json", "spiece.model"), "a05a85a0b0fd3256"
DETR = ("config.json", "preprocessor_config.json"), "b7e5512f328b37ac"


def load_embedder(name: str, config: ModelConfig) -> Embedder:
    own = config.precision == "auto"
    if own and (weights := checkpoint.find(name, *SIGLIP)):
        return Siglip(name, weights, config)
    from robomem.models.embedder import TransformersEmbedder

    general = TransformersEmbedder(name, config)
    if own and name == DEFAULT_EMBEDDER and (weights := checkpoint.find(name, *SIGLIP)):
        return Siglip(name, weights, config)  # it has just been downloaded
    return general


def load_detector(name: str, config: ModelConfig) -> Detector:
    from robomem.models.detr import Detr

    own = _runs_int8(config)
    if own and (weights := checkpoint.find(name, *DETR)):
        return Detr(weights, config)
    from robomem.models.detector import TransformersDetector

    general = TransformersDetector(name, config)
    if own and name == DEFAULT_DETECTOR and (weights := checkpoint.find(name, *DETR)):
        return Detr(weights, config)  # it has just been downloaded
    return general


class Siglip:
    """Each tower loads when it is first used."""

    def __init__(self, name: str, weights: checkpoint.Checkpoint, config: ModelConfig) -> None:
        self._name, self._weights, self._config = name, weights, config
        self.sharpness = float(np.exp(weights["logit_scale"][0]))

    def embed_images(self, images: Sequence[Array]) -> Array:
        return self.image_tower(images)

    def embed_texts(self, texts: Sequence[str]) -> Array:
        return self.text_tower(texts)

    @cached_property
    def image_tower(self) -> Callable[[Sequence[Array]], Array]:
        if _runs_int8(self._config):
            from robomem.models.siglip_images import ImageTower

            return ImageTower(self._weights, self._config.token_merging)
        from robomem.models.embedder import TransformersEmbedder

        return TransformersEmbedder(self._name, self._config).embed_images

    @cached_property
    def text_tower(self) -> Callable[[Sequence[str]], Array]:
        from robomem.models.siglip_text import TextTower

        return TextTower(self._weights)


def _runs_int8(config: ModelConfig) -> bool:
    from robomem.models import quantised
    from robomem.models.loading import choose_device

    on_cpu = choose_device(config)[0].type == "cpu"
    return config.precision == "auto" and on_cpu and quantised.is_supported()
