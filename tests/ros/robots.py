"""Connecting to the simulated robot, with limits that a loaded machine does not trip."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import robomem
from robomem.config_text import read_yaml
from robomem.resources import CONFIGS

PATIENT = {"camera_age": 8, "tf_age": 8, "link_silence": 20, "link_lag": 20, "unwatched": 30}


def options(url, *, without=(), allow_motion=True, **changes):
    """Sections of `changes` are merged into the preset's. `without` has keys, dotted or not."""
    preset = read_yaml(CONFIGS / "robots" / "sim.yaml") | {"url": url, "patience": 60}
    preset = {key: value for key, value in preset.items() if key not in ("robot", "settings")}
    preset["guard"] |= PATIENT
    for key, value in changes.items():
        preset[key] = preset.get(key, {}) | value if isinstance(value, dict) else value
    for key in without:
        section, _, name = key.rpartition(".")
        del (preset[section] if section else preset)[name]
    return preset | {"allow_motion": allow_motion}


def connect(sim, **changes):
    return robomem.connect("ros", **options(sim.url, **changes))


def takes(robot, command):
    try:
        return robot.send(command, timeout=600)
    except robomem.RobotError:
        return None


def eventually(condition, patience=60):
    deadline = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never came to that"
        time.sleep(0.01)
    return found


def velocities(sim):
    """The wall time, forward speed and turn of each velocity command that has arrived."""
    twists = [(c["wall"], c["message"]) for c in sim.commands() if c["name"] == "/cmd_vel"]
    twists = [(wall, message.get("twist", message)) for wall, message in twists]
    return [(wall, twist["linear"]["x"], twist["angular"]["z"]) for wall, twist in twists]


@contextmanager
def stuck_driver(sim, how):
    """The process of stuck_driver.py, once the robot turns."""
    script = Path(__file__).with_name("stuck_driver.py")
    command = [sys.executable, script, json.dumps(options(sim.url, guard={"unwatched": 600})), how]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "sent\n", process.stderr.read()
            sim.until(is_moving)
            yield process
        finally:
            process.kill()


def is_moving(truth):
    return any(truth["speeds"])


def stops_sent(sim):
    """The wall time of each zero velocity that has arrived after one that was not."""
    sent = velocities(sim)
    pairs = pairwise(sent)
    return [wall for (_, *before), (wall, *now) in pairs if any(before) and not any(now)]
