"""Real ROS 2 for a test: rclpy, Fast DDS and a rosbridge server, cut off from every network.

Each Rig has its own network namespace with only loopback, and its own shared memory. `url` reaches
its bridge both from the test and from inside.
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

import rig_build
from conftest import unavailable

HERE = Path(__file__).parent
_ENTER = 'ip link set lo up && mount -t tmpfs tmpfs /dev/shm && exec "$@"'


class Rig:
    """Each command's output goes to a file in `folder`, which is also where it runs."""

    def __init__(self, folder, bridge=True):
        if not rig_build.BUILT.exists():
            how = rig_build.obstacle() or "`make rig` builds it"
            unavailable(f"needs the ROS 2 test rig: {how}")
        if not all(map(shutil.which, ("unshare", "nsenter", "ip"))):
            unavailable("needs unshare, nsenter and ip")
        self.folder, self.bridge, self._logs = Path(folder), None, {}
        self.folder.mkdir(parents=True, exist_ok=True)
        self._open_namespace()
        if bridge:
            self.start_bridge()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def close(self):
        self._host.communicate()
        for process in self._logs:
            with suppress(BrokenPipeError), process:
                process.kill()

    def start_bridge(self):
        """Returns when it answers at `url`."""
        address = ("--bind", f"127.0.0.1:{self.port}", "--no-rosapi")
        self.bridge = self.start(rig_build.BRIDGE, *address, LD_PRELOAD=rig_build.LIBPYTHON)
        self._wait(self.bridge, self._answers, "to listen", 60)

    def kill_bridge(self):
        self.bridge.kill()
        self.bridge.wait()

    def python(self, *arguments, **options):
        """The project's Python, which can import rclpy too."""
        return self.start(sys.executable, "-u", *arguments, **options)

    def start(self, *command, stdin=subprocess.DEVNULL, stdout=None, **variables):
        """A Popen of the command itself, so signals reach it. Its pipes carry text."""
        log = self.folder / f"{len(self._logs)}-{Path(command[0]).name}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*self._enter, *map(str, command)],
                env=self._environment() | {name: str(value) for name, value in variables.items()},
                stdin=stdin,
                stdout=stdout or output,
                stderr=output,
                text=True,
                process_group=self._host.pid,
            )
        self._logs[process] = log
        return process

    def output(self, process):
        return self._logs[process].read_text(errors="replace")

    def wait_for(self, process, text, timeout=60, times=1):
        """Until the process has printed `text` that many times."""
        self._wait(process, lambda: self.output(process).count(text) >= times, repr(text), timeout)

    def _wait(self, process, condition, what, timeout):
        deadline = time.monotonic() + timeout
        while True:
            hopeless = process.poll() is not None or time.monotonic() > deadline
            if condition():
                return
            assert not hopeless, f"waited in vain for {what}:\n{self.output(process)[-4000:]}"
            time.sleep(0.05)

    def _answers(self):
        with suppress(OSError, EOFError, WebSocketException):
            relay = socket.create_connection(("127.0.0.1", self.port))
            with relay, connect(self.url, sock=relay):
                return True
        return False

    def _open_namespace(self):
        user = os.geteuid() != 0
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
            unshare = ("unshare", "--net", "--mount", "--ipc", *["--map-root-user"] * user)
            host = (sys.executable, HERE / "rig_host.py", str(listener.fileno()))
            self._host = subprocess.Popen(
                [*unshare, "sh", "-c", _ENTER, "sh", *host],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                process_group=0,
            )
        if self._host.stdout.readline() != b"ready\n":
            self.close()
            unavailable("needs the right to make a network namespace")
        self.url = f"ws://127.0.0.1:{self.port}"
        self._enter = (
            *("nsenter", f"--target={self._host.pid}", "--net", "--mount", "--ipc"),
            *["--user", "--preserve-credentials"] * user,
            *("env", f"--chdir={self.folder}"),
        )

    def _environment(self):
        path = (rig_build.ROS_MODULES, HERE, HERE.parent)
        own = {
            "PYTHONPATH": os.pathsep.join(map(str, path)),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "FASTRTPS_DEFAULT_PROFILES_FILE": str(HERE / "rig_dds.xml"),
            "ROS_HOME": str(self.folder / "ros-home"),
            "ROBOMEM_ROS_URL": self.url,
            "HF_HUB_OFFLINE": "1",
        }
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("ROS_", "RMW_"))}
        return inherited | rig_build.variables() | own
