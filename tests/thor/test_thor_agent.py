"""The agent and the benchmarks, through the real ai2thor controller."""

import json

import pytest
import yaml

import robomem
import thors

pytestmark = [pytest.mark.thor, pytest.mark.models]


def test_a_question_and_a_task_with_real_perception(tmp_path):
    with robomem.Memory(tmp_path / "m.db") as memory, thors.connect(tmp_path) as robot:
        agent = robomem.Agent(memory, robot)
        assert agent.ask("Is the mug on the coffee table?").value is True
        earlier = len(thors.actions(tmp_path))
        assert agent.do("Put the mug on the sofa").success
        things = {thing.label: thing for thing in robot.world.truth()}
        assert things["mug"].on == things["sofa"].id
        (mug,) = memory.find("mug")
        assert (mug.on.label, mug.state) == ("sofa", {"held": False})
    sent = thors.actions(tmp_path)[earlier:]
    assert {"PickupObject", "PutObject"} <= {each["action"] for each in sent}
    assert not any("objectId" in each for each in sent)


@pytest.mark.parametrize(
    ("suite", "variant", "least"),
    [
        ("explore", "robomem", {"coverage": 0.9, "recall": 0.8, "label_accuracy": 1}),
        ("tasks", "twice", {"success": 1, "second_attempt": 1}),
    ],
)
def test_a_suite_with_oracle_perception(tmp_path, robomem_cli, suite, variant, least):
    with thors.stand_in(tmp_path) as options:
        (tmp_path / "robot.yaml").write_text(yaml.safe_dump({"robot": "thor", **options}))
        flags = "--robot", "robot.yaml", "--set", "perception=oracle", "--variants", variant
        run = robomem_cli("eval", suite, *flags, "--seed", 0, "--episodes", 1, "--json")
    assert run.returncode == 0, run.stderr
    summary = json.loads(run.stdout)
    assert summary["variants"][variant]["perception"] == "oracle"
    for metric, value in least.items():
        assert summary["results"][variant][metric] >= value
