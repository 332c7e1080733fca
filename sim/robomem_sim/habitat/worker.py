"""Runs in habitat-sim's interpreter: Python 3.9, with no robomem. All is in Habitat's frame.

A request is a line of JSON: a method of `Habitat`, and its arguments. A reply is the two lengths,
then JSON, then the bytes of the arrays in it. They have their own pipes: Habitat logs to stdout.
"""

from __future__ import annotations

import fcntl
import json
import os
import signal
import struct
import sys
import traceback
from typing import Any

import numpy as np

LENGTHS = struct.Struct("!II")
FIRST_MASK = 1 << 16  # above the ids of a semantic mesh, which have 16 bits
_CELL_HEIGHT_M = 0.025  # a navmesh floats by about this much, and Habitat's default is 0.2
_SENSORS = ("color", "depth", "semantic")


class Habitat:
    def start(self) -> dict[str, Any]:
        import habitat_sim
        import magnum

        self.hs, self.mn = habitat_sim, magnum
        return {"version": habitat_sim.__version__, "bullet": bool(habitat_sim.built_with_bullet)}

    def open(self, scene: str, dataset: str | None, gpu: int, **camera: Any) -> None:
        backend, agent = self.hs.SimulatorConfiguration(), self.hs.AgentConfiguration()
        backend.scene_id, backend.gpu_device_id = scene, gpu
        backend.enable_physics = self.hs.built_with_bullet
        if dataset:
            backend.scene_dataset_config_file = dataset
        agent.sensor_specifications = [self._sensor(name, **camera) for name in _SENSORS]
        self.sim = self.hs.Simulator(self.hs.Configuration(backend, [agent]))
        self.bodies: dict[int, Any] = {}

    def own_objects(self) -> list[dict[str, Any]]:
        rigid = self.sim.get_rigid_object_manager().get_objects_by_handle_substring()
        jointed = self.sim.get_articulated_object_manager().get_objects_by_handle_substring()
        return [self._enrol(body) for body in (*rigid.values(), *jointed.values())]

    def add(self, config: str) -> dict[str, Any] | None:
        templates = self.sim.get_object_template_manager().load_configs(config)
        if not templates or templates[0] < 0:
            return None
        body = self.sim.get_rigid_object_manager().add_object_by_template_id(templates[0])
        if body is None:
            return None
        body.motion_type = self.hs.physics.MotionType.KINEMATIC  # a static one ignores `shift`
        return self._enrol(body)

    def semantics(self) -> dict[str, Any]:
        """The lists are indexed by id in some data sets, and have gaps."""
        scene = self.sim.semantic_scene
        if scene is None:
            return {"categories": [], "objects": [], "regions": []}
        return {
            "categories": [(c.index(), c.name()) for c in scene.categories if c is not None],
            "objects": [_annotated(thing) for thing in scene.objects if thing is not None],
            "regions": [_region(region) for region in scene.regions if region is not None],
        }

    def navmesh(
        self, file: str | None, furniture: list[int], radius: float, height: float, climb: float
    ) -> list[Any]:
        """The triangles (N, 3, 3) of each island."""
        for number in furniture:
            self.bodies[number].motion_type = self.hs.physics.MotionType.STATIC
        finder, wanted = self.sim.pathfinder, self.hs.NavMeshSettings()
        wanted.set_defaults()
        wanted.agent_radius, wanted.agent_height, wanted.agent_max_climb = radius, height, climb
        wanted.cell_height, wanted.include_static_objects = _CELL_HEIGHT_M, True
        if not (finder.load_nav_mesh(file) if file else self.sim.recompute_navmesh(finder, wanted)):
            return []
        islands = []
        for island in range(finder.num_islands):
            corners = np.array([_floats(v) for v in finder.build_navmesh_vertices(island)])
            islands.append(corners[finder.build_navmesh_vertex_indices(island)].reshape(-1, 3, 3))
        return islands

    def step(self, start: list[float], end: list[float]) -> list[float]:
        ends = self.mn.Vector3(*start), self.mn.Vector3(*end)
        return _floats(self.sim.pathfinder.try_step_no_sliding(*ends))

    def snap(self, point: list[float]) -> list[float]:
        return _floats(self.sim.pathfinder.snap_point(self.mn.Vector3(*point)))

    def see(
        self, base: list[float], heading: list[float], eye: list[float], gaze: list[float]
    ) -> dict[str, Any]:
        """Quaternions are x, y, z, w. The pose that comes back is the one that Habitat reports."""
        poses = {name: self.hs.SixDOFPose(np.array(eye), gaze) for name in _SENSORS}
        agent = self.sim.get_agent(0)
        state = self.hs.AgentState(np.array(base), heading, poses)
        agent.set_state(state, infer_sensor_states=False)
        pictures, pose = self.sim.get_sensor_observations(), agent.get_state().sensor_states
        turn = pose["depth"].rotation
        return {
            "color": pictures["color"][..., :3],
            "depth": pictures["depth"],
            "masks": pictures["semantic"],
            "eye": _floats(pose["depth"].position),
            "gaze": _floats([turn.x, turn.y, turn.z, turn.w]),
        }

    def shift(self, number: int, by: list[float]) -> None:
        body = self.bodies[number]
        body.translation = body.translation + self.mn.Vector3(*by)

    def cast(self, starts: list[list[float]], spans: list[list[float]], through: list[int]) -> Any:
        """The first point (N, 3) that each ray hits within its span, or NaN."""
        points, ignored = np.full((len(starts), 3), np.nan), set(through)
        for index, start in enumerate(starts):
            ray = self.hs.geo.Ray(self.mn.Vector3(*start), self.mn.Vector3(*spans[index]))
            found = self.sim.cast_ray(ray, max_distance=1.0)
            if hits := [hit for hit in found.hits if hit.object_id not in ignored]:
                points[index] = _floats(hits[0].point)
        return points

    def _sensor(self, name: str, width: int, height: int, hfov: float) -> Any:
        spec = self.hs.CameraSensorSpec()
        spec.uuid, spec.sensor_type = name, getattr(self.hs.SensorType, name.upper())
        spec.resolution, spec.hfov = self.mn.Vector2i([height, width]), hfov
        spec.channels = 4 if name == "color" else 1
        return spec

    def _enrol(self, body: Any) -> dict[str, Any]:
        """Objects of a kind share a semantic id, so each is given one of its own."""
        self.bodies[body.object_id] = body
        for node in body.visual_scene_nodes:
            node.semantic_id = FIRST_MASK + body.object_id
        box = self.hs.geo.get_transformed_bb(body.aabb, body.transformation)
        static = body.motion_type == self.hs.physics.MotionType.STATIC
        return {
            "number": body.object_id,
            "handle": body.handle,
            "category": body.creation_attributes.semantic_id,
            "fixed": static or body.is_articulated,
            "box": [_floats(box.min), _floats(box.max)],
        }


