import math
import random
import shutil
from datetime import timezone
from zoneinfo import ZoneInfo

import pytest

from robomem.memory.habits import checks
from robomem.memory.habits.checks import Glimpse, merge
from robomem.memory.habits.model import Check, Habit, HabitConfig
from stage import (
    BOOK,
    DESK,
    MUG,
    ROOM,
    SIDEBOARD,
    START,
    dump,
    glance,
    labelled,
    open_memory,
    show,
    tour,
)

HOUR, DAY = 3600, 86400
MONDAY = START - 9 * HOUR  # midnight
CONFIG = HabitConfig()
MOVED = (DESK, SIDEBOARD, BOOK, MUG.at(-1.4, 0.2, 0.6))
GONE = (DESK, SIDEBOARD, BOOK)


def when(day, hour=12):
    return MONDAY + day * DAY + hour * HOUR


def learn(history, *kin, zone=timezone.utc, **options):
    return Habit(history, CONFIG, zone, kin, **options)


def daily(places):
    return [Check(when(day), place) for day, place in enumerate(places)]


def routine(days, place):
    """One sighting a day, at a seeded hour."""
    rng = random.Random(0)
    hours = [rng.uniform(7, 23) for _ in range(days)]
    return [Check(when(day, hour), place(day, hour)) for day, hour in enumerate(hours)]


def office_hours(day, hour):
    return "desk" if 9 < hour < 17 else "shelf"


@pytest.mark.parametrize("seed", range(25))
def test_any_history_gives_a_distribution(seed):
    rng = random.Random(seed)

    def history():
        time, made = START, [Check(START, rng.choice("abc"))]
        for _ in range(rng.randrange(40)):
            time += rng.choice([0, 1, HOUR, DAY, 400 * DAY])
            empty, unnoticed = (frozenset(rng.sample("abcde", rng.randrange(4))) for _ in "12")
            made.append(Check(time, rng.choice([None, *"abcd"]), empty, unnoticed))
        return made

    own = history()
    habit = learn(own, *(learn(history()) for _ in range(seed % 3)))
    for wait in (0, HOUR, 1000 * DAY):
        chances = habit.at(own[-1].time + wait)
        assert sum(chances.values()) == pytest.approx(1)
        assert min(chances.values()) >= 0


def test_one_sighting_ages_as_the_formula_says():
    config = HabitConfig(stays=(10,), still=1e-12, novelties=(3,))
    chances = Habit([Check(START, "desk")], config, timezone.utc).at(START + 12 * HOUR)
    kept = math.exp(-12 / 10)
    assert chances["desk"] == pytest.approx(kept + (1 - kept) / (1 + 3), abs=1e-4)


def test_a_sighting_ages_at_the_things_own_rate():
    once, still, restless = (learn(daily(p)) for p in ("a", "a" * 10, "bcdefghija"))
    assert once.at(when(0))["a"] == pytest.approx(1)
    assert 1 > once.at(when(0, 13))["a"] > once.at(when(1))["a"] > once.at(when(30))["a"] > 0.5
    assert still.at(when(10))["a"] > 0.97
    assert restless.at(when(9, 12.1))["a"] > 0.9
    assert restless.at(when(10))[None] > restless.at(when(10))["a"]
    assert learn(daily("a"), fixed=True).at(when(1))["a"] > 0.97


def test_the_hour_outweighs_the_last_sighting():
    habit = learn([*routine(20, office_hours), Check(when(20, 22), "shelf")])
    assert habit.at(when(21, 13))["desk"] > 0.7
    assert habit.at(when(21, 21))["shelf"] > 0.7


def test_hours_are_local_across_a_change_of_the_clocks():
    """New York's clocks go forward on day 6, and the routine with them."""
    zone, config = ZoneInfo("America/New_York"), HabitConfig(hour_width=0.25, stays=(0.1,))
    history = [
        Check(when(day, hour + 5), place)
        for day in range(5)
        for hour, place in ((8, "table"), (9, "desk"))
    ]
    nine_local = when(8, 9 + 4)
    assert Habit(history, config, zone).at(nine_local)["desk"] > 0.7
    assert Habit(history, config, timezone.utc).at(nine_local)["table"] > 0.7


def test_rest_days_differ_only_if_the_evidence_says_so():
    weekly = learn(daily(["desk" if day % 7 < 5 else "sofa" for day in range(25)]))
    assert weekly.at(when(25))["desk"] > 0.7  # a Friday
    assert weekly.at(when(27))["sofa"] > 0.55
    same = learn(routine(25, office_hours))
    assert same.at(when(27))["desk"] == pytest.approx(same.at(when(28))["desk"], abs=0.1)


def test_looks_that_find_nothing_count():
    history = daily("ababab")
    unlooked = learn(history).at(when(6))
    empty = learn([*history, Check(when(6), empty=frozenset("b"))]).at(when(6))
    both = learn([*history, Check(when(6), None, frozenset("b"), frozenset("a"))]).at(when(6))
    assert empty["b"] < 0.05 < unlooked["b"]
    assert empty["a"] > unlooked["a"]
    assert both[None] > empty[None] > unlooked[None]


def test_daytime_absence_is_learned_from_empty_looks_alone():
    history = [
        Check(when(day, hour), "hook") if hour > 18 else Check(when(day, hour), empty={"hook"})
        for day, hour in enumerate([20, 12, 21, 13, 11, 20, 14, 22, 12, 21])
    ]
    habit = learn(history)
    assert habit.at(when(10, 12))[None] > 0.65
    assert habit.at(when(10, 21))["hook"] > 0.65


