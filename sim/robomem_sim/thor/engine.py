"""THOR's default agent, a capsule with a tilting camera, as an `Engine`."""

import math
from functools import lru_cache, partial
from typing import Any

import numpy as np

from robomem.geometry import Array
from robomem.world import TrueObject, TrueRoom
from robomem_sim.engines.engine import FLOOR_CELL_M, Engine, Sight
from robomem_sim.strokes import Stance
from robomem_sim.thor import conventions
from robomem_sim.thor.conventions import Record, point_of, unity_angles, unity_point
from robomem_sim.thor.houses import read_house
from robomem_sim.thor.settings import ThorSettings
from robomem_sim.thor.truth import TOPS, Truth, wholes_of
from robomem_sim.thor.unity import Unity
from robomem_sim.thor.verbs import VERBS, Verbs

_CENTRE_M = 0.901  # of the agent, above the floor
_TOUCH_M = 0.02  # within which a blocked move gets to its obstacle
_START_TILT_RAD = math.radians(-30)
_SWITCHES = {"open": ("CloseObject", "OpenObject"), "on": ("ToggleObjectOff", "ToggleObjectOn")}


class ThorEngine(Engine):
    def __init__(self, settings: ThorSettings) -> None:
        self.name, self.radius, self.verbs = "thor", 0.2, VERBS
        self.tilts = math.radians(-60), math.radians(30)
        self._scene_of = lru_cache(1)(partial(_scene_of, settings))
        self._scene_of(settings.seed)  # a bad file is refused before Unity starts
        scenes = () if settings.house else settings.scene
        self._names = (scenes,) if isinstance(scenes, str) else scenes
        self._unity = Unity(settings)
        self._verbs = Verbs(self._unity, self.sense, settings)

    def load(self, seed: int) -> None:
        self._unity.require_scenes(self._names)
        self._unity.reset(scene := self._scene_of(seed))
        if isinstance(scene, dict):  # building a house leaves the agent outside it
            start = scene["metadata"]["agent"]
            pose = {name: start[name] for name in ("position", "rotation", "horizon")}
            self._unity.do("TeleportFull", **pose, standing=True)
        self._unity.do("DisableTemperatureDecay")  # or what is heated cools on the way
        self.aim(self.stance().yaw, _START_TILT_RAD)
        self._truth = Truth(self._objects, scene)

    def stance(self) -> Stance:
        return conventions.stance_of(self._metadata["agent"])

    def floor_height(self) -> float:
        return float(self._metadata["agent"]["position"]["y"] - _CENTRE_M)

    def aim(self, yaw: float, tilt: float) -> None:
        """By a teleport, since LookUp and LookDown take only tenths of a degree."""
        here = self.stance()
        self.teleport(Stance(here.x, here.y, yaw, tilt=tilt))

    def advance(self, metres: float) -> bool:
        """THOR moves all the way or not at all. Forcing only lets the load pass through things."""
        action, stride = "MoveAhead" if metres > 0 else "MoveBack", abs(metres)
        if not self._unity.attempt(action, moveMagnitude=stride, forceAction=True):
            return True
        while stride > _TOUCH_M:
            stride /= 2
            self._unity.attempt(action, moveMagnitude=stride, forceAction=True)
        return False

    def sense(self) -> Sight:
        event = self._unity.event
        return Sight(
            np.ascontiguousarray(event.frame[..., :3]),
            np.ascontiguousarray(event.depth_frame, np.float32),
            conventions.intrinsics_of(event.metadata),
            conventions.world_from_camera(event.metadata),
            point_of(event.metadata["heldObjectPose"]["position"]),
            bool(event.metadata["inventoryObjects"]),
        )

    def act(self, verb: str, point: Array) -> None:
        self._verbs.do(verb, point)

    def close(self) -> None:
        self._unity.close()

    def things(self) -> list[TrueObject]:
        return self._truth.things(self._objects)

    def masks(self) -> dict[str, Array]:
        masks, things = self._unity.event.instance_masks, {thing.id for thing in self.things()}
        wholes = wholes_of(self._objects)
        names: dict[str, Any] = {
            o["objectId"]: wholes.get(o["name"], o["name"]) for o in self._objects
        }
        joined: dict[str, Array] = {}
        for key in (key for key in list(masks) if names.get(key) in things):
            joined[names[key]] = masks[key] | joined.get(names[key], False)
        return joined

    def rooms(self) -> list[TrueRoom]:
        return self._truth.rooms

    def floor(self) -> Array:
        """THOR's grid is laid out from where the agent stands."""
        points = np.array([point_of(xyz)[:2] for xyz in self._unity.do("GetReachablePositions")])
        cells = np.unique(np.floor(points / FLOOR_CELL_M + 1e-3), axis=0)
        return np.asarray((cells + 0.5) * FLOOR_CELL_M)

    def held(self) -> str | None:
        return self._unity.held()

    def portable(self) -> list[str]:
        return sorted(each["name"] for each in self._objects if each["pickupable"])

    def tops(self) -> list[str]:
        tops = (each for each in self._objects if each["objectType"] in TOPS)
        return sorted(each["name"] for each in tops if each["receptacle"])

    def spots(self, thing: str, top: str | None) -> Array:
        where = {"objectId": self._id(top), "anywhere": True} if top else None
        if where is None or self._unity.attempt("GetSpawnCoordinatesAboveReceptacle", **where):
            return np.zeros((0, 3))
        return np.reshape([point_of(xyz) for xyz in self._metadata["actionReturn"]], (-1, 3))

    def put(self, thing: str, spot: Array) -> bool:
        where = {"objectId": self._id(thing), "position": unity_point(spot)}
        return not self._unity.attempt("PlaceObjectAtPoint", **where)

    def set_state(self, thing: str, state: str, value: bool) -> bool:
        action = _SWITCHES[state][value]
        return not self._unity.attempt(action, objectId=self._id(thing), forceAction=True)

    def teleport(self, stance: Stance) -> None:
        height = self._metadata["agent"]["position"]["y"]
        self._unity.do(
            "TeleportFull",
            position=unity_point(np.array([stance.x, stance.y, height])),
            **unity_angles(stance.yaw, stance.tilt),
            standing=True,
            forceAction=True,
        )

    def _id(self, name: str) -> Any:
        return self._unity.object_named(name)["objectId"]

    @property
    def _metadata(self) -> Record:
        metadata: Record = self._unity.event.metadata
        return metadata

    @property
    def _objects(self) -> list[Record]:
        return sorted(self._unity.objects, key=lambda each: each["name"])


def _scene_of(settings: ThorSettings, seed: int) -> str | dict[str, Any]:
    scene, index = settings.scene, settings.house_index
    if settings.house:
        return read_house(settings.house, seed if index is None else index, wraps=index is None)
    return scene if isinstance(scene, str) else scene[seed % len(scene)]
