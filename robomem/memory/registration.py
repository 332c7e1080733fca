"""Registering one cloud to another with Open3D, from a rough guess."""

from typing import Any

import numpy as np

from robomem.extras import import_extra
from robomem.geometry import Array

_REACHES = 0.5, 0.2, 0.08  # metres within which points pair, coarse to fine


class Registration:
    """Clouds are (N, 6): points and normals."""

    def __init__(self, moving: Array, fixed: Array) -> None:
        self._open3d = import_extra("open3d", "--align")
        self._scales = [
            (reach, self._thinned(moving, reach / 2), self._thinned(fixed, reach / 3))
            for reach in _REACHES
        ]

    def refine(self, fixed_from_moving: Array) -> Array:
        """Robust point-to-plane ICP, so that furniture that has moved pulls little."""
        icp = self._open3d.pipelines.registration
        for reach, moving, fixed in self._scales:
            method = icp.TransformationEstimationPointToPlane(icp.TukeyLoss(reach / 2))
            stop = icp.ICPConvergenceCriteria(1e-4, 1e-4, 15)
            result = icp.registration_icp(moving, fixed, reach, fixed_from_moving, method, stop)
            fixed_from_moving = result.transformation
        # Threads add up in any order, which shows in the last digits.
        return np.round(fixed_from_moving, 6) + 0.0

    def _thinned(self, cloud: Array, voxel: float) -> Any:
        vectors = self._open3d.utility.Vector3dVector
        thinned = self._open3d.geometry.PointCloud(vectors(np.ascontiguousarray(cloud[:, :3])))
        thinned.normals = vectors(np.ascontiguousarray(cloud[:, 3:]))
        return thinned.voxel_down_sample(voxel).normalize_normals()