def test_a_newcomer_leans_on_its_kind_until_it_has_its_own_record():
    restless, still = learn(routine(20, office_hours)), learn(daily("s" * 20))
    new = [Check(when(20), "table")]
    alone, among_still, among_restless = (
        learn(new, *kin).at(when(21)) for kin in ((), [still] * 3, [restless] * 3)
    )
    assert among_still["table"] > alone["table"] > among_restless["table"]
    assert among_restless["desk"] > among_restless["shelf"] > 0
    assert learn(daily(["table"] * 21), *[restless] * 3).at(when(21))["table"] > 0.97


def test_a_round_of_looking_is_one_check_unless_the_thing_moves():
    glimpses = [
        Glimpse(0, "empty", "b"),
        Glimpse(10, "found", "a"),
        Glimpse(20, "found", "a"),
        Glimpse(30, "unnoticed", "b"),
        Glimpse(40, "found", "b"),
        Glimpse(50, "empty", "b"),
        Glimpse(60, "unnoticed", "a"),
        Glimpse(DAY, "unnoticed", "a"),
    ]
    assert merge(glimpses[::-1], HOUR) == [
        Check(20, "a"),
        Check(40, "b"),
        Check(60, None, {"b"}, {"a"}),
        Check(DAY, None, unnoticed={"a"}),
    ]


def chances(memory, label, at=None, **options):
    predicted = memory.predict(labelled(memory, label)[0].id, at, **options)
    assert sum(w.probability for w in predicted) == pytest.approx(1)
    assert predicted == sorted(predicted, key=lambda w: -w.probability)
    return {
        w.place and (w.place.on.label if w.place.on else "spot"): w.probability for w in predicted
    }


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    """The mug is on the desk at 09:00 and on the sideboard at 21:00. A copy is made half way."""
    folder = tmp_path_factory.mktemp("days")
    for half in range(2):
        with open_memory(folder / "all.db") as memory:
            for visit in range(4 * half, 4 * half + 4):
                show(memory, tour(MOVED if visit % 2 else ROOM, visit * 12 * HOUR))
        if not half:
            shutil.copy(folder / "all.db", folder / "half.db")
    return folder


def test_a_routine_is_learned_from_frames(days):
    with open_memory(days / "all.db") as memory:
        before = dump(memory)
        assert chances(memory, "mug")["sideboard"] > 0.99
        assert chances(memory, "mug", "2026-03-06T09:00")["desk"] > 0.65
        assert chances(memory, "mug", "2026-03-06T21:00")["sideboard"] > 0.65
        assert chances(memory, "book", "2026-03-06T21:00")["desk"] > 0.95
        assert chances(memory, "desk", "2026-03-06T21:00")["spot"] > 0.99
        assert dump(memory) == before


def test_later_evidence_is_left_out_when_asked(days):
    now, at = "2026-03-03T23:00", "2026-03-06T09:00"
    with open_memory(days / "all.db") as memory, open_memory(days / "half.db") as earlier:
        assert chances(memory, "mug", at, now=now) == pytest.approx(chances(earlier, "mug", at))
        assert chances(memory, "mug", at) != pytest.approx(chances(earlier, "mug", at))
        assert chances(memory, "mug", now) == pytest.approx(chances(earlier, "mug", now))
        assert chances(memory, "mug", now=now) == pytest.approx(chances(earlier, "mug", now))
        assert chances(memory, "mug", at, now="2026-03-02T10:00").keys() == {"desk", None}
        assert memory.predict(labelled(memory, "mug")[0].id, at, now="2026-03-01") == []
        assert memory.predict("no such id", at) == []


def test_absence_takes_a_look_and_each_further_look_adds_to_it(memory):
    show(memory, tour(ROOM))
    show(memory, glance(GONE, DAY, yaw=180))  # facing away
    assert chances(memory, "mug")["desk"] > 0.6
    show(memory, tour(GONE, DAY + 60))
    assert chances(memory, "mug")[None] > 0.85
    later = START + 9 * DAY
    hope = chances(memory, "mug", later)["desk"]
    for day in range(2, 6):
        show(memory, glance(GONE, day * DAY))
    assert chances(memory, "mug", later)["desk"] < hope - 0.05

    few = HabitConfig(checks=2)
    _, kept = checks.read(memory.store, labelled(memory, "mug")[0].id, math.inf, few)
    assert [bool(check.found) for check in kept] == [True, False]


def test_a_shift_along_one_top_is_the_same_place(memory):
    show(memory, tour(ROOM))
    show(memory, tour((*GONE, MUG.at(1.4, 0.55, 0.7)), DAY))
    (mug,) = labelled(memory, "mug")
    best, rest = memory.predict(mug.id)
    assert (best.place.on, best.place.position, rest.place) == (mug.on, mug.position, None)
    assert best.probability > 0.99


def test_things_of_one_label_lend_each_other_their_places(memory):
    show(memory, tour((*ROOM, MOVED[-1])))
    for mug in labelled(memory, "mug"):
        own, elsewhere, lent = memory.predict(mug.id, START + DAY)
        assert own.place.on == mug.on != lent.place.on
        assert elsewhere.place is None
