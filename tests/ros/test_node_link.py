"""The link: losing it, getting it back, TLS, and frames of every kind."""

import datetime
import ipaddress
import json
import ssl
import subprocess
import sys
import threading

import numpy as np
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import robomem_ros.node as rclpy
from mock_bridge import MockBridge, until
from mock_fixtures import LATCHED, bridge, join, listen, outcome, spin_until  # noqa: F401
from robomem.errors import InputError, RobotError
from robomem_ros.msg import Clock, Image, Int32, NavigateToPose, Time, Trigger

pytestmark = pytest.mark.ros


def numbers(messages):
    return [message.data for message in messages]


def caught_up(node, bridge):
    """Each side has dealt with all that the other sent before."""
    bridge.services["/sync"] = lambda request: {}
    node.create_client(Trigger, "sync").call(Trigger.Request(), 30)


def test_nothing_sent_without_a_link_arrives_later(bridge, join):
    node, changes, goals = join(bridge), [], bridge.action("/go", NavigateToPose)
    node.on_link(changes.append)
    publisher, heard = node.create_publisher(Int32, "out", 10), listen(node, Int32, "in")
    client = node.create_client(Trigger, "hangs")
    bridge.services["/hangs"] = lambda request: None
    pending = client.call_async(Trigger.Request())

    bridge.stop()
    until(lambda: changes)
    assert not node.connected and not publisher.publish(Int32(data=1))
    goal = rclpy.ActionClient(node, NavigateToPose, "go").send_goal_async(NavigateToPose.Goal())
    for future in (pending, client.call_async(Trigger.Request()), goal):
        with pytest.raises(RobotError, match=bridge.url):
            outcome(future)

    bridge.start()
    assert node.wait_for_link(30) and publisher.publish(Int32(data=2))
    caught_up(node, bridge)
    bridge.publish("/in", Int32(data=3))
    assert numbers(spin_until(node, lambda: heard)) == [3]
    assert (numbers(bridge.received["/out"]), goals, changes) == ([2], [], [False, True])


def test_a_link_that_goes_silent_is_given_up(bridge, join):
    node, errors = join(bridge, link_timeout=0.4), []
    node.on_link(lambda connected: errors.append(node.link_error))
    bridge.go_silent()
    assert "was silent for 0.4 s" in until(lambda: errors)[0].cause
    bridge.resume()
    assert node.wait_for_link(30)


def test_a_node_made_before_its_server_connects_later(bridge, join):
    bridge.stop()
    node = join(bridge)
    listen(node, Int32, "in")
    assert f"Cannot reach rosbridge at {bridge.url}" in node.link_error.cause
    bridge.start()
    until(lambda: bridge.subscribers("/in"))
    assert node.link_error is None


