"""A trained head on disk: `policy.json` says what it is, and the weights are safetensors."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import torch
from pydantic import Field, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, save

from robomem.config_text import explain
from robomem.errors import InputError, suggest
from robomem.policy.embodiment import Embodiment
from robomem.policy.files import replacing
from robomem.policy.head import Head, Sizes
from robomem.policy.recipe import Recipe
from robomem.resources import ASSETS
from robomem.settings import Settings

FORMAT = 1
CARD, WEIGHTS = "policy.json", "weights.safetensors"
SHIPPED = ASSETS / "policies"


class Card(Settings):
    """All that there is to know of a head but its weights, which include its normalisation."""

    format: int = FORMAT
    embodiment: Embodiment
    joint_range: tuple[tuple[float, ...], tuple[float, ...]]
    """The least and the greatest of each joint in the demonstrations."""
    recipe: Recipe
    sizes: Sizes
    trained: dict[str, Any] = Field(default_factory=dict)
    """On how much, and for how long."""
    weights_sha256: str = ""
    """Set on saving. Weights that are damaged, or another run's, would load and move the arm."""


def save_checkpoint(folder: Path, card: Card, head: Head) -> None:
    """The learned weights go in half precision. The normalisation keeps its full precision."""
    learned = dict(head.named_parameters())
    weights = {
        name: value.detach().to("cpu", torch.float16 if name in learned else None).contiguous()
        for name, value in head.state_dict().items()
    }
    data = save(weights)
    card = card.model_copy(update={"weights_sha256": hashlib.sha256(data).hexdigest()})
    with replacing(folder / CARD) as card_draft, replacing(folder / WEIGHTS) as weights_draft:
        weights_draft.write_bytes(data)
        card_draft.write_text(card.model_dump_json(indent=2) + "\n")


def load_checkpoint(source: str | os.PathLike[str]) -> tuple[Card, Head]:
    """From a folder, or by the name of a head that robomem ships."""
    folder = locate(source)
    try:
        values = json.loads((folder / CARD).read_bytes())
        if (version := values["format"]) != FORMAT:
            raise InputError(
                f"The policy in {folder} has format {version!r}, and this robomem reads {FORMAT}.",
                "Update robomem.",
            )
        card = Card.model_validate(values)
        data = (folder / WEIGHTS).read_bytes()
        if hashlib.sha256(data).hexdigest() != card.weights_sha256:
            raise ValueError(f"its weights are not those that {CARD} was written for.")
        with torch.random.fork_rng(devices=[]):  # loading leaves a program's random numbers alone
            head = Head(card.recipe, card.sizes)
        head.load_state_dict(load(data))
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        why = explain(error).cause if isinstance(error, ValidationError) else str(error)
        raise InputError(
            f"The policy in {folder} is damaged: {why.splitlines()[0]}",
            f"Copy {CARD} and {WEIGHTS} again, both from the same training run.",
        ) from error
    return card, head.eval()


def locate(source: str | os.PathLike[str]) -> Path:
    shipped = {card.parent.name: card.parent for card in SHIPPED.glob(f"*/{CARD}")}
    if (Path(source).expanduser() / CARD).is_file():
        return Path(source).expanduser()
    if str(source) in shipped:
        return shipped[str(source)]
    raise InputError(
        f"'{source}' is neither a folder with a {CARD} nor a policy that robomem ships.",
        f"Give the --out folder of `robomem train`. {suggest(str(source), shipped)}",
    )
