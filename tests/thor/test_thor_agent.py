"""The agent and the default models, through the real ai2thor controller."""

import math

import pytest
import thors

import robomem

pytestmark = [pytest.mark.thor, pytest.mark.models]


def test_a_question_and_a_task_with_real_perception(tmp_path):
    with robomem.Memory(tmp_path / "m.db") as memory, thors.connect(tmp_path) as robot:
        agent = robomem.Agent(memory, robot)
        answer = agent.ask("Where is the mug?")
        true = next(thing for thing in robot.world.truth() if thing.label == "mug")
        assert math.dist(answer.objects[0].position, true.position) < 0.05
        earlier = len(thors.actions(tmp_path))
        assert agent.do("Put the mug on the desk").success
        things = {thing.label: thing for thing in robot.world.truth()}
        assert things["mug"].on == things["desk"].id
        (mug,) = memory.find("mug")
        assert (mug.on.label, mug.state) == ("desk", {"held": False})
    sent = thors.actions(tmp_path)[earlier:]
    assert {"PickupObject", "PutObject"} <= {each["action"] for each in sent}
    assert not any("objectId" in each for each in sent)
