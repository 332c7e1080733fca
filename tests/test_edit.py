"""Corrections outlast later visits, and what is forgotten leaves the file."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

import robomem
from robomem.memory import erasing, pictures
from robomem.memory.waypoints import Waypoints
from stage import (
    BOOK,
    COLORS,
    DESK,
    MUG,
    ROOM,
    SIDEBOARD,
    START,
    Block,
    Palette,
    dump,
    glance,
    labelled,
    open_memory,
    shoot,
    show,
    tour,
    write_log,
)

DAY = 86400
MOVED = MUG.at(-1.4, 0.2, 0.6)


@pytest.fixture(scope="module")
def first_day(tmp_path_factory):
    with open_memory(tmp_path_factory.mktemp("first") / "home.db") as memory:
        show(memory, tour(ROOM))
    return memory.path


@pytest.fixture
def home(first_day, tmp_path):
    with open_memory(shutil.copy(first_day, tmp_path)) as memory:
        yield memory


def the(memory, label):
    (thing,) = labelled(memory, label)
    return thing


def labels(memory):
    return [thing.label for thing in memory.objects()]


def column(memory, sql, *values):
    return [row[0] for row in memory.store.rows(sql, *values)]


def raw(memory):
    return b"".join(path.read_bytes() for path in memory.path.parent.glob(f"{memory.path.name}*"))


def blobs(memory, where, *values):
    """A stretch of each crop, vector and cloud of these sightings, short enough for one page."""
    sql = f"""SELECT substr(jpeg, -60), vector, substr(points, 1, 60) FROM sightings
        LEFT JOIN crops ON crops.sighting = id
        LEFT JOIN embeddings AS e ON e.sighting = id {where}"""
    return {blob for row in memory.store.rows(sql, *values) for blob in row if blob}


def pixels_of(memory, label):
    """How many pixels of all pictures and crops have a block's colour."""
    jpegs = column(memory, "SELECT jpeg FROM pictures UNION ALL SELECT jpeg FROM crops")
    gaps = (np.abs(pictures.decode_picture(jpeg) - np.array(COLORS[label])) for jpeg in jpegs)
    return sum(int((gap.max(axis=-1) < 40).sum()) for gap in gaps)


def look_closely(memory, frames):
    agent = robomem.Agent(memory, up="+z")
    for frame in frames:
        agent.observe(frame, attention="close")


def test_a_name_and_a_label_follow_a_move_and_can_be_taken_back(home):
    mug = the(home, "mug").id
    home.edit.name(mug, "Mum's mug")
    home.edit.name(mug, "  Dad's mug'); DROP TABLE tracks;-- ")
    home.edit.relabel(mug, "vase")
    show(home, tour((DESK, SIDEBOARD, BOOK, MOVED), DAY))
    vase = the(home, "vase")
    assert (vase.id, vase.name) == (mug, "Dad's mug'); DROP TABLE tracks;--")
    assert vase.on.label == "sideboard" and vase.confidence == 1
    assert home.edit.relabel(mug, None).label == "mug"
    assert home.edit.name(mug, None).name is None


def test_an_edit_is_announced_to_the_search_index(home):
    before = home.store.setting("ingest")
    mug, book = the(home, "mug").id, the(home, "book").id
    home.edit.name(mug, "Dad's mug")
    home.edit.forget(book)
    assert set(column(home, "SELECT object FROM tracks WHERE revised > ?", before)) == {mug, book}


def test_two_that_were_named_apart_are_never_taken_for_one_that_moved(home):
    home.edit.name(the(home, "mug").id, "Dad's")
    show(home, glance((DESK, SIDEBOARD, MOVED), DAY, yaw=180))
    home.edit.name(labelled(home, "mug")[1].id, "Mum's")
    show(home, glance((DESK, BOOK), DAY + 60))
    assert [(mug.name, mug.status) for mug in labelled(home, "mug")] == [
        ("Dad's", "missing"),
        ("Mum's", "present"),
    ]


