"""How often each judge reads a simulated thing's state right from one view, or abstains.

python benchmarks/states.py [--first SEED] [--count N] [--views N] [--every N] [JUDGE ...]

Each thing that opens or switches is photographed in both states, from random places that the robot
can reach, with the sensor's noise and a pose error. Its label is the true one. Its track is what
the depth showed of it from the same places, in one case of four while it was open. `prompts` is a
baseline: the embedder's choice between two sentences, on the crops that the VLM would be given.
"""

import argparse
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from robomem.frame import Frame
from robomem.geometry import Array, invert, planar_pose, transform
from robomem.memory.states import abstains
from robomem.models import ModelConfig, Models
from robomem.perception.segments import thin
from robomem.perception.states import MARGIN, VLM_QUALITY, JudgeConfig, judge
from robomem.perception.states.sight import Sight, Verdict
from robomem.perception.view import View, ViewConfig
from robomem.perception.vocabulary import Device, load_vocabulary
from robomem_sim.home import boxes, sensor
from robomem_sim.home.body import CAMERA_HEIGHT_M, Posture
from robomem_sim.home.obstacles import Obstacles
from robomem_sim.home.rendering.renderer import Renderer
from robomem_sim.home.scene import Scene, Thing
from robomem_sim.home.settings import HomeSettings
from robomem_sim.home.world import HomeWorld

SIZE = (640, 480)
RANGE_M = (1.1, 3.5)
GAZE_RAD = 0.15  # the deviation of the gaze from the thing's centre
POSE_ERROR = (0.01, 0.01, math.radians(0.3))
JUDGES = ("auto", "prompts", "vlm")
PROMPTS = {  # the better of two pairs for each, on seeds 0 to 5
    "container": ("a photo of an open {}.", "a photo of a closed {}."),
    "lamp": ("a photo of a lamp that is switched on.", "a photo of a lamp that is switched off."),
    "screen": ("a {} showing a picture.", "a {} with a blank black screen."),
}
MODELS = Models(ModelConfig())


@dataclass(frozen=True)
class Shot:
    label: str
    truth: bool
    frame: Frame
    points: Array


def shots(seed: int, views: int) -> Iterator[Shot]:
    world, rng = HomeWorld(HomeSettings(seed=seed)), np.random.default_rng(seed)
    home = world.scene
    with closing(Renderer(*SIZE)) as renderer:
        for thing in home.things:
            # A tv stand never opens here, but its middle bay has no door.
            if thing.truth.state or thing.label == "tv stand":
                scenes = _both_ways(home, thing, rng)
                cameras = _cameras(scenes[-1], thing, views, rng)
                frames = [[_photograph(renderer, s, c, rng) for c in cameras] for s in scenes]
                first = -1 if rng.random() < 0.25 else 0
                points = _surface(scenes[first].by_id[thing.id], frames[first])
                for truth, taken in enumerate(frames if len(points) else ()):
                    yield from (Shot(thing.label, bool(truth), frame, points) for frame in taken)


def _both_ways(scene: Scene, thing: Thing, rng: Generator) -> list[Scene]:
    if thing.model.lit:
        return [scene.having(replace(thing, switched_on=on)) for on in (False, True)]
    if not thing.model.leaves:
        return [scene]
    leaf = int(rng.integers(len(thing.model.leaves)))
    return [scene.with_leaves(thing, frozenset(leaves)) for leaves in ((), (leaf,))]


def _cameras(scene: Scene, thing: Thing, count: int, rng: Generator) -> list[Array]:
    floor, centre = Obstacles(scene).reachable(*scene.start[:2]), thing.bounds.mean(axis=0)
    room = min(scene.rooms, key=lambda room: float(boxes.distance(room.bounds, centre[:2])))
    floor = floor[((floor > room.bounds[0]) & (floor < room.bounds[1])).all(axis=1)]
    ranges = np.linalg.norm(floor - centre[:2], axis=1)
    cameras = []
    for x, y in rng.permutation(floor[(ranges > RANGE_M[0]) & (ranges < RANGE_M[1])])[:count]:
        dx, dy, dz = centre - (x, y, CAMERA_HEIGHT_M)
        aim = math.atan2(dy, dx), math.atan2(dz, math.hypot(dx, dy))
        yaw, tilt = rng.normal(aim, GAZE_RAD)
        cameras.append(Posture(x, y, yaw, tilt=tilt).world_from_camera)
    return cameras


