"""Finds an OpenGL backend that works, or says what to install."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from robomem.errors import SetupError

PROBE_TIMEOUT_S = 120

_PROBE = """
import importlib, mujoco, sys
context = importlib.import_module(sys.argv[1]).GLContext(16, 16)
context.make_current()
mujoco.MjrContext(mujoco.MjModel.from_xml_string("<mujoco/>"), 50).free()
context.free()
"""
_DISABLED = ("disable", "disabled", "off", "false", "0")
_LINUX_FIX = (
    "Install Mesa, which needs no GPU: sudo apt-get install libegl1 libegl-mesa0 libgl1 "
    "libgl1-mesa-dri libosmesa6. With no working display, set MUJOCO_GL=egl or MUJOCO_GL=osmesa."
)
_DESKTOP_FIX = "Run it in a desktop session, with up-to-date graphics drivers."


def candidates(platform: str, environment: Mapping[str, str]) -> list[str]:
    """The values of MUJOCO_GL to try, in order. An empty one is MuJoCo's own choice."""
    if chosen := environment.get("MUJOCO_GL", "").strip().lower():
        return [chosen]
    if platform == "linux" and not (
        environment.get("DISPLAY") or environment.get("WAYLAND_DISPLAY")
    ):
        return ["egl", "osmesa"]
    return [""]


def import_mujoco() -> None:
    """Its first import fails if MUJOCO_GL names no backend that it knows."""
    try:
        import_module("mujoco")
    except RuntimeError as error:
        fix = "Unset MUJOCO_GL, to let robomem choose."
        raise SetupError(f"MuJoCo cannot be imported: {error}.", fix) from error


def create_context(width: int, height: int) -> Any:
    """One of MuJoCo's `GLContext`s."""
    return import_module(_module(_working_backend())).GLContext(width, height)


@cache
def _working_backend() -> str:
    failures = []
    for backend in candidates(sys.platform, os.environ):
        failure = _probe(backend)
        if failure is None:
            return backend
        failures.append(f"{backend or 'the display'}: {failure.rstrip('.')}")
    cause = f"The simulator cannot start OpenGL ({'; '.join(failures)})."
    fix = _LINUX_FIX if sys.platform == "linux" else _DESKTOP_FIX
    if chosen := os.environ.get("MUJOCO_GL"):
        fix = f"Unset MUJOCO_GL, which is '{chosen}', to let robomem choose. {fix}"
    raise SetupError(cause, fix)


def _module(backend: str) -> str:
    # `mujoco.GLContext` is fixed at MuJoCo's first import, which may be before ours.
    return f"mujoco.{backend}" if backend in ("egl", "osmesa") else "mujoco"


def _probe(backend: str) -> str | None:
    """Why a backend fails, or None if it works.

    It is tried in a child process and a folder of its own: a failed attempt can abort the process
    or leave a log file, and it ties PyOpenGL to that backend for good.
    """
    if backend in _DISABLED:
        return "rendering is switched off"
    with tempfile.TemporaryDirectory() as folder:
        try:
            child = subprocess.run(
                [sys.executable, "-c", _PROBE, _module(backend)],
                env={**os.environ, "MUJOCO_GL": backend},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=PROBE_TIMEOUT_S,
            )
        except subprocess.TimeoutExpired:
            return f"no answer in {PROBE_TIMEOUT_S} s"
    if child.returncode == 0:
        return None
    return (child.stderr.strip().splitlines() or [f"exit status {child.returncode}"])[-1]
