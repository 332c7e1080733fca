"""How often SigLIP's first choice, from the whole vocabulary, names a simulated small object.

python benchmarks/catalog_labels.py [--first SEED] [--count N] [--sheet FILE] [LABEL ...]

Each seed gives every kind new colours and sizes, a new table and a new angle. Only the crop is
judged: perception also weighs a thing's size and the detector's word, and sees it more than once.
"""

import argparse
import math
import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from robomem.geometry import Array, invert, planar_pose, transform
from robomem.models import ModelConfig, Models
from robomem.perception.describer import Describer, LabelConfig
from robomem.perception.vocabulary import load_vocabulary
from robomem_sim.home.body import CAMERA_HEIGHT_M, Posture
from robomem_sim.home.catalog import FURNITURE, SMALL
from robomem_sim.home.modelling.meshes import box, panel
from robomem_sim.home.modelling.model import Material, Model
from robomem_sim.home.rendering.renderer import Renderer
from robomem_sim.home.scene import Scene, Thing
from robomem_sim.home.sensor import intrinsics, measure_color

SIZE = (640, 480)
MAX_TWIST_RAD = math.radians(60)  # from facing the camera
TILE_PX, SHEET_COLUMNS = 108, 11
_ROOM = Model(
    {
        Material((0.7, 0.6, 0.5)): [box(8, 8, 0.1).at(z=-0.1)],
        Material((0.9, 0.88, 0.82), glow=0.1): [panel(8, 2.5).at(y=0.6)],
    }
)


def photograph(renderer: Renderer, label: str, seed: int, distance: float) -> tuple[Array, Array]:
    """A thing on a table through the head camera, and its box (2, 2) in pixels."""
    rng = np.random.default_rng([seed, zlib.crc32(label.encode())])
    table, model = FURNITURE["dining table"].build(rng), SMALL[label].build(rng)
    pose = planar_pose(0, 0, rng.uniform(-MAX_TWIST_RAD, MAX_TWIST_RAD))
    pose[2, 3] = table.tops[0].height
    thing = Thing("thing", label, model, pose)
    scene = Scene(_ROOM, (Thing("table", "dining table", table, np.eye(4)), thing), (0, 0, 0))
    tilt = math.asin((thing.bounds[:, 2].mean() - CAMERA_HEIGHT_M) / distance)
    camera = Posture(0, -distance * math.cos(tilt), math.pi / 2, tilt=tilt).world_from_camera
    points, lens = transform(invert(camera), thing.vertices), intrinsics(*SIZE)
    pixels = points[:, :2] / points[:, 2:] * (lens.fx, lens.fy) + (lens.cx, lens.cy)
    picture = measure_color(renderer.render(scene, camera)[0])
    return picture, np.array([pixels.min(axis=0), pixels.max(axis=0)])


def crop(picture: Array, corners: Array, squareness: float = 0.5) -> Array:
    """The box and a margin, its short side at least this share of the long, as perception cuts."""
    sides = corners[1] - corners[0]
    half = np.maximum(sides, squareness * sides.max()) * (0.5 + LabelConfig().margin)
    left, top = np.maximum(np.floor(corners.mean(axis=0) - half), 0).astype(int)
    right, bottom = np.ceil(corners.mean(axis=0) + half).astype(int)
    return picture[top:bottom, left:right]


def contact_sheet(tiles: Sequence[tuple[Array, str]]) -> Image.Image:
    """Pictures in rows, each over its caption."""
    height, rows = TILE_PX + 18, math.ceil(len(tiles) / SHEET_COLUMNS)
    sheet = Image.new("RGB", (SHEET_COLUMNS * TILE_PX, rows * height), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for number, (picture, caption) in enumerate(tiles):
        x, y = number % SHEET_COLUMNS * TILE_PX, number // SHEET_COLUMNS * height
        sheet.paste(Image.fromarray(picture).resize((TILE_PX - 2, TILE_PX)), (x + 1, y))
        pen.text((x + TILE_PX / 2, y + TILE_PX + 8), caption, "black", font, "mm")
    return sheet


def report(labels: Sequence[str], crops: Sequence[Array]) -> None:
    models, vocabulary = Models(ModelConfig()), load_vocabulary()
    names = Describer(models, vocabulary, LabelConfig()).names
    mistakes = {label: Counter[str]() for label in labels}
    for label, picture in zip(labels, crops, strict=True):
        named = vocabulary.entries[(names @ models.embedder.embed_images([picture])[0]).argmax()]
        if named != vocabulary[label]:
            mistakes[label][named.name] += 1
    for label, taken_for in mistakes.items():
        if taken_for:
            print(f"{label}: taken for", ", ".join(f"{k} x{n}" for k, n in taken_for.items()))
    right = len(crops) - sum(taken_for.total() for taken_for in mistakes.values())
    print(f"top-1 {right / len(crops):.3f}: {right} of {len(crops)} crops of {len(mistakes)} kinds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", nargs="*", default=list(SMALL), help="default: every kind")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=4, help="seeds for each kind")
    parser.add_argument("--distance", type=float, default=1.2, help="metres from the camera")
    parser.add_argument("--sheet", type=Path, help="save a contact sheet here, and name nothing")
    options = parser.parse_args()
    if unknown := set(options.labels) - set(SMALL):
        parser.error(f"no such kind: {', '.join(sorted(unknown))}. There are: {', '.join(SMALL)}")
    if options.first < 0 or options.count < 1 or not options.distance >= 0.5:
        parser.error("give a seed of at least 0, a count of at least 1 and at least 0.5 metres")
    seeds = range(options.first, options.first + options.count)
    shots = [(label, seed) for label in options.labels for seed in seeds]
    with closing(Renderer(*SIZE)) as renderer:
        photos = (photograph(renderer, *shot, options.distance) for shot in shots)
        crops = [crop(*photo, 1 if options.sheet else 0.5).copy() for photo in photos]
    labels = [label for label, _ in shots]
    if options.sheet:
        contact_sheet(list(zip(crops, labels, strict=True))).save(options.sheet, optimize=True)
    else:
        report(labels, crops)


if __name__ == "__main__":
    main()
