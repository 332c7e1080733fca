"""Floor plans: two rows of rooms on either side of one long wall, joined by doorways."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import networkx as nx
import numpy as np
from numpy.random import Generator

from robomem.geometry import Array
from robomem_sim.home.catalog import BATHROOM, BEDROOM, DINING, KITCHEN, LIVING, OFFICE
from robomem_sim.home.scene import Doorway, Room

STUDIO = "studio"
WALL_M = 0.12
CEILING_M = 2.5
DOORWAY_WIDTH_M = 1.0
DOORWAY_HEIGHT_M = 2.05
JAMB_M = 0.14  # the least wall left between a doorway and a corner
LOOP_CHANCE = 0.35  # of a doorway between two shared rooms that are joined another way
SIDES_M = {
    STUDIO: (4.5, 4.9),
    LIVING: (4.0, 4.5),
    KITCHEN: (3.5, 4.2),
    BEDROOM: (3.8, 4.4),
    OFFICE: (3.0, 3.7),
    BATHROOM: (2.9, 3.2),
    DINING: (3.7, 4.3),
}
# Doorways go where the sum of this is least, so that nobody walks through a bedroom to cook.
_PRIVACY = {LIVING: 0, DINING: 1, KITCHEN: 2, OFFICE: 4, BEDROOM: 8, BATHROOM: 16}


def room_names(rng: Generator, count: int) -> list[str]:
    """The living room, the kitchen and the bedroom come first, and the rest by chance."""
    others = [str(name) for name in rng.permutation([OFFICE, BATHROOM, DINING])]
    return [STUDIO] if count == 1 else [LIVING, KITCHEN, BEDROOM, *others][:count]


def draw_plan(
    rng: Generator, names: Sequence[str], ids: Iterator[str]
) -> tuple[tuple[Room, ...], tuple[Doorway, ...]]:
    """Rooms with these names, centred on the origin, and doorways that join them all."""
    while True:
        floors = _floors(rng, names)
        doorways = _doorways(rng, names, floors)
        if doorways is not None:
            rooms = (Room(next(ids), *named) for named in zip(names, floors, strict=True))
            return tuple(rooms), doorways


def _floors(rng: Generator, names: Sequence[str]) -> Array:
    floors = np.empty((len(names), 2, 2))
    rows = np.array_split(rng.permutation(len(names)), 2)
    for side, row in zip(rng.permutation([-1, 1]), rows, strict=True):
        x = rng.uniform(0, 2.0) * (rng.random() < 0.6)
        for index in row:
            width, depth = rng.uniform(*SIDES_M[names[index]], 2)
            near, far = side * WALL_M / 2, side * (WALL_M / 2 + depth)
            floors[index] = [(x, min(near, far)), (x + width, max(near, far))]
            x += width + WALL_M
    floors -= (floors[:, 0].min(axis=0) + floors[:, 1].max(axis=0)) / 2
    return floors[..., ::-1] if rng.random() < 0.5 else floors


def _doorways(rng: Generator, names: Sequence[str], floors: Array) -> tuple[Doorway, ...] | None:
    """None if the rooms cannot be joined as people would have them."""
    graph: nx.Graph[int] = nx.empty_graph(len(names))
    for a, b in combinations(range(len(names)), 2):
        if (opening := _opening(rng, floors[a], floors[b])) is not None:
            weight = _PRIVACY[names[a]] + _PRIVACY[names[b]]
            graph.add_edge(a, b, weight=weight, opening=opening)
    if not nx.is_connected(graph):
        return None
    joined = nx.minimum_spanning_tree(graph)
    shared = [i for i, name in enumerate(names) if name in (STUDIO, LIVING, KITCHEN, DINING)]
    if not nx.is_connected(joined.subgraph(shared)):
        return None
    if any(joined.degree[i] > 1 for i, name in enumerate(names) if name in (BATHROOM, BEDROOM)):
        return None
    return tuple(
        Doorway((a, b), edge["opening"])
        for a, b, edge in graph.edges(data=True)
        if joined.has_edge(a, b)
        or (edge["weight"] <= _PRIVACY[OFFICE] and rng.random() < LOOP_CHANCE)
    )


def _opening(rng: Generator, a: Array, b: Array) -> Array | None:
    """A doorway in the wall that two floors share, mostly near an end, to leave the rest free."""
    low, high = np.maximum(a[0], b[0]), np.minimum(a[1], b[1])
    across, along = np.argsort(high - low)
    slack = high[along] - low[along] - DOORWAY_WIDTH_M - 2 * JAMB_M
    if slack < 0 or not np.isclose(low[across] - high[across], WALL_M):
        return None
    start = low[along] + JAMB_M + slack * rng.beta(0.5, 0.5)
    opening = np.empty((2, 2))
    opening[:, across] = high[across], low[across]
    opening[:, along] = start, start + DOORWAY_WIDTH_M
    return opening
