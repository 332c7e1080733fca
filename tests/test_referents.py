"""Which object a phrase is taken for, when perception has misnamed or doubted some."""

from dataclasses import replace

import pytest

import robomem
from robomem import InputError
from stage import BOOK, DESK, MUG, SIDEBOARD, labelled, misname, open_memory, show, tour

GREEN = replace(BOOK, label="cardboard box", size=MUG.size)


@pytest.fixture
def seen(tmp_path):
    """Gives the memory as a new program would open it, after some labels have been changed."""
    path, opened = tmp_path / "home.db", []
    with open_memory(path) as memory:
        show(memory, tour((DESK, SIDEBOARD, MUG, GREEN)))
        names = "desk", "sideboard", "mug", "cardboard box"
        ids = {name.split()[-1]: labelled(memory, name)[0].id for name in names}

    def seen(**beliefs):
        for name, belief in beliefs.items():
            misname(path, ids[name], *belief)
        opened.append(open_memory(path))
        return robomem.Agent(opened[-1]), ids

    yield seen
    opened[-1].close()


def test_a_doubtful_second_of_a_name_is_passed_over(seen):
    agent, ids = seen(mug=({"mug": 0.8, "cup": 0.19}, 0.99), box=({"mug": 0.8, "vase": 0.2}, 0.8))
    assert agent.plan("Pick up the mug").objects["mug"].id == ids["mug"]


def test_two_that_are_as_sure_stay_ambiguous(seen):
    agent, _ = seen(mug=({"mug": 0.8, "cup": 0.19}, 0.99), box=({"mug": 0.7, "cup": 0.25}, 0.95))
    with pytest.raises(InputError, match="several things"):
        agent.plan("Pick up the mug")


def test_a_table_that_is_more_of_a_coffee_table_is_not_the_dining_table(seen):
    low = {"table": 0.62, "coffee table": 0.25, "desk": 0.05}
    with_chairs = {"chair": 0.55, "dining table": 0.17, "table": 0.06}
    agent, ids = seen(sideboard=(low, 0.9), desk=(with_chairs, 0.6))
    assert agent.plan("Put the mug on the dining table").objects["dining table"].id == ids["desk"]


def test_an_unknown_room_may_be_one_without_a_name(seen):
    agent, ids = seen(desk=({"cabinet": 0.9}, 0.9), sideboard=({"cabinet": 0.8}, 0.8))
    assert {thing.room.name for thing in agent.memory.objects()} == {"room"}
    meant = agent.plan("Put the mug on the cabinet in the dining room").objects["cabinet"]
    assert meant.id == ids["desk"]


def test_a_tablet_does_not_make_any_table_do(seen):
    agent, _ = seen(desk=({"desk": 0.9}, 0.9), sideboard=({"coffee table": 0.9}, 0.9))
    assert agent.plan("Put the mug on a table").objects["table"]
    with pytest.raises(InputError, match="several things"):
        agent.plan("Put a tablet on the table")


@pytest.mark.parametrize(
    ("phrase", "votes", "found"),
    [
        ("apple", {"tomato": 0.8, "apple": 0.15}, True),
        ("apple", {"tomato": 0.97, "apple": 0.01}, False),
        ("green fruit", {"tomato": 0.8, "apple": 0.15}, True),
        ("red fruit", {"tomato": 0.8, "apple": 0.15}, False),
    ],
)
def test_a_name_that_nothing_has_may_mean_what_nearly_got_it(seen, phrase, votes, found):
    agent, ids = seen(box=(votes, 0.8))
    meant = agent.plan(f"Pick up the {phrase}").objects
    assert [thing.id for thing in meant.values()] == [ids["box"]] * found
    assert all(thing.score < agent.memory.config.tasks.sure for thing in meant.values())


def test_what_has_a_name_comes_before_what_nearly_got_it(seen):
    agent, ids = seen(box=({"vase": 0.5, "mug": 0.45}, 0.5))
    assert agent.plan("Pick up the mug").objects["mug"].id == ids["mug"]


def test_of_two_with_one_label_the_votes_for_the_word_that_was_said_decide(seen):
    counter, cabinet = (
        {"kitchen cabinet": 0.74, "cabinet": 0.2},
        {"kitchen cabinet": 0.36, "cabinet": 0.56},
    )
    agent, ids = seen(desk=(counter, 0.9), sideboard=(cabinet, 0.9, "kitchen cabinet"))
    assert agent.plan("Put the mug on the cabinet").objects["cabinet"].id == ids["sideboard"]
