"""Moving the robot while its frames go into memory."""

from collections.abc import Callable

import numpy as np

from robomem.errors import RobotError
from robomem.geometry import Array, invert, level_from_world, planar_pose, transform, vector
from robomem.robot import Command, LookAt, Navigate, Observation, Outcome, Robot, require


class Pilot:
    """Commands in the level frame. `remember(observation, closely)` is given all that is sensed.

    Call `sense` once before anything else, so that the pilot knows where it is.
    """

    def __init__(
        self, robot: Robot, remember: Callable[[Observation, bool], None], timeout: float
    ) -> None:
        require(robot, Navigate, LookAt)
        self.robot, self._remember, self._timeout = robot, remember, timeout
        self.level_from_world = level_from_world(robot.up)

    def sense(self, *, closely: bool = False) -> None:
        observation = self.robot.observe()
        if observation.world_from_base is None:
            raise RobotError(
                f"The robot '{self.robot.name}' does not know where its base is.",
                "Start its localisation, or ask without a robot.",
            )
        self.level_from_base: Array = self.level_from_world @ observation.world_from_base
        self._remember(observation, closely)

    @property
    def position(self) -> Array:
        return self.level_from_base[:3, 3]

    @property
    def heading(self) -> float:
        return float(np.arctan2(self.level_from_base[1, 0], self.level_from_base[0, 0]))

    def go(self, xy: Array, heading: float) -> bool:
        pose = planar_pose(xy[0], xy[1], heading)
        pose[2, 3] = self.position[2]
        return self._run(Navigate(invert(self.level_from_world) @ pose))

    def look_at(self, point: Array) -> bool:
        return self._run(LookAt(vector(transform(invert(self.level_from_world), point))))

    def ahead(self, distance: float, height: float) -> Array:
        """The point this far in front of the base and this high above the floor."""
        return transform(self.level_from_base, np.array([distance, 0, height]))

    def _run(self, command: Command) -> bool:
        action = self.robot.send(command, timeout=self._timeout)
        try:
            while action.outcome is None:
                self.sense()
        finally:
            action.cancel()  # an error or Ctrl-C must not leave the robot moving
        return action.outcome is Outcome.DONE