def test_merging_two_places_makes_a_move_though_the_first_was_never_seen_empty(home):
    show(home, glance((DESK, SIDEBOARD, MOVED), DAY, yaw=180))
    old, new = labelled(home, "mug")
    home.edit.name(new.id, "Dad's mug")
    merged = home.edit.merge(new.id, old.id)
    assert (merged.id, merged.name, merged.on.label) == (old.id, "Dad's mug", "sideboard")
    assert [change.kind for change in home.changes()] == ["moved"]
    assert home.edit.relabel(new.id, "cup").id == old.id
    show(home, tour(ROOM, 2 * DAY))
    back = the(home, "cup")
    assert (back.id, back.status, back.on.label) == (old.id, "present", "desk")
    assert not labelled(home, "mug")


def test_merged_pieces_stay_one(memory):
    lid = Block("cardboard box", (1.4, 0.05, 0.7), (0.1, 0.1, 0.1))
    blocks = DESK, replace(BOOK, base=(1.4, -0.2, 0.7)), lid
    show(memory, glance(blocks, 0))
    book, box = the(memory, "book"), the(memory, "cardboard box")
    whole = memory.edit.merge(book.id, box.id)
    assert whole.size[1] > 0.35
    look_closely(memory, glance(blocks, DAY))
    assert {thing.id for thing in memory.objects()} == {whole.id, the(memory, "desk").id}
    assert memory.get(book.id) == memory.get(box.id) and memory.get(box.id).status == "present"
    assert memory.changes() == []


def test_two_seen_far_apart_at_once_are_not_merged(home):
    before = dump(home)
    with pytest.raises(robomem.InputError, match=r"same time, 0\.4 m apart"):
        home.edit.merge(the(home, "mug").id, the(home, "book").id)
    assert dump(home) == before


def test_a_room_keeps_the_name_that_it_is_given(memory):
    show(memory, [shoot(ROOM, i, yaw=45 * i) for i in range(8)])
    memory.edit.rename_room("room", "Dad's den")
    show(memory, tour((DESK, SIDEBOARD, BOOK, MOVED), DAY))
    memory.edit.forget(the(memory, "book").id)
    assert the(memory, "mug").room.name == "Dad's den"


def test_bad_arguments_say_what_to_do_and_change_nothing(home):
    mug, before = the(home, "mug").id, dump(home)
    for edit, message in [
        (lambda: home.edit.forget("Mug"), f"Did you mean {mug}"),
        (lambda: home.edit.name(mug[:-1], "x"), f"Did you mean {mug}"),
        (lambda: home.edit.merge(mug, "nothing"), "robomem objects"),
        (lambda: home.edit.relabel(mug, " "), "empty"),
        (lambda: home.edit.name(mug, "\udcff"), "plain text"),
        (lambda: home.edit.forget_between(), "No time"),
        (lambda: home.edit.forget_between(START + 1, START), "later than"),
        (lambda: home.edit.privacy(pictures="some"), "full, crops or none"),
        (lambda: home.edit.privacy(keep_days=0), "above 0"),
        (lambda: home.edit.embed("stage:Typo"), "cannot be imported"),
    ]:
        with pytest.raises(robomem.InputError, match=message):
            edit()
    assert dump(home) == before


def test_a_forgotten_object_leaves_no_bytes_and_no_pixels(home):
    # From afar it is in a picture without being outlined.
    show(home, [shoot(ROOM, 3600, eye=(-2.5, 1.5, 1.5), yaw=-15, pitch=10)])
    show(home, tour((DESK, SIDEBOARD, BOOK, MOVED), DAY))
    mug = the(home, "mug").id
    home.edit.name(mug, "Dad's secret")
    home.edit.relabel(mug, "heirloom")
    tracks = column(home, "SELECT id FROM tracks WHERE object = ?", mug)
    own = blobs(home, "WHERE track IN (SELECT id FROM tracks WHERE object = ?)", mug)
    own |= {b"Dad's secret", b"heirloom"}
    assert len(tracks) == 2 and all(blob in raw(home) for blob in own)
    book = pixels_of(home, "book")

    removed = home.edit.forget(mug)
    assert removed.objects == (mug,) and removed.crops and removed.painted and removed.veils == 1
    assert not [blob for blob in own if blob in raw(home)]
    assert pixels_of(home, "mug") == 0 and pixels_of(home, "book") > 0.9 * book
    assert labels(home) == ["book", "desk", "sideboard"]
    assert home.find("mug") == [] == home.changes() and home.get(mug, START + 1) is None
    mentions = {t for t, rows in dump(home).items() for track in tracks if track in "".join(rows)}
    assert mentions == {"tracks"}
    with pytest.raises(robomem.InputError, match="forgotten"):
        home.edit.name(mug, "again")


