"""The SQLite file: opening it safely, transactions, and its settings."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from robomem.errors import InputError, RobomemError, SetupError

FORMAT = 1
_SCHEMA = Path(__file__).with_name("schema")
_APPLICATION_ID = int.from_bytes(b"RMEM", "big")


class Store:
    """A connection to a memory file. Every SQLite failure leaves as an error with a fix."""

    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        if path.is_dir():
            raise InputError(f"{path} is a folder.", "Give --memory a file, such as home.db.")
        if not create and not path.exists():
            raise InputError(
                f"There is no memory at {path}.",
                "Check --memory, or make one: robomem replay LOG --memory FILE",
            )
        with self._explained():
            if create:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, isolation_level=None, timeout=10)
        self._db.row_factory = sqlite3.Row
        try:
            self._check(create)
        except BaseException:
            self._db.close()
            raise

    def _check(self, create: bool) -> None:
        """Nothing is written until the file is known to be ours, or empty."""
        if create and self.value("PRAGMA page_count") == 0 and self.path.stat().st_size == 0:
            self.rows("PRAGMA journal_mode = WAL")  # keeps the old mode where WAL cannot work
            schema = "\n".join(
                path.read_text(encoding="utf-8") for path in sorted(_SCHEMA.glob("*.sql"))
            )
            with self._explained():
                self._db.executescript(
                    f"BEGIN IMMEDIATE; {schema}\nPRAGMA application_id = {_APPLICATION_ID};"
                    f"PRAGMA user_version = {FORMAT}; COMMIT;"
                )
        if self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise self._not_a_memory()
        if (version := self.value("PRAGMA user_version")) > FORMAT:
            raise InputError(
                f"{self.path} is in format {version}, and this robomem reads up to {FORMAT}.",
                "Upgrade robomem to open it. The file was not changed.",
            )
        for pragma in ("foreign_keys = ON", "synchronous = NORMAL", "secure_delete = ON"):
            self.rows(f"PRAGMA {pragma}")
        self.rows("PRAGMA cache_size = -65536")  # kilobytes, taken only as pages are read

    def close(self) -> None:
        self._db.close()

    def rows(self, sql: str, *parameters: Any, **named: Any) -> list[sqlite3.Row]:
        """Run one statement."""
        values = {key: _plain(value) for key, value in named.items()} or [*map(_plain, parameters)]
        try:  # `_explained` would cost as much as a simple statement does
            return self._db.execute(sql, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error

    def value(self, sql: str, *parameters: Any, **named: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *parameters, **named)
        return rows[0][0] if rows else None

    def insert(self, table: str, **values: Any) -> int:
        """Add a row and return its rowid. Names come from our code; values are bound."""
        marks = ", ".join("?" * len(values))
        self.rows(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", *values.values())
        return int(self.value("SELECT last_insert_rowid()"))

    def update(self, table: str, row_id: str | int, values: Mapping[str, Any]) -> None:
        columns = ", ".join(f"{column} = ?" for column in values)
        self.rows(f"UPDATE {table} SET {columns} WHERE id = ?", *values.values(), row_id)

    def setting(self, key: str) -> Any:
        return json.loads(self.value("SELECT value FROM settings WHERE key = ?", key) or "null")

    def set(self, key: str, value: Any) -> None:
        self.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, json.dumps(value))

    def next_ingest(self) -> int:
        """Number an update. Whoever holds a cache knows by this that the file has changed."""
        ingest: int = (self.setting("ingest") or 0) + 1
        self.set("ingest", ingest)
        return ingest

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing; for a reader, one consistent state. An inner one joins the outer."""
        with self._explained():
            outermost = not self._db.in_transaction
        if not outermost:
            yield
            return
        self.rows("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            self.rows("COMMIT")
        finally:
            self._db.rollback()

    def _not_a_memory(self) -> InputError:
        return InputError(
            f"{self.path} is not a robomem memory. It was not changed.",
            "Give --memory a file that robomem made, or the name of a new one.",
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error

    def _explain(self, error: Exception) -> RobomemError:
        text = str(error)
        if "not a database" in text:
            return self._not_a_memory()
        if "malformed" in text:
            return InputError(
                f"{self.path} is damaged: {text}.",
                "Restore it from a copy, or replay your logs into a new file.",
            )
        if isinstance(error, sqlite3.ProgrammingError):
            fix = "Use a Memory on the thread that opened it, and before it is closed."
        elif "locked" in text or isinstance(error, sqlite3.IntegrityError):
            fix = "Another program may be writing to it. Let that finish, and run this again."
        else:
            fix = "Check that its folder can be written to, and that the disk has room."
        return SetupError(
            f"The memory {self.path} cannot be used: {text}.",
            f"{fix} What was stored before is kept.",
        )


def _plain(value: Any) -> Any:
    """sqlite3 would silently store a NumPy number as a blob."""
    return value.item() if isinstance(value, np.generic) else value


def stable_id(*parts: object) -> str:
    """An opaque id that is the same whenever the same input is replayed."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]
