"""A memory as MCP tools. It is opened read-only, so a robot may write to the file meanwhile."""

import asyncio
import base64
import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, wraps
from importlib.metadata import version
from typing import Annotated, Any, TypeAlias

from pydantic import Field

from robomem.agent import Agent
from robomem.documents import as_json
from robomem.errors import InputError, RobomemError
from robomem.extras import import_extra
from robomem.memory.memory import Memory
from robomem.memory.pictures import stored_picture

_INSTRUCTIONS = (
    "A robot's memory of a place: which things are where, and what has changed. Positions are in "
    "metres. Times are ISO 8601, and one without an offset is in the memory's time zone. Labels "
    "come from a model and may be wrong. Nothing here moves the robot."
)
_MOST_PICTURES = 4

Time: TypeAlias = Annotated[str | None, Field(description="Such as 2026-03-02T09:30.")]
Limit: TypeAlias = Annotated[int, Field(ge=1, le=500, description="The most to list.")]
Reply: TypeAlias = dict[str, Any]


class Tools:
    """Each public method is a tool, and its docstring is what a model reads of it."""

    def __init__(self, memory: Memory, send_images: bool) -> None:
        self._memory, self._send_images = memory, send_images

    def find(self, text: str, at: Time = None, limit: Limit = 10) -> Reply:
        """The objects that fit a description such as "red mug", best first, now or at a time."""
        return {"objects": self._memory.find(text, at, limit=limit)}

    def ask(self, question: str, now: Time = None) -> Reply:
        """Answer an English question about where things are or were, or what has changed."""
        return vars(self._agent.ask(question, now))

    def history(self, object_id: str) -> Reply:
        """Each place, absence and state of an object, oldest first. Take its id from `find`."""
        self._require(object_id)
        return {"periods": self._memory.history(object_id)}

    def changes(
        self,
        since: Time = None,
        until: Time = None,
        room: str | None = None,
        label: str | None = None,
        limit: Limit = 50,
    ) -> Reply:
        """What appeared, moved, disappeared or changed state: the latest `limit` of `total`.

        `unchecked` has the rooms that were not seen in that time, and may hold more.
        """
        changes = self._memory.changes(since, until, room=room, label=label)
        unchecked = self._memory.unchecked(since, until)
        if room is not None:
            unchecked = [each for each in unchecked if each.id == self._memory.rooms.named(room).id]
        return {"changes": changes[-limit:], "total": len(changes), "unchecked": unchecked}

    def keyframes(
        self,
        object_id: str | None = None,
        keyframe: str | None = None,
        since: Time = None,
        until: Time = None,
        limit: Limit = 4,
    ) -> Reply:
        """The stored camera frames of a time, the latest `limit` of `total`, with their poses.

        With `object_id`: the last that showed it by `until`, and any that showed it gone. With
        `keyframe`: that one, such as from an answer's evidence. The last four come with their
        pictures, in order, if the server may send those.
        """
        memory, (first, last) = self._memory, self._memory.span(since, until)
        frames = [frame for frame in memory.keyframes() if first <= frame.time.timestamp() <= last]
        if object_id is not None:
            self._require(object_id)
            wanted = {evidence.keyframe for evidence in memory.evidence(object_id, until)}
            frames = [frame for frame in frames if frame.id in wanted]
        if keyframe is not None and not (frames := [f for f in frames if f.id == keyframe]):
            raise InputError(f"There is no such keyframe '{keyframe}'.", "Call this without one.")
        listed = sorted(frames, key=lambda frame: frame.time.timestamp())[-limit:]
        shown = listed[-_MOST_PICTURES:] if self._send_images else []
        jpegs = {f.id: jpeg for f in shown if (jpeg := stored_picture(memory.store, f.id))}
        return {
            "keyframes": [
                vars(f) | {"world_from_camera": f.world_from_camera.tolist(), "sent": f.id in jpegs}
                for f in listed
            ],
            "total": len(frames),
            "sends_images": self._send_images,
            "jpegs": list(jpegs.values()),
        }

    @cached_property
    def _agent(self) -> Agent:
        return Agent(self._memory)

    def _require(self, object_id: str) -> None:
        if self._memory.get(object_id) is None:
            raise InputError(f"There is no object '{object_id}'.", "Take an id from `find`.")


def serve(open_memory: Callable[[], Memory], send_images: bool) -> None:
    """Over standard input and output, until the client hangs up."""
    servers, types = (import_extra(f"mcp.{m}", "Serving") for m in ("server.mcpserver", "types"))
    # SQLite wants one thread, and the protocol must go on answering while a model loads.
    with ThreadPoolExecutor(1) as worker:
        memory = worker.submit(open_memory).result()

        def offered(method: Callable[..., Reply]) -> Callable[..., Any]:
            def run(**arguments: Any) -> Any:
                try:
                    with memory.store.diagnosed():
                        return _result(types, method(**arguments))
                except RobomemError as error:
                    text = types.TextContent(type="text", text=str(error))
                    return types.CallToolResult(content=[text], is_error=True)

            @wraps(method)
            async def tool(**arguments: Any) -> Any:
                return await asyncio.wrap_future(worker.submit(run, **arguments))

            return tool

        server = servers.MCPServer(
            "robomem", instructions=_INSTRUCTIONS, version=version("robomem")
        )
        hints = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
        tools = Tools(memory, send_images)
        for method in (tools.find, tools.ask, tools.history, tools.changes, tools.keyframes):
            server.add_tool(offered(method), annotations=hints, structured_output=False)
        try:
            server.run("stdio")
        finally:
            worker.submit(memory.close).result()


def _result(types: Any, reply: Reply) -> Any:
    jpegs: Sequence[bytes] = reply.get("jpegs", ())
    text = as_json({key: value for key, value in reply.items() if key != "jpegs"})
    pictures = [
        types.ImageContent(type="image", data=base64.b64encode(j).decode(), mime_type="image/jpeg")
        for j in jpegs
    ]
    content = [types.TextContent(type="text", text=text), *pictures]
    return types.CallToolResult(content=content, structured_content=json.loads(text))
