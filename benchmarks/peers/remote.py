"""A peer's adapter in a process of its own, with no network and a scratch folder for a home."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from peers.wire import receive, send
from robomem.errors import SetupError

# RTSM's servers bind every interface by default, and dimos's transports use multicast. The adapters
# start neither, and this makes sure.
_NO_NETWORK = "unshare", "--user", "--map-root-user", "--net"


class Remote:
    def __init__(self, python: Path, adapter: str, folder: Path, **options: Any) -> None:
        """`adapter` is `module:Class`, which is built with the options."""
        if not shutil.which("unshare"):
            raise SetupError(
                "A peer runs in a network namespace, and there is no `unshare` to make one.",
                "Run this on Linux, with util-linux installed.",
            )
        self._adapter, self._log = adapter, folder / "peer.log"
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "PYTHONPATH": str(Path(__file__).parents[1]),
            "OMP_NUM_THREADS": "1",
        }
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [*_NO_NETWORK, python, "-m", "peers.host", adapter],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                env=environment,
            )
        self._exchange(options)

    def call(self, method: str, **arguments: Any) -> Any:
        return self._exchange([method, arguments])

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._process:  # closes the pipes, and waits
            pass

    def _exchange(self, message: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            send(self._process.stdin, message)
            return receive(self._process.stdout)
        except (EOFError, BrokenPipeError) as error:
            self.close()
            raise SetupError(
                f"{self._adapter} stopped: {self._log.read_text(errors='replace')[-2000:].strip()}",
                "If that names unshare, allow unprivileged user namespaces.",
            ) from error
