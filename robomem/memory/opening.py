"""Making a memory file so that a kill leaves none or a whole one, and connecting to one."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"RMEM", "big")
_SCHEMA = Path(__file__).with_name("schema")
_JOURNALS = "-wal", "-journal"
_PATIENCE = 10  # seconds to wait for SQLite's own locks, which last as long as one query or update


def create(file: Path) -> None:
    """Build the file under another name, then rename it. The caller holds the writer's lock."""
    if file.exists():
        return
    draft = Path(f"{file}-new")
    # SQLite would take the journal of a deleted memory for this one's.
    for leftover in (f"{name}{end}" for name in (file, draft) for end in (*_JOURNALS, "-shm")):
        Path(leftover).unlink(missing_ok=True)
    draft.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(draft, isolation_level=None)) as db:
            lay_out(db)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def lay_out(db: sqlite3.Connection) -> None:
    """Give an empty database the tables of this format."""
    schema = "\n".join(path.read_text(encoding="utf-8") for path in sorted(_SCHEMA.glob("*.sql")))
    db.executescript(
        f"BEGIN IMMEDIATE; {schema}\nPRAGMA application_id = {APPLICATION_ID};"
        f"PRAGMA user_version = {FORMAT}; COMMIT;"
        "PRAGMA journal_mode = WAL;"  # keeps the old mode where WAL cannot work
    )


def connect(file: Path) -> sqlite3.Connection:
    """Where the file cannot be written to, reading it leaves nothing beside it."""
    name = str(file)
    if not (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)):
        # To read in WAL mode, SQLite makes two more files, unless told that nothing will change.
        name = file.as_uri() + ("?mode=ro" if has_journal(file) else "?mode=ro&immutable=1")
    db = sqlite3.connect(name, uri=True, isolation_level=None, timeout=_PATIENCE)
    db.row_factory = sqlite3.Row
    return db


def has_journal(file: Path) -> bool:
    """Whether a program has the file open, or died with it open."""
    return any(Path(f"{file}{end}").exists() for end in _JOURNALS)
