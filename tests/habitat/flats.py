"""A flat for the fake habitat_sim, in Habitat's frame: x is right, y up and z back."""

import json
import os
from pathlib import Path

from robomem.connection import connect
from robomem.robot import Interact, LookAt
from robot_contract import TIMEOUT_S, carry_out, finish

FAKE = Path(__file__).with_name("fake")
FLOOR = 0.3
START = {"position": (0.0, 0.0, FLOOR), "yaw": 0}


def bounds(x0, x1, y0, y1, z0, z1):
    """Heights are above the floor."""
    return [[x0, FLOOR + y0, z0], [x1, FLOOR + y1, z1]]


def body(template, size, x, height, z, **more):
    """Its origin is the middle of its bottom."""
    half = size[0] / 2, size[2] / 2
    box = [[-half[0], 0, -half[1]], [half[0], size[1], half[1]]]
    return {"template": template, "bounds": box, "translation": [x, FLOOR + height, z]} | more


STAGE = [
    {"bounds": bounds(-2, 3, -0.1, 0, -2.5, 1.5), "walkable": True, "id": 1, "name": "floor"},
    {"bounds": bounds(-2.1, 3.1, 2.5, 2.6, -2.6, 1.6), "walkable": True},  # a larger roof
    {"bounds": bounds(-2.1, -2, 0, 2.5, -2.5, 1.5), "id": 2, "name": "wall"},
    {"bounds": bounds(3, 3.1, 0, 2.5, -2.5, 1.5), "id": 3, "name": "void"},
    {"bounds": bounds(-2, 3, 0, 2.5, -2.6, -2.5), "id": 4},
    {"bounds": bounds(-2, 3, 0, 2.5, 1.5, 1.6)},
    {"bounds": bounds(-2, -1.4, 0, 0.9, -2, -0.5), "id": 5, "name": "kitchen_counter"},
]
OBJECTS = [
    body("frl_apartment_table_01", (0.6, 0.7, 1.2), 0, 0, -1.2, yaw=90),
    body("0a1b2c3d4e5f60718293a4b5", (0.5, 0.6, 0.8), 2.7, 0, -1, semantic_id=7),
    body("fridge", (0.6, 1.7, 0.6), 1.5, 0, -2.2, articulated=True),
    body("vase", (0.1, 0.2, 0.1), -1.8, 0.9, -1.8, motion_type="STATIC"),
    body("025_mug", (0.1, 0.12, 0.1), -0.3, 0.7, -1.05, semantic_id=8),
    body("025_mug", (0.1, 0.12, 0.1), 2.7, 0.6, -1, semantic_id=8),
    body("024_plate", (0.24, 0.03, 0.24), 0.4, 0.7, -1.1),
    body("013_apple", (0.08, 0.08, 0.08), 0.4, 0.73, -1.15),
]
REGIONS = [
    {"id": "0_0", "name": "kitchen", "bounds": bounds(-2, 1, 0, 2.5, -2.5, 1.5)},
    {
        "id": "den",
        "name": "familyroom/lounge",
        "bounds": bounds(1, 3, 0, 2.5, -2.5, 1.5),
        "loop": [(1, -2.5), (3, -2.5), (3, 1.5), (1, 1.5)],
    },
    {"id": "1_0", "name": "attic", "bounds": bounds(-2, 3, 2.6, 5, -2.5, 1.5)},
    {"id": "_9", "bounds": [[0, 0, 0], [0, 0, 0]]},
]
FURNISHED = {
    "stage": STAGE,
    "objects": OBJECTS,
    "regions": REGIONS,
    "categories": [(7, "chest_of_drawers"), (8, "mug")],
}
BARE = {"stage": STAGE}


def write(path, content):
    path.write_text(json.dumps(content))
    return str(path)


def options(folder, flat=FURNISHED, **more):
    """ROBOMEM_TEST_PYTHON names another interpreter for the worker, such as a Python 3.9."""
    return {
        "python": os.environ.get("ROBOMEM_TEST_PYTHON"),
        "python_path": [str(FAKE)],
        "scene": write(folder / "flat.glb", flat),
        "width": 96,
        "height": 72,
        **START,
    } | more


def robot_in(folder, flat=FURNISHED, **more):
    return connect("habitat", **options(folder, flat, **more))


def things(robot):
    return {thing.id: thing for thing in robot.world.truth()}


def interact(robot, verb, point):
    """Look at a point and apply a verb there. Gives the action, and the observation at its end."""
    carry_out(robot, LookAt(point))
    action = robot.send(Interact(verb, point), timeout=TIMEOUT_S)
    return action, finish(robot, action)
