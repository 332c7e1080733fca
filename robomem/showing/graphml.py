"""The scene graph as GraphML, whose attributes are numbers, booleans and strings only."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import networkx as nx

from robomem.memory.memory import Memory, When
from robomem.memory.objects import ObjectRef
from robomem.memory.rooms import RoomRef

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PREFIXES = {"position": "", "size": "size_"}


def write_graphml(memory: Memory, path: Path, at: When) -> None:
    graph = memory.graph(at)
    flat: nx.DiGraph[str] = nx.DiGraph()
    flat.add_nodes_from((node, dict(_flat(fields))) for node, fields in graph.nodes(data=True))
    flat.add_edges_from(graph.edges(data=True))
    nx.write_graphml(flat, path, named_key_ids=True)


def _flat(fields: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        if key in _PREFIXES:
            yield from zip((_PREFIXES[key] + a for a in "xyz"), map(float, value), strict=True)
        elif key == "state":
            yield from ((f"state_{name}", holds) for name, holds in value.items())
        elif isinstance(value, ObjectRef | RoomRef):
            yield key, value.id
        elif isinstance(value, datetime):
            yield key, value.isoformat()
        elif value is not None and key != "id":
            yield key, _NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value
