"""What changed between visits, and when."""

import json
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

import robomem
import stage
from robomem.perception.colors import accent
from stage import (
    BOOK,
    DESK,
    MUG,
    NO_NAMES,
    ROOM,
    SIDEBOARD,
    START,
    Block,
    glance,
    labelled,
    open_memory,
    shoot,
    show,
    tour,
)

HOUR = 3600
BARE = (DESK, SIDEBOARD)
WITHOUT = (*BARE, BOOK)
ELSEWHERE = MUG.at(-1.4, 0.1, 0.6)
BOX = Block("cardboard box", (-1.4, -0.3, 0.6), (0.15, 0.15, 0.15))


def visit(memory, *scenes):
    for hours, blocks in enumerate(scenes):
        show(memory, tour(blocks, hours * HOUR))


def told(memory, *times, **filters):
    """Each change, with the hours that bracket it."""
    return sorted(
        (c.object.label, c.kind, *(int(t.timestamp() - START) // HOUR for t in (c.after, c.before)))
        for c in memory.changes(*times, **filters)
    )


def test_a_first_discovery_is_no_change(memory):
    show(memory, glance(ROOM, 0))
    show(memory, tour((*ROOM, BOX), HOUR))
    assert labelled(memory, "cardboard box")
    assert told(memory) == []


def test_each_kind_of_change_is_told_once_with_its_times(memory):
    visit(memory, ROOM, ROOM, (*BARE, ELSEWHERE, BOX), (*BARE, ELSEWHERE, BOX))
    assert told(memory) == [
        ("book", "disappeared", 1, 2),
        ("cardboard box", "appeared", 1, 2),
        ("mug", "moved", 1, 2),
    ]
    (move,) = memory.changes(label="cup")
    assert (move.from_.on.label, move.to.on.label) == ("desk", "sideboard")
    between = memory.get(move.object.id, move.after + (move.before - move.after) / 2)
    assert (between.position, between.status) == (move.from_.position, "present")
    assert told(memory, START + 3 * HOUR) == told(memory, None, START + 2 * HOUR - 1) == []


def test_a_thing_that_was_nowhere_for_a_time_disappears_and_appears(memory):
    visit(memory, ROOM, WITHOUT, (*WITHOUT, ELSEWHERE))
    assert told(memory) == [("mug", "appeared", 1, 2), ("mug", "disappeared", 0, 1)]
    (mug,) = labelled(memory, "mug")
    periods = memory.history(mug.id)
    assert [(p.object.status, p.object.on.label) for p in periods] == [
        ("present", "desk"),
        ("missing", "desk"),
        ("present", "sideboard"),
    ]
    assert [p.until for p in periods] == [p.since for p in periods[1:]] + [None]


@pytest.mark.parametrize("yaws", [(0, 180), (180, 0)], ids=["old place first", "new place first"])
def test_a_move_may_be_seen_over_two_visits(memory, yaws):
    visit(memory, ROOM)
    (mug,) = labelled(memory, "mug")
    show(memory, glance((*WITHOUT, ELSEWHERE), HOUR, yaws[0]))
    assert len(labelled(memory, "mug")) == (1 if yaws[0] == 0 else 2)  # it may yet be a twin
    show(memory, glance((*WITHOUT, ELSEWHERE), 2 * HOUR, yaws[1]))
    assert [thing.id for thing in labelled(memory, "mug")] == [mug.id]
    assert told(memory) == [("mug", "moved", 0, 1)]


def test_one_of_two_twins_moves(memory):
    twin = MUG.at(1.4, -0.2, 0.7)
    visit(memory, (*BARE, MUG, twin), (*BARE, twin, ELSEWHERE))
    (move,) = memory.changes()
    assert move.from_.position == pytest.approx(MUG.centre, abs=0.05)
    assert [thing.status for thing in labelled(memory, "mug")] == ["present"] * 2


def test_a_thing_that_goes_is_not_its_twin_that_was_discovered_a_moment_later(memory):
    show(memory, glance((*ROOM, ELSEWHERE), 0) + glance((*ROOM, ELSEWHERE), 5, 180))
    show(memory, tour((*WITHOUT, ELSEWHERE), 24 * HOUR))
    assert told(memory) == [("mug", "disappeared", 0, 24)]


@pytest.mark.parametrize("way", [(0, 0.1), (0.1, 0)], ids=str)
def test_a_move_shorter_than_the_thing_is_told(memory, way):
    box = Block("cardboard box", (1.4, 0, 0.7), (0.2, 0.2, 0.16))
    shifted = box.at(1.4 + way[0], way[1], 0.7)
    visit(memory, (*BARE, box), (*BARE, shifted))
    assert told(memory) == [("cardboard box", "moved", 0, 1)]
    assert labelled(memory, box.label)[0].position == pytest.approx(shifted.centre, abs=0.04)


def test_a_thing_that_is_put_back_moved_twice(memory):
    visit(memory, ROOM, (*WITHOUT, ELSEWHERE), ROOM)
    assert told(memory) == [("mug", "moved", 0, 1), ("mug", "moved", 1, 2)]


def test_a_look_alike_of_another_size_is_another_thing(memory):
    visit(memory, ROOM, (*WITHOUT, replace(ELSEWHERE, size=(0.17, 0.17, 0.3))))
    assert told(memory) == [("mug", "appeared", 0, 1), ("mug", "disappeared", 0, 1)]
    assert len(labelled(memory, "mug")) == 2


def test_a_thing_replaced_by_another_of_its_shape_is_two_changes(memory):
    visit(memory, ROOM, (*WITHOUT, replace(MUG, label="cardboard box")))
    assert [change[1:] for change in told(memory)] == [("appeared", 0, 1), ("disappeared", 0, 1)]
    assert labelled(memory, "mug")[0].status == "missing"


def test_a_poor_first_view_does_not_hide_a_replacement(memory):
    def look(blocks, *shots):
        agent = robomem.Agent(memory, up="+z")
        for time, x in shots:
            agent.observe(shoot(blocks, time, eye=(x, 0.25, 1.3), pitch=30), attention="close")

    look(ROOM, (0, 0.6), (1, 0.5), (2, 0.6))
    look((*WITHOUT, replace(MUG, label="cardboard box")), (3600, -0.4), (3601, 0.6), (3602, 0.5))
    assert sorted(change.kind for change in memory.changes()) == ["appeared", "disappeared"]


def test_a_namesake_of_another_height_and_colour_is_told_from_any_side(memory):
    def look(block, time, yaw, x):
        agent = robomem.Agent(memory, up="+z")
        for i in range(3):
            frame = shoot((*BARE, block), time + i, yaw, (x, 0.15 + 0.1 * i, 1.3))
            agent.observe(frame, [stage.detection_of(frame, block.label, "mug")])

    look(MUG, 0, 0, 0.3)
    look(replace(MUG, label="book", size=(0.1, 0.1, 0.19)), 3600, 180, 2.5)
    assert [thing.status for thing in labelled(memory, "mug")] == ["missing", "present"]


@pytest.mark.parametrize(("later", "kinds"), [(5, []), (3600, ["disappeared"])])
def test_furniture_that_goes_as_soon_as_it_is_met_was_bad_depth(memory, later, kinds):
    show(memory, glance((DESK,), 0) + glance((), later))
    assert [change.kind for change in memory.changes()] == kinds


def test_two_things_that_trade_places_both_moved(memory):
    book = replace(BOOK, size=MUG.size)
    visit(memory, (*BARE, MUG, book), (*BARE, MUG.at(*book.base), book.at(*MUG.base)))
    assert told(memory) == [("book", "moved", 0, 1), ("mug", "moved", 0, 1)]


@pytest.mark.parametrize("height", [0.002, 0.03], ids=["flat", "low"])
def test_a_thing_too_thin_to_be_seen_through_is_missed_too(memory, height):
    thin = replace(BOOK, size=(0.25, 0.2, height))
    agent = robomem.Agent(memory, up="+z")
    for frame in glance((*BARE, thin), 0):
        agent.observe(frame, [stage.detection_of(frame, "book", "book")])
    show(memory, [dimmed(frame) for frame in glance((*BARE, thin), HOUR)])
    assert told(memory, label="book") == []
    show(memory, glance(BARE, 2 * HOUR))
    assert [(c[1], c[3]) for c in told(memory, label="book")] == [("disappeared", 2)]


def dimmed(frame, share=0.7):
    return replace(frame, color=(frame.color * share).astype(np.uint8))


def test_darkness_is_no_change(memory):
    visit(memory, ROOM)
    show(memory, [dimmed(frame, 0.04) for frame in tour(ROOM, HOUR)])
    assert told(memory) == []


@pytest.mark.parametrize("order", list(permutations(range(3)))[1:], ids=str)
def test_visits_may_be_added_in_any_order(memory, order):
    scenes = ROOM, (*WITHOUT, ELSEWHERE), (*BARE, MUG)
    for hours in order:
        show(memory, tour(scenes[hours], hours * HOUR))
    assert told(memory) == [
        ("book", "disappeared", 1, 2),
        ("mug", "moved", 0, 1),
        ("mug", "moved", 1, 2),
    ]
    assert [(t.status, t.on.label) for t in labelled(memory, "mug")] == [("present", "desk")]


def test_revisiting_an_unchanged_room_stores_no_sighting(memory):
    def counts():
        tables = "sightings", "embeddings", "tracks", "keyframes"
        return np.array([memory.store.value(f"SELECT count(*) FROM {name}") for name in tables])

    visit(memory, ROOM)
    before = counts()
    for hours in (1, 2, 3):
        agent = robomem.Agent(memory)
        for frame in tour(ROOM, hours * HOUR):
            agent.observe(frame, attention="close")
    assert (counts() - before).tolist() == [0, 0, 0, 3]  # a visit's first frame is always kept
    assert min(thing.last_seen.timestamp() for thing in memory.objects()) >= START + 3 * HOUR


def cupboard(*, door):
    """Against the desk's place, with a mug on its shelf."""
    boards = [
        ((1.78, 0, 0), (0.04, 0.9, 1.2)),
        *(((1.5, y, 0), (0.6, 0.04, 1.2)) for y in (-0.43, 0.43)),
        *(((1.5, 0, z), (0.6, 0.9, h)) for z, h in ((0, 0.12), (0.5, 0.04), (1.16, 0.04))),
        *[((1.19, 0, 0), (0.02, 0.9, 1.2))] * door,
    ]
    return [Block("sideboard", *board) for board in boards]


def test_a_cupboard_that_opens_stays_and_its_contents_are_remembered_while_it_is_shut(memory):
    mug, eye = MUG.at(1.4, 0, 0.54), (-0.3, 0, 1.5)
    for hours, door in enumerate([True, False, True]):
        agent = robomem.Agent(memory, up="+z")
        for i in range(3):
            frame = shoot([*cupboard(door=door), mug], hours * HOUR + i, eye=eye)
            seen = ("sideboard",) if door else ("mug",)
            agent.observe(frame, [stage.detection_of(frame, label, label) for label in seen])
    assert {thing.status for thing in memory.objects()} == {"present"}
    assert labelled(memory, "mug")[0].inside.label == "sideboard"
    assert {change.kind for change in memory.changes()} <= {"state"}


def test_the_command(tmp_path, robomem_cli):
    with open_memory(tmp_path / "memory.db") as memory:
        visit(memory, ROOM, (*WITHOUT, ELSEWHERE))
    document = json.loads(robomem_cli("changes", "--since", "2026-03-02T09:30", "--json").stdout)
    (change,) = document["changes"]
    assert list(change) == ["id", "kind", "object", "from", "to", "after", "before"]
    assert (change["from"]["on"]["label"], change["before"]) == (
        "desk",
        "2026-03-02T10:00:00+00:00",
    )
    assert "from the desk" in robomem_cli("changes", "--label", "mugs").stdout
    later = json.loads(robomem_cli("changes", "--since", "2026-03-03", "--json").stdout)
    assert (later["changes"], later["unchecked"]) == ([], [change["to"]["room"]])
    wrong = robomem_cli("changes", "--since", "2026-03-03", "--until", "2026-03-01")
    assert (wrong.returncode, "earlier time" in wrong.stderr) == (2, True)


def test_the_accent_of_two_colours_is_the_same_whichever_fills_the_view():
    red, white = (120, 190, 160), (220, 128, 130)
    mostly_white, mostly_red = ([red] * n + [white] * (100 - n) for n in (35, 80))
    assert accent(np.array(mostly_white)).tolist() == accent(np.array(mostly_red)).tolist()
    assert accent(np.array([white] * 100)).tolist() == list(white)


def test_one_stray_empty_look_does_not_date_a_later_change(memory):
    show(memory, [*glance(ROOM, 0), shoot(WITHOUT, 100)])
    show(memory, tour((*WITHOUT, ELSEWHERE), 5 * HOUR))
    assert told(memory) == [("mug", "moved", 0, 5)]


@pytest.mark.parametrize(("flickers", "kinds"), [(True, []), (False, ["moved"])])
def test_unnamed_bumps_that_flicker_are_no_moved_thing(tmp_path, flickers, kinds):
    """As the top of a chair's back, which stands over a table from some viewpoints only."""
    with open_memory(tmp_path / "m.db", **NO_NAMES) as memory:
        for start, y in ((0, 0.25), (HOUR, -0.1)):
            before = glance((DESK,), start) if flickers else []
            show(memory, before + glance((DESK, MUG.at(1.4, y, 0.7)), start + 5))
        assert [change.kind for change in memory.changes()] == kinds
