"""The tools, offered over standard input and output by the official SDK."""

import asyncio
import base64
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from importlib.metadata import version
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, ImageContent, TextContent, ToolAnnotations

from robomem.documents import as_json
from robomem.errors import InputError, RobomemError, suggest
from robomem.memory.memory import Memory
from robomem.serving.tools import Reply, Tools

_INSTRUCTIONS = (
    "A robot's memory of a place: which things are where, and what has changed. Positions are in "
    "metres. Times are ISO 8601, and one without an offset is in the memory's time zone. Labels "
    "come from a model and may be wrong. Nothing here moves the robot."
)


def serve(open_memory: Callable[[], Memory], send_images: bool) -> None:
    """Until the client hangs up."""
    # SQLite wants one thread, and the protocol must go on answering while a model loads.
    with ThreadPoolExecutor(1) as worker:
        memory = worker.submit(open_memory).result()

        def offered(method: Callable[..., Reply]) -> Callable[..., Any]:
            @wraps(method)
            async def tool(**arguments: Any) -> CallToolResult:
                return await asyncio.wrap_future(worker.submit(_run, memory, method, arguments))

            return tool

        server = _Strict("robomem", instructions=_INSTRUCTIONS, version=version("robomem"))
        hints = ToolAnnotations(read_only_hint=True, open_world_hint=False)
        tools = Tools(memory, send_images)
        for method in (tools.find, tools.ask, tools.history, tools.changes, tools.keyframes):
            server.add_tool(offered(method), annotations=hints, structured_output=False)
        try:
            server.run("stdio")
        finally:
            worker.submit(memory.close).result()


class _Strict(MCPServer[None]):
    """The SDK drops an unknown argument, and a dropped time gives an answer about another day."""

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (odd := next((a for a in arguments if a not in known), None)):
                return _refusal(InputError(f"{name} takes no '{odd}'.", suggest(odd, known)))
        return await super().call_tool(name, arguments, context)


def _run(memory: Memory, method: Callable[..., Reply], arguments: dict[str, Any]) -> CallToolResult:
    try:
        with memory.store.diagnosed():
            reply = method(**arguments)
    except RobomemError as error:
        return _refusal(error)
    text = as_json(reply.document)
    pictures = (
        ImageContent(type="image", data=base64.b64encode(jpeg).decode(), mime_type="image/jpeg")
        for jpeg in reply.jpegs
    )
    return CallToolResult(
        content=[TextContent(type="text", text=text), *pictures],
        structured_content=json.loads(text),
    )


def _refusal(error: RobomemError) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text=str(error))], is_error=True)