def certificate(path, address):
    """One that signs itself. Returns a server's TLS context."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=robot")
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = draft.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    path.write_bytes(signed.public_bytes(pem))
    secret = path.with_suffix(".key")
    secret.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path, secret)
    return context


def test_only_a_trusted_certificate_for_that_host_is_accepted(tmp_path, join):
    right, other = tmp_path / "right.pem", tmp_path / "other.pem"
    with (
        MockBridge(tls=certificate(right, "127.0.0.1")) as robot,
        MockBridge(tls=certificate(other, "127.0.0.2")) as misnamed,
    ):
        for server, trusted in ((robot, None), (robot, other), (misnamed, other)):
            node = join(server, ca_file=trusted)
            assert f"certificate of {server.url} was refused" in node.link_error.cause
            node.destroy_node()
        assert not robot.clients and not misnamed.clients
        assert join(robot, ca_file=right).create_publisher(Int32, "out", 1).publish(Int32(data=1))
        assert numbers(until(lambda: robot.received["/out"])) == [1]


def test_bad_arguments_name_their_fix(bridge, join, tmp_path):
    secure = bridge.url.replace("ws", "wss")
    for options, fix in (
        ({"url": f"127.0.0.1:{bridge.port}"}, "ws://HOST:PORT"),
        ({"url": "ws://127.0.0.1:port"}, "ws://HOST:PORT"),
        ({"url": bridge.url, "ca_file": "ca.pem"}, "wss://"),
        ({"url": secure, "ca_file": tmp_path / "none.pem"}, "PEM"),
        ({"url": bridge.url, "link_timeout": 0}, "above zero"),
    ):
        with pytest.raises(InputError, match=fix):
            rclpy.Node("test", **options)
    with pytest.raises(InputError, match="no ROS name"):
        join(bridge).create_publisher(Int32, "cmd vel", 1)


def test_odd_frames_leave_the_link_up_and_fragments_are_joined(bridge, join, caplog):
    node, changes = join(bridge), []
    node.on_link(changes.append)
    heard = listen(node, Int32, "in")
    caught_up(node, bridge)
    for frame in (b"\xa1\x62op\xff", "{", "[]", {"op": "new"}, {"op": "fragment"}):
        bridge.send(frame)
    bridge.send({"op": "status", "level": "error", "msg": "no such type"})
    bridge.publish("/in", {"data": "seven"})
    whole = json.dumps({"op": "publish", "topic": "/in", "msg": {"data": 7}})
    for number, data in ((1, whole[9:]), (0, whole[:9])):
        bridge.send({"op": "fragment", "id": "a", "num": number, "total": 2, "data": data})
    assert numbers(spin_until(node, lambda: heard)) == [7] and not changes
    assert "no such type" in caplog.text and "Skipped a message on /in" in caplog.text


def test_raw_pictures_pass_both_ways(bridge, join):
    node, changes = join(bridge), []
    node.on_link(changes.append)
    heard = listen(node, Image, "in")
    image = Image(data=np.random.default_rng(0).integers(256, size=1280 * 720 * 4, dtype="u1"))
    node.create_publisher(Image, "out", 1).publish(image)
    bridge.publish("/in", *until(lambda: bridge.received["/out"]))
    assert spin_until(node, lambda: heard)[0] == image and not changes


def test_each_subscription_keeps_its_newest_for_the_thread_that_spins(bridge, join):
    node, threads = join(bridge), set()
    all_, newest = listen(node, Int32, "in"), listen(node, Int32, "in", 1, raw=True)
    node.create_subscription(Int32, "in", lambda _: threads.add(threading.current_thread()), 1)
    node.destroy_subscription(node.create_subscription(Int32, "in", pytest.fail, 1))
    caught_up(node, bridge)
    for number in range(5):
        bridge.publish("/in", Int32(data=number))
    caught_up(node, bridge)
    spin_until(node, lambda: len(all_) == 5)
    assert (numbers(all_), newest) == ([0, 1, 2, 3, 4], [{"data": 4}])
    assert threads == {threading.current_thread()}


def test_a_later_subscription_gets_the_latched_message_too(bridge, join):
    node = join(bridge)
    bridge.publish("/kept", Int32(data=1), latched=True)
    for _ in range(2):
        assert numbers(spin_until(node, listen(node, Int32, "kept", LATCHED).copy)) == [1]


def test_messages_goals_and_cancels_leave_in_call_order(bridge, join):
    node = join(bridge)
    bridge.action("/go", NavigateToPose)
    publisher = node.create_publisher(Int32, "out", 1)
    sent = rclpy.ActionClient(node, NavigateToPose, "go").send_goal_async(NavigateToPose.Goal())
    publisher.publish(Int32())
    sent.result().cancel_goal_async()
    publisher.publish(Int32())
    caught_up(node, bridge)
    order = ["advertise", "send_action_goal", "publish", "cancel_action_goal", "publish"]
    assert [op["op"] for op in bridge.ops[:5]] == order


def test_timers_follow_simulated_time_even_backwards(bridge, join):
    node, fired = join(bridge, use_sim_time=True, resubscribe_after=60), []
    node.create_timer(10, lambda: fired.append(node.get_clock().now().to_msg().sec))
    caught_up(node, bridge)
    for second in (9, 10, 19, 55, 59, 60, 3):
        bridge.publish("/clock", Clock(clock=Time(sec=second)))
        caught_up(node, bridge)
        rclpy.spin_once(node, timeout_sec=0)
    assert fired == [10, 55, 60, 3]


def test_a_call_can_time_out_and_topics_come_from_rosapi(bridge, join):
    node = join(bridge)
    bridge.services["/hangs"] = lambda request: None
    future = node.create_client(Trigger, "hangs").call_async(Trigger.Request(), timeout=0.05)
    rclpy.spin_until_future_complete(node, future, timeout_sec=30)
    assert "no answer within 0.05 s" in future.exception().cause
    assert node.get_topic_names_and_types() is None
    bridge.services["/rosapi/topics"] = lambda _: {"topics": ["/a"], "types": ["std_msgs/msg/Bool"]}
    assert node.get_topic_names_and_types() == [("/a", ["std_msgs/msg/Bool"])]


def test_a_program_that_dies_sends_its_last_message_and_cancels_its_goal(bridge):
    goals = bridge.action("/go", NavigateToPose)
    program = f"""
import robomem_ros.node as rclpy
from robomem_ros.msg import Int32, NavigateToPose
rclpy.init(url="{bridge.url}")
node = rclpy.Node("brief")
rclpy.ActionClient(node, NavigateToPose, "go").send_goal_async(NavigateToPose.Goal())
node.create_publisher(Int32, "out", 1).publish(Int32(data=1))
node.create_timer(0.001, lambda: 1 / 0)
rclpy.spin(node)
"""
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60
    )
    assert run.stderr.strip().endswith("ZeroDivisionError: division by zero")
    assert (numbers(bridge.received["/out"]), goals[0].status) == ([1], 5)
