"""Kills, rival writers, read-only media, full disks and damage."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import robomem
from robomem.memory import opening
from stage import ROOM, dump, labelled, open_memory, show, tour, write_log

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, or POSIX permissions")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with open_memory(tmp_path_factory.mktemp("original") / "home.db") as memory:
        show(memory, tour(ROOM)[:2])
    return memory.path


@pytest.fixture
def file(original, tmp_path):
    return Path(shutil.copy(original, tmp_path))


@contextmanager
def killed_after(work):
    """Runs `work(pause)` in a child, the block once the child has paused, and then kills it."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            work(lambda *_: (os.write(writing, b"."), signal.pause()))
        finally:
            os._exit(1)
    os.close(writing)
    try:
        assert os.read(reading, 1), "the child ended before it paused"
        yield
    finally:
        os.close(reading)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


@posix
def test_kills_at_random_moments_resume_to_the_same_memory():
    script = Path(__file__).parents[1] / "benchmarks" / "kills.py"
    done = subprocess.run([sys.executable, script, "--kills", "3"], capture_output=True, text=True)
    assert "3 of 3 resumed to the same memory" in done.stdout, done.stdout + done.stderr


@posix
def test_a_kill_while_the_file_is_made_leaves_no_half_of_one(tmp_path):
    def create(pause):
        def lay_out(db, whole=opening.lay_out):
            db.set_trace_callback(lambda sql: "COMMIT" in sql and pause())
            whole(db)

        opening.lay_out = lay_out
        open_memory(tmp_path / "home.db")

    with killed_after(create):
        pass
    assert not (tmp_path / "home.db").exists()
    with open_memory(tmp_path / "home.db") as memory:
        assert memory.objects() == []
    assert [path.name for path in tmp_path.iterdir()] == ["home.db"]


@posix
def test_a_kill_after_the_last_frame_does_not_lose_what_is_concluded_then(tmp_path):
    log = write_log(tmp_path / "log", tour(ROOM)[::3])

    def play(name, on_progress=lambda *_: None):
        with open_memory(tmp_path / name) as memory:
            robomem.replay(log, memory, up="+z", on_progress=on_progress)
            return dump(memory)

    with killed_after(lambda pause: play("killed.db", lambda _, n, of: n == of and pause())):
        pass
    assert play("killed.db") == play("unbroken.db")


@posix
def test_a_new_file_does_not_inherit_the_wal_of_a_deleted_one(file):
    def visit(pause):
        pause(show(open_memory(file), tour(ROOM)[3:4]))

    with killed_after(visit):
        pass
    file.unlink()
    with open_memory(file) as memory:
        assert memory.objects() == []


@posix
def test_a_second_writer_is_refused_until_the_first_dies(file, tmp_path):
    def visit(pause):
        pause(show(open_memory(file), tour(ROOM)[3:4]))

    (tmp_path / "alias.db").symlink_to(file)
    with killed_after(visit), open_memory(tmp_path / "alias.db") as second:
        before, (mug,) = dump(second), labelled(second, "mug")
        assert labelled(second, "sideboard")
        for write in (lambda: show(second, tour(ROOM, 60)), lambda: second.edit.forget(mug.id)):
            with pytest.raises(robomem.SetupError, match="Another program is writing"):
                write()
        assert dump(second) == before
    with open_memory(file) as memory:
        assert memory.edit.name(mug.id, "mine").name == "mine"


def test_the_lock_ends_with_a_replay_and_leaves_no_file(file, tmp_path):
    log = write_log(tmp_path / "log", tour(ROOM)[:3])
    with open_memory(file) as first, open_memory(file) as second:
        (mug,) = labelled(second, "mug")

        def meanwhile(_, done, total):
            if done < total:
                with pytest.raises(robomem.SetupError, match="Another program"):
                    second.edit.name(mug.id, "early")

        robomem.replay(log, first, up="+z", on_progress=meanwhile)
        second.edit.name(mug.id, "late")
        assert first.get(mug.id).name == "late"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home.db", "log"]


@contextmanager
def without_roots_rights():
    """Root may write anywhere."""
    if os.getuid() != 0:
        yield
        return
    os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs setresuid")
@pytest.mark.parametrize(("folder_mode", "file_mode"), [(0o555, 0o666), (0o777, 0o444)])
def test_a_memory_that_cannot_be_written_to_can_be_read(original, folder_mode, file_mode):
    with TemporaryDirectory(suffix=" #?%") as folder:
        file = Path(shutil.copy(original, folder))
        file.chmod(file_mode)
        file.parent.chmod(folder_mode)
        with without_roots_rights(), open_memory(file) as memory:
            (mug,) = labelled(memory, "mug")
            with pytest.raises(robomem.SetupError, match="can be written to"):
                memory.edit.name(mug.id, "mine")
        assert list(file.parent.iterdir()) == [file]


@contextmanager
def files_of_at_most(size):
    """Writes then fail in the operating system, as on a full disk."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_loses_nothing(file, tmp_path):
    with open_memory(file) as memory:
        agent, before, (mug,) = show(memory, []), dump(memory), labelled(memory, "mug")
        for write in (
            lambda: agent.observe(tour(ROOM)[3]),
            lambda: memory.edit.forget(mug.id),
            lambda: open_memory(tmp_path / "new.db"),
        ):
            with pytest.raises(robomem.SetupError, match="disk has room"), files_of_at_most(40_000):
                write()
            assert dump(memory) == before
        assert not list(tmp_path.glob("new.db*"))
        agent.observe(tour(ROOM)[3])
        assert labelled(memory, "sideboard")


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE settings SET value = '{' WHERE key = 'timezone'",
        "UPDATE tracks SET position = '[1, '",
        "UPDATE tracks SET label = CAST(x'ff' AS TEXT)",
        "UPDATE sightings SET color = 'x'",
        "UPDATE sightings SET points = x'01'",
        "UPDATE embeddings SET vector = x'0102' WHERE sighting = 1",
        "UPDATE keyframes SET pose = x'00'",
        "UPDATE keyframes SET depth = substr(depth, 1, 20)",
        "UPDATE pictures SET jpeg = substr(jpeg, 1, 200)",
        "DELETE FROM keyframes",
        "DROP TABLE stays",
    ],
)
def test_damage_inside_the_file_is_named(file, damage):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute(damage)
    with pytest.raises(robomem.InputError, match="is damaged"), open_memory(file) as memory:
        memory.find("mug")
        show(memory, tour(ROOM, 60)[:1])


def test_a_fault_of_the_program_is_not_blamed_on_the_file(file):
    with open_memory(file) as memory, pytest.raises(KeyError), memory.store.transaction():
        raise KeyError


def test_an_empty_file_is_filled_by_a_writer_and_named_to_a_reader(tmp_path):
    (file := tmp_path / "home.db").touch()
    with pytest.raises(robomem.InputError, match="empty file"):
        robomem.Memory(file, create=False)
    with open_memory(file) as memory:
        assert memory.objects() == [] and memory.store.value("PRAGMA journal_mode") == "wal"