@pytest.mark.parametrize("label", ["mug", "desk"])
def test_a_forgotten_object_stays_out_and_costs_no_keyframes(home, label):
    home.edit.forget(the(home, label).id)
    rest, before = labels(home), home.store.value("SELECT count(*) FROM keyframes")
    show(home, tour(ROOM, DAY))
    assert home.store.value("SELECT count(*) FROM keyframes") == before + 1  # a visit's first
    look_closely(home, [shoot(ROOM, 2 * DAY, yaw=90, eye=(1.4, -1.3, 1.4), pitch=35)])
    assert labels(home) == rest and {thing.status for thing in home.objects()} == {"present"}
    assert pixels_of(home, label) <= (0 if label == "mug" else 200)  # round the things on it


def test_things_on_a_forgotten_desk_are_still_learned(home):
    home.edit.forget(the(home, "desk").id)
    show(home, glance((*ROOM, Block("cardboard box", (1.4, 0.5, 0.7), (0.12, 0.12, 0.12))), DAY))
    assert labels(home) == ["book", "cardboard box", "mug", "sideboard"]
    assert all(pixels_of(home, label) > 500 for label in ("book", "cardboard box", "mug"))


def test_the_veil_lifts_once_the_place_is_seen_empty(home):
    mug = the(home, "mug").id
    home.edit.forget(mug)
    show(home, glance((DESK, BOOK), DAY))
    assert column(home, "SELECT length(points) / 12 FROM veils WHERE gone_at") == [6]
    look_closely(home, glance(ROOM, 3600))  # an older log
    assert not labelled(home, "mug")
    show(home, glance(ROOM, 2 * DAY))
    assert the(home, "mug").id != mug


def test_edits_work_in_the_middle_of_a_visit(memory):
    agent = show(memory, glance(ROOM, 0))
    memory.edit.name(the(memory, "book").id, "diary")
    memory.edit.forget(the(memory, "mug").id)
    memory.edit.embed("test_edit:Reversed")
    for frame in glance(ROOM, 3):
        agent.observe(frame, attention="close")
    memory.edit.privacy(pictures="none")
    for frame in glance(ROOM, 6, yaw=180):
        agent.observe(frame)
    assert [(t.label, t.name) for t in memory.objects()] == [
        ("book", "diary"),
        ("desk", None),
        ("sideboard", None),
    ]
    assert [match.label for match in memory.find("sideboard")] == ["sideboard"]
    assert dump(memory)["pictures"] == dump(memory)["crops"] == []


def test_every_table_declares_what_it_refers_to(memory):
    """Forgetting goes by foreign keys, so it would overlook a column that has none."""
    store = memory.store
    declared = {
        (reference.table, reference.column)
        for table in ("tracks", "keyframes", "sightings")
        for reference in erasing.references(store, table)
    }
    named = {
        (table, name)
        for table in dump(memory)
        for name in erasing.columns(store, table) & {"track", "object", "keyframe", "sighting"}
    }
    outliving = {("tracks", "object"), ("room_ids", "keyframe"), ("room_names", "keyframe")}
    assert named - declared <= outliving
    stamps = {"time", "first", "last", "taken", "released", "since", "until"}
    timed = {table for table in dump(memory) if erasing.columns(store, table) & stamps}
    tied = {reference.table for reference in erasing.references(store, "keyframes")}
    by_name = {"keyframes", "forgotten_times", "doubts", "experiences", "jumps", "watches"}
    assert timed - tied == by_name  # forgetting_times.py sees to these


def test_a_table_that_is_added_later_is_forgotten_too(home):
    home.store.rows("CREATE TABLE notes (sighting NOT NULL REFERENCES sightings, text)")
    home.store.rows("INSERT INTO notes SELECT id, 'about ' || track FROM sightings")
    mug, book = the(home, "mug").id, the(home, "book").id
    home.edit.forget(mug)
    assert f"about {mug}".encode() not in raw(home) and f"about {book}".encode() in raw(home)


