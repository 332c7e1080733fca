"""The scene graph."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from robomem.memory.objects import Object

if TYPE_CHECKING:
    import networkx as nx

NEAR = 0.5  # metres between two objects' bounds


def gap(a: Object, b: Object) -> float:
    """Metres between two objects' bounds; 0 if they overlap."""
    apart = np.abs(np.subtract(a.position, b.position)) - np.add(a.size, b.size) / 2
    return float(np.linalg.norm(apart.clip(min=0)))


def scene_graph(objects: Sequence[Object]) -> "nx.DiGraph[str]":
    """A node for each object, with its fields. An edge's `relation` is "on" or "near"."""
    import networkx as nx
    from scipy.spatial import KDTree

    graph: nx.DiGraph[str] = nx.DiGraph()
    for thing in objects:
        graph.add_node(thing.id, kind="object", **vars(thing))
    present = [thing for thing in objects if thing.status == "present"]
    for thing in present:
        if thing.on:
            graph.add_edge(thing.id, thing.on.id, relation="on")
    centres = KDTree(np.reshape([thing.position for thing in present], (-1, 3)))
    for a in present:
        # The larger of a near pair reaches the smaller within its own diagonal.
        for i in sorted(centres.query_ball_point(a.position, np.linalg.norm(a.size) + NEAR)):
            b = present[i]
            linked = graph.has_edge(a.id, b.id) or graph.has_edge(b.id, a.id)
            if a is not b and not linked and gap(a, b) <= NEAR:
                graph.add_edges_from([(a.id, b.id), (b.id, a.id)], relation="near")
    return graph
