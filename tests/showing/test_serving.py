"""`robomem serve`, through the official MCP client."""

import asyncio
import base64
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from PIL import Image

import robomem
from days import DAY, STAGE, live
from stage import ROOM, SIZE, labelled, open_memory, show, tour


def talk(memory, conversation, *flags):
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "robomem", "serve", "--memory", str(memory), *STAGE, *flags],
        env={"PYTHONPATH": str(Path(__file__).parents[1])},
    )

    async def run():
        async with Client(server) as client:
            await conversation(client)

    asyncio.run(run())


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


def test_each_tool_is_listed_and_answers_and_the_file_is_untouched(tmp_path):
    home = live(tmp_path / "home.db")
    before = home.read_bytes()

    async def conversation(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools.keys() == {"find", "ask", "history", "changes", "keyframes"}
        assert all(t.annotations.read_only_hint and t.description for t in tools.values())
        assert tools["find"].input_schema["required"] == ["text"]

        (mug,) = (await call(client, "find", text="mug"))["objects"]
        assert mug["on"]["label"] == "sideboard"
        answer = await call(client, "ask", question="Where was the mug on Monday?")
        assert answer["value"] == "on the desk"
        periods = (await call(client, "history", object_id=mug["id"]))["periods"]
        assert [p["object"]["status"] for p in periods] == ["present", "missing", "present"]
        changes = await call(client, "changes", limit=1)
        assert (changes["total"], changes["changes"][0]["kind"]) == (2, "disappeared")
        result = await client.call_tool("keyframes", {"object_id": mug["id"]})
        assert result.structured_content["keyframes"]
        assert [part.type for part in result.content] == ["text"]

        for tool, arguments, words in (
            ("history", {"object_id": "' OR 1=1 --"}, "no object"),
            ("keyframes", {"keyframe": "absent"}, "no such keyframe"),
            ("changes", {"since": "the year dot"}, "the year dot"),
            ("ask", {"question": "Where is the mug?", "now": "2026-03-02"}, "takes no 'now'"),
            ("find", {"text": "mug", "limit": 0}, "limit"),
        ):
            result = await client.call_tool(tool, arguments)
            assert (result.is_error, words in result.content[0].text) == (True, True)

    talk(home, conversation)
    assert home.read_bytes() == before


def test_pictures_go_when_allowed_and_a_writer_is_followed(tmp_path):
    home = live(tmp_path / "home.db")

    async def conversation(client):
        answer = await call(client, "ask", question="Where is the mug?")
        result = await client.call_tool(
            "keyframes", {"keyframe": answer["evidence"][-1]["keyframe"]}
        )
        (picture,) = result.content[1:]
        assert Image.open(io.BytesIO(base64.b64decode(picture.data))).size == SIZE[::-1]
        with open_memory(home) as memory:
            show(memory, tour(ROOM, 3 * DAY))
        assert (await call(client, "find", text="mug"))["objects"][0]["on"]["label"] == "desk"

    talk(home, conversation, "--send-images")


def test_it_ends_at_a_signal_though_its_client_is_there(tmp_path):
    command = sys.executable, "-m", "robomem", "serve", "--memory", live(tmp_path / "home.db")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["id"] == 1
        server.terminate()
        assert server.wait(60) == 130


def test_a_read_only_memory_refuses_every_write(tmp_path, robomem_cli):
    with robomem.Memory(live(tmp_path / "home.db"), read_only=True) as memory:
        with pytest.raises(robomem.InputError, match="read-only"):
            memory.edit.name(labelled(memory, "mug")[0].id, "mine")
        with pytest.raises(robomem.SetupError, match="readonly"):
            memory.store.rows("DELETE FROM crops")
    result = robomem_cli("serve", "--memory", "absent.db")
    assert (result.returncode, result.stdout, (tmp_path / "absent.db").exists()) == (2, "", False)
