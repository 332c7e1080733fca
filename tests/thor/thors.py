"""Starting the real ai2thor controller on the stand-in."""

import importlib.util
import json
import os
import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import robomem

PLAYER = Path(__file__).with_name("unity_player.py")


@contextmanager
def stand_in(folder, **player):
    """Gives the robot's options for it. Within the block, ai2thor's own files go to `folder`."""
    if not importlib.util.find_spec("ai2thor"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs ai2thor")
    program = folder / "a build" / "player"
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(PLAYER)])} "$@"\n')
    program.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(
            "XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        )
        patch.setenv("HOME", str(folder))
        patch.setenv("STAND_IN", json.dumps({"log": str(folder / "actions.jsonl"), **player}))
        yield {"executable": str(program), "x_display": ":987", "width": 320, "height": 240}


def connect(folder, player=None, **options):
    with stand_in(folder, **player or {}) as usual:
        return robomem.connect("thor", **usual | options)


def actions(folder):
    return [json.loads(line) for line in (folder / "actions.jsonl").read_text().splitlines()]


def house(schema="1.0.0"):
    corners = [{"x": x, "y": 0, "z": z} for x, z in ((-3, -3), (-3, 3), (3, 3), (3, -3))]
    start = {"position": {"x": -0.3, "y": 0.901, "z": 0.1}, "rotation": {"x": 0, "y": 90, "z": 0}}
    return {
        "rooms": [{"id": "room|1", "roomType": "LivingRoom", "floorPolygon": corners}],
        "metadata": {"schema": schema, "agent": start | {"horizon": 30, "standing": True}},
    }