def test_a_forgotten_day_is_as_if_it_had_not_been_seen(home, tmp_path):
    known, box = home.objects(), Block("cardboard box", (-1.4, 0.2, 0.6), (0.15, 0.15, 0.15))
    log = write_log(tmp_path / "log", tour((DESK, SIDEBOARD, BOOK, box)))
    robomem.replay(log, home, start=START + DAY, fps=1)
    assert {change.kind for change in home.changes()} == {"appeared", "disappeared"}
    parcel = the(home, "cardboard box").id
    seen = blobs(home, "WHERE time >= ?", START + DAY) - blobs(home, "WHERE time < ?", START + DAY)
    kept = "SELECT substr(jpeg, -60) FROM pictures JOIN keyframes ON id = keyframe WHERE time"
    seen |= set(column(home, f"{kept} > ?", START + 9)) - set(
        column(home, f"{kept} < ?", START + 9)
    )

    removed = home.edit.forget_between("2026-03-03", "2026-03-03T12:00")
    assert removed.objects == (parcel,) and removed.keyframes and removed.waypoints
    assert home.objects() == known and home.changes() == []
    assert not [blob for blob in seen if blob in raw(home)]
    for table, time in [("keyframes", "time"), ("waypoints", "last"), ("looks", "last")]:
        assert home.store.value(f"SELECT max({time}) FROM {table}") < START + DAY

    robomem.replay(log, home, start=START + DAY, fps=1)
    with pytest.raises(robomem.InputError, match="forgotten"):
        robomem.replay(log, home, start=START + DAY + 1, fps=1)
    assert home.objects() == known
    robomem.replay(log, home, start=START + 2 * DAY, fps=1)
    assert the(home, "cardboard box").id != parcel


def test_an_object_keeps_its_id_and_name_when_its_first_place_is_forgotten(home):
    mug, book = the(home, "mug").id, the(home, "book").id
    home.edit.name(mug, "Dad's mug")
    home.edit.name(book, "my diary")
    show(home, tour((DESK, SIDEBOARD, MOVED), DAY))
    assert book in home.edit.forget_between(until=START + 100).objects
    assert b"my diary" not in raw(home)
    show(home, tour(ROOM, 2 * DAY))
    back = the(home, "mug")
    assert (back.id, back.name, back.first_seen.day) == (mug, "Dad's mug", 3)


def test_what_follows_a_forgotten_keyframe_outlives_it(home):
    home.edit.forget(the(home, "book").id)
    show(home, [shoot(ROOM, DAY, yaw=90), *tour(ROOM, DAY + 10)])

    def path():
        waypoints = Waypoints(home.store, np.eye(4)).between(START + DAY + 2, np.inf)
        return np.array([waypoint.level_from_camera for waypoint in waypoints])

    look_closely(home, [shoot(ROOM, DAY + 30, yaw=-90)])
    before, seen = path(), the(home, "mug").last_seen
    assert home.edit.forget_between(START + DAY, START + DAY + 1).keyframes == 1
    assert the(home, "mug").last_seen == seen
    assert len(path()) and np.allclose(path(), before[-len(path()) :], atol=1e-4)
    home.edit.forget_between(until=START + 100)
    look_closely(home, glance(ROOM, 2 * DAY))
    assert "book" not in labels(home) and "mug" in labels(home)


def test_tighter_privacy_applies_to_what_is_stored(home):
    old = column(home, "SELECT substr(jpeg, length(jpeg) / 2, 60) FROM pictures")
    assert any(blob in raw(home) for blob in old)
    show(home, [shoot(ROOM, 3 * DAY, yaw=90)])
    assert home.edit.privacy(keep_days=2).pictures == len(old)
    assert len(dump(home)["pictures"]) == 1 and not any(blob in raw(home) for blob in old)
    look_closely(home, glance((DESK, SIDEBOARD, MOVED), 60, yaw=180))  # an old log
    assert len(dump(home)["pictures"]) == 1 and dump(home)["crops"] == []
    home.close()
    with open_memory(home.path, **{"privacy.pictures": "crops"}) as memory:
        show(memory, [shoot(ROOM, 3 * DAY + 60)])
        assert dump(memory)["pictures"] == []


