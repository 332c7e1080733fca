"""The worker's process: what it needs, how it starts, and how it ends."""

import ast
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from flats import BARE, FAKE, FURNISHED, options, robot_in, write

from robomem.errors import InputError, RobotError, SetupError
from robomem_sim.habitat import HabitatSettings, worker
from robomem_sim.habitat.link import Link

pytestmark = pytest.mark.habitat

INSTALL = "habitat-sim withbullet headless -c conda-forge -c aihabitat"


def workers(parent=None):
    children = psutil.Process(parent).children()
    return [c for c in children if c.status() == "zombie" or worker.__file__ in c.cmdline()]


@pytest.fixture(autouse=True)
def nothing_is_left_behind():
    before, files = set(workers()), psutil.Process().num_fds()
    yield
    assert set(workers()) <= before
    assert psutil.Process().num_fds() <= files


def test_the_worker_is_for_python_3_9_with_only_numpy_and_habitat():
    tree = ast.parse(Path(worker.__file__).read_text(), feature_version=(3, 9))
    nodes = list(ast.walk(tree))
    imported = {name.name for node in nodes if isinstance(node, ast.Import) for name in node.names}
    imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert imported - sys.stdlib_module_names == {"numpy", "habitat_sim", "magnum"}
    assert "__future__" in imported  # for "X | None" in annotations


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"python": "no/such/python"}, "no Python interpreter at no/such/python"),
        ({"python": "false"}, "did not get as far as habitat_sim"),
        ({"python_path": []}, "cannot import habitat_sim: ModuleNotFoundError"),
    ],
)
def test_a_missing_install_gives_the_install_line(tmp_path, monkeypatch, given, cause):
    monkeypatch.setenv("PYTHONPATH", str(FAKE))  # which must not reach the worker
    with pytest.raises(SetupError, match=cause) as raised:
        robot_in(tmp_path, **given)
    assert INSTALL in raised.value.fix


@pytest.mark.parametrize(("build", "cause"), [("old", "0.3.3 or later"), ("no-bullet", "Bullet")])
def test_a_build_that_will_not_do_gives_the_install_line(tmp_path, monkeypatch, build, cause):
    monkeypatch.setenv("FAKE_HABITAT_BUILD", build)
    with pytest.raises(SetupError, match=cause) as raised:
        robot_in(tmp_path)
    assert INSTALL in raised.value.fix


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"scene": None}, "has no scene"),
        ({"scene": "absent.glb"}, "no scene file .*absent.glb"),
        ({"scene": "junk"}, "cannot load .*junk"),
        ({"dataset": "absent.json"}, "no data set file"),
        ({"dataset": "empty.object_config.json", "scene": "apt_9"}, "cannot load 'apt_9'"),
        ({"navmesh": "absent.navmesh"}, "no navmesh file"),
        ({"navmesh": "junk"}, "cannot read the navmesh"),
        ({"scene": "cliff.glb"}, "no floor for a robot of radius 0.2 m"),
        ({"objects": [{"config": "absent.object_config.json"}]}, "no object config file"),
        ({"objects": [{"config": "junk"}]}, "cannot make an object"),
        ({"objects": [{"config": "empty.object_config.json"}]}, "cannot make an object"),
        ({"position": (40, 0, 0)}, "cannot stand at"),
        ({"hfov": 180}, "hfov cannot be 180"),
    ],
)
def test_bad_options_are_refused(tmp_path, monkeypatch, given, cause):
    monkeypatch.chdir(tmp_path)
    Path("junk").write_text("junk")
    write(Path("empty.object_config.json"), {})
    write(Path("cliff.glb"), {"stage": BARE["stage"][2:]})
    with pytest.raises(InputError, match=cause):
        robot_in(tmp_path, **given)


def test_no_opengl_context(tmp_path):
    with pytest.raises(RobotError, match=r"(?s)status 1.*windowless context.*headless"):
        robot_in(tmp_path, gpu=3)


def test_a_dead_worker_is_reported_at_once_with_its_log(tmp_path):
    with robot_in(tmp_path, timeout=100) as robot:
        robot.observe()
        robot.world.engine.link.process.kill()
        start = time.monotonic()
        for _ in range(2):
            with pytest.raises(RobotError, match=r"(?s)signal 9.*\[Sensor\] drawing"):
                robot.observe()
        assert time.monotonic() - start < 5


def test_a_hung_worker_is_ended_at_the_timeout(tmp_path):
    with robot_in(tmp_path, FURNISHED | {"fault": "hang"}, timeout=2) as robot:
        start = time.monotonic()
        with pytest.raises(RobotError, match=r"(?s)no answer in 2 s.*\[Sensor\] drawing"):
            robot.observe()
        assert 2 <= time.monotonic() - start < 10
        assert robot.world.engine.link.process.returncode == -signal.SIGKILL


def test_a_worker_that_does_not_read_cannot_block_a_long_request():
    link = Link(HabitatSettings(timeout=0.3))
    link.process.send_signal(signal.SIGSTOP)
    with pytest.raises(RobotError, match="no answer"):
        link.call("snap", point=[0.0] * 100_000)


def test_an_exception_in_habitat_is_passed_on(tmp_path):
    with robot_in(tmp_path, FURNISHED | {"fault": "raise"}) as robot:
        with pytest.raises(RobotError, match="'see': RuntimeError: the framebuffer is incomplete"):
            robot.observe()
        assert robot.world.engine.advance(0.1)


def test_after_ctrl_c_the_next_call_gets_its_own_reply(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with robot_in(tmp_path) as robot:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(os, "read", interrupt)
            robot.observe()
        assert robot.world.engine.advance(0.1)
        assert robot.observe().world_from_base[0, 3] == pytest.approx(0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere SIGIO does not end a process")
def test_a_worker_stuck_in_native_code_dies_with_its_parent(tmp_path):
    script = """if True:
        import json, os, sys, threading, time
        from robomem_sim.habitat import connect

        robot = connect(**json.loads(sys.argv[1]))
        link = robot.world.engine.link
        threading.Thread(target=robot.observe, daemon=True).start()
        while "drawing" not in link.tail():
            time.sleep(0.01)
        print(link.process.pid, flush=True)
        time.sleep(60)
    """
    given = json.dumps(options(tmp_path, FURNISHED | {"fault": "hang"}))
    with subprocess.Popen([sys.executable, "-c", script, given], stdout=subprocess.PIPE) as parent:
        orphan = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 5
    while alive(orphan) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not alive(orphan)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
