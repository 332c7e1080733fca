"""The worker's process, and calls to it."""

import json
import math
import os
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from robomem.errors import RobotError, SetupError
from robomem_sim.habitat import worker
from robomem_sim.habitat.settings import HabitatSettings

INSTALL = (
    "Run 'conda create -n habitat python=3.9', then 'conda install -n habitat habitat-sim "
    "withbullet headless -c conda-forge -c aihabitat',\n"
    "and set the robot's option 'python' to that environment's bin/python."
)
_TAIL_BYTES, _TAIL_LINES = 4000, 12
_POLL_S = 0.25  # a child of the worker may keep the pipes open after its death
_EXIT_S = 2.0


class Failure(RobotError):
    """Habitat raised `error`. The worker lives on."""

    error = ""


class Link:
    def __init__(self, settings: HabitatSettings) -> None:
        named = os.path.expanduser(settings.python or sys.executable)  # noqa: PTH111
        if (python := shutil.which(named)) is None:
            raise SetupError(f"There is no Python interpreter at {named}.", INSTALL)
        self.python, self._timeout = python, settings.timeout
        self._unsent, self._unread, self._owed = bytearray(), bytearray(), 0
        self._ended: RobotError | None = None
        with ExitStack() as ours, ExitStack() as theirs:
            self._log = ours.enter_context(tempfile.TemporaryFile("a+b"))
            requests, self._requests = _pipe(theirs, ours)
            self._replies, replies = _pipe(ours, theirs)
            pipes = requests, replies, _pipe(theirs, ours)[0]
            folders = [folder.expanduser() for folder in settings.python_path]
            try:
                self.process = subprocess.Popen(
                    # -I keeps our PYTHONPATH, PYTHONHOME and this folder's modules away from it.
                    [python, "-I", "-u", worker.__file__, *map(str, (*pipes, *folders))],
                    stdin=subprocess.DEVNULL,
                    stdout=self._log,
                    stderr=self._log,
                    pass_fds=pipes,
                    start_new_session=True,  # Ctrl-C is for us
                )
            except OSError as error:
                raise SetupError(f"{python} cannot be run: {error.strerror}.", INSTALL) from error
            os.set_blocking(self._requests, False)
            self._files = ours.pop_all()

    def call(self, method: str, timeout: float | None = None, /, **arguments: Any) -> Any:
        """Arrays go as lists, and come back as arrays."""
        if self._ended:
            raise RobotError(self._ended.cause, self._ended.fix)
        line = json.dumps([method, arguments], default=lambda array: array.tolist())
        self._unsent += line.encode() + b"\n"
        self._owed += 1
        timeout = timeout or self._timeout
        deadline = time.monotonic() + timeout
        while self._owed:  # more than one after an interrupted call, whose reply is dropped
            while (reply := self._take()) is None:
                if not self._exchange():
                    fix = "Its log may say why. Connect again."
                    raise self._end(f"Habitat's worker {self._fate()}.", fix)
                if time.monotonic() > deadline:
                    fix = "If it is only slow, raise the robot's 'timeout' or 'load_timeout'."
                    raise self._end(f"Habitat's worker gave no answer in {timeout:g} s.", fix)
        if "error" in reply:
            fix = "Check the install with 'robomem doctor'."
            failure = Failure(f"Habitat failed in '{method}': {reply['error']}{self.tail()}", fix)
            failure.error = reply["error"]
            raise failure
        return reply["result"]

    def tail(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        text = os.pread(self._log.fileno(), _TAIL_BYTES, max(0, size - _TAIL_BYTES))
        lines = text.decode(errors="replace").strip().splitlines()[-_TAIL_LINES:]
        return "\n  ".join(["\nIts log ends:", *lines]) if lines else ""

    def close(self) -> None:
        """The worker has nothing to save, so it is killed, with any children."""
        if self._ended is None:
            self._ended = RobotError("Habitat's worker has been closed.", "Connect again.")
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(_EXIT_S)
            self._files.close()

    def _exchange(self) -> bool:
        """Write and read what can be. False once the worker is gone."""
        with selectors.DefaultSelector() as selector:
            selector.register(self._replies, selectors.EVENT_READ)
            if self._unsent:
                selector.register(self._requests, selectors.EVENT_WRITE)
            ready = {key.fd for key, _ in selector.select(_POLL_S)}
        if self._replies in ready:
            self._unread += (chunk := os.read(self._replies, 1 << 20))
            return bool(chunk)
        if self._requests in ready:
            try:
                del self._unsent[: os.write(self._requests, self._unsent)]
            except BrokenPipeError:
                return False
        return self.process.poll() is None

    def _take(self) -> Any:
        start = worker.LENGTHS.size
        if len(self._unread) < start:
            return None
        text, blob = worker.LENGTHS.unpack_from(self._unread)
        if len(self._unread) < (end := start + text + blob):
            return None
        header, data = self._unread[start : start + text], self._unread[start + text : end]
        self._unread, self._owed = self._unread[end:], self._owed - 1

        def restore(note: dict[str, Any]) -> Any:
            if "dtype" not in note:
                return note
            flat = np.frombuffer(data, note["dtype"], math.prod(note["shape"]), note["offset"])
            return flat.reshape(note["shape"]).copy()

        return json.loads(header, object_hook=restore)

    def _fate(self) -> str:
        try:
            status = self.process.wait(_EXIT_S)
        except subprocess.TimeoutExpired:
            return "has closed its pipe"
        if status < 0:
            return f"was ended by signal {-status} ({signal.strsignal(-status)})"
        return f"has exited with status {status}"

    def _end(self, cause: str, fix: str) -> RobotError:
        error = RobotError(cause + self.tail(), fix)
        self.close()
        self._ended = error
        return error


def _pipe(reader: ExitStack, writer: ExitStack) -> tuple[int, int]:
    """As files, the ends also close when a link is dropped without `close`."""
    read, write = os.pipe()
    reader.enter_context(os.fdopen(read, "rb", 0))
    writer.enter_context(os.fdopen(write, "wb", 0))
    return read, write
