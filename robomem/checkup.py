"""What `robomem doctor` checks of the machine: the cache, the models, rendering and the extras."""

import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from robomem.diagnosis import Check, failed, passed, warned
from robomem.errors import RobomemError
from robomem.extras import EXTRAS, import_extra
from robomem.geometry import Array
from robomem.models import ModelConfig, Models
from robomem.resources import cache_folder
from robomem.settings import is_class_path

_WEIGHTS = "model.safetensors", "model.safetensors.index.json"


def cache() -> Check:
    try:
        (folder := cache_folder()).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        found = f"{cache_folder()} cannot be written: {error.strerror}."
        return failed("cache", found, "Set ROBOMEM_CACHE to a folder of yours.")
    return passed("cache", f"{folder} can be written.")


def models(config: ModelConfig) -> Iterator[Check]:
    """Each is loaded and run once. No server is asked, if `HF_HUB_OFFLINE` is set."""
    loaded = Models(config)
    picture = np.random.default_rng(0).integers(256, size=(96, 128, 3), dtype=np.uint8)

    def embed() -> object:
        return loaded.embedder.embed_images([picture]) @ loaded.embedder.embed_texts(["a mug"]).T

    def detect() -> object:
        return [each.score for each in loaded.detector.detect(picture)] if loaded.detector else []

    yield _model("embedder", loaded.embedder_name, embed)
    if config.detector:
        yield _model("detector", config.detector, detect)
    if config.endpoint.url and not is_class_path(config.vlm):
        untried = f"{config.vlm} is served at {config.endpoint.url}, which was not asked."
        yield warned("vlm", untried, "To try it, ask what something is made of.")
    else:
        yield _model("vlm", config.vlm, lambda: loaded.vlm.score("Is snow cold?", ["Yes", "No"]))


def rendering(first_picture: Callable[[], Array]) -> Check:
    """Only the built-in simulator renders, so a fault is a warning."""
    try:
        picture = first_picture()
    except RobomemError as error:
        return warned("rendering", error.cause, error.fix)
    if picture.std(axis=(0, 1)).max() < 1:
        return warned("rendering", "The simulator's picture is blank.", "Try MUJOCO_GL=osmesa.")
    return passed("rendering", "The built-in simulator draws its camera's picture.")


def extras() -> Iterator[Check]:
    """One that is absent is a warning, and one that is installed but broken a failure."""
    for extra in EXTRAS.values():
        name = f"extra {extra.name}"
        if not all(map(find_spec, extra.modules)):
            yield warned(name, f"Not installed. It is needed only for {extra.purpose}.", extra.fix)
            continue
        try:
            for module in extra.modules:
                import_extra(module, "It")
        except RobomemError as error:
            yield failed(name, error.cause, error.fix)
        else:
            yield passed(name, f"Installed, for {extra.purpose}.")


def _model(role: str, name: str, run: Callable[[], object]) -> Check:
    if name.startswith(("/", ".", "~")) and not Path(name).is_dir():
        return failed(role, f"There is no folder {name}.", f"Correct the setting models.{role}.")
    if not _is_here(name):
        fix = "It is fetched from huggingface.co when first used. Check the name if it is your own."
        return warned(role, f"{name} is not on this machine.", fix)
    began = time.perf_counter()
    try:
        result = np.asarray(run(), float)
    except RobomemError as error:
        if isinstance(error.__cause__, OSError) and not Path(name).is_dir():
            fix = "The rest is fetched from huggingface.co when it is first used."
            return warned(role, f"{name} is only partly on this machine.", fix)
        return failed(role, error.cause, error.fix)
    if not np.isfinite(result).all():
        fix = "Use --set models.precision=float32."
        return failed(role, f"{name} gives numbers that are not finite.", fix)
    return passed(role, f"{name} loads and runs, in {time.perf_counter() - began:.1f} s.")


def _is_here(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    if is_class_path(name) or Path(name).is_dir():
        return True
    try:
        return any(isinstance(try_to_load_from_cache(name, file), str) for file in _WEIGHTS)
    except ValueError:  # no hub name; loading it says so
        return True
