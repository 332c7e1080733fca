"""Waypoints, keep-out zones, time limits, fixed cameras, and robots that only watch."""

import json
import math
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

import robomem
from robomem import InputError, RobotError
from robomem.geometry import planar_pose
from robomem.planning.occupancy import OccupancyConfig
from robomem.robot import Navigate, Outcome
from robomem.skills.motion import DrivingConfig, Pilot
from robomem.skills.zones import KeepOut, on_floor
from stage import DESK, MUG, ROOM, SETTINGS, Block, labelled, open_memory, show, tour
from stage_robot import Handy, Leashed, StageRobot, Tripod, Turtle, distance_to

RUG = Block("rug", (0, 1.0, 0), (1.6, 0.5, 0))
ZONE = [(-0.8, 0.75), (0.8, 0.75), (0.8, 1.25), (-0.8, 1.25)]
KEEN = {"questions.worth": 3000}
QUICK = {"sights.close_looks": False}


def nearest(robot, block):
    """Of the base's centre, anywhere between two of its observed places."""
    trail = np.array(robot.trail)
    return distance_to(block, np.linspace(trail[:-1], trail[1:], 10)).min()


def flags(settings):
    return [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]


def test_waypoints_behind_an_unseen_wall_are_reached_in_order_and_it_comes_back(tmp_path):
    wall = Block("sideboard", (-0.7, 0, 0), (4.6, 0.1, 2.0))
    robot, waypoints = StageRobot([wall], (-2, -1.5)), [(-2, 1.8), (0.5, 1.5)]
    robot.heading = 2.0
    with open_memory(tmp_path / "a.db", **QUICK) as memory:
        done = robomem.Agent(memory, robot).patrol(waypoints=waypoints, return_to_start=True)
    assert done.success and done.returned and robot.bumps == 0
    stops = [[*map(float, step[4:].split(",")[:2])] for step in done.steps[:2]]
    assert np.allclose(stops, waypoints, atol=0.25)
    assert math.dist(robot.xy, (-2, -1.5)) < 0.1 and robot.heading == pytest.approx(2.0)


def test_a_waypoint_beyond_the_walls_is_left_out_and_one_in_furniture_is_neared(tmp_path):
    robot = StageRobot(ROOM)
    with open_memory(tmp_path / "a.db", **QUICK) as memory:
        done = robomem.Agent(memory, robot).patrol(waypoints=[(0, 5000), (1.2, 0)])
    assert not done.success and done.stopped_because == "unreachable"
    assert done.steps[0] == "I find no way to (0, 5000)." and done.steps[1].startswith("At ")
    assert math.dist(robot.xy, (1.2, 0)) < 0.6 and robot.bumps == 0


def test_a_patrol_goes_round_a_zone_and_its_record_is_checked(tmp_path):
    robot = StageRobot(())
    with (
        open_memory(tmp_path / "a.db", **QUICK) as memory,
        robomem.record(robot, tmp_path / "a.mcap") as recorded,
    ):
        done = robomem.Agent(memory, recorded).patrol(
            waypoints=np.array([(0, 2.0)]), keep_out=[ZONE], max_seconds=500, return_to_start=True
        )
    assert done.success and max(xy[1] for xy in robot.trail) > 1.9
    assert nearest(robot, RUG) > robot.radius
    again = robomem.check(tmp_path / "a.mcap", overrides=SETTINGS)
    assert again.same and again.complete and again.decisions > 20


