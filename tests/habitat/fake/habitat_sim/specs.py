"""Records that take no field and no type but their own."""

from enum import Enum

import numpy as np
from magnum import Vector2i, Vector3, exactly

SensorType = Enum("SensorType", "NONE COLOR DEPTH SEMANTIC")


class Record:
    """A subclass's attributes are its fields and their defaults."""

    def __setattr__(self, name, value):
        kind = type(getattr(type(self), name))
        self.__dict__[name] = exactly((int, float) if kind is float else kind, value)


class SimulatorConfiguration(Record):
    scene_id = ""
    scene_dataset_config_file = "default"
    gpu_device_id = 0
    enable_physics = False


class CameraSensorSpec(Record):
    uuid = "rgba_camera"
    sensor_type = SensorType.COLOR
    resolution = Vector2i(128, 128)
    position = Vector3(0, 1.5, 0)
    hfov = 90.0
    channels = 4


class AgentConfiguration(Record):
    sensor_specifications = []  # noqa: RUF012


class Configuration:
    __slots__ = ("agents", "sim_cfg")

    def __init__(self, sim_cfg, agents):
        self.sim_cfg = exactly(SimulatorConfiguration, sim_cfg)
        self.agents = [exactly(AgentConfiguration, agent) for agent in agents]


class Quaternion:
    """Stands for numpy-quaternion's, in which a state comes back."""

    __slots__ = ("w", "x", "y", "z")

    def __init__(self, coefficients):
        self.x, self.y, self.z, self.w = coefficients
        if abs(np.linalg.norm(coefficients) - 1) > 1e-4:
            raise ValueError(f"{coefficients} is not of unit length")


def rotate(q, vectors):
    axis = np.array([q.x, q.y, q.z])
    return vectors + 2 * np.cross(axis, np.cross(axis, vectors) + q.w * vectors)


class SixDOFPose:
    __slots__ = ("position", "rotation")

    def __init__(self, position, rotation):
        assert np.isfinite(exactly(np.ndarray, position)).all()
        self.position = position.astype(np.float32)
        self.rotation = rotation if isinstance(rotation, Quaternion) else Quaternion(rotation)


class AgentState(SixDOFPose):
    __slots__ = ("sensor_states",)

    def __init__(self, position, rotation, sensor_states=None):
        super().__init__(position, rotation)
        self.sensor_states = {k: exactly(SixDOFPose, v) for k, v in (sensor_states or {}).items()}
