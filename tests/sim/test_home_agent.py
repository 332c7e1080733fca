"""The agent and the default models in the built-in home."""

import pytest

import robomem
from evaluation.loopback import assert_ray_equals_one_process
from robomem_sim.suites.matching import judge_small_things
from stage import dump

pytestmark = pytest.mark.models


def patrolled(path, **options):
    config = robomem.load_config(None, {"questions.worth": 2000})
    with (
        robomem.Memory(path, config) as memory,
        robomem.connect("home", rooms=1, **options) as robot,
    ):
        agent = robomem.Agent(memory, robot)
        results = agent.patrol(), agent.ask("Where is the mug?"), dump(memory)
        verdict = judge_small_things(robot.world.truth(), memory.objects(), memory.vocabulary)
        return results, robot.world.truth(), verdict, robot.world.collisions


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    return patrolled(tmp_path_factory.mktemp("studio") / "m.db", seed=2)


def test_a_patrol_finds_and_names_most_things(studio):
    (patrol, answer, _), truth, verdict, collisions = studio
    assert (patrol.success, collisions, answer.stopped_because) == (True, 0, "confirmed")
    assert len(verdict.named) >= 0.7 * sum(thing.small and not thing.inside for thing in truth)


def test_scrambling_the_simulators_names_changes_no_result(studio, tmp_path):
    results, truth, *_ = patrolled(tmp_path / "m.db", seed=2, scramble_names=True)
    assert {thing.label for thing in truth}.isdisjoint(thing.label for thing in studio[1])
    assert results == studio[0]


@pytest.mark.usefixtures("studio")  # which has downloaded the models
def test_explore_on_two_ray_workers_equals_one_process(tmp_path):
    (robot := tmp_path / "studio.yaml").write_text("robot: home\nrooms: 1\n")
    flags = "--robot", robot, "--seed", 0, "--episodes", 2, "--variants", "robomem", "--threads", 1
    summary = assert_ray_equals_one_process(tmp_path, "explore", *flags)
    assert summary["results"]["robomem"]["coverage"] > 0.95
