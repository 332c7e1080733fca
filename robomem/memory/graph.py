"""The scene graph: the building, its rooms, their furniture and objects, and viewpoints."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from robomem.geometry import vector
from robomem.memory.objects import Object
from robomem.memory.rooms import Room, RoomConfig, Rooms
from robomem.memory.store import Store
from robomem.memory.viewpoints import Viewpoint, find_viewpoints
from robomem.memory.waypoints import Waypoints
from robomem.perception.vocabulary import Vocabulary

if TYPE_CHECKING:
    import networkx as nx

BUILDING = "building"  # the root's id
NEAR = 0.5  # metres between two objects' bounds


def gap(a: Object, b: Object) -> float:
    """Metres between two objects' bounds; 0 if they overlap."""
    apart = np.abs(np.subtract(a.position, b.position)) - np.add(a.size, b.size) / 2
    return float(np.linalg.norm(apart.clip(min=0)))


def scene_graph(
    store: Store, objects: Sequence[Object], time: float, vocabulary: Vocabulary, config: RoomConfig
) -> "nx.DiGraph[str]":
    """The graph of the objects of a time, with the rooms and viewpoints that were known by then."""
    rooms = Rooms(store)
    trail = (
        (waypoint.visit, waypoint.first, vector(waypoint.eye))
        for waypoint in Waypoints(store, np.eye(4)).between(0, time)
    )
    viewpoints, ways = find_viewpoints(trail, rooms, config.viewpoint_spacing)
    used = {thing.room for thing in objects} | {place.room for place in viewpoints}
    known = [
        room for room in rooms.all() if room.first_seen.timestamp() <= time or room.ref in used
    ]
    return _assemble(objects, known, viewpoints, ways, vocabulary)


def _assemble(
    objects: Sequence[Object],
    rooms: Sequence[Room],
    viewpoints: Sequence[Viewpoint],
    ways: Iterable[tuple[str, str]],
    vocabulary: Vocabulary,
) -> "nx.DiGraph[str]":
    """Nodes have a `kind` and their own fields, and edges a `relation`; see docs/rooms.md.

    "on" and "in" lead up to the building. "near" and "leads_to" run both ways.
    """
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_node(BUILDING, kind="building", label=BUILDING)
    for room in rooms:
        fields = {"name": room.name, "position": room.position, "area": room.area}
        graph.add_node(room.id, kind="room", id=room.id, label=room.kind, **fields)
        graph.add_edge(room.id, BUILDING, relation="in")
    doorways = [(room.id, other) for room in rooms for other in room.leads_to if other in graph]
    graph.add_edges_from(doorways, relation="leads_to")

    for thing in objects:
        is_furniture = vocabulary[thing.label].role == "furniture"
        graph.add_node(thing.id, kind="furniture" if is_furniture else "object", **vars(thing))
    present = [thing for thing in objects if thing.status == "present"]
    holders = {thing.id for thing in present}
    for thing in present:
        if thing.inside and thing.inside.id in holders:
            graph.add_edge(thing.id, thing.inside.id, relation="in")
        elif thing.on and thing.on.id in holders:
            graph.add_edge(thing.id, thing.on.id, relation="on")
        else:
            graph.add_edge(thing.id, thing.room.id if thing.room else BUILDING, relation="in")
    for a, b in _near_pairs(present):
        if not graph.has_edge(a, b) and not graph.has_edge(b, a):
            graph.add_edges_from([(a, b), (b, a)], relation="near")

    for place in viewpoints:
        graph.add_node(place.id, kind="viewpoint", label="viewpoint", **vars(place))
        graph.add_edge(place.id, place.room.id if place.room else BUILDING, relation="in")
    graph.add_edges_from((pair for a, b in ways for pair in ((a, b), (b, a))), relation="leads_to")
    return graph


def _near_pairs(objects: Sequence[Object]) -> Iterator[tuple[str, str]]:
    """Those with a wall between them are not near."""
    from scipy.spatial import KDTree

    centres = KDTree(np.reshape([thing.position for thing in objects], (-1, 3)))
    for a in objects:
        # The larger of a near pair reaches the smaller within its own diagonal.
        for i in sorted(centres.query_ball_point(a.position, np.linalg.norm(a.size) + NEAR)):
            b = objects[i]
            if a is not b and a.room == b.room and gap(a, b) <= NEAR:
                yield a.id, b.id
