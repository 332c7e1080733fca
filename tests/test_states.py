"""States: the judges on ray-cast furniture, the watcher's thrift, and how readings are weighed."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

import robomem
import stage
from robomem.memory import states
from robomem.memory.evidence import Stamp
from robomem.models import ModelConfig, Models
from robomem.perception.segments import thin
from robomem.perception.states import JudgeConfig, judge
from robomem.perception.view import View, ViewConfig
from robomem.perception.vocabulary import load_vocabulary
from stage import START, Block, dump, labelled, open_memory, shoot, show

DAY = 86400


def part(x, y, z, label="sideboard"):
    """A block from its ranges."""
    return Block(label, (np.mean(x), np.mean(y), z[0]), tuple(np.ptp([x, y, z], axis=1)))


# A cupboard whose front, at x = 1.6, faces the camera.
CARCASS = [
    *(part((1.6, 2.1), (y, y + 0.02), (0.0, 0.9)) for y in (-0.5, -0.01, 0.48)),
    *(part((1.6, 2.1), (-0.5, 0.5), z) for z in ((0.0, 0.12), (0.87, 0.9))),
    part((2.08, 2.1), (-0.5, 0.5), (0.0, 0.9)),
]
LEFT, RIGHT = (part((1.58, 1.6), y, (0.12, 0.87)) for y in ((0, 0.5), (-0.5, 0)))
SHUT = [*CARCASS, LEFT, RIGHT]
DOOR_OPEN = [*CARCASS, RIGHT, part((1.1, 1.6), (0.48, 0.5), (0.12, 0.87))]
DRAWER_OPEN = [
    *SHUT,
    part((1.23, 1.25), (-0.5, 0.5), (0.4, 0.6)),
    part((1.25, 1.6), (-0.48, 0.48), (0.4, 0.42)),
]
OPEN_SHELF = [*CARCASS, RIGHT]
CRATE = part((1.2, 1.55), (-0.5, -0.1), (0, 0.3), "cardboard box")
LAMP = [part((1.5, 1.52), (0, 0.02), (0, 0.8)), part((1.4, 1.7), (-0.15, 0.15), (0.8, 1.05))]
SCREEN = [part((1.5, 1.52), (-0.4, 0.4), (0.6, 1.05))]


def picture(blocks, time=0, y=0.0, paint=None):
    """From `y` metres to the side. `paint` gives the sideboard's colour, or a picture of them."""
    frame = shoot(blocks, time, np.degrees(np.arctan2(-y, 1.9)), (-0.3, y, 1.3), pitch=22)
    if paint is None:
        return frame
    painted = (frame.color == stage.COLORS["sideboard"]).all(axis=-1, keepdims=True)
    return replace(frame, color=np.where(painted, paint, frame.color).astype(np.uint8))


def view_of(frame):
    return View(frame, (0, 0, 1), ViewConfig(), 0.0)


def surface(blocks):
    views = [view_of(picture(blocks, y=y)) for y in (-1.0, 0.0, 1.0)]
    seen = [v.points[(v.color == stage.COLORS["sideboard"]).all(axis=-1)] for v in views]
    return thin(np.vstack(seen), most=1000)[0]


def says(device, known, frame):
    verdict = judge(view_of(frame), surface(known), device, device, None, JudgeConfig())
    if verdict is None or states.abstains(verdict.probability, verdict.quality):
        return None
    return verdict.probability > 0.5


@pytest.mark.parametrize("y", [-0.7, 0.1])
@pytest.mark.parametrize(
    ("known", "now", "expected"),
    [
        (SHUT, SHUT, False),
        (SHUT, DOOR_OPEN, True),
        (SHUT, DRAWER_OPEN, True),
        (DOOR_OPEN, DOOR_OPEN, True),  # first seen open
        (DOOR_OPEN, SHUT, False),
        (DRAWER_OPEN, SHUT, False),
        (OPEN_SHELF, OPEN_SHELF, False),
        (SHUT, OPEN_SHELF, True),  # a sliding door
        (SHUT, [*SHUT, CRATE], False),
    ],
)
def test_a_container_is_open_by_its_shape(known, now, expected, y):
    assert says("container", known, picture(now, y=y)) is expected


