"""The built-in home under THOR's actions, with its arguments, failures and metadata.

Unity's x, y and z are the home's x, z and y. Nothing here uses the adapter's conversions, and the
adapter's frame is not the home's.
"""

import math
import re
from dataclasses import replace

import numpy as np

from robomem_sim.home import boxes
from robomem_sim.home.arm.places import free_spots
from robomem_sim.home.house.builder import build_home
from robomem_sim.home.obstacles import Obstacles, distance
from robomem_sim.home.rendering.renderer import Renderer

RADIUS, CENTRE, EYES = 0.2, 0.901, 0.675
HAND = 0, 0.16, 0.38  # right of the camera, below it and ahead
TYPES = {
    "kitchen counter": "CounterTop",
    "refrigerator": "Fridge",
    "chest of drawers": "Dresser",
    "nightstand": "SideTable",
    "tv stand": "TVStand",
}
SLICEABLE = "apple", "bell pepper", "bread", "lemon", "orange", "pear"
DIRTYABLE = "mug", "bowl", "cooking pot"


def xyz(point):
    return {"x": float(point[0]), "y": float(point[2]), "z": float(point[1])}


def at(xyz):
    return np.array([xyz["x"], xyz["z"], xyz["y"]])


class UnityHome:
    class Failure(Exception):
        pass

    def __init__(self, width, height, seed=2, rooms=1, types=None):
        self.width, self.height, self.types = width, height, TYPES | (types or {})
        self._built = build_home(seed, rooms, False).scene
        self._renderer = Renderer(width, height)
        self.Reset("FloorPlan1_physics")

    def GetScenesInBuild(self):
        return ["FloorPlan1_physics", "FloorPlan201_physics", "Procedural"]

    def Reset(self, sceneName):
        self.name, self.scene, self.fov, self.held = sceneName, self._built, 90, None
        self.x, self.z, yaw = self._built.start
        self.yaw, self.horizon = (90 - math.degrees(yaw)) % 360, 0.0
        if sceneName == "Procedural":
            self.x = self.z = -50.0
        self.initial, self.running, self.sliced, self.temperatures = {}, set(), [], {}
        self.dirty = {thing.id for thing in self.scene.things if thing.label in DIRTYABLE}
        self.ids = {thing.id: self._new_id(thing) for thing in self.scene.things}

    def Initialize(self, agentMode, fieldOfView, gridSize, snapToGrid, **rest):
        assert (agentMode, gridSize, snapToGrid) == ("default", 0.1, False)
        self.fov, self.initial = fieldOfView, rest
        return {"cameraNearPlane": 0.1, "cameraFarPlane": 20.0}

    def CreateHouse(self, house):
        self._check(house["metadata"].get("schema") == "1.0.0", "unsupported schema")

    def ChangeResolution(self, x, y):
        assert (x, y) == (self.width, self.height)

    def DisableTemperatureDecay(self):
        pass

    def TeleportFull(self, position, rotation, horizon, standing, forceAction=False):
        self.x, self.z, self.yaw, self.horizon = (
            position["x"],
            position["z"],
            rotation["y"],
            horizon,
        )

    def MoveAhead(self, moveMagnitude, forceAction=False, way=1):
        self._check(moveMagnitude > 0, "the magnitude must be above 0")
        ahead = way * np.array([math.sin(math.radians(self.yaw)), math.cos(math.radians(self.yaw))])
        path = np.add((self.x, self.z), np.outer(np.linspace(0, moveMagnitude, 30), ahead))
        edges = Obstacles(self.scene).near(self.x, self.z, moveMagnitude + RADIUS)
        room = [distance(edges, *point) for point in path]
        self._check(min(room) >= min(RADIUS, room[0]), "Wall is blocking Agent 0 from moving")
        self.x, self.z = path[-1].tolist()

    def MoveBack(self, moveMagnitude, forceAction=False):
        self.MoveAhead(moveMagnitude, forceAction, -1)

    def GetReachablePositions(self):
        cells = Obstacles(self.scene).reachable(*self.scene.start[:2])
        return [xyz((x, y, CENTRE)) for x, y in cells]

    def GetSpawnCoordinatesAboveReceptacle(self, objectId, anywhere=False):
        small = min(self.scene.things, key=lambda thing: thing.model.radius)
        spots = free_spots(replace(self.scene, things=()), small, self._named(objectId))
        return [xyz(np.add(spot, (0, 0, 0.05))) for spot in spots[::3]]

    def PlaceObjectAtPoint(self, objectId, position):
        thing, point = self._named(objectId), at(position)
        for top in self.scene.things:
            if not top.small and boxes.distance(top.bounds[:, :2], point[:2]) == 0:
                spots = free_spots(self.scene, thing, top)
                if (away := np.linalg.norm(spots - point, axis=1)).min(initial=1) < 0.08:
                    return self._stand(thing, spots[away.argmin()])
        raise self.Failure("Spawn area not clear")

    def PickupObject(self, x, y, forceAction=False):
        thing, _ = self._target(x, y, None, forceAction)
        self._check(thing.portable, f"{self.ids[thing.id]} must have the property CanPickup")
        self._check(self.held is None, "Agent hand has something in it already!")
        self.held = thing.id

    def PutObject(self, x, y, forceAction=False, placeStationary=True, putNearXY=False):
        top, point = self._target(x, y, None, forceAction)
        self._check(self.held, "Agent isn't holding anything")
        self._check(self._is_receptacle(top), "This target object is NOT a receptacle!")
        thing, hidden = self.scene.by_id[self.held], self._tops_in(top)
        if hidden and not top.model.tops:
            self._check(top.opened, "Target openable Receptacle is CLOSED")
            top = replace(top, model=replace(top.model, tops=hidden))
        spots = free_spots(self.scene, thing, top)
        spots = spots[[self._shows(spot) for spot in spots]] if hidden else spots
        self._check(len(spots), "No valid positions to place object found")
        self._stand(
            thing, spots[np.linalg.norm(spots - point, axis=1).argmin() if putNearXY else 0]
        )

    def OpenObject(self, x=None, y=None, objectId=None, forceAction=False, wanted=True):
        thing, _ = self._target(x, y, objectId, forceAction)
        self._check(thing.model.leaves, f"{self.ids[thing.id]} is not an Openable object")
        self._check(thing.id not in self.running, "Target must be OFF to open!")
        leaves = frozenset(range(len(thing.model.leaves) * wanted))
        self.scene = self.scene.with_leaves(thing, leaves)
        if not wanted and self._type(thing) == "Fridge":
            self.temperatures |= {t.id: "Cold" for t in self.scene.things if t.inside == thing.id}

    def CloseObject(self, x=None, y=None, objectId=None, forceAction=False):
        self.OpenObject(x, y, objectId, forceAction, False)

    def ToggleObjectOn(self, x=None, y=None, objectId=None, forceAction=False, on=True):
        thing, _ = self._target(x, y, objectId, forceAction)
        self._check(self._is_toggleable(thing), "object is not toggleable.")
        self._check(self._is_on(thing) != on, f"it's already {'on' if on else 'off'}!")
        if thing.model.lit:
            self.scene = self.scene.having(replace(thing, switched_on=on))
            return
        self._check(not thing.opened, "Target must be closed to Toggle On!")
        self.running ^= {thing.id}
        self.temperatures |= {t.id: "Hot" for t in self.scene.things if t.inside == thing.id}

    def ToggleObjectOff(self, x=None, y=None, objectId=None, forceAction=False):
        self.ToggleObjectOn(x, y, objectId, forceAction, False)

    def SliceObject(self, x, y, forceAction=False):
        thing, _ = self._target(x, y, None, forceAction)
        self._check(thing.label in SLICEABLE, f"{thing.id} Does not have the CanBeSliced property!")
        piece = replace(thing, id=f"{thing.id} slice", label=f"{thing.label} sliced")
        self.scene, self.ids[piece.id] = (
            self.scene.without(thing).having(piece),
            self._new_id(piece),
        )
        self.sliced.append(thing)

    def CleanObject(self, x, y, forceAction=False):
        thing, _ = self._target(x, y, None, forceAction)
        self._check(thing.label in DIRTYABLE, f"{thing.id} does not have dirtyable property!")
        self._check(thing.id in self.dirty, f"{thing.id} is already Clean!")
        self.dirty.remove(thing.id)

    def rendered(self, color, depth, ids):
        flags = {depth: "renderDepthImage", ids: "renderInstanceSegmentation"}
        return [color, *(kind for kind, flag in flags.items() if self.initial.get(flag))]

    def pictures(self, fov):
        if self.held:
            thing = self.scene.by_id[self.held]
            pose = thing.world_from_model.copy()
            pose[:3, 3] += self._hand - thing.bounds.mean(axis=0)
            carried = replace(thing, world_from_model=pose, on=None, inside=None, behind=None)
            self.scene = self.scene.having(carried)
        color, self.depth = self._renderer.render(self.scene, self._camera, fov_deg=fov)
        self.masks = {k: v for k, v in self._renderer.masks().items() if k in self.ids}
        ids = np.zeros((*self.depth.shape, 4), np.uint8)
        ids[..., 3] = 255
        for name, mask in self.masks.items():
            ids[mask, :3] = self._color(name)
        return color, self.depth, ids

    def metadata(self):
        floor = np.concatenate([room.bounds for room in self.scene.rooms])
        box = np.column_stack([boxes.around(floor), (-0.1, 0)])
        things = [*self.scene.things, *self.sliced]
        return {
            "sceneName": self.name,
            "screenWidth": self.width,
            "screenHeight": self.height,
            "fov": self.fov,
            "depthFormat": "Meters",
            "thirdPartyCameras": None,
            "agent": {
                "position": xyz((self.x, self.z, CENTRE)),
                "rotation": {"x": 0.0, "y": self.yaw, "z": 0.0},
                "cameraHorizon": self.horizon,
            },
            "cameraPosition": xyz(self._camera[:3, 3]),
            "heldObjectPose": {"position": xyz(self._hand)},
            "inventoryObjects": [{"objectId": self.ids[self.held]}] if self.held else [],
            "colors": [{"name": self.ids[name], "color": self._color(name)} for name in self.ids],
            "objects": [*map(self._record, things), record("Floor", "Floor|0|0|0", "Floor", box)],
        }

    def _record(self, thing):
        parent = thing.on or thing.inside
        return record(thing.id, self.ids[thing.id], self._type(thing), thing.bounds) | {
            "pickupable": thing.portable,
            "receptacle": self._is_receptacle(thing),
            "openable": bool(thing.model.leaves),
            "toggleable": self._is_toggleable(thing),
            "isOpen": bool(thing.opened),
            "isToggled": self._is_on(thing),
            "isSliced": thing in self.sliced,
            "dirtyable": thing.label in DIRTYABLE,
            "isDirty": thing.id in self.dirty,
            "isPickedUp": thing.id == self.held,
            "moveable": bool(thing.on) and not thing.portable,
            "temperature": self.temperatures.get(thing.id, "RoomTemp"),
            "parentReceptacles": [self.ids[parent]] if parent else None,
        }

    @property
    def _camera(self):
        yaw, down = math.radians(self.yaw), math.radians(self.horizon)
        right = np.array([math.cos(yaw), -math.sin(yaw), 0])
        ahead = np.array([math.sin(yaw), math.cos(yaw), -math.tan(down)]) * math.cos(down)
        pose = np.eye(4)
        pose[:3] = np.transpose(
            [right, np.cross(ahead, right), ahead, (self.x, self.z, CENTRE + EYES)]
        )
        return pose

    @property
    def _hand(self):
        return (self._camera @ (*HAND, 1))[:3]

    @property
    def _focal(self):
        return self.height / 2 / math.tan(math.radians(self.fov) / 2)

    def _target(self, x, y, objectId, force):
        if objectId:
            return self._named(objectId), None
        row, column = int(y * self.height), int(x * self.width)
        hit = [name for name, mask in self.masks.items() if mask[row, column]]
        self._check(hit, f"no sim objects found at ({x},{y})")
        ray = (x - 0.5) * self.width / self._focal, (y - 0.5) * self.height / self._focal, 1
        point = (self._camera @ (*np.multiply(ray, self.depth[row, column]), 1))[:3]
        near = math.dist(point[:2], (self.x, self.z)) < self.initial["visibilityDistance"]
        self._check(near or force, f"{self.ids[hit[0]]} is beyond your visibilityDistance")
        return self.scene.by_id[hit[0]], point

    def _shows(self, spot):
        x, y, z, _ = np.linalg.inv(self._camera) @ (*spot[:2], spot[2] + 0.03, 1)
        row, column = self.height / 2 + self._focal * y / z, self.width / 2 + self._focal * x / z
        inside = 0 <= row < self.height and 0 <= column < self.width
        return bool(inside and self.depth[int(row), int(column)] > z)

    def _stand(self, thing, spot):
        pose = thing.world_from_model.copy()
        pose[:3, 3] = spot
        self.scene = self.scene.having(self.scene.located(thing, pose))
        self.held = None if self.held == thing.id else self.held

    def _named(self, objectId):
        return next(t for t in self.scene.things if self.ids[t.id] == objectId)

    def _type(self, thing):
        return self.types.get(thing.label) or re.sub(r"\W", "", thing.label.title())

    def _new_id(self, thing):
        place = xyz(thing.bounds.mean(axis=0)).values()
        return "|".join([self._type(thing), *(f"{number:+06.2f}" for number in place)])

    def _color(self, name):
        number = list(self.ids).index(name) + 1
        return [number % 256, number // 256, 7]

    def _tops_in(self, thing):
        return tuple(top for leaf in thing.model.leaves for top in leaf.hides)

    def _is_receptacle(self, thing):
        return bool(thing.model.tops or self._tops_in(thing))

    def _is_toggleable(self, thing):
        return bool(thing.model.lit) or self._type(thing) == "Microwave"

    def _is_on(self, thing):
        return bool(thing.switched_on) or thing.id in self.running

    def _check(self, condition, message):
        if not condition:
            raise self.Failure(message)


def record(name, objectId, objectType, box):
    flags = "pickupable moveable receptacle openable toggleable isSliced isPickedUp"
    return dict.fromkeys(flags.split(), False) | {
        "name": name,
        "objectId": objectId,
        "objectType": objectType,
        "parentReceptacles": None,
        "axisAlignedBoundingBox": {"center": xyz(box.mean(axis=0)), "size": xyz(box[1] - box[0])},
    }