def _photograph(renderer: Renderer, scene: Scene, camera: Array, rng: Generator) -> Frame:
    color, depth = renderer.render(scene, camera)
    here = planar_pose(camera[0, 3], camera[1, 3], 0)
    reported = here @ planar_pose(*rng.normal(0, POSE_ERROR)) @ invert(here) @ camera
    measured = sensor.measure_color(color), sensor.measure_depth(depth, 1.0, rng)
    return Frame(0.0, *measured, sensor.intrinsics(*SIZE), reported)


def _surface(thing: Thing, frames: list[Frame]) -> Array:
    """The points of these frames that lie in the thing's box or in that of an open leaf."""
    leaves = [(thing.world_from_leaf(i), thing.model.leaves[i]) for i in thing.opened]
    parts = [(thing.world_from_model, thing.model.vertices)]
    parts += [(pose, np.vstack(leaf.solids)) for pose, leaf in leaves]
    found = [np.zeros((0, 3))]
    for frame in frames:
        assert frame.depth is not None and frame.world_from_camera is not None
        seen = frame.intrinsics.unproject(frame.depth)[::3, ::3][frame.depth[::3, ::3] > 0]
        seen = transform(frame.world_from_camera, seen)
        for pose, vertices in parts:
            local = transform(invert(pose), seen)
            low, high = vertices.min(axis=0) - (0.02, 0.02, -0.02), vertices.max(axis=0) + 0.015
            found.append(seen[((local > low) & (local < high)).all(axis=1)])
    points = np.vstack(found)
    return thin(points, most=1000)[0] if len(points) >= 30 else points[:0]


@cache
def _sentence(text: str) -> Array:
    return np.asarray(MODELS.embedder.embed_texts([text])[0])


def read(name: str, view: View, shot: Shot, device: Device) -> Verdict | None:
    config = JudgeConfig(judge="vlm" if name == "vlm" else "auto")
    verdict = judge(view, shot.points, shot.label, device, MODELS, config)
    if name != "prompts":
        return verdict
    if verdict is None or verdict.quality < VLM_QUALITY:
        return None
    (crop,) = MODELS.embedder.embed_images([Sight(view, shot.points).around(MARGIN)])
    yes, no = (_sentence(prompt.format(shot.label)) for prompt in PROMPTS[device])
    return Verdict(float(expit(MODELS.embedder.sharpness * crop @ (yes - no))), verdict.quality)


def outcome(verdict: Verdict | None, truth: bool) -> str:
    if not verdict or abstains(verdict.probability, verdict.quality):
        return "abstained"
    return "right" if (verdict.probability > 0.5) == truth else "missed" if truth else "false"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judges", nargs="*", default=["auto"], help=f"of: {', '.join(JUDGES)}")
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--count", type=int, default=10, help="homes")
    parser.add_argument("--views", type=int, default=3, help="places that each thing is seen from")
    parser.add_argument("--every", type=int, default=1, help="judge only every Nth picture")
    options = parser.parse_args()
    if set(options.judges) - set(JUDGES):
        parser.error(f"the judges are {', '.join(JUDGES)}")
    if options.first < 0 or min(options.count, options.views, options.every) < 1:
        parser.error("give a seed of at least 0, and other numbers of at least 1")
    seeds = range(options.first, options.first + options.count)
    every = (shot for seed in seeds for shot in shots(seed, options.views))
    counts = defaultdict[tuple[str, str], Counter[str]](Counter)
    seconds = defaultdict[tuple[str, str], list[float]](list)
    for shot in islice(every, 0, None, options.every):
        device = load_vocabulary()[shot.label].device
        assert device, f"the vocabulary gives a {shot.label} no state"
        for name in options.judges:
            view, start = View(shot.frame, (0, 0, 1), ViewConfig(), 0.0), time.process_time()
            counts[name, device][outcome(read(name, view, shot, device), shot.truth)] += 1
            seconds[name, device].append(time.process_time() - start)
    print("judge    device     views  abstained  right  missed  false  accuracy  median CPU ms")
    for (name, kind), n in sorted(counts.items()):
        accuracy = n["right"] / max(1, n.total() - n["abstained"])
        print(
            f"{name:8} {kind:10} {n.total():5} {n['abstained']:10} {n['right']:6} {n['missed']:7}"
            f" {n['false']:6} {accuracy:9.3f} {1000 * np.median(seconds[name, kind]):14.0f}"
        )


if __name__ == "__main__":
    main()