def test_expiry_reads_only_what_has_come_of_age(home):
    home.edit.privacy(keep_days=1)

    def steps():
        counted = []
        home.store._db.set_progress_handler(lambda: counted.append(1), 1)
        pictures.expire(home.store, pictures.stored_privacy(home.store))
        home.store._db.set_progress_handler(None, 1)
        return len(counted)

    show(home, [shoot(ROOM, 3 * DAY, yaw=90)])
    few, names = steps(), ", ".join(sorted(erasing.columns(home.store, "sightings") - {"id"}))
    for _ in range(6):
        home.store.rows(f"INSERT INTO sightings ({names}) SELECT {names} FROM sightings")
    assert steps() == few


def test_forgetting_says_so_if_a_reader_keeps_the_bytes(home):
    mug = the(home, "mug").id
    own = blobs(home, "WHERE track = ?", mug)
    home.store.rows("PRAGMA busy_timeout = 0")
    with closing(sqlite3.connect(home.path)) as reader:
        reader.executescript("BEGIN; SELECT * FROM crops;")
        with pytest.raises(robomem.SetupError, match="bytes may still be"):
            home.edit.forget(mug)
    assert home.get(mug) is None and any(blob in raw(home) for blob in own)
    show(home, [shoot(ROOM, DAY)])  # any later writer finishes the job
    assert not any(blob in raw(home) for blob in own)


class Reversed(Palette):
    """Its vectors have another length and order."""

    def embed_images(self, images):
        return np.pad(super().embed_images(images)[:, ::-1], ((0, 0), (0, 2)))

    def embed_texts(self, texts):
        return np.pad(super().embed_texts(texts)[:, ::-1], ((0, 0), (0, 2)))


class Confused(Palette):
    """It takes books for boxes."""

    def embed_images(self, images):
        return super().embed_images(images)[:, [0, 1, 2, 3, 4, 6, 5, 7, 8]]


class Failing(Palette):
    def embed_images(self, images):
        raise MemoryError


def test_embedding_anew_replaces_every_vector_and_moves_are_still_followed(home):
    mug, old = the(home, "mug").id, column(home, "SELECT vector FROM embeddings")
    done = home.edit.embed("test_edit:Reversed")
    assert (done.removed, done.relabelled, done.by_label) == (len(old), {}, ())
    assert b"stage:Palette" not in raw(home)
    assert column(home, "SELECT DISTINCT length(vector) FROM embeddings") == [len(old[0]) + 4]
    show(home, tour((DESK, SIDEBOARD, BOOK, MOVED), DAY))
    assert [(match.id, match.on.label) for match in home.find("mug")] == [(mug, "sideboard")]


def test_labels_are_voted_again_by_the_new_model(home):
    book = the(home, "book").id
    assert home.edit.embed("test_edit:Confused").relabelled == {book: ("book", "cardboard box")}


def test_embedding_anew_changes_nothing_unless_it_can_finish(home):
    before = dump(home)
    with pytest.raises(MemoryError):
        home.edit.embed("test_edit:Failing")
    assert dump(home) == before and len(home.find("mug")) == 1
    home.edit.privacy(pictures="none")
    before = dump(home)
    with pytest.raises(robomem.InputError, match="--by-label"):
        home.edit.embed("test_edit:Reversed")
    assert dump(home) == before
    assert len(home.edit.embed("test_edit:Reversed", by_label=True).by_label) == 4
    look_closely(home, glance(ROOM, DAY))
    assert len(home.objects()) == 4 and len(home.find("mug")) == 1


def test_the_commands(home, robomem_cli):
    def edit(*arguments):
        return robomem_cli("edit", *arguments, "--memory", home.path)

    mug, book = the(home, "mug").id, the(home, "book").id
    assert json.loads(edit("name", mug, "Dad's", "--json").stdout)["object"]["name"] == "Dad's"
    assert f"Forgotten objects: {book}" in edit("forget", book).stdout
    tightened = json.loads(edit("privacy", "--pictures=crops", "--keep-days=7", "--json").stdout)
    assert tightened["privacy"] == {"pictures": "crops", "keep_days": 7}
    assert tightened["removed"]["pictures"] > 0
    refused = edit("forget", mug, "--since", "2026-03-02")
    assert refused.returncode == 2 and "either an id or a time range" in refused.stderr
    assert labels(home) == ["desk", "mug", "sideboard"]
