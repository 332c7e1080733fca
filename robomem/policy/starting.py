"""Where a training run may write, and the weights that it starts from."""

from operator import attrgetter
from pathlib import Path

import torch

from robomem.errors import InputError
from robomem.policy import resuming
from robomem.policy.checkpoint import CARD, Card, load_checkpoint, locate
from robomem.policy.examples import Examples
from robomem.policy.files import check_writable
from robomem.policy.head import Head

_INHERITED = "embodiment", "recipe.senses", "recipe.frame", "recipe.head", "sizes"


def check_folder(out: Path, fresh: bool, start_from: str | None) -> None:
    """Refuse, before any work is done, a folder in which the run would lose something."""
    if not fresh and (out / CARD).exists() and not (out / resuming.FILE).exists():
        raise InputError(f"{out} already holds a policy.", "Choose another --out, or add --fresh.")
    if start_from is not None and locate(start_from).resolve() == out.resolve():
        raise InputError(
            f"The policy '{start_from}' would be written over by a run that starts from it.",
            "Choose another --out.",
        )
    check_writable(out / CARD)


def first_head(card: Card, examples: Examples, start_from: str | None) -> Head:
    torch.manual_seed(card.recipe.training.seed)
    head = Head(card.recipe, card.sizes)
    if start_from is None:
        examples.fit_scales(head)
        return head
    earlier, trained = load_checkpoint(start_from)
    for part in _INHERITED:
        theirs = dict(attrgetter(part)(earlier))
        for key, value in attrgetter(part)(card):
            if theirs[key] != value:
                raise InputError(
                    f"The policy '{start_from}' has {part}.{key}: {theirs[key]}, and here {value}.",
                    f"Use the settings and the robot in its {CARD}, or leave out --from.",
                )
    if bool(earlier.recipe.bank.entries) != bool(card.recipe.bank.entries):
        raise InputError(f"Only one of '{start_from}' and this run has banks.", "Leave out --from.")
    if not examples.fits_scales(trained):
        raise InputError(
            f"These demonstrations lie far outside the normalisation of '{start_from}'.",
            "Check their units, or leave out --from.",
        )
    head.load_state_dict(trained.state_dict())
    return head
