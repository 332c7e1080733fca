"""An episode is recorded, read by other tools, replayed, checked, and trained on."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader

import robomem
from robomem import InputError, RobotError
from robomem.logs import open_log
from robomem.logs.episodes import writer
from robomem.logs.episodes.episode import RecordedEpisode
from robomem.robot import LookAt
from stage import BOOK, DESK, MUG, ROOM, SETTINGS, SIDEBOARD, dump, open_memory, tour
from stage_robot import Handy, StageRobot


class Counting:
    """A VLM that never gives the same reply twice."""

    def __init__(self):
        self.asked = 0

    def score(self, question, answers, images=()):
        self.asked += 1
        return np.random.default_rng().normal(size=len(answers))

    def reply(self, question, images=()):
        return "blue"


def table(memory):
    return [(o.id, o.label, o.status, o.position, o.last_seen) for o in memory.objects()]


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Two agents in turn: a short patrol, then an errand, a question and a refusal."""
    folder, robot, vlm = tmp_path_factory.mktemp("story"), Handy(ROOM), Counting()
    with (
        open_memory(folder / "live.db") as memory,
        robomem.record(robot, folder / "a.mcap") as seen,
    ):
        robomem.Agent(memory, seen).patrol(max_seconds=12)
        robot.time += 3600
        agent = robomem.Agent(memory, seen, vlm=vlm)
        assert agent.do("Put the mug on the sideboard").success
        agent.ask("mug location?")
        assert vlm.asked
        with pytest.raises(RobotError):
            agent.do("Slice the book")
        return folder / "a.mcap", dump(memory), table(memory)


def test_the_rerun_makes_the_same_decisions_and_the_same_file(story, tmp_path):
    result = robomem.check(story[0], memory=tmp_path / "again.db", overrides=SETTINGS)
    assert result.same and result.complete and result.decisions > 50 and not result.warnings
    with open_memory(tmp_path / "again.db") as memory:
        assert dump(memory) == story[1]


def test_a_plain_replay_gives_the_same_objects_once(story, memory):
    first, again = (robomem.replay(story[0], memory) for _ in range(2))
    assert table(memory) == story[2] and not first.warnings
    assert again.frames == first.frames and "already" in again.warnings[0]


def test_another_setting_is_found_at_the_first_decision_that_it_changes(story, robomem_cli):
    flags = "--set", "models.embedder=stage:Palette", "--set", "driving.timeout=9"
    run = robomem_cli("replay", story[0], "--check", *flags, "--json")
    found = json.loads(run.stdout)["difference"]
    assert run.returncode == 1 and found["field"] == "timeout"
    assert (found["recorded"]["timeout"], found["replayed"]["timeout"]) == (12, 9)
    late = robomem.check(story[0], overrides=SETTINGS | {"tasks.arm.pick_verb_reach": (0.7, 0.9)})
    assert not late.same and late.difference.time > found["time"] + 3600


def test_an_episode_does_not_choose_code_to_import(story):
    with pytest.raises(InputError, match=r"--set models\.embedder=stage:Palette"):
        robomem.check(story[0])


def test_other_readers_understand_it(story):
    with story[0].open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        assert reader.get_header().profile == "ros2"
        times = [message.log_time for *_, message in reader.iter_messages(log_time_order=False)]
        assert times == sorted(times)
    with AnyReader([story[0]]) as bag:  # by the definitions in the file
        last = {c.topic: bag.deserialize(data, c.msgtype) for c, _, data in bag.messages()}
        packages = {connection.msgtype.split("/")[0] for connection in bag.connections}
    assert packages == {"std_msgs", "sensor_msgs", "geometry_msgs", "tf2_msgs"}
    assert last["/head/depth/image_raw"].encoding == "32FC1"
    assert last["/head/color/camera_info"].k[0] == 200
    assert json.loads(last["/robomem/instructions"].data)["arguments"] == {
        "instruction": "Slice the book"
    }
    assert {"/robomem/commands/goal", "/robomem/model_replies", "/robomem/used_frames"} < {*last}


