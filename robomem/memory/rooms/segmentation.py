"""From the scans of one storey to its rooms and doorways."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from robomem.geometry import Array
from robomem.memory.rooms.basins import Pass, Regions, find_basins
from robomem.memory.rooms.config import RoomConfig
from robomem.memory.rooms.grid import Grid
from robomem.memory.rooms.scans import Scan

MARGIN = 0.1  # metres of error in a surface's place, which must not count as seeing through it
_JOIN = 0.35  # metres within which the ends of neighbouring directions are on one wall
STRIDE = 2.0  # metres between two waypoints beyond which the way between them is unknown
_MIN_DOORWAY = 0.45  # metres; a narrower gap is a flaw in the map
# A doorway is at most these shares of the width of the narrower and of the wider space beside it.
# A corridor widens a little at each door, and the second share keeps it in one piece.
_NECK = 0.87, 0.66


@dataclass(frozen=True)
class Doorway:
    rooms: tuple[int, int]
    position: tuple[float, float]
    width: float


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Rooms are numbered from 1.

    Attributes:
        seen: Each cell's room, if the camera saw over it; else 0.
        rooms: The same, reaching into walls, cupboards and unseen corners.
        widths: Metres across the widest open space of each room, in order.
        first_scans: The index of the first scan that saw into each room.
    """

    grid: Grid
    seen: Array
    rooms: Array
    widths: list[float]
    first_scans: list[int]
    doorways: list[Doorway]


def segment(
    scans: Sequence[Scan], glances: Sequence[Scan], paths: Sequence[Array], config: RoomConfig
) -> Segmentation:
    """Cut the space that `scans` saw over at its necks.

    Args:
        glances: Coarse scans, which only fill gaps in walls, such as a door frame passed by.
        paths: Where the camera went, each (N, 2). They join views that do not overlap.
    """
    ends = np.concatenate([scan.ends for scan in scans] + [[scan.eye for scan in scans]])
    grid = Grid.around(ends, config.reach + 2 * config.cell, config.cell, config.max_cells)
    walls, free, first = _survey(grid, scans, glances)
    visited = _travelled(grid, walls, paths)
    visited[grid.cells(np.array([scan.eye for scan in scans]))] = True
    free = (free | visited) & ~walls
    free[[0, -1]] = free[:, [0, -1]] = False
    clearance = _distance_from(walls).clip(max=sum(grid.shape)) * grid.cell

    basins, peaks, passes = find_basins(clearance, free)
    regions = Regions(peaks, np.bincount(basins[free]) * grid.cell**2)
    _join_open_spaces(regions, passes, config)
    doors = _doorways(regions, passes, _obstructed(grid, scans) & ~visited)
    entered = {regions.of(basin) for basin in np.unique(basins[visited & free]).tolist()}
    # Space that was neither entered nor can be is outside a window, or in a mirror.
    real = entered | {region for pair in doors if entered & {*pair} for region in pair}
    kept = [region for region in sorted(real) if regions.area[region] >= config.min_area]
    kept = kept or sorted(real, key=lambda region: regions.area[region])[-1:]

    numbers = {region: i + 1 for i, region in enumerate(kept)}
    by_basin = [numbers.get(regions.of(basin), 0) for basin in range(len(peaks))]
    seen = np.array([*by_basin, 0], np.uint16)[basins]
    first_scans = np.full(len(kept) + 1, len(scans) - 1)
    np.minimum.at(first_scans, seen.ravel(), first)
    doorways = [
        Doorway((numbers[a], numbers[b]), (x, y), 2 * door.clearance)
        for (a, b), door in doors.items()
        if a in numbers and b in numbers
        for x, y in [grid.centres(np.array(door.cell)).tolist()]
    ]
    widths = [2 * regions.peak[region] for region in kept]
    rooms = _extended(seen, walls, config.reach, grid.cell)
    return Segmentation(grid, seen, rooms, widths, first_scans[1:].tolist(), doorways)


