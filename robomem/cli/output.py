"""Results go to standard output; progress, warnings and errors go to standard error."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from robomem.memory.objects import Object


def report(kind: str, message: str) -> None:
    prefix = f"{kind}: "
    print(prefix + message.replace("\n", "\n" + " " * len(prefix)), file=sys.stderr)


def print_json(document: Any) -> None:
    print(as_json(document, indent=2))


def as_json(document: Any, indent: int | None = None) -> str:
    return json.dumps(document, default=_plain, indent=indent, allow_nan=False)


def print_objects(objects: Sequence["Object"], scores: Sequence[float] | None = None) -> None:
    headings = "label", "position", "on or in", "room", "status", "last seen", "id"
    numbers = scores or [thing.confidence for thing in objects]
    rows = (
        (
            f"{number:.2f}",
            f"{thing.label} ({thing.name})" if thing.name else thing.label,
            "{:6.2f} {:6.2f} {:6.2f}".format(*thing.position),
            holder.label if (holder := thing.inside or thing.on) else "",
            thing.room.name if thing.room else "",
            ", ".join([thing.status, *(name for name, value in thing.state.items() if value)]),
            f"{thing.last_seen:%Y-%m-%d %H:%M}",
            thing.id,
        )
        for thing, number in zip(objects, numbers, strict=True)
    )
    print_table(("score" if scores else "conf.", *headings), rows)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, no_wrap=True)
    for row in rows:
        table.add_row(*row)
    # Labels can come from users, so they are never read as markup. A narrow terminal cuts nothing.
    Console(markup=False, emoji=False, highlight=False, width=500).print(table)


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        # A field that is named after a keyword, such as `from_`, ends in an underscore.
        return {field.name.rstrip("_"): getattr(value, field.name) for field in fields(value)}
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
