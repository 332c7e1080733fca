"""Choosing OpenGL, and doing without. In child processes, as a backend is chosen for good."""

import os
import subprocess
import sys

import pytest

from conftest import unavailable
from robomem_sim.home.rendering.opengl import candidates

# Leaves the robot open, so that anything noisy about the exit shows.
SCRIPT = """
import os, sys
from robomem.errors import SetupError
from robomem_sim.home import connect

assert "mujoco" not in sys.modules
{preamble}
for backend in sys.argv[1:] or [None]:
    if backend:
        os.environ["MUJOCO_GL"] = backend
    try:
        robot = connect(rooms=1, width=64, height=48)
        print("drawn" if robot.observe().frames["head"].depth.any() else "blank")
    except SetupError as error:
        print(error)
"""
NO_EGL = {"__EGL_VENDOR_LIBRARY_FILENAMES": "/nonexistent"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="tests Linux's backends")


def run_headless(folder, variables, preamble="", backends=()):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "MUJOCO_GL", "PYOPENGL_PLATFORM")
    inherited = {name: value for name, value in os.environ.items() if name not in unset}
    child = subprocess.run(
        [sys.executable, "-c", SCRIPT.format(preamble=preamble), *backends],
        env={**inherited, **variables},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (child.returncode, child.stderr) == (0, "")
    assert not list(folder.iterdir())
    return child.stdout.strip()


@pytest.mark.parametrize(
    ("platform", "environment", "expected"),
    [
        ("linux", {}, ["egl", "osmesa"]),
        ("linux", {"DISPLAY": ":0"}, [""]),
        ("linux", {"WAYLAND_DISPLAY": "wayland-0"}, [""]),
        ("linux", {"MUJOCO_GL": "OSMesa"}, ["osmesa"]),
        ("darwin", {}, [""]),
        ("win32", {}, [""]),
    ],
)
def test_egl_is_chosen_only_on_linux_with_no_display(platform, environment, expected):
    assert candidates(platform, environment) == expected


@linux_only
def test_no_opengl_is_a_message_with_the_fix(tmp_path):
    backends = ["disable", "bogus", "glfw", "egl"]
    lines = run_headless(tmp_path, NO_EGL, backends=backends).splitlines()
    for backend, cause, fix in zip(backends, lines[::2], lines[1::2], strict=True):
        assert f"cannot start OpenGL ({backend}: " in cause
        assert "Unset MUJOCO_GL" in fix
        assert "apt-get install" in fix


@linux_only
@pytest.mark.parametrize(
    ("variables", "preamble"),
    [({}, "import mujoco"), (NO_EGL, "")],
    ids=["mujoco imported first", "osmesa when egl fails"],
)
def test_draws_with_no_display_and_exits_quietly(tmp_path, variables, preamble):
    output = run_headless(tmp_path, variables, preamble)
    if "cannot start OpenGL (egl: " in output:
        unavailable(output)
    assert output == "drawn"