def _survey(
    grid: Grid, scans: Sequence[Scan], glances: Sequence[Scan]
) -> tuple[Array, Array, Array]:
    """The cells of walls, those that were seen over, and (flat) the first scan that did."""
    tall, rising, over = np.zeros((3, *grid.shape), np.int32)
    first = np.full(over.size, len(scans))
    for i, scan in enumerate(scans):
        inside = grid.inside(scan.outline(MARGIN))
        over.ravel()[inside] += 1
        first[inside] = first[inside].clip(max=i)
        tall[_wall_cells(grid, scan, scan.tall)] += 1
    for scan in (*scans, *glances):
        rising[_wall_cells(grid, scan, scan.tall | scan.rising)] += 1
    # One look over a low surface shows it to be furniture. A tall one may be a door or a person,
    # or a wall seen through by a bad pose, so there the views vote.
    return (tall > over) | ((rising > 0) & (over == 0)), over > 0, first


def _wall_cells(grid: Grid, scan: Scan, hits: Array) -> tuple[Array, Array]:
    """The cells of these directions' ends, and those between neighbouring ends."""
    ends, following = scan.ends[hits], np.roll(scan.ends, -1, axis=0)[hits]
    joined = np.roll(hits, -1)[hits] & (np.linalg.norm(following - ends, axis=1) < _JOIN)
    return grid.along(ends, np.where(joined[:, None], following, ends))


def _travelled(grid: Grid, walls: Array, paths: Sequence[Array]) -> Array:
    steps = np.concatenate([np.zeros((0, 4)), *(np.c_[path[:-1], path[1:]] for path in paths)])
    steps = steps[np.linalg.norm(steps[:, 2:] - steps[:, :2], axis=1) < STRIDE]
    travelled = np.zeros(grid.shape, np.uint8)
    for some in np.array_split(steps, len(steps) // 10_000 + 1):
        rows, columns = grid.along(some[:, :2], some[:, 2:])
        clear = ~walls[rows, columns].any(axis=1)
        travelled[rows[clear], columns[clear]] = 1
    return cv2.dilate(travelled, np.ones((2, 2), np.uint8)) > 0


def _obstructed(grid: Grid, scans: Sequence[Scan]) -> Array:
    """Cells at or beside something that stands on the floor, such as the wall below a window."""
    low = np.zeros(grid.shape, bool)
    for scan in scans:
        low[grid.cells(scan.low)] = True
    return _distance_from(low) * grid.cell < 1.5 * MARGIN


def _join_open_spaces(regions: Regions, passes: Sequence[Pass], config: RoomConfig) -> None:
    for opening in passes:
        a, b = regions.of(opening.a), regions.of(opening.b)
        narrower, wider = sorted((regions.peak[a], regions.peak[b]))
        neck = min(config.max_doorway / 2, _NECK[0] * narrower, _NECK[1] * wider)
        if a != b and opening.clearance > neck:
            regions.join(a, b)
    for opening in passes:
        a, b = regions.of(opening.a), regions.of(opening.b)
        if a != b and min(regions.area[a], regions.area[b]) < config.min_area:
            regions.join(a, b)


def _doorways(
    regions: Regions, passes: Sequence[Pass], obstructed: Array
) -> dict[tuple[int, int], Pass]:
    """The widest way that can be walked between each two regions."""
    doors: dict[tuple[int, int], Pass] = {}
    for opening in passes:
        a, b = sorted((regions.of(opening.a), regions.of(opening.b)))
        if a != b and 2 * opening.clearance >= _MIN_DOORWAY and not obstructed.flat[opening.cell]:
            doors.setdefault((a, b), opening)
    return doors


def _distance_from(mask: Array) -> Array:
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def _extended(seen: Array, walls: Array, reach: float, cell: float) -> Array:
    """Give the cells within reach to the nearest room, and first to one with no wall between."""
    distance, nearest = cv2.distanceTransformWithLabels(
        (seen == 0).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    flooded, cross = seen, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    for _ in range(round(1.5 * reach / cell)):
        flooded = np.where((flooded == 0) & ~walls, cv2.dilate(flooded, cross), flooded)
    # What hangs on a wall stays with the side that it was seen from.
    beside = distance * cell <= 2 * MARGIN
    rooms = np.where(beside | (flooded == 0), np.r_[0, seen[seen > 0]][nearest], flooded)
    return np.where(distance * cell <= reach, rooms, 0).astype(np.uint16)
