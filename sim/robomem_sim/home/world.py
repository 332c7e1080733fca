"""The home's true state, and how it changes with time."""

import math
from dataclasses import replace

import numpy as np

from robomem.errors import InputError
from robomem.geometry import vector
from robomem.robot import Drive, LookAt, Navigate
from robomem.world import TrueObject, World
from robomem_sim.home.body import Posture
from robomem_sim.home.layout import furnish
from robomem_sim.home.motion import Motion
from robomem_sim.home.obstacles import Obstacles
from robomem_sim.home.tabletops import move_one


class HomeWorld(World):
    """The scene, the clock and the robot's posture. It needs no OpenGL."""

    def __init__(self, seed: int, start: float) -> None:
        self._start = start
        self._motion: Motion | None = None
        self.reset(seed)

    def reset(self, seed: int) -> None:
        """Build the room for this seed, with the robot and the clock at their start."""
        if seed < 0:
            raise InputError(f"The seed is {seed}.", "Give a whole number, 0 or more.")
        self.halt()
        # Separate streams, so that how often the robot looks has no bearing on the resident.
        layout, self._resident, self.sensor_noise = np.random.default_rng(seed).spawn(3)
        self.scene = furnish(layout)
        self.posture = Posture(*self.scene.start)
        self.time = self._start
        self._obstacles = Obstacles(self.scene)

    def pass_time(self, seconds: float) -> None:
        """Stop the robot and let the clock run. A resident moves one object to other furniture."""
        if not 0 <= seconds < math.inf:
            raise InputError(f"{seconds} seconds cannot pass.", "Give a finite time, 0 or more.")
        self.halt()
        self.time += seconds
        self.scene = replace(self.scene, things=move_one(self._resident, self.scene.things))
        self._obstacles = Obstacles(self.scene)

    def truth(self) -> list[TrueObject]:
        return [
            TrueObject(
                thing.id,
                thing.label,
                position=vector(thing.bounds.mean(axis=0)),
                size=vector(thing.bounds[1] - thing.bounds[0]),
                on=thing.on,
            )
            for thing in self.scene.things
        ]

    def begin(self, command: Navigate | Drive | LookAt, timeout: float) -> Motion:
        """Set the robot moving. A command that is refused leaves the one before running."""
        motion = Motion(command, self.posture, timeout)
        self.halt()
        self._motion = motion
        return motion

    def halt(self) -> None:
        """Cancel the robot's command, if one is running."""
        if self._motion:
            self._motion.cancel()

    def step(self, seconds: float) -> None:
        """Advance the clock and the robot's command."""
        self.time += seconds
        if self._motion:
            self.posture = self._motion.advance(self.posture, seconds, self._obstacles)
