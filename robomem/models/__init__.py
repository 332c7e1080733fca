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
    """Answers a question, or judges answers to it, about pictures or about nothing."""

    def score(self, question: str, answers: Sequence[str], images: Sequence[Array] = ()) -> Array:
        """(N,) the log probability that the reply begins with each answer.

        Pictures are RGB uint8, of any size. Longer answers score less, so offer ones of a length.
        """

    def reply(self, question: str, images: Sequence[Array] = ()) -> str:
        """Its own answer, in a few words."""


class EndpointConfig(Settings):
    url: str | None = Field(None, pattern=r"^https?://[^\s/@]+(/\S*)?$")
    """An OpenAI-compatible server, such as http://127.0.0.1:8000/v1. None: the VLM runs here."""
    key_variable: str = "ROBOMEM_API_KEY"
    """The environment variable that holds its key, if it needs one."""
    send_images: bool = False
    """Whether pictures may be sent to it."""
    plans: bool = False
    """Whether it writes the queries, which takes a capable model. Else it only judges."""
    timeout: float = Field(60, gt=0)
    """Seconds for one request."""
    retries: int = Field(3, ge=0, le=10)
    """After a time-out, a 429 or a 5xx."""

    @property
    def sees(self) -> bool:
        """Whether the VLM may be shown pictures."""
        return self.url is None or self.send_images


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
    """Loaded only when it is asked something. With an `endpoint.url`, its name on that server."""
    endpoint: EndpointConfig = EndpointConfig()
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
        if self.config.endpoint.url:
            from robomem.models.remote import RemoteVLM

            return RemoteVLM(self.config.vlm, self.config.endpoint)
        from robomem.models.vlm import TransformersVLM

        return TransformersVLM(self.config.vlm, self.config)
