"""A ray-cast room of boxes, z up, and writers that save a walk through it in each layout."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from robomem.frame import Frame, Intrinsics
from robomem.geometry import rigid

CAMERA = Intrinsics(70.0, 72.0, 39.0, 30.5)
SIZE = (80, 60)
STAMP = 1_700_000_000.0


@dataclass(frozen=True)
class Room:
    """Each box is its lowest and its highest corner."""

    walls: tuple = ((-2.5, -2.0, 0.0), (2.5, 2.0, 2.6))
    furniture: tuple = (
        ((0.8, -0.6, 0.0), (1.6, 0.5, 0.7)),
        ((1.0, -0.2, 0.7), (1.2, 0.0, 0.9)),
        ((1.9, 1.0, 0.0), (2.5, 2.0, 1.5)),
        ((-0.5, 1.3, 0.0), (1.0, 2.0, 0.45)),
    )

    def depth(self, pose, camera=CAMERA, size=SIZE):
        rays = camera.unproject(np.ones(size[::-1])) @ pose[:3, :3].T + 1e-12

        def crossings(box):
            low, high = ((np.array(corner) - pose[:3, 3]) / rays for corner in box)
            return np.minimum(low, high).max(axis=-1), np.maximum(low, high).min(axis=-1)

        depth = crossings(self.walls)[1]
        for enter, leave in map(crossings, self.furniture):
            depth = np.where((enter > 0) & (enter < leave), np.minimum(depth, enter), depth)
        return depth


def look(position, yaw, pitch, roll=0.0):
    """A camera's pose. Degrees: yaw from +x, pitch below the horizon, roll about the view."""
    body = Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True).as_matrix()
    return rigid(body @ np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]]), position)


def pose_at(step):
    return look((-1.2 + 0.1 * step, -0.8 + 0.12 * step, 1.3), 5 + 4 * step, 25)


POSES = [pose_at(step) for step in range(12)]


def frame_of(depth, pose, camera=CAMERA):
    return Frame(0.0, np.zeros((*depth.shape, 3), np.uint8), depth, camera, pose)


@cache
def true_depth(step, camera=CAMERA, size=SIZE):
    return Room().depth(POSES[step], camera, size)


