"""The state that an interrupted training run takes up again, in one safetensors file."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from robomem.errors import InputError
from robomem.policy.files import replacing
from robomem.policy.recipe import Recipe

FILE = "resume.safetensors"


@dataclass
class Progress:
    """`run` has all that must not change, by name. `losses` has rows of a step and its losses."""

    run: dict[str, str]
    step: int = 0
    seconds: float = 0.0
    losses: list[list[float]] = field(default_factory=list)


def run_of(recipe: Recipe, stamps: Sequence[str], start_from: str | None) -> dict[str, str]:
    settings = {
        f"{section}.{key}": repr(value)
        for section, values in recipe.model_dump(exclude={"training": {"save_every"}}).items()
        for key, value in values.items()
    }
    files = hashlib.sha256(repr(stamps).encode()).hexdigest()
    return settings | {"the demonstrations' files": files, "--from": repr(start_from)}


def save_state(
    folder: Path, progress: Progress, weights: Sequence[Tensor], optimisers: Sequence[Any]
) -> None:
    tensors = {f"weight.{index}": value for index, value in enumerate(weights)}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{number}.{index}.{key}": each for key, each in state.items()}
    tensors = {name: value.detach().cpu().contiguous() for name, value in tensors.items()}
    with replacing(folder / FILE) as draft:
        draft.write_bytes(save(tensors, {"progress": json.dumps(asdict(progress))}))


def load_state(
    folder: Path, run: dict[str, str], weights: Sequence[Tensor], optimisers: Sequence[Any]
) -> Progress:
    """Put the saved values into `weights` and `optimisers`, if there are any."""
    path, fix = folder / FILE, "Choose another --out, or add --fresh to start again."
    if not path.exists():
        return Progress(run)
    try:
        with safe_open(path, "pt") as file:
            progress = Progress(**json.loads(file.metadata()["progress"]))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise InputError(f"{path} is damaged: {error}.", fix) from error
    if changed := [name for name, value in run.items() if progress.run.get(name) != value]:
        raise InputError(
            f"{folder} holds a run that differs in: {', '.join(changed)}.",
            f"To build on it, choose another --out and add --from {folder}. "
            "To replace it, add --fresh.",
        )
    for index, weight in enumerate(weights):
        weight.data.copy_(tensors[f"weight.{index}"])
    for number, optimiser in enumerate(optimisers):
        state: dict[int, dict[str, Tensor]] = {}
        for name, value in tensors.items():
            if name.startswith(f"optimiser.{number}."):
                _, _, place, key = name.split(".")
                state.setdefault(int(place), {})[key] = value
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return progress
