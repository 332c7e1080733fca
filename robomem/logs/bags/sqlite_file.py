"""A rosbag2 file in sqlite3 storage."""

import sqlite3
import weakref
from pathlib import Path

from robomem.logs.bags.volume import PLACE_BITS, Channel
from robomem.logs.limits import MAX_MESSAGE, check_bytes
from robomem.logs.problems import Unusable

MAGIC = b"SQLite format 3\0"


class SqliteFile:
    """A `Volume`."""

    format, ros1 = "sqlite3", False

    def __init__(self, path: Path) -> None:
        self.path, self.losses, self.unpacked = path, list[str](), path.stat().st_size
        # A recorder that was killed leaves its last messages in a write-ahead log.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        try:
            self._db = sqlite3.connect(
                f"{path.resolve().as_uri()}?{mode}", uri=True, check_same_thread=False
            )
            weakref.finalize(self, self._db.close)
            self._db.text_factory = lambda data: data.decode(errors="replace")
            self._db.execute("PRAGMA writable_schema = ON")  # or a file cut short is refused whole
            topics = self._db.execute("SELECT id, name, type FROM topics").fetchall()
        except (sqlite3.Error, UnicodeError) as error:
            raise Unusable(
                "unreadable",
                f"{path} cannot be read as a rosbag2 database: {error}.",
                "Copy it again, or rebuild it with the command .recover of sqlite3.",
            ) from error
        self.channels = {number: Channel(str(name), str(kind)) for number, name, kind in topics}
        self._list()

    def read(self, place: int, most: int | None = None) -> bytes:
        sql = "SELECT length(data), CASE WHEN length(data) <= ? THEN data END FROM messages"
        try:
            size, data = self._db.execute(f"{sql} WHERE id = ?", (MAX_MESSAGE, place)).fetchone()
            check_bytes("the message", size, MAX_MESSAGE)
            return bytes(memoryview(data))
        except (sqlite3.Error, TypeError) as error:
            raise ValueError("its row is damaged") from error

    def _list(self) -> None:
        count = 0
        try:
            for number, time, place in self._db.execute(
                "SELECT topic_id, timestamp, id FROM messages ORDER BY id"
            ):
                if number in self.channels and 0 <= place < 1 << PLACE_BITS:
                    self.channels[number].add(max(0, int(time)), place)
                    count += 1
        except (sqlite3.Error, TypeError, ValueError, OverflowError):
            self.losses.append(f"is cut short or damaged after {count} messages; the rest is lost")
