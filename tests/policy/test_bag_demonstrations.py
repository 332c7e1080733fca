"""Teleoperation bags and recorded episodes as demonstrations."""

import numpy as np
import pytest
from toys import trained

import bagging
import robomem
from robomem import Frame, InputError, Observation
from robomem.geometry import rigid
from robomem.policy.embodiment import GRIPPER_ACTIONS
from robomem.policy.formats import open_demonstrations
from robomem.policy.recipe import DataConfig
from robomem.robot import FollowChunk, LookAt, Outcome, Robot
from stage_robot import Running

START = 1.7e9
JOINTS = "sensor_msgs/msg/JointState"


def teleoperation(speed):
    """A follower arm at 50 Hz behind its leader at 20 Hz, a camera, a base and a hand."""
    for step in range(100):
        time = START + step / 50
        fields = {"name": ["pan", "lift"], "position": [speed * step / 50, 1]}
        if step % 2:
            fields = {name: values[::-1] for name, values in fields.items()}
        yield bagging.Message("/joint_states", JOINTS, time, fields)
    for step in range(40):
        time = START + step / 20 + 0.01
        fields = {"name": ["pan"], "position": [speed * (step / 20 + 0.2)]}
        yield bagging.Message("/leader/joint_states", JOINTS, time, fields)
        yield bagging.image(
            "/top/image_raw", time - 0.04, np.full((8, 8, 3), step, np.uint8), "rgb8"
        )
    yield bagging.Message(
        "/cmd_vel", "geometry_msgs/msg/Twist", START + 0.01, {"linear": {"x": 0.3}}
    )
    yield bagging.Message("/task", "std_msgs/msg/String", START, {"data": "wave"})
    points = [
        {"positions": [n], "time_from_start": {"nanosec": n * 300_000_000}} for n in (1, 2, 3)
    ]
    for time in (0.01, 0.41):
        fields = {"joint_names": ["finger"], "points": points}
        yield bagging.Message("/hand", "trajectory_msgs/msg/JointTrajectory", START + time, fields)


@pytest.fixture
def bags(tmp_path):
    (folder := tmp_path / "bags").mkdir()
    for number, kind in enumerate(("ros1", "sqlite3", "mcap bare"), 1):
        messages = sorted(teleoperation(number), key=lambda message: message.received)
        path = bagging.write(tmp_path / kind, messages, kind)
        path.rename(folder / f"demo_{number}{path.suffix}")
    return folder


def test_each_bag_is_an_episode_resampled_by_name(bags):
    topics = "leader/joint_states", "/cmd_vel", "/hand"
    data = open_demonstrations(bags, DataConfig(action_topic=topics, instruction_topic="/task"))
    body, second = data.embodiment, data.load(1, ("top",))
    assert (len(data), body.cameras, body.joints) == (3, ("top",), ("pan", "lift"))
    seen, actions = (
        list(second.observations()),
        dict(zip(body.actions, second.actions.T, strict=True)),
    )
    assert second.instruction == "wave" and len(seen) == len(second.actions) == 20
    assert np.allclose([each.joints["pan"] for each in seen], np.arange(20) / 5)
    assert [each.frames["top"].color[0, 0, 0] for each in seen] == [*range(0, 40, 2)]
    assert np.allclose(actions["pan"], 2 * (np.arange(20) / 10 + 0.25))
    assert actions["cmd_vel.linear.x"][:7].tolist() == [0.3] * 5 + [0, 0]
    assert actions["finger"][:12].tolist() == [1, 1, 1, 2, 1, 1, 1, 2, 2, 2, 3, 3]


def test_two_arms_keep_their_joints_apart(bags):
    data = open_demonstrations(
        bags, DataConfig(action_topic=("/leader/joint_states", "/joint_states"))
    )
    assert data.embodiment.actions == ("leader/joint_states.pan", "joint_states.pan", "lift")


def test_a_camera_that_stops_is_refused(tmp_path):
    messages = [m for m in teleoperation(1) if "image" not in m.topic or m.received < START + 0.3]
    data = open_demonstrations(
        bagging.write(tmp_path, messages), DataConfig(action_topic="/leader/joint_states")
    )
    with pytest.raises(InputError, match="/top/image_raw falls silent"):
        data.load(0, ("top",))


def test_bags_train_a_head_that_runs(bags, tmp_path):
    settings = {"data.action_topic": "/leader/joint_states", "senses.cameras": []}
    assert trained(bags, tmp_path / "head", settings).episodes == 3
    action = robomem.Policy.load(tmp_path / "head").act(Observation(0, {}, {"pan": 1, "lift": 1}))
    assert action.shape == (1,) and np.isfinite(action).all()


@pytest.mark.parametrize(
    ("topic", "words"),
    [
        (None, "These could: /cmd_vel, /hand"),
        ("/leader/joint_state", "Did you mean '/leader/joint_states'"),
    ],
)
def test_the_action_topic_is_asked_for(bags, topic, words):
    with pytest.raises(InputError, match=words):
        open_demonstrations(bags, DataConfig(action_topic=topic))


class Gantry(Robot):
    name, up, radius, capabilities = "gantry", (0, 0, 1), 0.3, frozenset({FollowChunk, LookAt})
    time = START

    def now(self):
        return self.time

    def observe(self):
        self.time += 0.1
        frame = Frame.from_color(self.time, np.zeros((8, 8, 3), np.uint8), "top")
        return Observation(self.time, {"top": frame}, {"gripper_opening": 0.05}, None, np.eye(4))

    def send(self, command, *, timeout):
        return Running(command, Outcome.DONE)

    def close(self):
        pass


def test_each_run_of_chunks_in_a_recording_is_a_demonstration(tmp_path):
    with robomem.record(Gantry(), tmp_path / "a.mcap") as robot:
        for _ in range(2):
            robot.observe()
            for step in range(9):
                robot.observe()
                if step % 3 == 0:
                    poses = np.array([rigid(np.eye(3), (step + i, 0, 0)) for i in range(5)])
                    robot.send(FollowChunk(poses, np.full(5, 0.02), 0.1), timeout=1)
            robot.send(LookAt((1, 0, 0)), timeout=1)
    data = open_demonstrations(tmp_path / "a.mcap", DataConfig())
    assert len(data) == 2 and (data.embodiment.rate, data.embodiment.actions) == (
        10,
        GRIPPER_ACTIONS,
    )
    second = data.load(1, ("top",))
    assert second.actions[:, 0].tolist() == [*range(9)]
    assert [round(each.time - START, 1) for each in second.observations()][::8] == [1.2, 2.0]
    settings = {"senses.cameras": [], "frame.kind": "gripper"}
    assert trained(tmp_path / "a.mcap", tmp_path / "head", settings).episodes == 2