def test_it_is_a_bag_like_any_other_too(story):
    episode = RecordedEpisode.at(story[0])
    exact = [
        episode.observation(e).frames["head"] for e in episode.events() if e.kind == "observation"
    ]
    assert robomem.inspect(story[0]).problems == []
    for frame, true in zip(open_log(story[0]).frames(), exact, strict=True):
        assert np.array_equal(frame.depth, true.depth) and frame.time == true.time
        assert np.allclose(frame.world_from_camera, true.world_from_camera)


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """Frames of the user's own, each in a chunk of its own."""
    folder = tmp_path_factory.mktemp("watched")
    with pytest.MonkeyPatch.context() as patch, open_memory(folder / "live.db") as memory:
        patch.setattr(writer, "_CHUNK_BYTES", 100_000)
        with robomem.record(StageRobot(ROOM), folder / "a.mcap") as robot:
            agent = robomem.Agent(memory, robot)
            for frame in tour(ROOM):
                agent.observe(frame)
            agent.ask("Where was the book?", now=frame.time)
        return folder / "a.mcap", table(memory)


def test_frames_that_the_agent_is_given_are_recorded_too(watched, memory):
    robomem.replay(watched[0], memory)
    assert table(memory) == watched[1] and robomem.check(watched[0], overrides=SETTINGS).same


def test_a_file_cut_at_50_offsets_replays_up_to_the_cut_and_says_so(watched, tmp_path):
    whole, counts = watched[0].read_bytes(), []
    start = whole.index(b"SQLite format 3")
    pictures = whole.index(b"zstd", start + 100_000)
    rng = np.random.default_rng(0)
    for cut in sorted([*rng.integers(pictures, size=10), *rng.integers(pictures, len(whole), 40)]):
        (path := tmp_path / f"{cut}.mcap").write_bytes(whole[:cut])
        report = robomem.inspect(path, up="+z")
        assert {"cut_short", "unreadable"} & {problem.code for problem in report.problems}
        counts.append(report.frames)
        if len(counts) % 5:
            continue
        with open_memory(tmp_path / f"{cut}.db") as memory:
            try:
                assert "lost" in robomem.replay(path, memory).warnings[0]
                result = robomem.check(path, overrides=SETTINGS)
                assert result.same and not result.complete
            except InputError:
                assert report.frames <= 1
    assert counts == sorted(counts) and {*counts} >= {0, 2, 4, 6}


def test_what_is_recorded_reaches_the_disk_without_a_close(tmp_path):
    with robomem.record(StageRobot(ROOM), tmp_path / "a.mcap") as robot:
        robot.send(LookAt((1, 0, 0)), timeout=1)
        for _ in range(600):  # on a busy machine the writer may wait for its turn
            time.sleep(0.05)
            if robomem.inspect(tmp_path / "a.mcap").problems[0].code != "unreadable" and (
                episode := RecordedEpisode.at(tmp_path / "a.mcap")
            ):
                break
        assert [event.kind for event in episode.events()] == ["robot", "command"]


@pytest.mark.parametrize(
    "error", [RobotError("The link is lost.", "Wait."), OSError("gone"), KeyboardInterrupt()]
)
def test_a_run_that_ended_in_a_failure_reruns_to_it(tmp_path, memory, error):
    class Failing(StageRobot):
        def observe(self):
            if self.time > 3:
                raise error
            return super().observe()

    with pytest.raises(type(error)), robomem.record(Failing(ROOM), tmp_path / "a.mcap") as robot:
        robomem.Agent(memory, robot).patrol()
    result = robomem.check(tmp_path / "a.mcap", overrides=SETTINGS)
    assert result.same and result.decisions and result.complete == isinstance(error, Exception)


def test_a_rerun_starts_from_the_memory_as_it_was(tmp_path, memory):
    for frame in tour(ROOM):
        robomem.Agent(memory, up="+z").observe(frame)
    robot = StageRobot((DESK, SIDEBOARD, BOOK, replace(MUG, base=(1.4, 0, 0.7))))
    robot.time = 7200
    with robomem.record(robot, tmp_path / "a.mcap") as recorded:
        assert robomem.Agent(memory, recorded).ask("Is there a book?").value
    assert robomem.check(tmp_path / "a.mcap", overrides=SETTINGS).same


def test_no_file_is_overwritten(story):
    with pytest.raises(InputError, match="exists already"):
        robomem.record(StageRobot(ROOM), story[0])
    with pytest.raises(InputError, match="exists already"):
        robomem.check(story[0], memory=story[0].with_name("live.db"))
