"""Pretrained models behind small protocols. Importing this package loads none of them."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Protocol

from pydantic import Field

from robomem.detection import Detection
from robomem.geometry import Array
from robomem.settings import Settings, is_class_path, make_part

DEFAULT_EMBEDDER = "google/siglip-base-patch16-224"
DEFAULT_DETECTOR = "facebook/detr-resnet-50"

# torch's threads spin while they wait for each other. When another program wants a core, as on any
# robot, that makes the models ten times slower. This must be set before torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")


class Embedder(Protocol):
    """Puts pictures and sentences in one space, as unit vectors."""

    @property
    def sharpness(self) -> float:
        """The factor that turns a cosine into a logit: the model's inverse temperature."""

    def embed_images(self, images: Sequence[Array]) -> Array:
        """(N, D) for RGB uint8 pictures of any size."""

    def embed_texts(self, texts: Sequence[str]) -> Array:
        """(N, D) for sentences."""


class Detector(Protocol):
    """Draws boxes round the things in a picture."""

    def detect(self, image: Array) -> list[Detection]:
        """The things in an upright RGB uint8 picture."""


class VLM(Protocol):
    """Judges answers to a question, about pictures or about nothing but its own words."""

    def score(self, question: str, answers: Sequence[str], images: Sequence[Array] = ()) -> Array:
        """(N,) the log probability that the reply begins with each answer.

        Pictures are RGB uint8, of any size. Longer answers score less, so offer ones of a length.
        """


class ModelConfig(Settings):
    """Which models run, and where. A model is a hub name, a folder, or `module:Class`."""

    embedder: str | None = None
    """None: the one that the memory was made with, or SigLIP for a new memory."""
    token_merging: bool = True
    """Whether SigLIP merges like patches, which halves its time on a picture."""
    detector: str | None = DEFAULT_DETECTOR
    """None: depth clusters alone."""
    detector_threshold: float = Field(0.8, ge=0, le=1)
    """The least score of a box. Zero-shot detectors need about 0.2."""
    detector_size: int | None = Field(384, ge=32)
    """The most pixels on a picture's short side, if the detector takes any size. None: its own."""
    detector_prompts: tuple[str, ...] = Field(
        (
            *("person", "chair", "table", "sofa", "bed", "cabinet", "shelf", "door", "sink"),
            *("toilet", "refrigerator", "appliance", "screen", "laptop", "phone", "lamp", "plant"),
            *("picture", "book", "bag", "box", "bottle", "cup", "bowl", "fruit", "toy", "tool"),
        ),
        min_length=1,
    )
    """What a zero-shot detector looks for."""
    vlm: str = "HuggingFaceTB/SmolVLM-500M-Instruct"
    """Loaded only when something asks it a question, as `states.judge: vlm` does."""
    device: str = "auto"
    """auto (CUDA, else MPS, else the CPU), or a torch device such as cpu or cuda:1."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """auto: int8 for the default models on x86; else bfloat16 where the hardware has it."""


class Models:
    """The models that a config names, each loaded when first used."""

    def __init__(self, config: ModelConfig) -> None:
        self.config = config
        self.embedder_name = config.embedder or DEFAULT_EMBEDDER

    @cached_property
    def embedder(self) -> Embedder:
        if is_class_path(self.embedder_name):
            own: Embedder = make_part(self.embedder_name, Embedder)
            return own
        from robomem.models.defaults import load_embedder

        return load_embedder(self.embedder_name, self.config)

    @cached_property
    def detector(self) -> Detector | None:
        name = self.config.detector
        if name is None:
            return None
        if is_class_path(name):
            own: Detector = make_part(name, Detector)
            return own
        from robomem.models.defaults import load_detector

        return load_detector(name, self.config)

    @cached_property
    def vlm(self) -> VLM:
        if is_class_path(self.config.vlm):
            own: VLM = make_part(self.config.vlm, VLM)
            return own
        from robomem.models.vlm import TransformersVLM

        return TransformersVLM(self.config.vlm, self.config)
