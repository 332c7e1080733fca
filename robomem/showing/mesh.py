"""A coloured mesh, fused from the keyframes' depth by Open3D's TSDF."""

import errno
from pathlib import Path

import numpy as np

from robomem.errors import InputError
from robomem.extras import import_extra
from robomem.geometry import invert
from robomem.memory.keyframes import Keyframes
from robomem.memory.memory import Memory, When
from robomem.showing.floor import RANGE, colors_of

_VOXEL = 0.03  # metres: about the spacing of a keyframe's depth samples at 3 m
_TRUNCATION = 3.0  # voxels


def write_mesh(memory: Memory, path: Path, at: When) -> None:
    """In the input's world frame. Of the views from one pose, only the latest is fused."""
    open3d = import_extra("open3d", "A mesh")
    tensor, geometry = open3d.core.Tensor, open3d.t.geometry
    layers = ("tsdf", "weight", "color"), [open3d.core.float32] * 3, (1, 1, 3)
    volume = geometry.VoxelBlockGrid(*layers, _VOXEL, block_resolution=8, block_count=2000)
    for keyframe in Keyframes(memory.store, np.eye(4)).latest_views(memory.seconds(at)):
        samples = keyframe.depth[:-3:4, :-3:4]
        if not ((samples > 0) & (samples < RANGE)).any():
            continue  # Open3D chooses blocks from those samples, and fails if there is none
        depth = geometry.Image(tensor(keyframe.depth))
        color = geometry.Image(tensor(colors_of(keyframe).astype(np.float32) / 255))
        lens = keyframe.intrinsics
        matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]], float)
        camera = tensor(matrix), tensor(invert(keyframe.level_from_camera))
        blocks = volume.compute_unique_block_coordinates(depth, *camera, 1.0, RANGE, _TRUNCATION)
        volume.integrate(blocks, depth, color, *camera, 1.0, RANGE, _TRUNCATION)
    seen = volume.hashmap().size()
    mesh = volume.extract_triangle_mesh(weight_threshold=0.5).to_legacy() if seen else None
    if mesh is None or not mesh.has_triangles():
        raise InputError(
            f"{memory.path} holds no surface{'' if at is None else f' as of {at}'}.",
            "Replay a log into it first." if at is None else "Give a later time.",
        )
    with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
        # Its warnings, such as of a colour that has rounded to over 1, go to standard output.
        if not open3d.io.write_triangle_mesh(str(path), mesh.compute_vertex_normals()):
            raise OSError(errno.EIO, "Open3D could not save it")
