"""Objects, and their managers."""

import json
import math
import os
from enum import Enum
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from magnum import Range3D, Vector3, exactly

from habitat_sim.geo import get_transformed_bb
from habitat_sim.specs import Record

built_with_bullet = os.environ.get("FAKE_HABITAT_BUILD") != "no-bullet"
MotionType = Enum("MotionType", "STATIC KINEMATIC DYNAMIC")


class _Node(Record):
    semantic_id = 0


class _Object:
    __slots__ = (
        "_place",
        "_yaw",
        "aabb",
        "creation_attributes",
        "handle",
        "is_articulated",
        "motion_type",
        "object_id",
        "visual_scene_nodes",
    )

    def __init__(self, number, handle, entry):
        self.object_id, self.handle = number, handle
        self.is_articulated = entry.get("articulated", False)
        self.aabb = Range3D(*entry["bounds"])
        self.motion_type = MotionType[entry.get("motion_type", "DYNAMIC")]
        if self.motion_type is MotionType.DYNAMIC and not built_with_bullet:
            self.motion_type = MotionType.KINEMATIC
        self.creation_attributes = SimpleNamespace(semantic_id=entry.get("semantic_id", 0))
        self.visual_scene_nodes = [_Node(), _Node()]  # the last one is drawn
        self.visual_scene_nodes[-1].semantic_id = self.creation_attributes.semantic_id
        self._place = Vector3(entry.get("translation", [0, 0, 0]))
        self._yaw = math.radians(entry.get("yaw", 0))

    @property
    def translation(self):
        return self._place

    @translation.setter
    def translation(self, value):
        if self.motion_type is not MotionType.STATIC:
            self._place = exactly(Vector3, value)

    @property
    def transformation(self):
        (x, y, z), cos, sin = np.array(self._place), math.cos(self._yaw), math.sin(self._yaw)
        return np.array([[cos, 0, sin, x], [0, 1, 0, y], [-sin, 0, cos, z], [0, 0, 0, 1]])

    def _box(self):
        box = get_transformed_bb(self.aabb, self.transformation)
        return np.array([box.min, box.max], float)


class _Templates:
    def __init__(self):
        self._loaded = []

    def load_configs(self, path, save_as_defaults=False):
        if not exactly(str, path).endswith(".object_config.json"):
            return []
        try:
            self._loaded.append((Path(path).name.split(".")[0], json.loads(Path(path).read_text())))
        except ValueError:
            return [-1]
        return [len(self._loaded) - 1]


class _Objects:
    def __init__(self, everything, templates, articulated):
        self._everything, self._templates, self._articulated = everything, templates, articulated

    def get_objects_by_handle_substring(self, search_str="", contains=True):
        mine = (body for body in self._everything if body.is_articulated == self._articulated)
        return {body.handle: body for body in mine if (search_str in body.handle) == contains}

    def add_object_by_template_id(self, object_lib_id):
        name, entry = self._templates._loaded[object_lib_id]
        return self._add(name, entry) if "bounds" in entry else None

    def _add(self, name, entry):
        count = sum(body.handle.startswith(f"{name}_:") for body in self._everything)
        self._everything.append(_Object(len(self._everything) + 1, f"{name}_:{count:04}", entry))
        return self._everything[-1]
