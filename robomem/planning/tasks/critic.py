"""The critic: what must hold before a step and after it, by what the robot has just seen."""

import cv2
import numpy as np

from robomem.geometry import Array
from robomem.memory.graph import gap
from robomem.memory.objects import Object
from robomem.perception.view import View
from robomem.planning.recall.answer import called
from robomem.planning.recall.relations import relates
from robomem.planning.recall.scene import Scene
from robomem.planning.tasks.config import ArmConfig
from robomem.planning.tasks.steps import Step
from robomem.robot import Outcome

_STATES = {  # that each verb brings about
    "open": ("open", True, "open"),
    "close": ("open", False, "closed"),
    "switch on": ("on", True, "on"),
    "switch off": ("on", False, "off"),
}
_WIDER = 0.03  # metres by which a remembered shape may be too wide
_BESIDE = 0.15  # metres between two small things, within which one is next to the other
_ASTRAY = 0.06  # metres from its spot, or its level, at which a thing may have come to rest
_RAISED = 0.012  # metres above a surface from which depth has met a thing
_ENOUGH = 6  # points of a view


class Setback(Exception):
    """A step cannot go on. Its text is a clause that says why.

    Attributes:
        final: Whether no new plan can help.
        by_chance: Whether the world has changed, so that it teaches nothing of how to do the step.
    """

    def __init__(self, reason: str, *, final: bool = False, by_chance: bool = False) -> None:
        super().__init__(reason)
        self.final, self.by_chance = final, by_chance


class Unseen(Setback):
    """A look has not shown a thing, nor that it has gone."""


def refused(deed: str, outcome: Outcome, reason: str | None) -> Setback:
    """For a verb that the robot did not carry out."""
    why = reason or f"the robot reports {outcome.value.replace('_', ' ')}"
    return Setback(f"I could not {deed}: {why}")


def out_of_grasp(scene: Scene, thing: Object, arm: ArmConfig) -> str | None:
    """Why the gripper cannot take a thing, by its remembered shape."""
    width = min(cv2.minAreaRect(scene.points(thing)[:, :2].astype(np.float32))[1])
    if width > arm.opening + _WIDER:
        return (
            f"{called(thing)} is {width * 100:.0f} cm across, and the gripper opens "
            f"{arm.opening * 100:.0f} cm"
        )
    return None


def check_height(thing: Object, above_floor: float, arm: ArmConfig) -> None:
    if not arm.heights[0] <= above_floor <= arm.heights[1]:
        where = "low" if above_floor < arm.heights[0] else "high"
        raise Setback(f"{called(thing)} is too {where} for the arm", final=True)


def check_seen(scene: Scene, was: Object, since: float) -> Object:
    """That a look has just shown a thing where it was. Gives it as it is now."""
    thing = scene.memory.get(was.id)
    if thing is None or thing.status == "missing" or gap(thing, was) > 0:
        raise Setback(f"{called(was)} is no longer {scene.place(was)}", by_chance=True)
    if thing.last_seen.timestamp() < since:
        raise Unseen(f"I cannot see {called(was)} from here")
    return thing


def check_taken(scene: Scene, was: Object, holding: bool, since: float) -> None:
    if not holding:
        raise Setback(f"I failed to grasp {called(was)}")
    thing = scene.memory.get(was.id)
    stands = thing and thing.status == "present" and not thing.state.get("held")
    if thing and stands and thing.last_seen.timestamp() >= since:
        raise Setback(f"I hold something, but {called(was)} is still {scene.place(thing)}")


def check_set_down(thing: Object, holding: bool, view: View, spot: Array) -> None:
    """By depth, since a look that fails to outline a thing does not show that it is not there."""
    if holding:
        raise Setback(f"I did not manage to let go of {called(thing)}")
    off = view.points_in(view.valid) - spot
    risen = (off[:, 2] > _RAISED) & (off[:, 2] < max(thing.size))
    if np.count_nonzero(risen & (np.hypot(off[:, 0], off[:, 1]) < _ASTRAY)) < _ENOUGH:
        raise Setback(f"I do not see {called(thing)} where I set it down")


def check_state(scene: Scene, was: Object, step: Step) -> None:
    """A state that no look has read is taken on the robot's word."""
    if step.verb not in _STATES:
        return
    thing, (state, wanted, word) = scene.memory.get(was.id) or was, _STATES[step.verb]
    if thing.state.get(state, wanted) != wanted:
        raise Setback(f"{called(thing)} does not look {word}")


def is_there(scene: Scene, thing: Object, relation: str, target: Object) -> bool:
    """Whether a thing is on, in or near another already."""
    up = scene.memory.up
    assert up, "it holds objects"
    if thing.status == "missing" or thing.state.get("held"):
        return False
    if relation != "near":
        return relates(thing, "on" if relation == "on" else "in", [target], up)
    if scene.memory.vocabulary[target.label].role != "thing":
        return relates(thing, "near", [target], up)
    level = abs(scene.box(thing)[0][2] - scene.box(target)[0][2]) < _ASTRAY
    return level and thing.id != target.id and gap(thing, target) < _BESIDE