def save_color(path, step, size=SIZE):
    """The red channel says which frame this is."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, (20 * step, 100, 200)).save(path)


def step_of(frame):
    return round(frame.color[..., 0].mean() / 20)


def save_depth(path, step, scale=1000, camera=CAMERA, size=SIZE):
    path.parent.mkdir(parents=True, exist_ok=True)
    depth = true_depth(step, camera, size) * scale
    if path.suffix == ".npy":
        np.save(path, depth)
    elif path.suffix == ".tiff":
        Image.fromarray(depth.astype(np.float32)).save(path)
    else:
        Image.fromarray(depth.round().astype(np.uint16)).save(path, compress_level=1)


def matrix_of(camera):
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])


def line(values):
    return " ".join(f"{value:.7f}" for value in np.ravel(values))


def quaternion_line(pose):
    return line([*pose[:3, 3], *Rotation.from_matrix(pose[:3, :3]).as_quat()])


def write_lines(path, lines):
    path.write_text("".join(f"{text}\n" for text in lines))


def write_plain(folder, scale=1000, suffix=".png", name=str):
    for step in range(len(POSES)):
        save_color(folder / "color" / f"{name(step)}.jpg", step)
        save_depth(folder / "depth" / f"{name(step)}{suffix}", step, scale)
    write_lines(folder / "poses.txt", map(line, POSES))
    np.savetxt(folder / "intrinsics.txt", matrix_of(CAMERA))
    return folder


def write_tum(folder, scale=5000):
    """Pictures at 10 Hz, depth 10 ms later, and poses at 50 Hz that never share a stamp."""
    for kind, lag in (("rgb", 0.0), ("depth", 0.01)):
        stamps = [f"{STAMP + step / 10 + lag:.4f}" for step in range(len(POSES))]
        for step, stamp in enumerate(stamps):
            if kind == "rgb":
                save_color(folder / kind / f"{stamp}.png", step)
            else:
                save_depth(folder / kind / f"{stamp}.png", step, scale)
        lines = [f"{stamp} {kind}/{stamp}.png" for stamp in stamps]
        write_lines(folder / f"{kind}.txt", ["# timestamp filename", *lines])
    steps = np.arange(-0.13, len(POSES), 0.2)
    lines = [f"{STAMP + step / 10:.4f} {quaternion_line(pose_at(step))}" for step in steps]
    write_lines(folder / "groundtruth.txt", ["# timestamp tx ty tz qx qy qz qw", *lines])
    np.savetxt(folder / "K.txt", matrix_of(CAMERA))
    return folder


def write_seven_scenes(folder):
    for step, pose in enumerate(POSES):
        save_color(folder / f"frame-{step:06}.color.png", step)
        save_depth(folder / f"frame-{step:06}.depth.png", step)
        np.savetxt(folder / f"frame-{step:06}.pose.txt", pose, delimiter="\t")
    np.savetxt(folder.parent / "camera-intrinsics.txt", matrix_of(CAMERA))
    return folder


def write_replica(folder):
    for step in range(len(POSES)):
        save_color(folder / "results" / f"frame{step:06}.jpg", step)
        save_depth(folder / "results" / f"depth{step:06}.png", step, 6553.5)
    write_lines(folder / "traj.txt", map(line, POSES))
    camera = {"w": SIZE[0], "h": SIZE[1], **vars(CAMERA), "scale": 6553.5}
    (folder.parent / "cam_params.json").write_text(json.dumps({"camera": camera}))
    return folder


def write_semantic_nerf(folder):
    for step in range(len(POSES)):
        save_color(folder / "rgb" / f"rgb_{step}.png", step)
        save_depth(folder / "depth" / f"depth_{step}.png", step)
    write_lines(folder / "traj_w_c.txt", map(line, POSES))
    np.savetxt(folder / "K.txt", matrix_of(CAMERA))
    return folder


def write_scannet(folder):
    """The depth camera has more pixels and a wider view than the colour camera."""
    wide = Intrinsics(190.0, 190.0, 121.0, 88.0)
    for name in ("pose", "intrinsic"):
        (folder / name).mkdir(parents=True)
    for step, pose in enumerate(POSES):
        save_color(folder / "color" / f"{step}.jpg", step)
        save_depth(folder / "depth" / f"{step}.png", step, camera=wide, size=(240, 180))
        np.savetxt(folder / "pose" / f"{step}.txt", pose)
    for kind, camera in (("color", CAMERA), ("depth", wide)):
        np.savetxt(folder / "intrinsic" / f"intrinsic_{kind}.txt", rigid(matrix_of(camera)))
        np.savetxt(folder / "intrinsic" / f"extrinsic_{kind}.txt", np.eye(4))
    return folder


def write_open3d(folder):
    lines = []
    for step, pose in enumerate(POSES):
        save_color(folder / "image" / f"{step:05}.jpg", step)
        save_depth(folder / "depth" / f"{step:05}.png", step)
        lines += [f"{step} {step} {step + 1}", *map(line, pose)]
    write_lines(folder / "trajectory.log", lines)
    matrix = matrix_of(CAMERA).T.ravel().tolist()
    camera = {"width": SIZE[0], "height": SIZE[1], "intrinsic_matrix": matrix}
    (folder / "camera_primesense.json").write_text(json.dumps(camera))
    return folder


def assert_is_the_walk(items, steps=range(12)):
    """The frames among `items` are these steps, each with its own colour, depth and pose."""
    frames = [item for item in items if isinstance(item, Frame)]
    assert list(map(step_of, frames)) == list(steps)
    for frame, step in zip(frames, steps, strict=True):
        assert vars(frame.intrinsics) == vars(CAMERA)
        assert np.allclose(frame.world_from_camera, POSES[step], atol=1e-4)
        assert np.percentile(np.abs(frame.depth - true_depth(step)), 90) < 0.015


def reasons(log):
    """Why each dropped entry was dropped, by its place in the log."""
    items = enumerate(log.frames())
    return {index: item.reason for index, item in items if not isinstance(item, Frame)}


def turned(frame, quarter_turns, rotation):
    """The same view from a camera mounted on its side, in a world rotated by `rotation`."""
    depth, camera, pose = frame.depth, frame.intrinsics, frame.world_from_camera
    for _ in range(quarter_turns):
        camera = Intrinsics(camera.fy, camera.fx, camera.cy, depth.shape[1] - 1 - camera.cx)
        depth, pose = np.rot90(depth), pose @ rigid([[0, -1, 0], [1, 0, 0], [0, 0, 1]])
    return frame_of(depth, rigid(rotation) @ pose, camera)


def degrees_between(one, other):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(one, other)), np.dot(one, other)))
