"""Memories that earlier versions wrote open whole, and take further visits."""

import json
import shutil
from pathlib import Path

import pytest

import robomem
from fixtures.write_memory import summary
from robomem.memory.opening import FORMAT

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture(params=range(1, FORMAT + 1), ids="format-{}".format)
def kept(request, tmp_path):
    path = FIXTURES / f"format-{request.param}.db"
    with robomem.Memory(shutil.copy(path, tmp_path), create=False) as memory:
        yield memory, json.loads(path.with_suffix(".json").read_text())


def test_it_says_what_it_said_when_it_was_written(kept):
    memory, expected = kept
    assert "moved" in [change[0] for change in expected["changes"]]
    assert summary(memory) == expected


@pytest.mark.models
def test_it_can_be_searched_and_written_to(kept):
    memory, _ = kept
    mug = memory.find("mug")[0]
    with robomem.connect("home", seed=2, rooms=1) as robot:
        answer = robomem.Agent(memory, robot).ask("Where is the mug?")
    assert (answer.objects[0].name, answer.objects[0].status) == ("Dad's mug", "present")
    assert memory.get(mug.id).last_seen > mug.last_seen
