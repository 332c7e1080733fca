"""ai2thor's controller, under a watch on its Unity process.

By itself the controller takes a dead process for a slow one, and waits for ever on one that dies
before it has opened its pipes. So each call runs in a thread, while the caller watches the process.
"""

import os
import shlex
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

from robomem.errors import InputError, RobotError, SetupError, suggest
from robomem.extras import import_extra
from robomem_sim.engines.engine import FLOOR_CELL_M
from robomem_sim.thor.conventions import Record
from robomem_sim.thor.settings import ThorSettings

_WATCH_S = 0.1
_RELEASE_S = 2.0  # for a call that was cut off to end
_LOGS = "See ~/.ai2thor/log/unity.log, and Player.log under ~/.config/unity3d."
_NEEDS = "The robot 'thor'"
_DISPLAY = "Unity needs an X display with OpenGL (x_display), or cloud_rendering: true."


class Unity:
    """Starts in whichever scene the build offers first."""

    def __init__(self, settings: ThorSettings) -> None:
        kind = import_extra("ai2thor.controller", _NEEDS).Controller
        cloud = import_extra("ai2thor.platform", _NEEDS).CloudRendering
        options = _options(settings) | {"platform": cloud if settings.cloud_rendering else None}
        # Its process must be within reach while its __init__ still runs.
        self._controller = kind.__new__(kind)
        self._thread: threading.Thread | None = None
        try:
            self._watched("start", lambda: kind.__init__(self._controller, **options))
        except RobotError as error:
            raise SetupError(error.cause, f"{_DISPLAY} {_LOGS}") from error

    @property
    def event(self) -> Any:
        """The latest, with its pictures and `metadata`."""
        self._check_alive()
        return self._controller.last_event

    @property
    def objects(self) -> list[Record]:
        objects: list[Record] = self.event.metadata["objects"]
        return objects

    def object_named(self, name: str) -> Record:
        return next(each for each in self.objects if each["name"] == name)

    def held(self) -> str | None:
        """The name of what the hand holds."""
        held = [each["objectId"] for each in self.event.metadata["inventoryObjects"]]
        return next((str(each["name"]) for each in self.objects if each["objectId"] in held), None)

    def require_scenes(self, scenes: Iterable[str]) -> None:
        known = self._watched("list its scenes", lambda: self._controller.scenes_in_build)
        for scene in scenes:
            if known and self._controller.normalize_scene(scene) not in known:
                names = {name.removesuffix("_physics") for name in known}
                raise InputError(f"AI2-THOR has no scene '{scene}'.", suggest(scene, names))

    def reset(self, scene: str | dict[str, Any]) -> None:
        event = self._watched("load the scene", lambda: self._controller.reset(scene))
        if not event.metadata["lastActionSuccess"]:
            raise InputError(
                f"AI2-THOR cannot build the house: {event.metadata['errorMessage']}",
                "Check that the house's schema is one that this version of ai2thor reads.",
            )

    def attempt(self, action: str, **arguments: Any) -> str | None:
        """None, or THOR's words for what went wrong."""
        metadata = self._watched(
            action, lambda: self._controller.step(action, **arguments)
        ).metadata
        return None if metadata["lastActionSuccess"] else str(metadata["errorMessage"] or "failed")

    def do(self, action: str, **arguments: Any) -> Any:
        """An action that has no reason to fail. Gives what it returns."""
        if error := self.attempt(action, **arguments):
            raise RobotError(f"AI2-THOR refused {action}: {error}", "Run robomem doctor on it.")
        return self.event.metadata["actionReturn"]

    def close(self) -> None:
        if (server := getattr(self._controller, "server", None)) is None:
            return
        if process := self._process:
            process.kill()
            process.wait()
        deadline = time.monotonic() + _RELEASE_S
        while self._thread and self._thread.is_alive() and time.monotonic() < deadline:
            for pipe in ("server_pipe_path", "client_pipe_path"):  # it may be waiting to open one
                with suppress(OSError, AttributeError):
                    os.close(os.open(getattr(server, pipe), os.O_RDWR | os.O_NONBLOCK))
            with suppress(OSError):
                server.stop()
            self._thread.join(_WATCH_S)
        with suppress(OSError):
            self._controller.stop()

    @property
    def _process(self) -> "subprocess.Popen[bytes] | None":
        return getattr(getattr(self._controller, "server", None), "unity_proc", None)

    def _check_alive(self) -> None:
        if self._process and (status := self._process.poll()) is not None:
            raise RobotError(f"AI2-THOR's Unity process has ended, with status {status}.", _LOGS)

    def _watched(self, what: str, call: Callable[[], Any]) -> Any:
        """After any failure the pipes are out of step, so Unity is ended."""
        self._check_alive()
        result: Future[Any] = Future()

        def run() -> None:
            try:
                result.set_result(call())
            except Exception as error:
                result.set_exception(error)

        self._thread = threading.Thread(target=run, daemon=True)
        self._thread.start()
        try:
            while not wait([result], _WATCH_S).done:
                self._check_alive()
            if isinstance(error := result.exception(), TimeoutError):
                fix = f"Raise timeout or start_timeout if the machine is slow. {_LOGS}"
                raise RobotError(f"AI2-THOR did not answer in time ({what}).", fix) from error
            if error:
                self._check_alive()
                raise RobotError(f"AI2-THOR failed ({what}): {error}", _LOGS) from error
        except BaseException:
            self.close()
            raise
        return result.result()


def _options(settings: ThorSettings) -> dict[str, Any]:
    path = settings.executable and settings.executable.expanduser().absolute()
    if path and not (path.is_file() and os.access(path, os.X_OK)):
        raise InputError(f"{path} is not a program.", "Give the executable of a Unity build.")
    return {
        "local_executable_path": path and shlex.quote(str(path)),  # the controller splits it
        "x_display": settings.x_display,
        "gpu_device": settings.gpu_device,
        "quality": settings.quality,
        "width": settings.width,
        "height": settings.height,
        "server_timeout": settings.timeout,
        "server_start_timeout": settings.start_timeout,
        # The rest go to the action Initialize.
        "agentMode": "default",
        "fieldOfView": settings.fov,
        "gridSize": FLOOR_CELL_M,
        "snapToGrid": False,
        "visibilityDistance": settings.reach,
        "renderDepthImage": True,
        "renderInstanceSegmentation": True,
    }
