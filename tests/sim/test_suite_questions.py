"""The questions suite's questions, marks and baselines, with no model."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import robomem
from robomem.evaluation.oracle import from_run_lengths, true_outlines
from robomem.perception.vocabulary import load_vocabulary
from robomem.planning.language import parse
from robomem.planning.recall import Answer
from robomem.planning.value import Problem
from robomem_sim.home.settings import HomeSettings
from robomem_sim.home.world import HomeWorld
from robomem_sim.suites import appearance
from robomem_sim.suites.matching import is_at
from robomem_sim.suites.quiz import KINDS, Quiz
from robomem_sim.suites.quiz_rules import LastSeen, Threshold
from robomem_sim.suites.quiz_scores import Calibration, Ways, mark
from robomem_sim.suites.quiz_truth import Moment, Truths

DAY = 86400


def quiz(seed):
    world, moments = HomeWorld(HomeSettings(seed=seed)), []
    for _ in range(9):
        world.pass_time(DAY + 3600)
        moments.append(Moment.of(world.time, world.truth()))
    colors, materials = (
        {thing.id: name for thing in world.scene.cast if (name := describe(thing.model))}
        for describe in (appearance.color_of, appearance.material_of)
    )
    rng = np.random.default_rng(seed)
    truths = Truths(moments[:7], moments[7], moments[8:], colors, materials, rng)
    return world, list(Quiz(truths, load_vocabulary()).questions())


@pytest.mark.parametrize("seed", range(3))
def test_every_kind_is_asked_and_not_knowing_is_never_right(seed):
    questions = quiz(seed)[1]
    assert Counter(q.kind for q in questions) == dict.fromkeys(KINDS, 8) | {"visual": 4}
    assert len({q.text for q in questions}) == 44
    assert not any(q.is_right(Answer("", None, 0)) for q in questions)
    assert {q.expected for q in questions if isinstance(q.expected, bool)} == {True, False}
    assert [q.text for q in questions if parse(q.text) is None] == []


def test_efficiency_falls_with_a_detour_and_is_nothing_for_a_wrong_answer():
    world, questions = quiz(0)
    ways, start = Ways(world, np.array(world.scene.start[:2]), 50), world.scene.start[:2]
    far = max(world.truth(), key=lambda t: np.linalg.norm(np.subtract(t.position[:2], start)))
    shortest = ways.to_see([far])
    assert np.linalg.norm(np.subtract(far.position[:2], start)) - 1.6 < shortest < 20
    question = replace(next(q for q in questions if q.expected is True), shown_by=[far])
    answers = (True, 0), (True, 2 * shortest), (False, shortest)
    marks = (mark(question, Answer("", v, 1, distance=d), ways, None) for v, d in answers)
    assert [each.efficiency for each in marks] == [1, 0.5, 0]


def test_calibration_error_pools_answers_by_their_confidence():
    episodes = [[(0.75, True)] * 3 + [(0.95, False)], [(0.75, False)]]
    assert Calibration("error").pool(episodes) == pytest.approx(0.95 / 5)


def test_the_baselines_choose_as_they_say():
    always, costs = np.ones(3, bool), np.tile([9.0, 1, 2], (4, 1))
    belief = np.array([0.5, 0.05, 0.45])
    problem = Problem(belief, np.eye(1, 3), 0.9 * np.eye(3), always, always, costs)
    gone = replace(problem, answers=np.zeros((1, 3)))
    assert [LastSeen().decide(p, "abc")[0] for p in (problem, gone)] == [0, 1]
    assert [Threshold(level).decide(problem, "abc")[0] for level in (0.5, 0.6)] == [None, 2]


def test_the_oracles_masks_lie_on_their_things():
    with robomem.connect("home", seed=3, depth_noise=0, pose_noise=0) as robot:
        frame, outlines = robot.observe().frames["head"], true_outlines(robot)
        points = robomem.geometry.transform(
            frame.world_from_camera, frame.intrinsics.unproject(frame.depth)
        )
        assert len(outlines) > 3
        for label, runs in outlines:
            if len(own := points[from_run_lengths(runs, frame.color.shape) & (frame.depth > 0)]):
                things = [thing for thing in robot.world.truth() if thing.label == label]
                assert any(is_at(thing, np.median(own, axis=0), 0.01) for thing in things)


def test_an_agent_cannot_give_itself_oracle_perception(tmp_path):
    config = robomem.load_config(None, {"perception": "oracle"})
    with (
        robomem.Memory(tmp_path / "m.db", config) as memory,
        pytest.raises(robomem.InputError, match="never reads"),
    ):
        robomem.Agent(memory)
