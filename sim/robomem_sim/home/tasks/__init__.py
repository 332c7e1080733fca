"""Manipulation tasks in the home: how each is set up, demonstrated and judged."""

from robomem_sim.home.robot import HomeRobot
from robomem_sim.home.settings import Camera
from robomem_sim.home.tasks.puzzles import PutBack, ShellGame, TouchInOrder
from robomem_sim.home.tasks.skills import Pick, Place, Reach
from robomem_sim.home.tasks.trial import Trial

TASKS: dict[str, type[Trial]] = {
    "pick": Pick,
    "place": Place,
    "shell_game": ShellGame,
    "put_back": PutBack,
    "sequence": TouchInOrder,
    "reach": Reach,
}
PUZZLES = ("shell_game", "put_back", "sequence")
DELAY_S = 5.0  # the longest that is demonstrated, from what is shown to the instruction
CAMERAS: tuple[Camera, ...] = ("head", "wrist")


def open_cameras(robot: HomeRobot) -> None:
    """As the shipped head uses them: small pictures, at every fourth step."""
    robot.set_cameras(CAMERAS, 160, 120, every=4)
