"""What the base can bump into."""

import numpy as np

from robomem.geometry import transform
from robomem_sim.home.body import HEIGHT_M
from robomem_sim.home.scene import Scene, outline

GROUND_CLEARANCE_M = 0.01


class Obstacles:
    """The outline from above of every mesh that reaches into the robot's height."""

    def __init__(self, scene: Scene) -> None:
        solids = [mesh.vertices for mesh in scene.shell.meshes] + [
            transform(thing.world_from_model, mesh.vertices)
            for thing in scene.things
            for mesh in thing.model.meshes
        ]
        polygons = [
            outline(points)
            for points in solids
            if points[:, 2].min() < HEIGHT_M and points[:, 2].max() > GROUND_CLEARANCE_M
        ]
        self._starts = np.concatenate(polygons).astype(float)
        self._edges = np.concatenate([np.roll(p, -1, axis=0) for p in polygons]) - self._starts
        self._squared_lengths = np.maximum((self._edges**2).sum(axis=1), 1e-12)

    def distance(self, x: float, y: float) -> float:
        """Metres from a point on free floor to the nearest obstacle."""
        offsets = np.array([x, y]) - self._starts
        along = np.clip((offsets * self._edges).sum(axis=1) / self._squared_lengths, 0, 1)
        return float(np.linalg.norm(offsets - along[:, None] * self._edges, axis=1).min())
