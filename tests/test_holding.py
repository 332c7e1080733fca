"""The state `held`, and the identity of what the robot carries."""

from dataclasses import replace

import numpy as np
import pytest

import robomem
from robomem.geometry import rigid
from robomem.robot import Observation
from stage import BOOK, DESK, MUG, NO_NAMES, START, glance, labelled, open_memory, shoot, show

REST = (DESK, BOOK)
LIFTED, MOVED = MUG.at(1.4, 0.25, 0.9), MUG.at(1.3, 0.0, 0.7)


def feel(agent, time, blocks, at, holding, yaw=0.0):
    """Two observations, with the gripper in the middle of the block `at`."""
    for frame in (shoot(blocks, time + i, yaw) for i in range(2)):
        gripper = rigid(np.eye(3), at.centre)
        seen = Observation(frame.time, {"head": frame}, {}, np.eye(4), gripper, holding=holding)
        agent.observe(seen)


def pick_up(memory, yaw=0.0):
    agent = show(memory, glance((*REST, MUG), 0))
    (mug,) = labelled(memory, "mug")
    feel(agent, 10, (*REST, MUG), MUG, True, yaw)
    feel(agent, 20, (*REST, LIFTED), LIFTED, True, yaw)
    return agent, mug


def story(memory):
    return [(c.kind, c.to if c.kind == "state" else c.object.id) for c in memory.changes()]


@pytest.mark.parametrize("yaw", [0, 180], ids=["in view", "looking away"])
def test_a_carried_thing_is_held_and_has_moved_across_a_restart(tmp_path, yaw):
    with open_memory(tmp_path / "m.db") as memory:
        _, mug = pick_up(memory, yaw)
        (held,) = labelled(memory, "mug")
        assert (held.id, held.status, held.state) == (mug.id, "present", {"held": True})
        assert story(memory) == [("state", {"held": True})]
    with open_memory(tmp_path / "m.db") as memory:
        feel(robomem.Agent(memory), 30, (*REST, MOVED), MOVED, False)
        (after,) = labelled(memory, "mug")
        assert (after.id, after.status, after.state) == (mug.id, "present", {"held": False})
        assert after.position == pytest.approx(MOVED.centre, abs=0.05)
        assert story(memory) == [
            ("state", {"held": True}),
            ("moved", mug.id),
            ("state", {"held": False}),
        ]
        periods = memory.history(mug.id)
        assert {period.object.status for period in periods} == {"present"}
        assert [periods[i].object.state.get("held") for i in (0, 1, -1)] == [None, True, False]
        assert labelled(memory, "book")[0].state == {}


def test_a_thing_put_back_is_there_unseen_and_has_not_moved(memory):
    agent, mug = pick_up(memory)
    feel(agent, 30, (*REST, MUG), MUG, False, yaw=180)
    assert memory.get(mug.id).status == "present"
    show(memory, glance((*REST, MUG), 40))
    assert [thing.id for thing in labelled(memory, "mug")] == [mug.id]
    assert [kind for kind, _ in story(memory)] == ["state", "state"]


def test_a_twin_seen_on_the_way_does_not_take_its_id(memory):
    agent, mug = pick_up(memory)
    twin, high = MUG.at(1.7, 0.45, 0.7), MUG.at(0.3, -0.8, 1.0)
    feel(agent, 25, (*REST, twin), high, True)
    assert len(labelled(memory, "mug")) == 2
    feel(agent, 30, (*REST, twin, MOVED), MOVED, False)
    assert memory.get(mug.id).position == pytest.approx(MOVED.centre, abs=0.05)
    assert len(labelled(memory, "mug")) == 2


def test_a_thing_that_shows_another_side_keeps_its_id(memory):
    agent, mug = pick_up(memory)
    turned = replace(MOVED, label="cardboard box")
    feel(agent, 30, (*REST, turned), turned, False)
    assert memory.get(mug.id).position == pytest.approx(MOVED.centre, abs=0.05)


def test_a_thing_that_gets_no_name_where_it_was_set_down_is_there(tmp_path):
    with open_memory(tmp_path / "m.db") as memory:
        _, mug = pick_up(memory)
    with open_memory(tmp_path / "m.db", **NO_NAMES) as memory:
        turned = replace(MOVED, label="cardboard box", size=(0.07, 0.07, 0.08))
        feel(robomem.Agent(memory), 30, (*REST, turned), turned, False)
        after = memory.get(mug.id)
        assert (after.label, after.status) == ("mug", "present")
        assert after.position == pytest.approx(turned.centre, abs=0.05)


def test_an_unknown_load_makes_nothing_held_that_it_passes(memory):
    agent = show(memory, glance((*REST, MUG), 0))
    feel(agent, 10, (*REST, MUG), MOVED, True)
    feel(agent, 20, (*REST, MUG), MUG, True)
    feel(agent, 30, (*REST, MUG), MOVED, False)
    assert not any(thing.state for thing in memory.objects())
    assert not memory.changes()


def test_a_thing_picked_up_at_first_sight_is_no_passer_by(memory):
    agent = show(memory, [shoot((*REST, MUG), 0)])
    feel(agent, 1, (*REST, MUG), MUG, True, yaw=180)
    feel(agent, 3, REST, LIFTED, True, yaw=180)
    assert [thing.state for thing in labelled(memory, "mug")] == [{"held": True}]


def test_an_older_observation_does_not_end_a_grip(memory):
    _, mug = pick_up(memory)
    feel(robomem.Agent(memory), 5, (*REST, MUG), MUG, False)
    assert memory.get(mug.id).state == {"held": True}
    assert memory.get(mug.id, START + 6).state == {}
