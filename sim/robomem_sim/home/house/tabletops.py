"""The surfaces that small things stand on, and free spots on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from robomem.geometry import Array, planar_pose, transform
from robomem_sim.home import boxes
from robomem_sim.home.body import CAMERA_HEIGHT_M
from robomem_sim.home.modelling.model import Model
from robomem_sim.home.scene import Thing

OPEN_HEIGHTS_M = (0.3, 1.1)  # people leave nothing lower, and the camera sees onto nothing higher
HIDDEN_HEIGHTS_M = (0.1, 1.15)
EDGE_GAP_M = 0.02
OPEN_GAP_M = 0.15  # between two things in the open
HIDDEN_GAP_M = 0.04
SCREEN_GAP_M = 0.08
MAX_TWIST_RAD = 0.45  # things roughly face the room, as people leave them
NEAR_M = 0.85  # the robot can get this near everything in the open
VIEWING_M = (0.5, 2.0)
EYES = 40  # the most viewpoints that are tried for a surface
MIN_VIEWS = 4
SPOTS = 30
SIGHT_TESTS = 4


@dataclass(frozen=True, eq=False)
class Surface:
    """A top, or a shelf behind one of its support's leaves. All is given with the leaves shut."""

    support: Thing
    behind: int | None
    space: Array
    """The box (2, 3) above it."""
    solids: Array
    """The boxes (N, 2, 3) that may be in the way of a thing on it, or of the view."""
    floor: Array
    """Where (N, 2) the robot can stand, nearby."""

    @property
    def hidden(self) -> bool:
        return self.behind is not None

    @property
    def area(self) -> float:
        return float(np.prod(self.space[1, :2] - self.space[0, :2]))


@dataclass(frozen=True, eq=False)
class Place:
    """A small thing's pose on a surface, and its box there."""

    surface: Surface
    world_from_model: Array
    bounds: Array

    def holding(self, thing: Thing, support: Thing) -> Thing:
        """The thing at this place, given the support as it stands now."""
        behind = self.surface.behind
        return replace(
            thing,
            world_from_model=support.shift(behind) @ self.world_from_model,
            on=support.id if behind is None else None,
            inside=None if behind is None else support.id,
            behind=behind,
            room=support.room,
        )


def surfaces(furniture: Sequence[Thing], floor: Array) -> list[Surface]:
    """The usable surfaces of a room, given where (N, 2) the robot can stand in it."""
    pieces = [boxes.around(solid) for thing in furniture for solid in thing.solids]
    pieces += [boxes.grown(t.bounds, (SCREEN_GAP_M, SCREEN_GAP_M, 0)) for t in furniture if t.on]
    solids, found = np.array(pieces), []
    for thing in furniture:
        for behind, space in thing.spaces:
            lowest, highest = OPEN_HEIGHTS_M if behind is None else HIDDEN_HEIGHTS_M
            if lowest <= space[0, 2] <= highest:
                near = floor[boxes.distance(space[:, :2], floor) < VIEWING_M[1]]
                above = solids[solids[:, 1, 2] > space[0, 2] + 1e-3]
                found.append(Surface(thing, behind, space, above, near))
    return found


def find_place(
    rng: Generator, model: Model, surface: Surface, others: Iterable[Place]
) -> Place | None:
    """A spot clear of the others. In the open, the robot can see it and come near it."""
    taken = [other.bounds for other in others if other.surface.hidden == surface.hidden]
    space = boxes.grown(surface.space, (-EDGE_GAP_M, -EDGE_GAP_M, 0))
    for twist in (rng.uniform(-MAX_TWIST_RAD, MAX_TWIST_RAD), 0.0):
        pose = surface.support.world_from_model @ planar_pose(0, 0, twist)
        pose[:3, 3] = 0
        box = boxes.around(transform(pose, model.vertices))
        low, high = space - box
        if (low > high).any():
            continue
        spots = rng.uniform(low, (high[0], high[1], low[2]), (SPOTS, 3))
        candidates = box + spots[:, None]
        apart = boxes.gaps(candidates, np.reshape(taken, (-1, 2, 3)))
        free = (apart >= (HIDDEN_GAP_M if surface.hidden else OPEN_GAP_M)).all(axis=1)
        for index in np.flatnonzero(free)[:SIGHT_TESTS]:
            if surface.hidden or _in_plain_view(candidates[index], surface):
                pose[:3, 3] = spots[index]
                return Place(surface, pose, candidates[index])
    return None


def _in_plain_view(box: Array, surface: Surface) -> bool:
    if (boxes.gaps(box[None], surface.solids) < EDGE_GAP_M / 2).any():
        return False
    centre = box.mean(axis=0)
    ranges = np.linalg.norm(surface.floor - centre[:2], axis=1)
    if not (ranges < NEAR_M).any():
        return False
    spots = surface.floor[(ranges > VIEWING_M[0]) & (ranges < VIEWING_M[1])]
    spots = spots[:: len(spots) // EYES + 1]
    eyes = np.column_stack([spots, np.full(len(spots), CAMERA_HEIGHT_M)])
    between = boxes.gaps(boxes.around(np.vstack([eyes, centre]))[None], surface.solids)[0] < 0
    return bool(boxes.in_sight(centre, eyes, surface.solids[between]).sum() >= MIN_VIEWS)
