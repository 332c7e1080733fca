"""The simulated robot's own rosbridge server, through a bare websocket."""

import base64
import socket
from contextlib import ExitStack, closing

import pytest
from websockets.exceptions import ConnectionClosed

from sim_wire import CANCELED, HEAD, NAVIGATE, Wire, seconds, stamp, trajectory, twist
from sims import Sim

pytestmark = pytest.mark.ros
STRING = "std_msgs/msg/String"
SLOW_TURN = trajectory(["head_pan", "head_tilt"], [[2.5, 0]], 2000)
CANCEL_GOAL = f"{HEAD[0]}/_action/cancel_goal"


@pytest.fixture(scope="module")
def shared_sim():
    with Sim("on_free_floor", speed=4) as sim:
        yield sim


@pytest.fixture
def sim(shared_sim):
    shared_sim.reset()
    return shared_sim


@pytest.fixture
def connect(sim):
    with ExitStack() as wires:
        yield lambda **options: wires.enter_context(closing(Wire(sim.url, **options)))


def topics(wire):
    listed = wire.call("/rosapi/topics")["values"]
    return dict(zip(listed["topics"], listed["types"], strict=True))


def test_rosapi_lists_the_interface(connect):
    wire = connect()
    pictures = ("color/camera_info", "color/image_raw", "color/image_raw/compressed")
    pictures += ("depth/image_raw", "depth/image_raw/compressedDepth")
    assert topics(wire).keys() == {
        *("/clock", "/tf", "/tf_static", "/joint_states", "/robot_description", "/odom"),
        *("/cmd_vel", "/arm_controller/target_pose"),
        *(f"/{camera}_camera/{name}" for camera in ("head", "wrist") for name in pictures),
    }
    assert topics(wire)["/cmd_vel"] == "geometry_msgs/msg/TwistStamped"
    assert NAVIGATE[0] in wire.call("/rosapi/action_servers")["values"]["action_servers"]


@pytest.mark.parametrize(
    ("op", "fields", "why"),
    [
        ("advertise", {"topic": "/cmd_vel", "type": "geometry_msgs/Twist"}, "Use the type"),
        ("subscribe", {"topic": "/tf", "type": STRING}, "tf2_msgs/msg/TFMessage"),
        ("subscribe", {"topic": "/nothing"}, "no topic /nothing"),
        ("subscribe", {"topic": 5}, "'topic'"),
        ("publish", {"topic": "/cmd_vel", "msg": twist(0.3)}, "no valid TwistStamped"),
        ("publish", {"topic": "/cmd_vel", "msg": {"twist": twist(float("nan"))}}, "finite"),
        ("send_action_goal", {"action": HEAD[0], "action_type": NAVIGATE[1]}, "Use the type"),
        ("send_action_goal", {"action": "/navigate", "action_type": NAVIGATE[1]}, "Did you mean"),
        ("subscrib", {}, "Did you mean 'subscribe'"),
    ],
)
def test_a_mistake_gets_a_status_error_and_moves_nothing(sim, connect, op, fields, why):
    wire = connect()
    status = wire.take(op="status", level="error", id=wire.send(op, **fields))
    assert why in status["msg"]
    assert sim.after(0.2)["moved_at"] == dict.fromkeys(("base", "head", "arm"))


def test_text_that_is_no_json_leaves_the_connection_open(connect):
    wire = connect()
    wire.socket.send("{")
    assert "JSON" in wire.take(op="status")["msg"]
    assert wire.once("/clock")


def test_topics_are_relayed_between_clients(connect):
    talker, listener = connect(), connect()
    talker.send("advertise", topic="/news", type=STRING, latch=True)
    talker.send("publish", topic="/news", msg={"data": "old"})
    talker.send("publish", topic="/news", msg={"data": "kept"})
    assert topics(talker)["/news"] == STRING
    key = listener.send("subscribe", topic="news", type="std_msgs/String")
    assert listener.next("news") == {"data": "kept"}
    talker.send("publish", topic="/news", msg={"data": "fresh"})
    assert listener.next("news") == {"data": "fresh"}
    listener.send("unsubscribe", topic="news", id=key)
    talker.send("unadvertise", topic="/news")
    topics(talker)
    assert "/news" not in topics(listener)


def test_services_are_relayed_and_fail_when_their_provider_goes(connect):
    provider, caller = connect(), connect()
    assert caller.call("/ask")["result"] is False
    provider.send("advertise_service", service="/ask", type="std_srvs/srv/SetBool")
    assert "/ask" in provider.call("/rosapi/services")["values"]["services"]
    call = caller.send("call_service", service="/ask", args={"data": True})
    asked = provider.take(op="call_service", args={"data": True})
    provider.send("service_response", id=asked["id"], values={"message": "yes"}, result=True)
    assert caller.take(id=call, result=True)["values"] == {"message": "yes"}
    call = caller.send("call_service", service="/ask")
    provider.take(op="call_service")
    provider.close()
    assert caller.take(id=call)["result"] is False


def test_a_goal_outlives_its_client_until_the_service_cancels_it(sim, connect):
    connect().begin(HEAD, SLOW_TURN)
    sim.until(lambda truth: truth["joints"]["head_pan"])
    sim.hang_up()
    pan = sim.truth()["joints"]["head_pan"]
    sim.until(lambda truth: truth["joints"]["head_pan"] > pan)
    sim.listen()
    wire, unknown = connect(), base64.b64encode(b"1" * 16).decode()
    for info in ({"goal_id": {"uuid": unknown}}, {"stamp": stamp(5)}):
        assert not wire.call(CANCEL_GOAL, goal_info=info)["values"]["goals_canceling"]
    wire.send("subscribe", topic=f"{HEAD[0]}/_action/status")
    (running,) = wire.next(f"{HEAD[0]}/_action/status")["status_list"]
    assert wire.call(CANCEL_GOAL)["values"]["goals_canceling"] == [running["goal_info"]]
    assert wire.next(f"{HEAD[0]}/_action/status")["status_list"][0]["status"] == CANCELED
    assert sim.truth()["joints"] == sim.after(0.5)["joints"]


def test_hanging_up_ends_the_connections(sim, connect):
    wire = connect()
    sim.hang_up()
    sim.listen()
    with pytest.raises(ConnectionClosed):
        wire.once("/clock")


def test_a_slow_client_skips_to_the_newest_picture(sim, connect):
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
    narrow.connect(("127.0.0.1", int(sim.url.rpartition(":")[2])))
    wire, topic = connect(sock=narrow, max_queue=1), "/head_camera/color/image_raw"
    wire.send("subscribe", topic=topic)
    wire.next(topic)
    now = sim.after(6)["time"]  # 60 pictures
    assert any(seconds(wire.next(topic)) > now - 0.2 for _ in range(20))


def test_frozen_cameras_send_nothing_while_the_rest_goes_on(sim, connect):
    wire, topic = connect(), "/head_camera/color/image_raw/compressed"
    sim.freeze()
    wire.send("subscribe", topic=topic)
    wire.once("/tf")
    thawed = sim.after(0.5)["time"]
    sim.thaw()
    assert seconds(wire.next(topic)) > thawed


def test_a_throttled_subscription_skips_messages(sim, connect):
    wire = connect()
    wire.send("subscribe", topic="/odom", throttle_rate=600_000)
    wire.next("/odom")
    sim.after(0.5)
    topics(wire)
    assert not wire.unread
