"""Ways round the home's obstacles, as a planner with a good map would find them."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from robomem.geometry import Array
from robomem_sim.home.body import RADIUS_M
from robomem_sim.home.obstacles import FLOOR_CELL_M, Obstacles, distance
from robomem_sim.home.world import HomeWorld

MARGIN_M = 0.01  # beside the base, on a way that is taken straight
COMFORT_M = 0.06  # and on a detour
JOINING_M = 0.4  # how far the start and the goal may be from a cell of open floor


def route(world: HomeWorld, start: Array, goal: Array) -> list[Array] | None:
    """The corners (2,) between two points of the floor. None if there is no way."""
    obstacles = world.obstacles()
    if _room(obstacles, goal) < RADIUS_M:
        return None
    if _passable(obstacles, start, goal, MARGIN_M):
        return []
    path = _over_cells(obstacles, world.reachable_floor(), start, goal)
    if path is None:
        return None
    corners = [0]
    while (last := corners[-1]) < len(path) - 1:
        farther = range(len(path) - 1, last + 1, -1)
        clear = (i for i in farther if _passable(obstacles, path[last], path[i], COMFORT_M))
        corners.append(next(clear, last + 1))
    return [path[corner] for corner in corners[1:-1]]


def _over_cells(obstacles: Obstacles, cells: Array, start: Array, goal: Array) -> Array | None:
    """(N, 2), from the start to the goal."""
    tree, points = KDTree(cells), np.vstack([cells, start, goal])
    links = tree.query_pairs(1.5 * FLOOR_CELL_M, output_type="ndarray").tolist()
    first, last = len(cells), len(cells) + 1
    for end in (first, last):
        near = tree.query_ball_point(points[end], JOINING_M)
        links += [[end, i] for i in near if _passable(obstacles, points[end], cells[i], MARGIN_M)]
    a, b = np.array(links).T
    # A cell that lacks some of its eight neighbours is close to an obstacle.
    costs = 1 + np.maximum(8 - np.bincount([*a, *b], minlength=len(points)), 0)
    lengths = np.linalg.norm(points[a] - points[b], axis=1) * (costs[a] + costs[b]) + 1e-9
    graph = coo_array((lengths, (a, b)), shape=(len(points),) * 2)
    _, towards_goal = dijkstra(graph, directed=False, indices=last, return_predecessors=True)
    path = [first]
    while towards_goal[path[-1]] >= 0:
        path.append(towards_goal[path[-1]])
    return points[path] if path[-1] == last else None


def _room(obstacles: Obstacles, point: Array) -> float:
    """Metres to the nearest obstacle, if that is close."""
    x, y = point
    return distance(obstacles.near(x, y, RADIUS_M + COMFORT_M), x, y)


def _passable(obstacles: Obstacles, start: Array, end: Array, margin: float) -> bool:
    """Whether the straight way keeps the margin, or is at least no tighter than its ends."""
    needed = min(RADIUS_M + margin, _room(obstacles, start), _room(obstacles, end)) - 1e-4
    way, (x, y) = end - start, (start + end) / 2
    tails, tips = obstacles.near(x, y, np.abs(way).max() / 2 + needed)
    shares = ((tails - start) @ way / max(way @ way, 1e-12)).clip(0, 1)
    if (np.linalg.norm(tails - start - shares[:, None] * way, axis=1) < needed).any():
        return False
    sides = tips - tails
    across = _cross(way, tails - start) * _cross(way, tips - start) < 0
    return not (across & (_cross(sides, start - tails) * _cross(sides, end - tails) < 0)).any()


def _cross(first: Array, second: Array) -> Array:
    return np.asarray(first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0])
