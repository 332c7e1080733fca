"""Instructions carried out on the stage, by a robot that has a verb for every skill."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

import robomem
from robomem import Goal, InputError, RobotError
from robomem.skills.motion import Pilot
from stage import BOOK, DESK, MUG, ROOM, SIDEBOARD, Block, labelled, open_memory
from stage_robot import Handy, distance_to


def stands_on(block, furniture):
    inside = distance_to(furniture, np.array(block.base[:2])) == 0
    return inside and block.base[2] == furniture.size[2]


@pytest.fixture(scope="module")
def patrolled(tmp_path_factory):
    path, robot = tmp_path_factory.mktemp("errands") / "home.db", Handy(ROOM)
    with open_memory(path) as memory:
        robomem.Agent(memory, robot).patrol()
    return path.read_bytes(), robot.time


@pytest.fixture
def wake(patrolled, tmp_path):
    """An agent an hour after the patrol, with any settings."""
    opened = []

    def wake(blocks=ROOM, settings=None, **parts):
        if not opened:
            (tmp_path / "home.db").write_bytes(patrolled[0])
        for memory in opened:
            memory.close()
        robot = Handy(blocks)
        robot.time = patrolled[1] + 3600 * (1 + len(opened))
        opened.append(open_memory(tmp_path / "home.db", **settings or {}))
        return robomem.Agent(opened[-1], robot, **parts), robot

    yield wake
    opened[-1].close()


def test_a_thing_is_moved_and_the_memory_follows(wake):
    agent, robot = wake()
    (before,), heard = labelled(agent.memory, "mug"), []
    report = agent.do("Put the mug on the sideboard", on_step=heard.append)
    assert (report.success, report.replans, report.steps) == (True, 0, heard)
    assert report.summary == "Done: the mug is on the sideboard."
    assert stands_on(robot.block("mug"), SIDEBOARD)
    assert (robot.bumps, report.distance > 1) == (0, True)
    assert agent.memory.get(before.id).on.label == "sideboard"
    assert [change.object.id for change in agent.memory.changes() if change.kind == "moved"] == [
        before.id
    ]


def test_later_parts_and_later_instructions_mean_earlier_things(wake):
    agent, robot = wake()
    assert agent.do("Take the mug to the sideboard, then put the book next to it").success
    assert stands_on(robot.block("book"), SIDEBOARD)
    assert 0.1 < math.dist(robot.block("book").base, robot.block("mug").base) < 0.35
    assert agent.do("Put it back").success
    assert math.dist(robot.block("book").base, BOOK.base) < 0.1
    agent, robot = wake(robot.blocks)
    assert agent.do("Put the mug you moved earlier where it usually is").success
    assert math.dist(robot.block("mug").base, MUG.base) < 0.1


def test_it_means_what_a_question_was_about(wake):
    agent, robot = wake()
    agent.ask("Where is the book?")
    assert agent.do("Pick it up").summary == "Done: the book is in the gripper."
    assert robot.held == BOOK
    assert agent.do("Put it on the sideboard").success
    assert stands_on(robot.block("book"), SIDEBOARD)
    assert [verb for verb, _ in robot.done] == ["pick", "place"]


def test_what_is_in_the_gripper_is_set_aside_for_the_next_thing(wake):
    agent, robot = wake()
    agent.do("Pick up the book")
    assert agent.do("Put the mug on the sideboard").success
    assert stands_on(robot.block("book"), DESK)
    assert stands_on(robot.block("mug"), SIDEBOARD)


def test_a_thing_that_has_been_moved_is_searched_for(wake):
    agent, robot = wake((DESK, SIDEBOARD, BOOK, MUG.at(-1.4, -0.3, 0.6)))
    report = agent.do("Put the mug on the desk")
    assert report.success
    assert any("no longer" in step for step in report.steps)
    assert stands_on(robot.block("mug"), DESK)


def test_what_is_so_already_is_checked_and_left(wake):
    agent, robot = wake()
    assert agent.do("Put the mug on the desk").success
    assert robot.done == []
    assert labelled(agent.memory, "mug")[0].last_seen.timestamp() > robot.now() - 60


def test_what_should_be_so_already_and_cannot_be_seen_is_sought(wake):
    screen = Block("wall", MUG.base, (0.2, 0.2, 0.3))
    agent, robot = wake((DESK, SIDEBOARD, screen, MUG.at(-1.4, 0.3, 0.6)))
    assert agent.do("Put the mug on the desk").success
    assert stands_on(robot.block("mug"), DESK)


@pytest.mark.parametrize(("words", "met"), [("the mug", False), ("a mug", True)])
def test_a_namesake_that_was_there_all_along_does_not_stand_in_for_what_has_gone(wake, words, met):
    other = MUG.at(-1.4, 0.3, 0.6)
    agent, robot = wake((*ROOM, other))
    agent.patrol()
    agent, robot = wake((DESK, SIDEBOARD, BOOK, other))
    (meant,) = (mug for mug in labelled(agent.memory, "mug") if mug.on.label == "desk")
    agent.memory.short_term.use(meant.id)
    assert agent.do(f"Put {words} on the sideboard").success == met
    assert robot.done == []


def test_a_thing_in_a_container_without_a_door_is_picked_all_the_same(tmp_path):
    shelves = DESK, Block("desk", (1.8, 0, 0.7), (0.1, 1.3, 0.7))
    robot = Handy((*shelves, SIDEBOARD, MUG))
    robot.fumbles = lambda _, command: command.verb == "open"
    words = tmp_path / "words.yaml"
    words.write_text("- {things: [desk], role: furniture, devices: {container: [desk]}}")
    with open_memory(tmp_path / "home.db", vocabulary=words) as memory:
        (agent := robomem.Agent(memory, robot)).patrol()
        assert labelled(memory, "mug")[0].inside
        assert agent.do("Put the mug on the sideboard").success
    assert [verb for verb, _ in robot.done] == ["open", "open", "pick", "place"]


def test_a_robots_own_reason_is_passed_on(wake, monkeypatch):
    agent, robot = wake()
    robot.fumbles = lambda *_: True
    monkeypatch.setattr("stage_robot.Running.reason", "it is stuck", raising=False)
    assert "I could not pick up the mug: it is stuck" in agent.do("Bring me the mug").summary


def test_a_failed_grasp_is_tried_again_from_another_side(wake):
    agent, robot = wake()
    robot.fumbles = lambda robot, _: len(robot.done) == 1
    report = agent.do("Put the mug on the sideboard")
    assert (report.success, report.replans) == (True, 1)
    (_, first), (_, second), _ = robot.done
    assert math.dist(first, second) > 0.25


def test_back_is_where_it_was_taken_from_and_not_where_it_was_remembered(wake):
    agent, robot = wake((DESK, SIDEBOARD, BOOK, moved := MUG.at(-1.4, 0.3, 0.6)))
    assert agent.do("Put the mug on the desk, and then put it back").success
    assert math.dist(robot.block("mug").base, moved.base) < 0.1


def test_a_doubt_is_told_but_stops_no_later_goal(wake):
    agent, robot = wake(settings={"tasks": {"sure": 1.0}})
    report = agent.do("Put the mug on the cupboard, and then put it back")
    assert not report.success and "not sure" in report.summary
    assert stands_on(robot.block("mug"), DESK) and len(report.goals[1].objects) == 1


def test_a_thing_that_resists_is_given_up_for_another_that_will_do(wake):
    agent, robot = wake((*ROOM, MUG.at(1.4, 0.0, 0.7)))
    agent.patrol(max_seconds=20)
    tried = []

    def fumbles(_, command):
        tried.append(command.point)
        return math.dist(command.point, tried[0]) < 0.1

    robot.fumbles = fumbles
    report = agent.do("Put a mug on the sideboard")
    assert report.success and sum("so I try another" in step for step in report.steps) == 1


def test_a_thing_that_the_gripper_has_lost_is_sought_only_near_by(wake):
    def knocks_it_off(robot, _):
        robot.blocks = [block for block in robot.blocks if block.label != "mug"]
        return True

    agent, robot = wake()
    robot.fumbles = knocks_it_off
    report = agent.do("Put the mug on the sideboard")
    assert not report.success and "may have fallen" in report.summary
    assert not any("everywhere" in step or "sideboard" in step for step in report.steps)


def test_a_side_that_failed_is_avoided_on_another_day(wake):
    def stand(experience):
        agent, robot = wake(settings={"tasks.experience": experience, "tasks.tries": 1})
        agent.memory.store.rows("DELETE FROM experiences")
        for each in failures:
            agent.memory.experiences.add(each.time.timestamp(), each.attempt, each.failure)
        robot.fumbles = lambda *_: True
        agent.do("Pick up the mug")
        return robot.done[0][1], agent.memory.experiences.all()

    failures = []
    assert stand(False)[1] == []
    first, failures = stand(True)
    assert [each.failure for each in failures] == ["I failed to grasp the mug"]
    (heedless, _), (heedful, learned) = stand(False), stand(True)
    assert math.dist(heedless, first) < 0.15 < math.dist(heedful, first)
    assert (learned[0].uses, learned[0].utility) == (1, 0.35)


def test_it_gives_up_and_says_what_was_and_was_not_done(wake):
    agent, robot = wake()
    robot.fumbles = lambda _, command: math.dist(command.point, MUG.centre) < 0.1
    report = agent.do("Put the mug on the sideboard and the book on the sideboard")
    assert [goal.done for goal in report.goals] == [False, True]
    assert report.summary.startswith("Not done: the mug was to be on the sideboard. I failed to")
    assert [verb for verb, _ in robot.done] == ["pick"] * 5 + ["place"]
    assert not report.success


def test_a_thing_that_is_nowhere_is_not_claimed(wake):
    agent, robot = wake((DESK, SIDEBOARD, BOOK))
    report = agent.do("Put the mug on the sideboard, then put the book next to it")
    assert [goal.reason for goal in report.goals] == [
        "I cannot find the mug",
        "it depends on what was not done with the mug",
    ]
    assert robot.done == []


@pytest.mark.parametrize("critic", [True, False])
def test_only_the_critic_notices_that_a_thing_did_not_stay(wake, critic):
    class Clumsy(Handy):
        def _advance(self, command):
            outcome = super()._advance(command)
            self.blocks = [b for b in self.blocks if b.label != "mug" or b == MUG]
            return outcome

    agent, robot = wake(settings={"tasks.critic": critic})
    robot.__class__ = Clumsy
    assert agent.do("Put the mug on the sideboard").success != critic


@pytest.mark.parametrize("x", [-0.6, 0.6])
def test_of_things_that_will_do_as_well_the_nearest_is_taken(wake, x):
    other = MUG.at(-1.4, 0.3, 0.6)
    agent, robot = wake((*ROOM, other))
    agent.patrol()
    robot.xy = np.array([x, 0.0])
    assert agent.do("Pick up a mug").success
    assert robot.held == (MUG if x > 0 else other)


def test_a_thing_is_set_down_from_where_its_place_was_looked_at(wake, monkeypatch):
    agent, robot = wake()
    agent.do("Pick up the mug")
    stops, travel = [], Pilot.travel
    monkeypatch.setattr(Pilot, "travel", lambda pilot, to: stops.append(to) or travel(pilot, to))
    assert agent.do("Put it on the sideboard").success
    assert math.dist(stops[0], robot.xy) < 0.15


def test_a_count_takes_as_many_things_and_every_takes_all(wake):
    agent, robot = wake((*ROOM, MUG.at(1.4, 0.55, 0.7)))
    agent.patrol()
    report = agent.do("Put all the mugs on the sideboard")
    assert (report.success, len(report.goals[0].objects)) == (True, 2)
    report = agent.do("Put three mugs on the desk")
    assert report.goals[0].reason == "I did 2 of them, but I cannot find the mug"
    assert all(stands_on(block, DESK) for block in robot.blocks if block.label == "mug")


@pytest.mark.parametrize(
    ("instruction", "error", "words"),
    [
        ("Put it on the desk", InputError, "has been spoken of"),
        ("Put the one you moved on the desk", InputError, "known to have been moved"),
        ("Put the mug you washed on the desk", InputError, "told apart"),
        ("Put the mug back", InputError, "was before"),
        ("Put the apple where it usually is", InputError, "usually is"),
        ("Put the desk on the sideboard", InputError, "can carry"),
        ("Put the mug on the floor", InputError, "furniture only"),
        ("Put the mug in the book", InputError, "nothing goes in"),
        ("Put the mug on the furniture", InputError, "several things"),
        ("Put the mug on the sideboard and heat the book", RobotError, "cannot heat"),
    ],
)
def test_a_refusal_comes_before_anything_moves(wake, instruction, error, words):
    agent, robot = wake()
    with pytest.raises(error, match=words):
        agent.do(instruction)
    assert robot.running is None


@pytest.mark.parametrize(("longest", "moved"), [(3.0, False), (1.65, True)])
def test_furniture_too_large_for_its_name_yields_to_a_piece_that_is_not(
    wake, tmp_path, longest, moved
):
    long = replace(DESK, base=(0, 2.2, 0), size=(1.9, 0.7, 0.7))
    agent, robot = wake((DESK, SIDEBOARD, BOOK, long, MUG.at(0, 2.05, 0.7)))
    agent.patrol()
    assert len(labelled(agent.memory, "desk")) == 2
    desks = {"role": "furniture", "kinds": ["table"], "size": [0.6, longest], "things": ["desk"]}
    (words := tmp_path / "words.yaml").write_text(json.dumps([desks]))
    agent, robot = wake(robot.blocks, {"vocabulary": words})
    assert agent.do("Put the mug on the desk").success
    assert stands_on(robot.block("mug"), DESK if moved else long)


def test_one_noun_may_mean_several_things(wake):
    agent, robot = wake((*ROOM, MUG.at(1.4, 0.55, 0.7)))
    agent.patrol()
    assert agent.do("Put a mug on the sideboard and a mug on the desk").success
    mugs = [block for block in robot.blocks if block.label == "mug"]
    assert sorted(stands_on(mug, DESK) for mug in mugs) == [False, True]


def test_one_noun_with_two_places_means_two_things(wake):
    agent, robot = wake((DESK, SIDEBOARD, MUG, BOOK, BOOK.at(-1.4, 0.35, 0.6)))
    agent.patrol()
    goals = [
        Goal("mug", 1, (), "near", "book", None, f"on the {top}") for top in ("sideboard", "desk")
    ]
    assert robomem.Agent(agent.memory, robot, planner=Proposer(*goals)).do("To and fro").success
    assert [verb for verb, _ in robot.done] == ["pick", "place"] * 2
    assert stands_on(robot.block("mug"), DESK)


def test_the_other_skills_are_the_robots_verbs(wake):
    agent, robot = wake()
    agent.memory.edit.relabel(labelled(agent.memory, "sideboard")[0].id, "refrigerator")
    report = agent.do("Chill the mug, then switch on the book and open the fridge")
    assert [goal.reason for goal in report.goals] == [
        None,
        None,
        "the refrigerator does not look open",
    ]
    assert [verb for verb, _ in robot.done] == ["pick", "cool", "place", "switch on", *["open"] * 4]
    assert math.dist(robot.block("mug").base, MUG.base) < 0.1


def test_a_door_that_will_not_close_is_mentioned_once(wake):
    agent, robot = wake(settings={"tasks.critic": False})  # the stage's doors never move
    robot.fumbles = lambda _, command: command.verb == "close"
    agent.memory.edit.relabel(labelled(agent.memory, "sideboard")[0].id, "cabinet")
    report = agent.do("Put the mug in the cabinet, then put the book in the cabinet")
    assert sum("could not close" in step for step in report.steps) == 4
    assert report.summary.count("I may have left the cabinet open.") == 1


def test_an_interruption_leaves_the_robot_still(wake):
    agent, robot = wake(settings={"tasks.critic": False})  # the stage's doors never move
    agent.memory.edit.relabel(labelled(agent.memory, "sideboard")[0].id, "cabinet")

    def interrupt(step):
        if "put the mug" in step:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        agent.do("Put the mug in the cabinet", on_step=interrupt)
    assert [verb for verb, _ in robot.done] == ["pick", "open"]
    assert robot.running.outcome is not None


def test_an_agent_without_a_robot_plans_but_cannot_do(wake):
    agent = robomem.Agent(wake()[0].memory)
    plan = agent.plan("Heat the mug and put it on the sideboard")
    assert {words: thing.label for words, thing in plan.objects.items()} == {
        "mug": "mug",
        "sideboard": "sideboard",
    }
    with pytest.raises(InputError, match="no robot"):
        agent.do("Put the mug on the sideboard")


class Proposer:
    def __init__(self, *goals):
        self.goals = goals

    def propose(self, instruction, things):
        return self.goals


def test_a_planner_of_ones_own_gets_the_same_checks(wake):
    goal = Goal("mug", relation="on", target="sideboard")
    for wrong, words in [
        (replace(goal, object="desk"), "can carry"),
        (replace(goal, target=None), "cannot be used"),
        (replace(goal, states=("polished",)), "cannot be used"),
        ("the mug", "cannot be used"),
    ]:
        with pytest.raises(InputError, match=words):
            wake(planner=Proposer(wrong))[0].do("Tidy up")
    agent, robot = wake(planner=Proposer(goal))
    assert agent.do("Tidy up").success
    assert stands_on(robot.block("mug"), SIDEBOARD)


def test_forgetting_a_thing_or_a_time_takes_its_experience_along(wake):
    agent, robot = wake()
    memory = agent.memory
    agent.do("Put the mug on the sideboard")
    between = robot.now()
    agent.do("Put the book on the sideboard")
    memory.edit.forget(labelled(memory, "mug")[0].id)
    words = {each.attempt.words for each in memory.experiences.all()}
    assert words == {"book", "sideboard"}
    memory.edit.forget_between(between)
    assert memory.experiences.all() == []


def test_the_commands_report_and_refuse(patrolled, robomem_cli, tmp_path):
    (tmp_path / "memory.db").write_bytes(patrolled[0])
    flags = "--robot", "test_errands:Later", "--memory", "memory.db", "--json"
    flags += "--set", "models.embedder=stage:Palette", "--set", "models.detector=null"
    plan = json.loads(robomem_cli("plan", "Put the mug on the sideboard", *flags).stdout)
    assert plan["objects"]["mug"]["on"]["label"] == "desk"
    done = robomem_cli("run", "Put the mug on the sideboard", *flags)
    report = json.loads(done.stdout)
    assert (done.returncode, report["success"], report["distance"] > 1) == (0, True, True)
    assert report["steps"][-1] in done.stderr
    refused = robomem_cli("run", "Put it on the desk", *flags)
    assert (refused.returncode, refused.stdout) == (2, "")


class Later(Handy):
    def __init__(self):
        super().__init__(ROOM)
        self.time = 7200.0
