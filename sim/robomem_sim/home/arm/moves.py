"""The expert's arm motions: out to a pose, and back in, over whatever is between."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import TypeVar

from robomem.geometry import Array
from robomem_sim.home.arm.joints import STOWED
from robomem_sim.home.arm.kinematics import Links
from robomem_sim.home.arm.path import NoWay, Path

APPROACH_M = 0.08  # the slow, straight end of a reach
SPARE_OPENINGS_M = (0.03, 0.012)  # how much wider than a thing the fingers open round it
DETOURS_M = (0.0, 0.12, 0.28)  # heights above the goal at which to cross the furniture
FRONT_M = 0.32  # ahead of the base's centre, where the gripper has room to point anywhere
RAISED_M = (0.24, 0.97)  # the heights that the gripper has with its boom in
CARRIED_M = (0.14, 0.22, FRONT_M)

_Option = TypeVar("_Option")


@cache
def stowed_pose() -> Array:
    """The stowed gripper's `base_from_gripper`."""
    return Links().base_from("gripper", STOWED)


def first_way(options: Iterable[_Option], attempt: Callable[[_Option], Path]) -> Path:
    """The path of the first option that has one."""
    for option in options:
        try:
            return attempt(option)
        except NoWay:
            continue
    raise NoWay("no option has room")


def raised(pose: Array, metres: float) -> Array:
    moved = pose.copy()
    moved[2, 3] += metres
    return moved


def backed(pose: Array, metres: float) -> Array:
    """Drawn back along the fingers."""
    moved = pose.copy()
    moved[:3, 3] -= metres * pose[:3, 2]
    return moved


def reach_out(path: Path, goal: Array, opening: float) -> Path:
    """From over the base: up the mast, out in front, across, and down."""

    def over(detour: float) -> Path:
        above = raised(goal, detour)
        out = path.move(_beside_mast(above)).move(_drawn_in(above, FRONT_M), opening)
        return out.move(above).move(goal)

    return first_way(DETOURS_M, over)


def stow(path: Path) -> Path:
    """The reverse of `reach_out`, with an empty gripper."""

    def over(detour: float) -> Path:
        above = raised(path.pose, detour)
        back = path.move(above).move(_drawn_in(above, FRONT_M))
        return back.move(_beside_mast(above), 0.0).move(stowed_pose())

    return first_way(DETOURS_M, over)


def draw_in(path: Path) -> Path:
    """Bring a held thing as near to the mast as it goes, without tipping it."""

    def over(option: tuple[float, float]) -> Path:
        ahead, detour = option
        above = raised(path.pose, detour)
        goal = _drawn_in(above, ahead)
        path.jump(goal)
        return path.move(above).move(goal)

    return first_way(((ahead, detour) for ahead in CARRIED_M for detour in DETOURS_M), over)


def cross(path: Path, goal: Array) -> Path:
    """Carry a held thing to a pose: up, across, and down."""

    def over(detour: float) -> Path:
        height = max(path.pose[2, 3], goal[2, 3] + detour)
        start, end = (raised(pose, height - pose[2, 3]) for pose in (path.pose, goal))
        return path.move(start).move(end).move(goal)

    return first_way(DETOURS_M, over)


def _drawn_in(pose: Array, ahead: float) -> Array:
    moved = pose.copy()
    moved[:3, 3] = ahead, stowed_pose()[1, 3], max(pose[2, 3], RAISED_M[0])
    return moved


def _beside_mast(pose: Array) -> Array:
    moved = stowed_pose().copy()
    moved[2, 3] = min(max(pose[2, 3], RAISED_M[0]), RAISED_M[1])
    return moved
