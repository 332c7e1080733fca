"""Deleting rows with all that refers to them, by the schema's foreign keys.

A table that is added later is covered as soon as it declares what it refers to.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from robomem.memory.store import Store

AMONG = "IN (SELECT value FROM json_each(:ids))"
_REFERENCES = """SELECT m.name, k."from", c."notnull" OR c.pk,
    coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk))
    FROM sqlite_master AS m, pragma_foreign_key_list(m.name) AS k, pragma_table_info(m.name) AS c
    WHERE m.type = 'table' AND k."table" = ? AND c.name = k."from" ORDER BY 1, 2"""
_LINKS = "follows", "merged_into"


class Reference(NamedTuple):
    table: str
    column: str
    required: bool
    target: str


def references(store: Store, table: str) -> Iterator[Reference]:
    """The columns that refer to a table."""
    return (Reference(*row) for row in store.rows(_REFERENCES, table))


def columns(store: Store, table: str) -> set[str]:
    return {row[0] for row in store.rows("SELECT name FROM pragma_table_info(?)", table)}


def delete(store: Store, table: str, where: str, **values: Any) -> Counter[str]:
    """Delete rows and those that cannot be without them. Gives the count for each table."""
    counts: Counter[str] = Counter()
    for reference in references(store, table):
        counts += _detach(store, reference, table, where, values)
    counts[table] += len(store.rows(f"DELETE FROM {table} WHERE {where} RETURNING 1", **values))
    return counts


def empty_tracks(store: Store, tracks: Collection[str]) -> Counter[str]:
    """Remove all that is known of tracks but their ids, which are never to be used again.

    An object that has other tracks keeps its links through these, and so its id and corrections.
    """
    values, where = {"ids": json.dumps(sorted(tracks))}, f"id {AMONG}"
    counts: Counter[str] = Counter()
    for reference in references(store, "tracks"):
        if reference.table != "edits" and reference.column not in _LINKS:
            counts += _detach(store, reference, "tracks", where, values)
    numbers = f"SELECT number FROM tracks WHERE {where}"
    store.rows(f"DELETE FROM track_places WHERE number IN ({numbers})", **values)
    blanks = [
        f"{name} = {default or 'NULL'}"
        for _, name, _, required, default, key in store.rows("PRAGMA table_info(tracks)")
        if not key and name not in _LINKS and name != "revised" and (default or not required)
    ]
    store.rows(
        f"UPDATE tracks SET {', '.join(blanks)}, revised = :ingest WHERE {where}",
        ingest=store.setting("ingest"),
        **values,
    )
    # These links could not be drawn again, with nothing left to compare.
    store.rows(f"UPDATE tracks SET linked_at = NULL WHERE follows {AMONG}", **values)
    objects = f"SELECT object FROM tracks WHERE {where}"
    lost = f"""SELECT id FROM tracks AS t WHERE object IN ({objects}) AND NOT EXISTS (SELECT 1
        FROM tracks AS u JOIN sightings ON track = u.id WHERE u.object = t.object)"""
    store.rows(f"DELETE FROM edits WHERE track IN ({lost})", **values)
    return counts


def _detach(
    store: Store, reference: Reference, table: str, where: str, values: dict[str, Any]
) -> Counter[str]:
    referring = f"{reference.column} IN (SELECT {reference.target} FROM {table} WHERE {where})"
    if reference.required:
        return delete(store, reference.table, referring, **values)
    store.rows(
        f"UPDATE {reference.table} SET {reference.column} = NULL WHERE {referring}", **values
    )
    return Counter()