def test_a_hidden_thing_is_not_judged():
    curtain = part((0.4, 0.42), (-1, 1), (0, 2), "book")
    for device, blocks in (("container", SHUT), ("lamp", LAMP), ("screen", SCREEN)):
        assert says(device, blocks, picture([*blocks, curtain])) is None


def test_a_door_is_shut_when_its_wall_is_on_both_sides():
    door = [part((1.6, 1.64), (-0.4, 0.4), (0, 2))]
    left, right = (part((1.6, 1.7), y, (0, 2.6), "wall") for y in ((0.4, 3), (-3, -0.4)))
    assert says("door", door, picture([*door, left, right])) is False
    assert says("door", door, picture([*door, left])) is True


@pytest.mark.parametrize(
    ("paint", "expected"),
    [((255, 240, 170), True), ((235, 245, 255), True), ((220, 220, 215), False)],
)
def test_a_lit_lamp_outshines_the_exposure(paint, expected):
    assert says("lamp", LAMP, picture(LAMP, paint=paint)) is expected


def test_a_lamp_in_an_overexposed_picture_is_not_judged():
    frame = picture(LAMP)
    assert says("lamp", LAMP, replace(frame, color=np.full_like(frame.color, 255))) is None


def test_a_screen_is_off_when_dark_and_on_when_it_shows_a_picture():
    film = np.random.default_rng(0).integers(60, 255, (*stage.SIZE, 3))
    assert says("screen", SCREEN, picture(SCREEN, paint=film)) is True
    assert says("screen", SCREEN, picture(SCREEN, paint=(25, 25, 30))) is False
    assert says("screen", SCREEN, picture(SCREEN, paint=(170, 170, 175))) is None  # a steel back


def visit(blocks, time):
    return [picture(blocks, time + i, y) for i, y in enumerate((-0.8, -0.3, 0.2))]


def state_changes(memory):
    return [change.to for change in memory.changes() if change.kind == "state"]


def test_opening_and_shutting_are_changes_with_a_history(memory):
    for day, blocks in enumerate((SHUT, DOOR_OPEN, SHUT, SHUT)):
        show(memory, visit(blocks, day * DAY))
    assert state_changes(memory) == [{"open": True}, {"open": False}]
    then = [labelled(memory, "sideboard", START + (day + 0.5) * DAY)[0].state for day in range(3)]
    assert then == [{"open": False}, {"open": True}, {"open": False}]


def test_a_change_before_a_still_camera_is_noticed(memory):
    show(memory, [picture(SHUT if t < 4 else DRAWER_OPEN, t) for t in range(7)])
    assert state_changes(memory) == [{"open": True}]


class Counting:
    """A VLM that finds everything open, and counts its questions."""

    asked = 0

    def score(self, question, answers, images=()):
        Counting.asked += 1
        return np.array([0.0, -3.0] if "open" in question else [-3.0, 0.0])

    def reply(self, question, images=()):
        return "Open."


def test_a_staring_robot_seldom_asks_and_remembers_when_across_a_restart(tmp_path):
    settings = {"states.judge": "vlm", "models.vlm": "test_states:Counting"}
    Counting.asked = 0
    for start in (0, 100):
        with open_memory(tmp_path / "home.db", **settings) as memory:
            show(memory, [picture(SHUT, start + 15 * i) for i in range(5)])
    assert Counting.asked == 2  # one reading, and its opposite question
    with open_memory(tmp_path / "home.db", **settings) as memory:
        show(memory, [picture(SHUT, 400)])
        assert Counting.asked == 4
        assert {"open": True} in [thing.state for thing in memory.objects()]


def test_the_default_loads_no_vlm_and_none_reads_nothing(memory, tmp_path):
    show(memory, visit(SHUT, 0))
    assert len(dump(memory)["readings"]) == 1
    assert "vlm" not in vars(memory.models)
    with open_memory(tmp_path / "none.db", **{"states.judge": "none"}) as blind:
        show(blind, visit(SHUT, 0))
        assert labelled(blind, "sideboard")[0].state == {}


