"""Slips that must not destroy or silently spoil a memory."""

from datetime import date

import numpy as np
import pytest

import robomem
from robomem.geometry import rigid
from stage import BOOK, DESK, MUG, ROOM, SIDEBOARD, dump, labelled, shoot, show, tour, write_log

MOVED = (DESK, SIDEBOARD, BOOK, MUG.at(-1.4, 0.1, 0.6))
Y_UP = rigid(np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]))
FLAGS = {"up": "+z", "depth_scale": 1000}


@pytest.mark.parametrize(
    "slip",
    [
        lambda m: m.edit.forget(""),
        lambda m: m.edit.forget_between("20260304", None),
        lambda m: m.edit.merge(labelled(m, "mug")[0].id, labelled(m, "desk")[0].id),
        lambda m: m.correct_poses(Y_UP),
        lambda m: m.history(m.objects()[0]),
        lambda m: m.get("\udcff"),
        lambda m: robomem.Agent(m).observe(shoot(ROOM, 9), attention="Close"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(memory, slip):
    show(memory, tour(ROOM))
    before = dump(memory)
    with pytest.raises(robomem.InputError):
        slip(memory)
    assert dump(memory) == before
    assert memory.objects(date(2026, 3, 3)) == memory.objects()


def test_a_second_log_without_stamps_is_a_later_visit(memory, tmp_path):
    logs = [write_log(tmp_path / str(i), tour(blocks)) for i, blocks in enumerate((ROOM, MOVED))]
    for log in logs:
        robomem.replay(log, memory, **FLAGS)
    assert [change.kind for change in memory.changes()] == ["moved"]
    before = dump(memory)
    robomem.replay(logs, memory, **FLAGS)
    assert dump(memory) == before
    with pytest.raises(robomem.InputError, match="depth scale"):
        robomem.replay(logs[0], memory, up="+z", depth_scale=2000)


def test_an_interrupted_replay_lets_other_writers_in(memory, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    log = write_log(tmp_path / "log", tour(ROOM))
    with pytest.raises(KeyboardInterrupt):
        robomem.replay(log, memory, on_progress=interrupt, **FLAGS)
    with robomem.Memory(memory.path, memory.config) as other:
        assert robomem.replay(log, other, **FLAGS).frames == 6


def test_a_repeated_section_of_a_config_is_refused(tmp_path):
    (path := tmp_path / "c.yaml").write_text("privacy: {pictures: none}\nprivacy: {keep_days: 7}\n")
    with pytest.raises(robomem.InputError, match="'privacy' twice"):
        robomem.load_config(path)
    path.write_text("privacy.pictures: none\n")
    assert robomem.load_config(path).privacy.pictures == "none"


def test_questions_about_rooms_people_and_old_places(memory, tmp_path):
    for i, blocks in enumerate((ROOM, MOVED)):
        robomem.replay(write_log(tmp_path / str(i), tour(blocks)), memory, **FLAGS)
    memory.edit.rename_room(memory.rooms.all()[0].id, "study")
    ask = robomem.Agent(memory).ask
    questions = "Is there a study?", "How many mugs are in the study?", "Is there a person?"
    assert [ask(question).value for question in questions] == [True, 1, None]
    assert ask("What is in the garage?").value is None
    still = ask("Is the mug still on the desk?")
    assert (still.value, "on the sideboard" in still.answer) == (False, True)
