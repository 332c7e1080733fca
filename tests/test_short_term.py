import random
from collections import Counter

import numpy as np
import pytest

import robomem
from robomem.memory import chains
from robomem.memory.replacement import Fifo, Lru, Sketch, WTinyLfu
from stage import (
    BOOK,
    COLORS,
    DESK,
    MUG,
    ROOM,
    SIDEBOARD,
    Palette,
    dump,
    labelled,
    open_memory,
    show,
    tour,
)

DAY = 86400
MOVED = (DESK, SIDEBOARD, BOOK, MUG.at(-1.4, 0.2, 0.6))


def keys(seed, length=400):
    rng = random.Random(seed)
    names = [f"key {i}" for i in range(rng.randint(2, 25))]
    return rng.choices(names, [1 / (1 + i) for i in range(len(names))], k=length)


def fifo_model(touches, capacity):
    arrivals = []
    for key in touches:
        if key not in arrivals[-capacity:]:
            arrivals.append(key)
        yield set(arrivals[-capacity:])


def lru_model(touches, capacity):
    for end in range(len(touches)):
        yield set(list(dict.fromkeys(touches[end::-1]))[:capacity])


def tiny_lfu_model(touches, capacity, window, period):
    """Exact counts, and for each key its part and when it joined the back of that part."""
    window = max(1, round(window * capacity))
    counts, held = Counter(), {}

    def queue(part):
        return sorted((key for key in held if held[key][0] == part), key=held.get)

    for time, key in enumerate(touches, 1):
        counts[key] = min(15, counts[key] + 1)
        if time % (period * capacity) == 0:
            counts = Counter({key: count // 2 for key, count in counts.items()})
        held[key] = "window" if held.get(key, ["window"])[0] == "window" else "protected", time
        if len(queue("protected")) > int(0.8 * (capacity - window)):
            held[queue("protected")[0]] = "probation", time
        if len(queue("window")) > window:
            candidate = queue("window")[0]
            held[candidate] = "probation", time
            if len(held) > capacity:
                del held[min(candidate, queue("probation")[0], key=counts.__getitem__)]
        yield set(held)


@pytest.mark.parametrize("seed", range(30))
def test_policies_agree_with_plain_models(seed):
    touches, capacity, window = keys(seed), 1 + seed % 10, (0, 0.3, 0.5, 1)[seed % 4]
    for policy, model in (
        (Fifo(capacity), fifo_model(touches, capacity)),
        (Lru(capacity), lru_model(touches, capacity)),
        (WTinyLfu(capacity, window, 20), tiny_lfu_model(touches, capacity, window, 20)),
    ):
        for key, expected in zip(touches, model, strict=True):
            policy.touch(key)
            assert sorted(policy) == sorted(expected)
            assert key in expected
            assert len(expected) <= capacity


def test_the_sketch_never_counts_too_few_until_it_is_halved():
    sketch, touches = Sketch(period=401), keys(0)
    for key in touches:
        sketch.add(key)
    assert all(sketch[key] >= min(count, 15) for key, count in Counter(touches).items())
    before = sketch["key 0"]
    sketch.add("another")
    assert sketch["key 0"] == before // 2 == 7


def test_only_tiny_lfu_keeps_a_favourite_through_a_scan():
    policies = Fifo(8), Lru(8), WTinyLfu(8, 0.5, 20)
    for policy in policies:
        for key in ["favourite"] * 4 + [str(i) for i in range(50)]:
            policy.touch(key)
    assert ["favourite" in set(policy) for policy in policies] == [False, False, True]


def in_mind(memory):
    return [(unit.object.label, unit.reason) for unit in memory.short_term.units()]


def ids(memory, *labels):
    return [labelled(memory, label)[0].id for label in labels]


def test_a_change_enters_with_its_place_picture_and_embedding(memory):
    assert in_mind(memory) == []
    show(memory, tour(ROOM))
    assert in_mind(memory) == []  # a first discovery is no change
    show(memory, tour(MOVED, DAY))
    (unit,) = memory.short_term.units()
    assert (unit.object.label, unit.reason, unit.object.on.label) == ("mug", "moved", "sideboard")
    assert unit.time == memory.changes()[0].before
    mug = list(COLORS).index("mug")
    assert Palette().embed_images([unit.picture])[0].argmax() == unit.embedding.argmax() == mug
    assert np.linalg.norm(unit.embedding) == pytest.approx(1, abs=0.01)


def test_uses_and_changes_take_turns_and_only_changes_outlast_a_restart(memory):
    show(memory, tour(ROOM))
    memory.short_term.use(*ids(memory, "desk", "sideboard"))
    show(memory, tour(MOVED, DAY))
    before = dump(memory)
    robomem.Agent(memory).ask("Where is the book?")
    assert in_mind(memory) == [
        ("book", "used"),
        ("mug", "moved"),
        ("desk", "used"),
        ("sideboard", "used"),
    ]
    assert dump(memory) == before
    with open_memory(memory.path) as again:
        assert in_mind(again) == [("mug", "moved")]
    show(memory, tour(MOVED, 5 * DAY))
    assert ("mug", "moved") not in in_mind(memory)


@pytest.mark.parametrize(("policy", "kept"), [("fifo", "book"), ("lru", "mug")])
def test_the_policy_and_capacity_are_settings(tmp_path, policy, kept):
    settings = {"short_term.policy": policy, "short_term.capacity": 2, "privacy.pictures": "none"}
    with open_memory(tmp_path / "home.db", **settings) as memory:
        show(memory, tour(ROOM))
        for thing in ids(memory, "mug", "book", "mug", "desk"):
            memory.short_term.use(thing)
        assert in_mind(memory) == [("desk", "used"), (kept, "used")]
        assert all(unit.picture is None for unit in memory.short_term.units())


def test_a_look_alike_that_turns_out_to_be_the_same_thing_is_one_unit(memory):
    show(memory, tour(ROOM))
    frames = tour(MOVED, DAY)
    show(memory, frames[3:])  # the new place, with the old one unchecked
    old, new = labelled(memory, "mug")
    memory.short_term.use(new.id, old.id)
    assert len(in_mind(memory)) == 2
    show(memory, tour(MOVED, DAY + 60))
    memory.short_term.use(new.id)
    (unit,) = memory.short_term.units()
    assert unit.object.id == old.id == chains.object_of(memory.store, new.id)


def test_an_object_that_is_no_more_leaves_and_frees_its_place(tmp_path):
    with open_memory(tmp_path / "home.db", **{"short_term.capacity": 2}) as memory:
        show(memory, tour(ROOM))
        mug, book, desk = ids(memory, "mug", "book", "desk")
        memory.short_term.use(mug, book, desk)
        memory.store.rows("DELETE FROM stays WHERE track = ?", mug)
        assert in_mind(memory) == [("book", "used"), ("desk", "used")]
        with pytest.raises(robomem.InputError, match="no object"):
            memory.short_term.use(desk, mug)
        assert in_mind(memory)[0] == ("book", "used")