@pytest.fixture
def weigh(memory):
    """Takes readings as (seconds, probability, quality[, bearing]), and gives their flips."""
    show(memory, stage.glance(stage.ROOM, 0))
    store, mug = memory.store, labelled(memory, "mug")[0].id
    keyframe = store.value("SELECT id FROM keyframes")

    def flips(*readings):
        store.rows("DELETE FROM readings")
        for time, *reading in readings:
            states.add_reading(store, Stamp(time, 1, keyframe), states.Reading(mug, "on", *reading))
        return [(flip.value, flip.after, flip.before) for flip in states.flips(store, mug)]

    return flips


def test_a_stray_reading_is_overruled_but_not_a_sure_one(weigh):
    assert weigh((0, 0.1, 1), (5, 0.9, 1), (9, 0.1, 1)) == []
    assert weigh((0, 0.02, 1), (5, 0.98, 0.4)) == []
    assert weigh((0, 0.02, 1), (1, 0.02, 1), (5, 0.98, 1)) == []
    assert weigh((0, 0.02, 1), (1, 0.02, 1), (5, 0.98, 1), (6, 0.98, 1)) == [(True, 1, 5)]
    assert weigh((0, 0.02, 1), (DAY, 0.98, 0.4)) == [(True, 0, DAY)]
    assert weigh((0, 0.0, 1), (1, 1.0, 1), (2, 0.0, 1)) == [(True, 0, 1), (False, 1, 2)]


def test_the_dark_back_of_a_lit_screen_is_no_change(weigh):
    assert weigh((0, 0.02, 1, 3.1), (DAY, 0.98, 1, 0.0), (2 * DAY, 0.02, 1, -3.0)) == []
    assert weigh((0, 0.02, 1, 0.2), (DAY, 0.98, 1, 0.0)) == [(True, 0, DAY)]


@pytest.mark.parametrize("seed", [0, 1])
def test_the_history_is_the_cheapest_of_all(weigh, seed):
    rng = np.random.default_rng(seed)
    for _ in range(15):
        times, qualities = np.cumsum(rng.choice([5.0, DAY], 7)), rng.uniform(0.1, 1, 7)
        values = np.arange(7) % 2 == 1
        prices = np.where(np.diff(times) < 600, 4.5, 0.4)

        def cost(path, qualities=qualities, values=values, prices=prices):
            return np.log(49) * qualities @ (path != values) + prices @ np.diff(path)

        best = min(map(np.array, product((False, True), repeat=7)), key=cost)
        kept = [(t, v) for t, v, b in zip(times, values, best, strict=True) if v == b]
        expected = [(new, t0, t1) for (t0, old), (t1, new) in pairwise(kept) if old != new]
        assert weigh(*zip(times, np.where(values, 0.98, 0.02), qualities, strict=True)) == expected


def test_a_vocabulary_of_your_own_gives_states(tmp_path):
    good, bad = tmp_path / "good.yaml", tmp_path / "bad.yaml"
    good.write_text("- {things: [incubator / warmer, flask], devices: {container: [incubator]}}")
    bad.write_text("- {things: [flask], devices: {container: [incubator]}}")
    vocabulary = load_vocabulary(good)
    devices = [vocabulary[label].device for label in ("warmer", "flask", "tv", "fridge")]
    assert devices == ["container", None, "screen", "container"]
    with pytest.raises(robomem.InputError, match="incubator"):
        load_vocabulary(bad)


@pytest.mark.models
def test_smolvlm_judges_pictures_and_text():
    vlm = Models(ModelConfig()).vlm
    colors = ("Red", "Blue", "Dark green")
    for index, color in enumerate(((220, 20, 20), (20, 20, 220))):
        image = np.full((60, 80, 3), color, np.uint8)
        scores = vlm.score("What colour is this picture? Answer in one word.", colors, [image])
        assert scores.argmax() == index
        assert np.exp(scores).sum() <= 1
    assert "blue" in vlm.reply("What colour is this picture?", [image]).lower()
    rooms = vlm.score("In which room is a toaster? Name the room.", ("Bathroom", "Kitchen"))
    assert rooms.argmax() == 1
