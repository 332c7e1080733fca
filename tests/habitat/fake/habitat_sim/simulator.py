"""The simulator. A scene's "fault" plants a wrong convention, or a breakdown."""

import ctypes
import json
import math
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from magnum import Vector3, exactly

from habitat_sim.geo import Ray, _entries
from habitat_sim.nav import NavMeshSettings, PathFinder
from habitat_sim.physics import MotionType, _Objects, _Templates, built_with_bullet
from habitat_sim.scene import _semantic_scene
from habitat_sim.specs import AgentState, Configuration, SensorType, SixDOFPose, rotate


class _Agent:
    def __init__(self, config):
        self._specs = {spec.uuid: spec for spec in config.sensor_specifications}
        self.set_state(AgentState(np.zeros(3), [0, 0, 0, 1]))

    def set_state(self, state, reset_sensors=True, infer_sensor_states=True, is_initial=False):
        poses = {}
        for uuid, spec in self._specs.items():
            offset = rotate(exactly(AgentState, state).rotation, np.array(spec.position))
            poses[uuid] = SixDOFPose(state.position + offset, state.rotation)
        if not infer_sensor_states:
            assert state.sensor_states.keys() <= poses.keys()
            poses.update(state.sensor_states)
        self._state = AgentState(state.position, state.rotation, poses)

    def get_state(self):
        return self._state


class Simulator:
    def __init__(self, config):
        backend = exactly(Configuration, config).sim_cfg
        os.write(1, b"[Sim] Simulator.cpp(1)::reconfigure : \xff noise, as from C++\n")
        if backend.gpu_device_id > 0:
            os.write(2, b"WindowlessContext: Unable to create windowless context\n")
            os._exit(1)
        scene = _read(backend)
        self._bullet, self._fault = backend.enable_physics and built_with_bullet, scene.get("fault")
        self._stage, self._bodies, self._templates = scene["stage"], [], _Templates()
        self._agents, self._boxes = [_Agent(agent) for agent in config.agents], (None, None)
        for entry in scene.get("objects", []):
            self.get_rigid_object_manager()._add(entry["template"], entry)
        self.pathfinder, self.semantic_scene = PathFinder(), _semantic_scene(scene)

    def get_agent(self, agent_id):
        return self._agents[agent_id]

    def get_object_template_manager(self):
        return self._templates

    def get_rigid_object_manager(self):
        return _Objects(self._bodies, self._templates, articulated=False)

    def get_articulated_object_manager(self):
        return _Objects(self._bodies, None, articulated=True)

    def recompute_navmesh(self, pathfinder, navmesh_settings):
        obstacles = [np.array(part["bounds"]) for part in self._stage]
        if exactly(NavMeshSettings, navmesh_settings).include_static_objects:
            obstacles += [b._box() for b in self._bodies if b.motion_type is MotionType.STATIC]
        floors = [part["bounds"] for part in self._stage if part.get("walkable")]
        return pathfinder._build(floors, obstacles, navmesh_settings)

    def cast_ray(self, ray, max_distance=100.0, buffer_distance=0.08):
        origin, direction = np.array(exactly(Ray, ray).origin), np.array(ray.direction)
        distances, hits = _entries(origin, direction[None], self._solids())[:, 0], []
        for index in distances.argsort():
            if self._bullet and distances[index] <= max_distance:
                point = Vector3((origin + distances[index] * direction).tolist())
                number = max(0, int(index) + 1 - len(self._stage))  # the stage is object 0
                hits.append(SimpleNamespace(object_id=number, point=point))
        return SimpleNamespace(hits=hits)

    def get_sensor_observations(self, agent_ids=0):
        os.write(1, b"[Sensor] drawing\n")
        if self._fault == "hang":
            ctypes.PyDLL(None).sleep(60)  # holds the interpreter's lock, as C++ does
        if self._fault == "raise":
            raise RuntimeError("the framebuffer is incomplete")
        agent, drawn, pictures = self._agents[agent_ids], {}, {}
        for uuid, spec in agent._specs.items():
            pose = agent.get_state().sensor_states[uuid]
            q, (height, width) = pose.rotation, np.array(spec.resolution)
            view = height, width, spec.hfov, *pose.position, q.x, q.y, q.z, q.w
            drawn[view] = drawn.get(view) or self._draw(pose, height, width, spec.hfov)
            picture = drawn[view][spec.sensor_type]
            assert spec.sensor_type is not SensorType.COLOR or spec.channels == 4
            pictures[uuid] = np.flip(picture.reshape(height, width, *picture.shape[1:]), axis=0)
        return pictures

    def _draw(self, pose, height, width, hfov):
        """As OpenGL does: the bottom row first, looking along -z."""
        half = math.tan(math.radians(hfov) / 2)
        half *= width / height if self._fault == "vertical field of view" else 1
        half *= np.array([-1 if self._fault == "mirrored" else 1, height / width])
        up, right = np.mgrid[:height, :width].reshape(2, -1) + 0.5
        plane = (np.column_stack([right / width, up / height]) * 2 - 1) * half
        rays = rotate(pose.rotation, np.column_stack([plane, -np.ones(len(plane))]))
        distances = _entries(pose.position, rays, self._solids())
        nearest, depth = distances.argmin(axis=0), distances.min(axis=0)
        hit = np.isfinite(depth)
        depth = np.where(hit, depth, 0)
        squares = np.floor((pose.position + rays * depth[:, None]) * 4 + 0.37).sum(axis=1) % 2
        colors = np.full((len(rays), 4), 255, np.uint8)
        paints = np.random.default_rng(0).integers(40, 200, (len(distances), 3))
        colors[:, :3] = (paints[nearest] + 50 * squares[:, None]) * hit[:, None]
        ids = [part.get("id", 0) for part in self._stage]
        ids += [body.visual_scene_nodes[-1].semantic_id for body in self._bodies]
        if self._fault == "radial depth":
            depth = depth * np.linalg.norm(rays, axis=1)
        return {
            SensorType.COLOR: colors,
            SensorType.DEPTH: depth.astype(np.float32),
            SensorType.SEMANTIC: (np.array(ids)[nearest] * hit).astype(np.uint32),
        }

    def _solids(self):
        places = [body.translation for body in self._bodies]
        if places != self._boxes[0]:
            boxes = [part["bounds"] for part in self._stage] + [b._box() for b in self._bodies]
            self._boxes = places, np.array(boxes)
        return self._boxes[1]


def _read(backend):
    """A data set's config maps the names of its scenes to their files."""
    path = Path(backend.scene_id)
    if backend.scene_dataset_config_file != "default":
        dataset = Path(backend.scene_dataset_config_file)
        path = dataset.parent / json.loads(dataset.read_text()).get(backend.scene_id, path)
    try:
        return json.loads(path.read_text())
    except (OSError, ValueError):
        raise AssertionError(f"ESP_CHECK failed: cannot load stage {backend.scene_id}") from None
