"""Draws a home from above, over four views from the robot's head.

python benchmarks/home_picture.py docs/images/home.jpg [SEED]
"""

import math
import sys

import cv2
import numpy as np

from robomem.geometry import Array, rigid
from robomem_sim.home.body import Posture
from robomem_sim.home.rendering.compiler import FAR_M
from robomem_sim.home.rendering.renderer import Renderer
from robomem_sim.home.settings import HomeSettings
from robomem_sim.home.world import HomeWorld

SIZE = 1600, 1200  # drawn large and shrunk, for smooth edges
PLAN = 1200, 900
ABOVE_M = 17.0
EVENING_S = 11 * 3600
SUBJECTS = ("sofa", "kitchen counter", "bed", "desk")


def from_above(renderer: Renderer, world: HomeWorld) -> Array:
    """Ceilings face down, so they are not drawn from up here."""
    x, y, height = np.ptp(world.scene.shell.vertices, axis=0)
    down = np.diag([1.0, -1, -1]) if x > y else np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1.0]])
    half = 0.52 * max(max(x, y) * SIZE[1] / SIZE[0], min(x, y))
    fov_deg = 2 * math.degrees(math.atan2(half, ABOVE_M - height))
    color, depth = renderer.render(world.scene, rigid(down, (0, 0, ABOVE_M)), fov_deg=fov_deg)
    color[depth > 0.9 * FAR_M] = 255
    return color


def view_of(renderer: Renderer, world: HomeWorld, label: str) -> Array:
    """From the floor in front of a thing, a little to the side nearer the room's middle."""
    thing = next(thing for thing in world.scene.things if thing.label == label)
    room = next(room for room in world.scene.rooms if room.name == thing.room)
    sides = [(thing.world_from_model @ (x, -2.5, 0, 1))[:2] for x in (-1, 1)]
    wish = min(sides, key=lambda side: math.dist(side, room.bounds.mean(axis=0)))
    floor = world.reachable_floor()
    x, y = floor[np.linalg.norm(floor - wish, axis=1).argmin()]
    yaw = math.atan2(thing.truth.position[1] - y, thing.truth.position[0] - x)
    return renderer.render(world.scene, Posture(x, y, yaw, tilt=-0.22).world_from_camera)[0]


def main(path: str, seed: str = "7") -> None:
    world, renderer = HomeWorld(HomeSettings(seed=int(seed), rooms=6)), Renderer(*SIZE)
    world.pass_time(EVENING_S)
    small = PLAN[0] // len(SUBJECTS), PLAN[1] // len(SUBJECTS)
    views = [view_of(renderer, world, label) for label in SUBJECTS]
    picture = np.vstack(
        [
            cv2.resize(from_above(renderer, world), PLAN, interpolation=cv2.INTER_AREA),
            np.hstack([cv2.resize(view, small, interpolation=cv2.INTER_AREA) for view in views]),
        ]
    )
    cv2.imwrite(path, picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 82])


if __name__ == "__main__":
    main(*sys.argv[1:])
