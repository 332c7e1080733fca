"""The SQLite file: opening it safely, transactions, and its settings."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from robomem.errors import InputError, RobomemError, SetupError
from robomem.memory import damage, opening
from robomem.memory.locking import WriterLock

_SIGNS_OF_DAMAGE = "malformed", "Could not decode", "no such table", "unsupported file format"
_MOST_KEPT = 4096  # results of `Store.kept`
_Result = TypeVar("_Result")


class Store:
    """A connection to a memory file. Every SQLite failure leaves as an error with a fix."""

    def __init__(self, path: Path, *, create: bool, read_only: bool = False) -> None:
        self.path, self.visiting, self._read_only = path, False, read_only
        self._kept: dict[Hashable, Any] = {}
        self._state, self._reading = (-1, -1), False
        with self._explained():
            file = path.resolve()  # so that every name of a file leads to one lock
            if file.is_dir():
                raise InputError(f"{path} is a folder.", "Give --memory a file, such as home.db.")
            if not create and not file.exists():
                raise InputError(
                    f"There is no memory at {path}.",
                    "Check --memory, or make one: robomem replay LOG --memory FILE",
                )
            self._lock = WriterLock(file)
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                with self.writing():
                    opening.create(file)
            in_use = opening.has_journal(file)
            self._db = opening.connect(file)
        try:
            if read_only:
                self.rows("PRAGMA query_only = ON")
            self._check(file, create, in_use)
        except BaseException:
            self._db.close()
            raise

    def _check(self, file: Path, create: bool, in_use: bool) -> None:
        """Nothing is written until the file is known to be ours, or empty."""
        if self.value("PRAGMA page_count") == 0 and file.stat().st_size == 0:
            if not create:
                raise InputError(
                    f"{self.path} is an empty file.",
                    "If it is a copy, copy it again. To fill it: robomem replay LOG --memory FILE",
                )
            with self.writing(), self._explained():
                opening.lay_out(self._db)
        if self.value("PRAGMA application_id") != opening.APPLICATION_ID:
            raise self._not_a_memory()
        if (version := self.value("PRAGMA user_version")) > opening.FORMAT:
            raise InputError(
                f"{self.path} is in format {version}, and this robomem reads up to "
                f"{opening.FORMAT}.",
                "Upgrade robomem to open it. The file was not changed.",
            )
        # SQLite notices missing pages, but reads the missing end of the last one as zeros.
        if file.stat().st_size % self.value("PRAGMA page_size") and not in_use:
            raise damage.damaged(self.path, "it is cut short, or has bytes added")
        for pragma in ("foreign_keys = ON", "synchronous = NORMAL", "secure_delete = ON"):
            self.rows(f"PRAGMA {pragma}")
        self.rows("PRAGMA cache_size = -65536")  # kilobytes, taken only as pages are read
        with self.transaction(write=False):
            for (value,) in self.rows("SELECT value FROM settings"):
                json.loads(value)

    def close(self) -> None:
        self._db.close()
        self.end_visit()

    def copy(self, target: Path) -> None:
        """Write all that is committed into a new file, row for row."""
        with self._explained(), closing(sqlite3.connect(target)) as other:
            self._db.backup(other)

    def begin_visit(self) -> None:
        """Keep other writers out until `end_visit` or `close`, also between transactions."""
        if not self.visiting:
            self._take_lock()
            self.visiting = True

    def end_visit(self) -> None:
        if self.visiting:
            self.visiting = False
            self._lock.release()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out for a while, or fail at once if there is one."""
        self._take_lock()
        try:
            yield
        finally:
            self._lock.release()

    def _take_lock(self) -> None:
        if self._read_only:
            raise InputError(f"{self.path} was opened read-only.", "Open it without `read_only`.")
        with self._explained():
            self._lock.acquire()

    def rows(self, sql: str, *parameters: Any, **named: Any) -> list[sqlite3.Row]:
        """Run one statement."""
        values = {key: _plain(value) for key, value in named.items()} or [*map(_plain, parameters)]
        try:  # `_explained` would cost as much as a simple statement does
            return self._db.execute(sql, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error
        except UnicodeEncodeError as error:
            raise InputError(f"{error.object!r} is not valid text.", "Give it in UTF-8.") from error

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
        with self.transaction():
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
        with self.writing() if write else nullcontext(), self.diagnosed():
            self.rows("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                if not write:
                    self._begin_reading()
                yield
                self.rows("COMMIT")
            finally:
                self._reading = False
                self._db.rollback()

    def kept(self, read: Callable[..., _Result], *arguments: Hashable) -> _Result:
        """`read(store, *arguments)`, which a reader runs again only once the file has changed."""
        if not self._reading or self._db.total_changes != self._state[1]:
            return read(self, *arguments)
        if (key := (read, *arguments)) not in self._kept:
            if len(self._kept) >= _MOST_KEPT:
                self._kept.clear()
            self._kept[key] = read(self, *arguments)
        result: _Result = self._kept[key]
        return result

    def _begin_reading(self) -> None:
        # The first counts other connections' commits, and the second this one's rows.
        state = self.value("PRAGMA data_version"), self._db.total_changes
        if state != self._state:
            self._kept.clear()
        self._state, self._reading = state, True

    @contextmanager
    def diagnosed(self) -> Iterator[None]:
        """If code that reads the file fails unforeseen, and the file is damaged, say that instead.

        Checking each blob and JSON text as it is read would slow every frame.
        """
        try:
            yield
        except (ValueError, TypeError, LookupError, AssertionError) as error:
            if not isinstance(error, RobomemError):
                with self._explained():
                    what = damage.find(self._db)
                if what:
                    raise damage.damaged(self.path, what) from error
            raise

    def mark_for_scrubbing(self) -> None:
        """Call in the transaction that deletes something private, so the mark outlives a kill."""
        self.set("unscrubbed", True)

    def scrub(self) -> None:
        """Make the bytes of what was marked as deleted leave the file and its WAL."""
        if not self.setting("unscrubbed"):
            return
        with self.writing():
            try:
                # secure_delete zeroes a row, but not the copies left when its page was split.
                self.rows("VACUUM")
                why = self.value("PRAGMA wal_checkpoint(TRUNCATE)") and "a reader is in mid-query"
            except SetupError as error:
                why = str(error.__cause__)
            if why:
                raise SetupError(
                    f"What was deleted is out of the memory, but its bytes may still be in "
                    f"{self.path}: {why}.",
                    "With no query running, and room on the disk for two more copies of the file, "
                    "run: robomem edit privacy",
                )
            self.rows("DELETE FROM settings WHERE key = 'unscrubbed'")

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
        if any(sign in text for sign in _SIGNS_OF_DAMAGE):
            return damage.damaged(self.path, text.partition(" with text")[0])
        if isinstance(error, sqlite3.ProgrammingError):
            fix = "Use a Memory on the thread that opened it, and before it is closed."
        elif "locked" in text or isinstance(error, sqlite3.IntegrityError):
            fix = "Another program may be writing to it. Let that finish, and run this again."
        else:
            fix = "Check that it and its folder can be written to, and that the disk has room."
        return SetupError(
            f"The memory {self.path} cannot be used: {text.rstrip('.')}.",
            f"{fix} What was stored before is kept.",
        )


def _plain(value: Any) -> Any:
    """sqlite3 would silently store a NumPy number as a blob."""
    return value.item() if isinstance(value, np.generic) else value


def stable_id(*parts: object) -> str:
    """An opaque id that is the same whenever the same input is replayed."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]