def test_questions_and_errands_keep_out_too(tmp_path):
    rug, zone = (
        Block("rug", (0, 0, 0), (0.4, 1, 0)),
        [(-0.2, -0.5), (0.2, -0.5), (0.2, 0.5), (-0.2, 0.5)],
    )
    robot = Handy(ROOM)
    robot.xy, robot.time = np.array([-0.7, 0.0]), 86400
    with open_memory(tmp_path / "a.db", **KEEN | {"driving.keep_out": [zone]}) as memory:
        show(memory, tour(ROOM))
        agent = robomem.Agent(memory, robot)
        assert agent.ask("Is there a cardboard box?").distance > 2
        assert agent.do("Put the mug on the sideboard").success
    assert nearest(robot, rug) > robot.radius


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"waypoints": [(0, -1), (0.5, 1)], "keep_out": [ZONE]}, InputError, r"\(0.5, 1\) is in"),
        ({"keep_out": [[(-1, -1), (1, -1), (0, 1)]]}, RobotError, "is in the keep-out zone"),
        ({"keep_out": [[ZONE[i] for i in (0, 2, 1, 3)]]}, InputError, "edges cross"),
        ({"keep_out": [ZONE[:2]]}, InputError, "at least 3"),
        ({"waypoints": [(math.nan, 0)]}, InputError, "waypoints"),
        ({"waypoints": (1, 2)}, InputError, "waypoints"),
        ({"max_seconds": 0}, InputError, "max_seconds"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_moves(memory, arguments, error, words):
    robot = StageRobot(ROOM)
    with pytest.raises(error, match=words):
        robomem.Agent(memory, robot).patrol(**arguments)
    assert robot.running is None


def test_no_goal_is_sent_across_a_zone_and_a_robot_that_strays_is_stopped():
    robot = StageRobot(())
    pilot = Pilot(robot, lambda *_, **__: None, DrivingConfig(keep_out=[ZONE]), OccupancyConfig())
    assert pilot.run(Navigate(planar_pose(0, 2, 0))) is Outcome.UNREACHABLE
    assert robot.running is None
    advance = robot._advance
    robot._advance = lambda command: advance(Navigate(planar_pose(0, 2, 0)))
    with pytest.raises(RobotError, match="keep-out filter"):
        pilot.run(Navigate(planar_pose(2, 0, 0)))
    assert robot.running.outcome is Outcome.CANCELLED and robot.xy[1] <= 0.75


def test_zones_may_be_concave_and_a_world_may_have_another_up():
    corners = [(0, 0), (3, 0), (3, 1), (1, 1), (1, 3), (0, 3)]
    for zone in (corners, corners[::-1]):
        distance = KeepOut([zone], (0, 0, 1)).distance
        assert [distance(np.array(p)) for p in ((0.5, 2), (2, 0.5), (2, 2), (-3, 7))] == [
            0,
            0,
            1,
            5,
        ]
    assert on_floor([(1, 9, 2)], (0, 1, 0)).tolist() == [[1, -2]]
    with pytest.raises(InputError, match="z is not up"):
        on_floor([(1, 2)], (0, 1, 0))


def test_the_time_limit_holds_in_mid_drive_and_the_way_back_is_extra(tmp_path):
    robot, timeouts = StageRobot((), (-2, 0)), []
    send = robot.send
    robot.send = lambda command, timeout: timeouts.append(timeout) or send(command, timeout=timeout)
    with open_memory(tmp_path / "a.db", **QUICK) as memory:
        agent = robomem.Agent(memory, robot)
        agent.patrol(waypoints=[(2, 0), (-2, 0)])
        timeouts.clear()
        done = agent.patrol(waypoints=[(2, 0)], max_seconds=4)
        assert (done.stopped_because, done.duration, done.success) == ("out_of_time", 4, False)
        assert -1.5 < robot.xy[0] < 0 and robot.running.outcome is Outcome.CANCELLED
        assert max(timeouts) <= 4
        start = robot.xy
        done = agent.patrol(waypoints=[(2, 0)], max_seconds=4, return_to_start=True)
    assert done.returned and done.distance > 1 and math.dist(robot.xy, start) < 0.1


def test_a_fixed_camera_explores_and_searches_by_turning_the_base(tmp_path):
    box = Block("cardboard box", (-1.8, 1.8, 0), (0.3, 0.3, 0.25))
    robot = Turtle([DESK, box])
    with open_memory(tmp_path / "a.db", **KEEN) as memory:
        agent = robomem.Agent(memory, robot)
        done = agent.patrol()
        assert done.success and done.area > 25 and robot.bumps == 0
        assert labelled(memory, box.label)
        robot.blocks[1], robot.time = box.at(-1.5, -1.9, 0), robot.time + 86400
        answer = robomem.Agent(memory, robot).ask("Where is the cardboard box?")
    assert math.dist(answer.objects[0].position[:2], (-1.5, -1.9)) < 0.2 and robot.bumps == 0


def test_a_fixed_camera_that_looks_sideways_is_aimed_all_the_same():
    robot = Turtle(())
    robot.pan = 1.0
    pilot = Pilot(robot, lambda *_, **__: None, DrivingConfig(), OccupancyConfig())
    assert pilot.look_at(np.array([0, 2, 0.2]))
    assert robot.heading + robot.pan == pytest.approx(math.pi / 2)


def test_floor_that_a_fixed_camera_cannot_see_is_trusted_only_as_far_as_it_is_told(tmp_path):
    for trusted, ending in ((0.3, "stuck"), (0.7, "finished")):
        robot = Turtle(())
        with open_memory(tmp_path / f"{ending}.db", **{"driving.blind_floor": trusted}) as memory:
            waypoints = [(2, 2)] if ending == "finished" else []
            done = robomem.Agent(memory, robot).patrol(waypoints=waypoints)
        assert done.stopped_because == ending
        assert ("driving.blind_floor" in done.steps[-1]) == (done.distance < 0.2) == (trusted < 0.5)


def test_a_robot_that_cannot_move_watches_answers_and_refuses_errands(tmp_path):
    robot = Tripod()
    with (
        open_memory(tmp_path / "a.db") as memory,
        robomem.record(robot, tmp_path / "a.mcap") as recorded,
    ):
        agent = robomem.Agent(memory, recorded)
        agent.watch(3)
        assert robot.time == 3 and labelled(memory, "mug")
        robot.blocks.remove(MUG)
        agent.watch(60, until=memory.changes)
        assert robot.time < 30 and memory.changes()[0].kind == "disappeared"
        answer = agent.ask("Where is the book?")
        assert answer.value == "on the desk" and not answer.steps
        with pytest.raises(RobotError, match="--allow-motion"):
            agent.do("Go to the desk")
        known = memory.objects()
    again = robomem.check(tmp_path / "a.mcap", overrides=SETTINGS)
    assert again.same and again.complete
    with open_memory(tmp_path / "b.db") as memory:
        robomem.replay(tmp_path / "a.mcap", memory)
        assert [(o.id, o.status) for o in memory.objects()] == [(o.id, o.status) for o in known]


def test_watching_without_a_pose_is_an_error_and_no_empty_memory(memory):
    robot = Tripod()
    robot.observe = lambda: robomem.Observation(robot.now(), {})
    with pytest.raises(RobotError, match="Nothing is remembered"):
        robomem.Agent(memory, robot).watch()


def test_allow_motion_goes_only_to_a_robot_that_asks_for_it():
    assert robomem.connect("stage_robot:Leashed", allow_motion=True).capabilities
    assert not robomem.connect("stage_robot:Tripod", allow_motion=True).capabilities
    assert not Leashed().capabilities


def test_one_file_holds_the_robot_and_its_patrol_and_only_the_flag_lets_it_move(
    tmp_path, robomem_cli
):
    patrol = {"waypoints": [[0, 2]], "max_seconds": 1, "return_to_start": False}
    settings = (
        SETTINGS | QUICK | {"patrol": patrol, "driving": {"keep_out": [[[*c] for c in ZONE]]}}
    )
    file = {"robot": "stage_robot:Leashed", "allow_motion": True, "settings": settings}
    (tmp_path / "robot.yaml").write_text(yaml.safe_dump(file))
    (tmp_path / "long.yaml").write_text("patrol: {max_seconds: 900}")
    command = "patrol", "--robot", "robot.yaml", "--json"

    run = robomem_cli(*command)
    assert run.returncode == 0 and "--allow-motion" in run.stderr
    assert json.loads(run.stdout).items() >= {"watched": True, "duration": 1}.items()
    more = "--allow-motion", "--config", "long.yaml", "--return", "--set", "robot.xy=[0.5, 0]"
    done = json.loads(robomem_cli(*command, *more).stdout)
    assert done["success"] and done["returned"] and "0.0, 2.0" in done["steps"][0]
    assert done["distance"] > 5  # round the zone
    run = robomem_cli(*command, "--allow-motion", "--waypoint=-2,2", "--keep-out=-3,1 -1, 2 -3,3")
    assert run.returncode == 2 and "(-2, 2) is in" in run.stderr


@pytest.mark.parametrize(
    ("number", "moves", "status"), [(signal.SIGINT, False, 0), (signal.SIGTERM, True, 130)]
)
def test_a_signal_closes_the_robot_and_leaves_the_memory_whole(tmp_path, number, moves, status):
    command = [sys.executable, "-m", "robomem", "patrol", "--robot", "stage_robot:Leashed"]
    with subprocess.Popen(
        [*command, *flags(SETTINGS), "--set=robot.talks=true", *["--allow-motion"] * moves],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parent)},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert "at 8.0\n" in iter(process.stderr.readline, "")
            process.send_signal(number)
            rest = process.stderr.read()
            assert process.wait(60) == status
        finally:
            process.kill()
    assert "closed" in rest and "Traceback" not in rest
    with open_memory(tmp_path / "memory.db") as memory:
        assert memory.store.value("PRAGMA integrity_check") == "ok" and labelled(memory, "desk")


def test_commands_of_other_packages_are_listed_and_a_broken_one_breaks_no_other(
    tmp_path, robomem_cli
):
    (info := tmp_path / "extra-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1\n")
    entries = "wave = extra:wave", "limp = absent:limp", "find = extra:wave"
    (info / "entry_points.txt").write_text("\n".join(["[robomem.commands]", *entries]))
    (tmp_path / "extra.py").write_text("def wave(times: int = 1):\n    print('hi' * times)\n")
    assert robomem_cli("wave", "--times=2", PYTHONPATH=str(tmp_path)).stdout == "hihi\n"
    listed = robomem_cli("--help", PYTHONPATH=str(tmp_path)).stdout
    assert "wave" in listed and "limp" in listed and "Find the objects" in listed
    run = robomem_cli("limp", "--far", PYTHONPATH=str(tmp_path))
    assert run.returncode == 2 and "absent" in run.stderr and "Traceback" not in run.stderr


def test_no_registered_command_makes_help_import_anything_heavy():
    code = (
        "import sys; from robomem import cli; cli.plugins.add_commands(cli.app, None);"
        "print(*{'numpy', 'pydantic', 'torch', 'roslibpy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
