"""Telling a damaged file from a fault of the program, once something has gone wrong."""

import re
import sqlite3

from robomem.errors import InputError

# The schema, which SQLite keeps with its comments, says which columns hold JSON.
_JSON_COLUMN = re.compile(r"^\s*(\w+) TEXT\b.*-- JSON", re.MULTILINE)
_RULES = (
    ("settings", "value", "json_valid(value)"),
    ("tracks", "size", "size IS NULL OR json_valid(size)"),
    ("keyframes", "pose", "length(pose) = 128"),
    ("waypoints", "pose", "length(pose) = 24"),
    ("waypoints", "lens", "length(lens) = 16"),
    ("waypoints", "depth", "length(depth) = 108"),
    ("sightings", "points", "length(points) > 0 AND length(points) % 6 = 0"),
    ("embeddings", "vector", "length(vector) = (SELECT max(length(vector)) FROM embeddings)"),
)


def damaged(file: object, what: str) -> InputError:
    return InputError(
        f"{file} is damaged: {what}.",
        "Restore it from a copy, or replay your logs into a new file.",
    )


def find(db: sqlite3.Connection) -> str | None:
    """The first thing that is wrong with a file. This reads all of it."""
    if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
        return " ".join(verdict.split())
    rules = list(_RULES)
    for table, sql in db.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'"):
        for column in _JSON_COLUMN.findall(sql):
            rules.append((table, column, f"{column} IS NULL OR json_valid({column})"))
    for table, column, rule in rules:
        if db.execute(f"SELECT 1 FROM {table} WHERE NOT ({rule})").fetchone():
            return f"a value of {table}.{column} cannot be read"
    if orphan := db.execute("PRAGMA foreign_key_check").fetchone():
        return f"a row of {orphan[0]} refers to one that {orphan[2]} lacks"
    return None
