"""All that a memory has concluded, as one document."""

from typing import Any

from robomem.memory.memory import Memory, When

FORMAT = 1


def contents(memory: Memory, at: When = None) -> dict[str, Any]:
    """As of a time. docs/viewing.md lists the keys."""
    time = memory.seconds(at)
    with memory.store.transaction(write=False):
        objects, graph = memory.objects(at), memory.graph(at)
        return {
            "format": FORMAT,
            "timezone": memory.timezone.key,
            "up": memory.up,
            "rooms": [room for room in memory.rooms.all() if room.id in graph],
            "objects": objects,
            "viewpoints": [
                {key: node[key] for key in ("id", "position", "room")}
                for node in graph.nodes.values()
                if node["kind"] == "viewpoint"
            ],
            "edges": [
                {"from": a, "to": b, "relation": edge["relation"]}
                for (a, b), edge in graph.edges.items()
            ],
            "changes": memory.changes(until=at),
            "history": {
                thing.id: [p for p in memory.history(thing.id) if p.since.timestamp() <= time]
                for thing in objects
            },
        }
