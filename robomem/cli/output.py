"""Results go to standard output; progress, warnings and errors go to standard error."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict, is_dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from robomem.memory.objects import Object


def report(kind: str, message: str) -> None:
    prefix = f"{kind}: "
    print(prefix + message.replace("\n", "\n" + " " * len(prefix)), file=sys.stderr)


def print_json(document: Any) -> None:
    print(json.dumps(document, default=_plain, indent=2, allow_nan=False))


def print_objects(objects: Sequence["Object"], scores: Sequence[float] | None = None) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for heading in (
        "score" if scores else "conf.",
        "label",
        "position",
        "on",
        "status",
        "last seen",
        "id",
    ):
        table.add_column(heading, no_wrap=True)
    for thing, number in zip(objects, scores or [t.confidence for t in objects], strict=True):
        table.add_row(
            f"{number:.2f}",
            thing.label,
            "{:6.2f} {:6.2f} {:6.2f}".format(*thing.position),
            thing.on.label if thing.on else "",
            thing.status,
            f"{thing.last_seen:%Y-%m-%d %H:%M}",
            thing.id,
        )
    # Labels can come from users, so they are never read as markup. A narrow terminal cuts nothing.
    Console(markup=False, emoji=False, highlight=False, width=500).print(table)


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
