"""The head's controller."""

from dataclasses import replace

import numpy as np

from robomem_sim.home.world import HomeWorld
from robomem_sim.on_ros.graph import Status
from robomem_sim.on_ros.trajectory import TrajectoryController

HEAD_JOINTS = ("head_pan", "head_tilt")


class HeadController(TrajectoryController):
    """Nothing can touch the head, so it is always where it is told to be."""

    def __init__(self, world: HomeWorld) -> None:
        super().__init__(world, "head_controller", HEAD_JOINTS)

    def step(self, seconds: float) -> None:
        if self._task is None:
            return
        posture = self._world.posture
        pan, tilt = self._task.advance(np.array([posture.pan, posture.tilt]), seconds).tolist()
        self._world.posture = replace(posture, pan=pan, tilt=tilt)
        if self._task.finished:
            self._end(Status.SUCCEEDED)
