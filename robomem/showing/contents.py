"""All that a memory has concluded, as one document."""

from typing import Any

from robomem.memory.changes import Period
from robomem.memory.memory import Memory, When
from robomem.memory.objects import Object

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
                thing.id: _until(memory.history(thing.id), time, thing) for thing in objects
            },
        }


def _until(periods: list[Period], time: float, then: Object) -> list[Period]:
    """The period that holds at the time has not ended, and knows nothing later."""
    *ended, last = (period for period in periods if period.since.timestamp() <= time)
    return [*ended, Period(last.since, None, then)]
