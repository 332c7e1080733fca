"""Maps, routes and patrols from the robot's own depth."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

import robomem
from robomem.planning.occupancy import OccupancyConfig
from robomem.planning.routes import Routes
from robomem.planning.sights import SightConfig
from robomem.robot import LookAt, Outcome
from robomem.skills.motion import DrivingConfig, Pilot
from robomem.skills.patrol import Patrol
from stage import BOOK, DESK, MUG, ROOM, SIDEBOARD, Block, labelled
from stage_robot import StageRobot, distance_to

CRATE = Block("cardboard box", (0, 0, 0), (0.4, 0.6, 0.5))
SOUTH, NORTH = (0.0, -2.0), np.array([0.0, 2.0])


def explored(robot):
    pilot = Pilot(robot, lambda frame, attention: None, DrivingConfig(), OccupancyConfig())
    assert Patrol(pilot, SightConfig(close_looks=False)).run().success
    return pilot


@pytest.fixture
def pilot():
    """It knows the room, and stands at its south end."""
    pilot = explored(StageRobot(ROOM))
    assert pilot.travel(np.array(SOUTH))
    pilot.robot.trail.clear()
    return pilot


@pytest.mark.parametrize("seed", range(3))
def test_the_map_and_every_route_agree_with_the_true_blocks(seed):
    random = np.random.default_rng(seed)
    spots = [xy for xy in random.uniform(-2.4, 2.4, (6, 2)) if np.linalg.norm(xy) > 1]
    blocks = [replace(CRATE, base=(*xy, 0), size=random.uniform(0.2, 0.9, 3)) for xy in spots]
    robot = StageRobot(blocks)
    pilot = explored(robot)

    def room(xy):
        return np.min([3 - np.abs(xy).max(axis=-1), *(distance_to(b, xy) for b in blocks)], axis=0)

    points = random.uniform(-3.3, 3.3, (3000, 2))
    free = pilot.occupancy.open_floor()[pilot.occupancy.cells(points)]
    assert free[room(points) > 0.4].mean() > 0.97
    two_cells = np.array([(0.1, 0), (-0.1, 0), (0, 0.1), (0, -0.1)])
    solid = (room(points + two_cells[:, None]) <= 0).all(axis=0)
    assert free[solid].mean() < 0.01
    routes = pilot.routes()
    for goal in random.permutation(routes.places)[:20]:
        corners = np.vstack([pilot.position, routes.to(goal)])
        assert room(np.linspace(corners[:-1], corners[1:], 50)).min() > robot.radius
    assert robot.bumps == 0


def test_it_goes_round_what_was_put_in_its_way(pilot):
    pilot.robot.blocks.append(CRATE)
    assert pilot.travel(NORTH)
    assert np.linalg.norm(pilot.position - NORTH) < 0.2
    assert pilot.robot.bumps == 0


def test_it_goes_round_what_it_can_only_feel(pilot):
    pilot.robot.glass.append(replace(CRATE, size=(0.2, 0.2, 1)))
    assert pilot.travel(NORTH)
    assert pilot.robot.bumps > 0


def test_it_gives_up_when_every_way_is_shut_and_goes_once_one_opens(pilot):
    pilot.robot.blocks.append(replace(CRATE, size=(6, 0.2, 0.5)))
    assert not pilot.travel(NORTH)
    assert pilot.robot.bumps == 0
    assert pilot.travel(np.array([0, -1.4]))
    pilot.robot.blocks.pop()
    for x in (-1, 0, 1):
        pilot.look_at(np.array([x, 0, 0.2]))
    assert pilot.travel(NORTH)


def test_it_gets_out_of_a_tight_spot_by_a_leg_that_grazes_a_tighter_cell(pilot):
    grid, random = pilot.occupancy, np.random.default_rng(0)
    room = grid.distance_from(grid.blocked)

    def grazes(start):
        if not (0.24 < room[grid.cells(start)] < 0.28 and grid.open_floor()[grid.cells(start)]):
            return False
        route = Routes(grid, start, 0.28).to(NORTH)
        leg = room[grid.cells(np.linspace(start, start if route is None else route[0], 100))]
        return leg.min() < min(0.256, leg[0] - 0.01)

    starts = [*islice(filter(grazes, random.uniform(-2.5, 2.5, (20000, 2))), 4)]
    assert len(starts) == 4
    for start in starts:
        pilot.robot.xy = start
        pilot.sense()
        assert pilot.travel(NORTH)
    assert pilot.robot.bumps == 0


def test_a_patrol_whose_wheels_stop_turning_is_no_success(pilot, monkeypatch):
    advance = pilot.robot._advance
    monkeypatch.setattr(
        pilot.robot,
        "_advance",
        lambda c: advance(c) if isinstance(c, LookAt) else Outcome.TIMED_OUT,
    )
    assert not Patrol(pilot, SightConfig()).run().success


def test_a_patrol_finds_what_cannot_be_seen_from_its_start(memory):
    screen = Block("wall", (0.6, 0, 0), (0.1, 2.4, 2.6))
    robot = StageRobot([*ROOM, screen], xy=(-0.3, 0))
    result = robomem.Agent(memory, robot).patrol()
    assert result.success
    assert result.distance == pytest.approx(
        np.linalg.norm(np.diff(robot.trail, axis=0), axis=1).sum(), abs=0.01
    )
    for block in (MUG, BOOK):
        (found,) = labelled(memory, block.label)
        assert found.position == pytest.approx(block.centre, abs=0.06)


@pytest.mark.parametrize(("degrees", "least", "most"), [(0, 0, 10), (35, 30, 180)])
def test_a_thing_is_looked_at_from_two_sides(degrees, least, most):
    bearings = []

    def remember(frame, attention):
        if attention == "close":
            bearings.append(complex(*(frame.world_from_camera[:2, 3] - BOOK.centre[:2])))

    pilot = Pilot(StageRobot((DESK, BOOK)), remember, DrivingConfig(), OccupancyConfig())
    Patrol(pilot, SightConfig(second_look_degrees=degrees)).run()
    assert least <= np.ptp(np.angle(np.divide(bearings, bearings[0]), deg=True)) <= most


def test_a_second_patrol_starts_from_the_stored_map_and_notices_a_move(memory):
    robot = StageRobot(ROOM)
    robomem.Agent(memory, robot).patrol()
    (mug,) = labelled(memory, "mug")
    robot.blocks, robot.time = [DESK, SIDEBOARD, BOOK, MUG.at(-1.4, 0.1, 0.6)], 3600
    assert robomem.Agent(memory, robot).patrol().success
    assert [(thing.id, thing.on.label) for thing in labelled(memory, "mug")] == [
        (mug.id, "sideboard")
    ]


def test_a_patrol_that_runs_out_of_time_says_so(memory):
    assert not robomem.Agent(memory, StageRobot(ROOM)).patrol(max_seconds=1).success


def test_a_robot_that_cannot_drive_is_refused_before_it_moves(memory):
    robot = StageRobot(ROOM)
    robot.capabilities = frozenset({LookAt})
    with pytest.raises(robomem.RobotError, match="Navigate"):
        robomem.Agent(memory, robot).patrol()
    assert robot.running is None


def test_an_error_on_the_way_stops_the_robot(pilot):
    pilot.robot.blocks = None
    with pytest.raises(TypeError):
        pilot.travel(NORTH)
    assert pilot.robot.running.outcome is not None
