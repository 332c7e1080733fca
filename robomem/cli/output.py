"""Results go to standard output; progress, warnings and errors go to standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from robomem.documents import as_json

if TYPE_CHECKING:
    from robomem.memory.objects import Object


def report(kind: str, message: str) -> None:
    prefix = f"{kind}: "
    print(prefix + message.replace("\n", "\n" + " " * len(prefix)), file=sys.stderr)


def print_json(document: Any) -> None:
    print(as_json(document, indent=2))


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
