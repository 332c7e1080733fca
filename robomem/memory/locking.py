"""One writer at a time, by a lock of the operating system's that dies with its process."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from robomem.errors import SetupError


class WriterLock:
    """SQLite's own lock ends with each frame, so two visits would take turns under it.

    It may be taken again by its holder, and is free once released as often.
    """

    def __init__(self, memory: Path) -> None:
        self._memory, self._path = memory, Path(f"{memory}-lock")
        self._lock = FileLock(self._path, thread_local=False)

    def acquire(self) -> None:
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise SetupError(
                f"Another program is writing to {self._memory}. Nothing was changed.",
                "Let it finish, and run this again. Reading works in the meantime.",
            ) from None

    def release(self) -> None:
        if self._lock.lock_counter == 1:
            # Only the holder may remove the file. Windows refuses, and there filelock does it.
            with suppress(OSError):
                self._path.unlink()
        self._lock.release()
