"""The file: the same every time, resumable, private when asked, and never overwritten."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

import robomem
from stage import ROOM, Palette, dump, labelled, open_memory, show, tour, write_log

DAY = 86400


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return write_log(tmp_path_factory.mktemp("logs") / "walk", tour(ROOM) + tour(ROOM[:2], 6))


@pytest.fixture(scope="module")
def unbroken(log, tmp_path_factory):
    with open_memory(tmp_path_factory.mktemp("unbroken") / "m.db") as memory:
        robomem.replay(log, memory)
        assert {thing.status for thing in memory.objects()} == {"present", "missing"}
        return dump(memory)


def count(memory, table):
    return memory.store.value(f"SELECT count(*) FROM {table}")


@pytest.mark.parametrize("stop", [1, 4, 7])
def test_a_resumed_replay_equals_an_unbroken_one(tmp_path, log, unbroken, stop):
    def interrupt(name, done, total):
        if done == stop:
            raise KeyboardInterrupt

    with open_memory(tmp_path / "m.db") as memory, pytest.raises(KeyboardInterrupt):
        robomem.replay(log, memory, on_progress=interrupt)
    with open_memory(tmp_path / "m.db") as memory:
        assert robomem.replay(log, memory).frames == 12
        assert dump(memory) == unbroken


def test_replaying_again_changes_nothing(memory, log, unbroken):
    robomem.replay(log, memory)
    again = robomem.replay(log, memory)
    assert dump(memory) == unbroken
    assert "already in this memory" in again.warnings[-1]


def test_logs_without_stamps_follow_one_another(memory, tmp_path):
    logs = [write_log(tmp_path / str(n), tour(ROOM[:n])) for n in (4, 2)]
    assert robomem.replay(logs, memory, start="2026-03-02T09:00", fps=1).frames == 12
    (mug,) = labelled(memory, "mug")
    times = [f"{time:%H:%M:%S}" for time in (mug.last_seen, mug.last_checked)]
    assert (mug.status, times) == ("missing", ["09:00:02", "10:00:06"])


def test_a_failed_update_leaves_nothing_and_can_be_tried_again(memory, tmp_path):
    first, second = tour(ROOM)[::3]
    agent = show(memory, [first])
    before = dump(memory)
    memory.store.rows(f"PRAGMA max_page_count = {memory.store.value('PRAGMA page_count')}")
    with pytest.raises(robomem.SetupError, match="disk has room"):
        agent.observe(second)
    assert dump(memory) == before
    memory.store.rows("PRAGMA max_page_count = 100000")
    agent.observe(second)
    with open_memory(tmp_path / "other.db") as other:
        show(other, [first, second])
        assert dump(memory) == dump(other)


def test_a_reader_works_beside_a_writer(memory):
    show(memory, tour(ROOM))
    with memory.store.transaction():
        memory.store.rows("UPDATE tracks SET label = 'uncommitted'")
        with robomem.Memory(memory.path, create=False) as reader:
            assert len(labelled(reader, "mug")) == 1


def test_two_visits_can_take_turns_through_one_memory(memory):
    agents = [robomem.Agent(memory, up="+z") for _ in range(2)]
    for i, frame in enumerate(tour(ROOM) + tour(ROOM[:2], 6)):
        agents[i % 2].observe(frame)
    assert [(thing.label, thing.status) for thing in memory.objects()] == [
        ("book", "missing"),
        ("desk", "present"),
        ("mug", "missing"),
        ("sideboard", "present"),
    ]


def foreign_database(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE recipes (name)")


def newer_memory(path):
    with robomem.Memory(path) as memory:
        memory.store.rows("PRAGMA user_version = 2")


def damaged_memory(path, kept=9000):
    with open_memory(path) as memory:
        show(memory, tour(ROOM)[:1])
    path.write_bytes(path.read_bytes()[:kept])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("x"), "not a robomem memory"),
        (lambda path: path.write_text("my notes\n" * 500), "not a robomem memory"),
        (foreign_database, "not a robomem memory"),
        (newer_memory, "Upgrade robomem"),
        (damaged_memory, "damaged"),
        (lambda path: damaged_memory(path, -100), "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_left_alone(tmp_path, make, message):
    path = tmp_path / "file.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(robomem.InputError, match=message):
        robomem.Memory(path).objects()
    assert path.read_bytes() == before


def test_numpy_numbers_are_stored_as_numbers(memory):
    assert tuple(memory.store.rows("SELECT ?, ?", np.True_, np.float32(0.5))[0]) == (1, 0.5)


def test_the_time_zone_is_kept(tmp_path):
    config = robomem.load_config(
        None, {"models.embedder": "stage:Palette", "models.detector": None}
    )
    with robomem.Memory(tmp_path / "m.db", config, timezone="Asia/Tokyo") as memory:
        show(memory, tour(ROOM)[:1])
    with robomem.Memory(tmp_path / "m.db") as memory:
        assert memory.objects()[0].first_seen.isoformat() == "2026-03-02T18:00:00+09:00"
        assert memory.objects("2026-03-02T18:00") and not memory.objects("2026-03-02T17:59")


@pytest.mark.parametrize(
    ("pictures", "kept"), [("full", [1, 1]), ("crops", [0, 1]), ("none", [0, 0])]
)
def test_privacy_stays_with_the_file(tmp_path, pictures, kept):
    with open_memory(tmp_path / "m.db", **{"privacy.pictures": pictures}) as memory:
        show(memory, tour(ROOM)[:3])
    with open_memory(tmp_path / "m.db") as memory:
        show(memory, tour(ROOM)[3:])
        assert [count(memory, table) > 0 for table in ("pictures", "crops")] == kept
        assert len(memory.find("sideboard")) == 1


def test_evidence_outlives_its_picture(tmp_path):
    with open_memory(tmp_path / "m.db", **{"privacy.keep_days": 2}) as memory:
        show(memory, tour(ROOM)[:3])
        (seen,) = memory.evidence(memory.find("mug")[0].id)
        assert memory.picture(seen.keyframe) is not None
        show(memory, tour(ROOM, 3 * DAY)[3:])
        assert memory.picture(seen.keyframe) is None
        assert memory.evidence(memory.find("mug")[0].id) == [seen]


class Other(Palette):
    pass


def test_embeddings_of_two_models_are_never_mixed(memory):
    show(memory, tour(ROOM)[:1])
    with (
        open_memory(memory.path, **{"models.embedder": "test_store:Other"}) as other,
        pytest.raises(robomem.InputError, match=r"models\.embedder=stage:Palette"),
    ):
        show(other, tour(ROOM)[1:])


def test_a_file_cannot_choose_code_to_import(memory):
    show(memory, tour(ROOM)[:1])
    with robomem.Memory(memory.path) as plain, pytest.raises(robomem.InputError, match="not name"):
        plain.find("mug")


def test_a_model_that_fails_to_load_does_not_bind_the_file(tmp_path):
    with (
        open_memory(tmp_path / "m.db", **{"models.embedder": "stage:Typo"}) as memory,
        pytest.raises(robomem.InputError, match="cannot be imported"),
    ):
        show(memory, tour(ROOM))
    with open_memory(tmp_path / "m.db") as memory:
        show(memory, tour(ROOM))
        assert len(memory.objects()) == 4


def test_what_a_reader_keeps_lasts_only_until_the_file_changes(tmp_path):
    reads = []

    def read(store, key):
        reads.append(key)
        return store.setting(key)

    def kept():
        with ours.transaction(write=False):
            return ours.kept(read, "x")

    with open_memory(tmp_path / "m.db") as memory, open_memory(tmp_path / "m.db") as other:
        ours = memory.store
        assert (kept(), kept(), len(reads)) == (None, None, 1)
        for value, store in enumerate((other.store, ours)):
            store.set("x", value)
            assert kept() == value
        with pytest.raises(KeyboardInterrupt), ours.transaction():
            ours.set("x", "undone")
            assert kept() == "undone"
            raise KeyboardInterrupt
        assert kept() == 1
