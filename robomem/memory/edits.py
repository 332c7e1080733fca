"""Users' corrections."""

from collections.abc import Iterable

from robomem.memory.store import Store


def apply(store: Store, tracks: Iterable[str]) -> None:
    """Lay the corrections over these tracks' objects, whose tracks may have changed."""
