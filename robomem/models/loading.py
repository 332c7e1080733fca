"""Getting a transformers model onto the right device, from the cache or the hub."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch

from robomem.errors import InputError, SetupError
from robomem.models import ModelConfig

T = TypeVar("T")


def choose_device(config: ModelConfig) -> tuple[torch.device, torch.dtype]:
    """Where models run, and in what precision."""
    name = config.device
    if name == "auto":
        accelerators = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
        name = next((kind for kind, present in accelerators.items() if present), "cpu")
    try:
        device = torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"torch cannot use the device '{name}': {_first_line(error)}",
            "Use --set models.device=auto, or install a build of torch for that device.",
        ) from error
    if config.precision == "auto":
        return device, torch.bfloat16 if _has_native_bfloat16(device) else torch.float32
    return device, getattr(torch, config.precision)


def _has_native_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 works everywhere, but is several times slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def fetch(name: str, setting: str, load: Callable[..., T]) -> T:
    """Call `load(local_files_only=...)`: from the cache if it can, so no network is waited for."""
    try:
        try:
            with _quiet(progress=False):
                return load(local_files_only=True)
        except Exception:  # transformers reports a half-filled cache in many different ways
            if Path(name).is_dir():
                raise
            with _quiet(progress=True):
                return load(local_files_only=False)
    except OSError as error:
        raise SetupError(
            f"The model '{name}' could not be downloaded or read: {_first_line(error)}",
            "Check its name, and that huggingface.co can be reached (HF_HUB_OFFLINE must be unset)."
            f"\nOr copy the model's folder from another machine and use --set {setting}=FOLDER.",
        ) from error
    except Exception as error:
        raise SetupError(
            f"The model '{name}' cannot be used as {setting}: {_first_line(error)}",
            "Name a transformers model of that kind with safetensors weights. If its files are "
            "damaged, delete them from the Hugging Face cache so that they are downloaded again.",
        ) from error


def load_weights(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained`, refusing pickles and checkpoints that leave weights random."""
    model, report = kind.from_pretrained(
        name, use_safetensors=True, output_loading_info=True, **options
    )
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"its checkpoint lacks {len(missing)} weights, such as {missing[0]}.")
    return model.eval()


@contextmanager
def _quiet(*, progress: bool) -> Iterator[None]:
    """Silence transformers' advice to model authors, and show its bars only for downloads."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if bars and not progress:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars and not progress:
            logging.enable_progress_bar()


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]
