"""`robomem doctor` without a robot, and the prompt of `robomem ask`."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from robomem.extras import EXTRAS
from stage import ROOM, open_memory, show, tour

STAGE = ("--set", "models.embedder=stage:Palette", "--set", "models.detector=null")


def checks(result):
    return {check["name"]: check for check in json.loads(result.stdout)["checks"]}


@pytest.mark.models
def test_the_doctor_runs_the_models_and_the_renderer(robomem_cli):
    result = robomem_cli("doctor", "--json", "--set", "models.vlm=nobody/nothing")
    found = checks(result)
    assert result.returncode == 0
    assert found["vlm"]["status"] == "warning"
    assert all(found[name]["status"] == "ok" for name in ("rendering", "extra view", "extra serve"))
    assert all(found[name]["status"] != "failed" for name in ("embedder", "detector"))


def test_the_doctor_names_each_fault_with_its_fix(robomem_cli, tmp_path):
    (tmp_path / "rerun.py").write_text("raise ImportError('libvulkan is gone')")
    (tmp_path / "empty").mkdir()
    settings = "models.embedder=empty", "models.detector=null", "models.vlm=nobody/nothing"
    result = robomem_cli(
        *("doctor", "--json", *(f"--set={setting}" for setting in settings)),
        PYTHONPATH=str(tmp_path),
        MUJOCO_GL="nothing",
    )
    found = checks(result)
    assert result.returncode == 1
    assert (found["embedder"]["status"], found["rendering"]["status"]) == ("failed", "warning")
    assert "libvulkan" in found["extra view"]["message"]
    assert found["extra view"]["fix"] == EXTRAS["view"].fix


def test_each_extra_is_one_that_pip_knows():
    from importlib.metadata import metadata

    assert set(metadata("robomem").get_all("Provides-Extra")) == {*EXTRAS, "dev"}


def test_the_prompt_answers_until_it_is_told_to_end(tmp_path):
    with open_memory(tmp_path / "memory.db") as memory:
        show(memory, tour(ROOM))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Where is the mug?\n\nWhat colour is it?\nquit\nWhere is the book?\n")
    result = subprocess.run(
        [sys.executable, "-m", "robomem", "ask", *STAGE],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)},
        stdin=terminal,
        capture_output=True,
        text=True,
        timeout=120,
    )
    os.close(keyboard)
    os.close(terminal)
    assert (result.returncode, result.stdout.count("? ")) == (0, 4)
    assert "The mug is blue." in result.stdout
    assert "book" not in result.stdout
