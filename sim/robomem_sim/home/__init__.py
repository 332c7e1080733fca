"""The built-in home: seeded, furnished rooms with residents and a robot, drawn by MuJoCo."""

from typing import Any

from robomem_sim.home.rendering.opengl import import_mujoco
from robomem_sim.home.robot import HomeRobot
from robomem_sim.home.settings import HomeSettings

__all__ = ["HomeRobot", "HomeSettings", "connect"]


def connect(**options: Any) -> HomeRobot:
    """Build the home and its robot. The options are the fields of `HomeSettings`."""
    settings = HomeSettings(**options)
    import_mujoco()
    return HomeRobot(settings)