def _annotated(thing: Any) -> dict[str, Any]:
    return {
        "mask": thing.semantic_id,
        "name": _category(thing),
        "centre": _floats(thing.obb.center),
        "half": _floats(thing.obb.half_extents),
        "turn": _floats(thing.obb.rotation),
    }


def _region(region: Any) -> dict[str, Any]:
    return {
        "id": region.id,
        "name": _category(region),
        "loop": [_floats(point) for point in region.poly_loop_points],
        "box": [_floats(region.aabb.min), _floats(region.aabb.max)],
    }


def _category(part: Any) -> str:
    return "" if part.category is None else str(part.category.name())


def _floats(vector: Any) -> list[float]:
    return [float(value) for value in np.array(vector)]


def pack(reply: dict[str, Any]) -> bytes:
    blob = bytearray()

    def set_aside(array: Any) -> dict[str, Any]:
        note = {"dtype": array.dtype.str, "shape": array.shape, "offset": len(blob)}
        blob.extend(array.tobytes())
        return note

    text = json.dumps(reply, default=set_aside).encode()
    return LENGTHS.pack(len(text), len(blob)) + text + blob


def serve(requests: int, replies: int, lifeline: int) -> None:
    # When the parent dies its end closes, and Linux ends us with SIGIO, even in the midst of C++.
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    habitat = Habitat()
    with os.fdopen(requests, "rb") as lines, os.fdopen(replies, "wb") as out:
        for line in lines:
            method, arguments = json.loads(line)
            try:
                reply = pack({"result": getattr(habitat, method)(**arguments)})
            except Exception as error:
                traceback.print_exc()
                reply = pack({"error": f"{type(error).__name__}: {error}"})
            out.write(reply)
            out.flush()


if __name__ == "__main__":
    sys.path[:0] = sys.argv[4:]
    serve(*map(int, sys.argv[1:4]))
