"""Models that load once in a process, and only when the cache lacks an answer.

The unit is a whole call, not one picture of it. In bfloat16 a picture's embedding can depend on
its batch, so only whole calls give exactly what the model would, whatever is cached already.
"""

import hashlib
import platform
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from robomem.detection import Detection
from robomem.evaluation import provenance
from robomem.evaluation.cache import Cache, Entry, Save
from robomem.geometry import Array
from robomem.models import VLM, Detector, Embedder, ModelConfig, Models
from robomem.settings import is_class_path

_KEPT_MODELS = 4  # so that a sweep over many models does not fill the memory


def clock() -> float:
    """Seconds of wall time, standing still while a model loads."""
    return time.perf_counter() - _Model.loading_seconds


@contextmanager
def loading() -> Iterator[None]:
    """Stop the clock. It may be nested."""
    start = clock()
    try:
        yield
    finally:
        _Model.loading_seconds += clock() - start


class SharedModels(Models):
    """A config's models for one episode. Without a cache they still load only once."""

    def __init__(self, config: ModelConfig, cache: Cache | None, threads: int) -> None:
        super().__init__(config)
        self._cache, self._threads = cache, threads

    @cached_property
    def embedder(self) -> Embedder:
        # Detector settings are left out, so that variants which differ in them share embeddings.
        shared = self.config.model_dump()
        shared = {key: value for key, value in shared.items() if not key.startswith("detector")}
        config = ModelConfig(**shared | {"embedder": self.embedder_name})
        model = _Model("embedder", config, self._threads)
        return CachedEmbedder(model, self._cache) if self._cache else model.real

    @cached_property
    def detector(self) -> Detector | None:
        if self.config.detector is None:
            return None
        model = _Model("detector", self.config.model_copy(update={"embedder": None}), self._threads)
        return CachedDetector(model, self._cache) if self._cache else model.real

    @cached_property
    def vlm(self) -> VLM:
        if self.config.endpoint.url:  # a server's model may change under its name
            return super().vlm
        model = _Model("vlm", self.config.model_copy(update={"embedder": None}), self._threads)
        return CachedVLM(model, self._cache) if self._cache else model.real


class _Model:
    """What decides a model's outputs, and the model itself once it is needed."""

    loaded: ClassVar[dict[tuple[str, ModelConfig], Any]] = {}
    loading_seconds: ClassVar[float] = 0.0

    def __init__(
        self, role: Literal["embedder", "detector", "vlm"], config: ModelConfig, threads: int
    ) -> None:
        self._role, self._config = role, config
        name: str = getattr(config, role)
        with loading():
            self._identity = provenance.digest(
                role,
                config,
                provenance.module_digest("robomem.models"),
                provenance.library_versions(),
                provenance.named_in(name),
                None if is_class_path(name) else (self._revision(name), _arithmetic(config)),
                platform.machine(),
                threads,
            )

    @property
    def real(self) -> Any:
        key = self._role, self._config
        if key not in self.loaded:
            if len(self.loaded) >= _KEPT_MODELS:
                del self.loaded[next(iter(self.loaded))]
            with loading():
                self.loaded[key] = getattr(Models(self._config), self._role)
        self.loaded[key] = self.loaded.pop(key)  # the most recently used is last
        return self.loaded[key]

    def ask(
        self, cache: Cache, method: str, inputs: Any, make: Callable[[Save], Any]
    ) -> "closing[Entry]":
        key = provenance.digest(self._identity, method, inputs)
        return closing(cache.get("models", key, make))

    def _revision(self, name: str) -> str | None:
        """The commit of a hub model, which is downloaded first if need be."""
        from huggingface_hub import try_to_load_from_cache

        def commit() -> str | None:
            try:
                found = try_to_load_from_cache(name, "config.json")
            except ValueError:  # not a hub name; loading it says so
                return None
            return Path(found).parent.name if isinstance(found, str) else None

        if Path(name).is_dir():
            return None
        if commit() is None:
            _ = self.real
        return commit()


class CachedEmbedder:
    def __init__(self, model: _Model, cache: Cache) -> None:
        self._model, self._cache = model, cache

    @cached_property
    def sharpness(self) -> float:
        def make(_: Save) -> float:
            return float(self._model.real.sharpness)

        with self._model.ask(self._cache, "sharpness", None, make) as entry:
            return float(entry.record)

    def embed_images(self, images: Sequence[Array]) -> Array:
        return self._embed("embed_images", images, [_fingerprint(image) for image in images])

    def embed_texts(self, texts: Sequence[str]) -> Array:
        return self._embed("embed_texts", texts, list(texts))

    def _embed(self, method: str, items: Sequence[Any], names: list[str]) -> Array:
        def make(save: Save) -> None:
            save("embeddings", getattr(self._model.real, method)(items))

        with self._model.ask(self._cache, method, names, make) as entry:
            return entry.array("embeddings")


class CachedDetector:
    def __init__(self, model: _Model, cache: Cache) -> None:
        self._model, self._cache = model, cache

    def detect(self, image: Array) -> list[Detection]:
        def make(save: Save) -> list[Any]:
            found: list[Detection] = self._model.real.detect(image)
            for i, detection in enumerate(found):
                if detection.mask is not None:
                    save(f"mask/{i}", detection.mask)
            return [(d.box, d.label, d.score, d.mask is not None) for d in found]

        with self._model.ask(self._cache, "detect", _fingerprint(image), make) as entry:
            return [
                Detection(tuple(box), label, score, entry.array(f"mask/{i}") if masked else None)
                for i, (box, label, score, masked) in enumerate(entry.record)
            ]


class CachedVLM:
    def __init__(self, model: _Model, cache: Cache) -> None:
        self._model, self._cache = model, cache

    def score(self, question: str, answers: Sequence[str], images: Sequence[Array] = ()) -> Array:
        return np.array(self._ask("score", images, question, list(answers)))

    def reply(self, question: str, images: Sequence[Array] = ()) -> str:
        return str(self._ask("reply", images, question))

    def _ask(self, method: str, images: Sequence[Array], *words: Any) -> Any:
        def make(_: Save) -> Any:
            return getattr(self._model.real, method)(*words, images)

        inputs = words, [_fingerprint(image) for image in images]
        with self._model.ask(self._cache, method, inputs, make) as entry:
            return entry.record


def _arithmetic(config: ModelConfig) -> list[Any]:
    """What "auto" means on this machine, and what else changes torch's rounding."""
    import torch

    from robomem.models import quantised
    from robomem.models.loading import choose_device

    device, dtype = choose_device(config)
    on_gpu = device.type == "cuda"
    chip = torch.cuda.get_device_name(device) if on_gpu else torch.backends.cpu.get_cpu_capability()
    levels = quantised.is_supported() and quantised.weight_levels()
    return [device.type, str(dtype), chip, levels, torch.get_num_threads()]


def _fingerprint(image: Array) -> str:
    pixels = np.ascontiguousarray(image)
    return f"{pixels.dtype} {pixels.shape} {hashlib.sha256(pixels.data).hexdigest()}"
