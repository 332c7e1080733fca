"""A ray-cast room of coloured blocks, and an Embedder that names a block by its colour.

They give exact truth in milliseconds, for tests of geometry and of the file. The pretrained models
are tested on real recordings and in MuJoCo.
"""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

import robomem
from robomem.geometry import rigid
from robomem.perception.captions import caption

START = 1_772_442_000.0  # 2026-03-02T09:00Z
CAMERA = robomem.Intrinsics(200.0, 200.0, 119.5, 89.5)
SIZE = (180, 240)
COLORS = {
    "wall": (215, 215, 215),
    "floor": (60, 60, 60),
    "desk": (150, 100, 50),
    "sideboard": (120, 40, 160),
    "mug": (20, 60, 230),
    "book": (230, 20, 20),
    "cardboard box": (20, 200, 40),
    "person": (250, 230, 20),
}


@dataclass(frozen=True)
class Block:
    label: str
    base: tuple
    size: tuple

    @property
    def corners(self):
        half = np.multiply(self.size, (0.5, 0.5, 0))
        return self.base - half, self.base + half + (0, 0, self.size[2])

    @property
    def centre(self):
        return np.mean(self.corners, axis=0)

    def at(self, *base):
        return replace(self, base=base)


WALLS = Block("wall", (0, 0, 0), (6, 6, 2.6))
DESK = Block("desk", (1.5, 0, 0), (0.7, 1.3, 0.7))
SIDEBOARD = Block("sideboard", (-1.5, 0, 0), (0.6, 1.2, 0.6))
MUG = Block("mug", (1.4, 0.25, 0.7), (0.1, 0.1, 0.13))
BOOK = Block("book", (1.4, -0.3, 0.7), (0.12, 0.2, 0.16))
ROOM = (DESK, SIDEBOARD, MUG, BOOK)


def shoot(blocks, time, yaw=0.0, eye=(0, 0, 1.3), pitch=25.0):
    """A frame, `time` seconds after START. Degrees: yaw from +x, pitch below the horizon."""
    body = Rotation.from_euler("ZY", [yaw, pitch], degrees=True).as_matrix()
    pose = rigid(body @ np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]]), eye)
    rays = CAMERA.unproject(np.ones(SIZE)) @ pose[:3, :3].T + 1e-12
    rays = np.moveaxis(rays, -1, 0).copy()  # NumPy is slow to reduce a short last axis

    def crossings(block):
        low, high = ((corner - eye)[:, None, None] / rays for corner in block.corners)
        return np.minimum(low, high).max(axis=0), np.maximum(low, high).min(axis=0)

    depth = crossings(WALLS)[1]
    on_floor = eye[2] + depth * rays[2] < 1e-3
    color = np.where(on_floor[..., None], COLORS["floor"], COLORS["wall"]).astype(np.uint8)
    for block in blocks:
        enter, leave = crossings(block)
        hit = (enter > 0) & (enter < leave) & (enter < depth)
        depth[hit], color[hit] = enter[hit], COLORS[block.label]
    return robomem.Frame(START + time, color, depth, CAMERA, pose)


def glance(blocks, time, yaw=0.0):
    """Three frames a second apart, while stepping sideways."""
    return [shoot(blocks, time + i, yaw, (0, 0.1 * (i - 1), 1.3)) for i in range(3)]


def tour(blocks, time=0):
    return glance(blocks, time) + glance(blocks, time + 3, yaw=180)


def detection_of(frame, label, called=None):
    rows, columns = np.nonzero((frame.color == COLORS[label]).all(axis=-1))
    return robomem.Detection((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), called)


def write_log(folder, frames):
    for name in ("color", "depth"):
        (folder / name).mkdir(parents=True)
    for i, frame in enumerate(frames):
        Image.fromarray(frame.color).save(folder / "color" / f"{i}.png")
        millimetres = (frame.depth * 1000).round().astype(np.uint16)
        Image.fromarray(millimetres).save(folder / "depth" / f"{i}.png")
    np.savetxt(folder / "poses.txt", [frame.world_from_camera.ravel() for frame in frames])
    np.savetxt(folder / "intrinsics.txt", [list(vars(CAMERA).values())])
    return folder


class Palette:
    """One axis for each colour, and one for every other text."""

    sharpness = 30.0

    def embed_images(self, images):
        palette = np.array(list(COLORS.values()))
        counts = np.zeros((len(images), len(COLORS) + 1))
        for count, image in zip(counts, images, strict=True):
            height, width = image.shape[:2]
            middle = image[height // 4 : -height // 4, width // 4 : -width // 4].reshape(-1, 1, 3)
            np.add.at(count, np.abs(middle - palette).sum(axis=-1).argmin(axis=1), 1)
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)

    def embed_texts(self, texts):
        axes = {caption(label): i for i, label in enumerate(COLORS)}
        return np.eye(len(COLORS) + 1)[[axes.get(text, -1) for text in texts]]


SETTINGS = {"models.embedder": "stage:Palette", "models.detector": None}
NO_NAMES = {"tracks.min_evidence": 1e6}  # as if no look were good enough to name a thing


def open_memory(path, **settings):
    return robomem.Memory(path, robomem.load_config(None, SETTINGS | settings), timezone="UTC")


def show(memory, frames, up="+z"):
    """One visit."""
    agent = robomem.Agent(memory, up=up)
    for frame in frames:
        agent.observe(frame)
    return agent


def labelled(memory, label, at=None):
    return [thing for thing in memory.objects(at) if thing.label == label]


def misname(path, thing, votes, confidence, label=None):
    """Give an object in a closed memory other votes, as a poorer perception might have."""
    with closing(sqlite3.connect(path)) as file, file:
        file.execute(
            "UPDATE tracks SET label = ?, votes = ?, confidence = ? WHERE object = ?",
            (label or max(votes, key=votes.get), json.dumps(votes), confidence, thing),
        )


def dump(memory):
    """Every row in the file."""
    tables = memory.store.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {
        name: sorted(map(repr, map(tuple, memory.store.rows(f"SELECT * FROM {name}"))))
        for (name,) in tables
    }
