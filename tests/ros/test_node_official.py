"""The node against each habit of the official server."""

import json
import math

import numpy as np
import pytest
from websockets.sync.client import connect

import robomem_ros.node as rclpy
from mock_bridge import ABORTED, CANCELED, SUCCEEDED, MockBridge, until
from mock_fixtures import LATCHED, bridge, join, listen, outcome, spin_until  # noqa: F401
from robomem.errors import InputError, RobotError
from robomem_ros.msg import (
    Bool,
    JointState,
    NavigateToPose,
    TFMessage,
    TransformStamped,
    Trigger,
    Twist,
    TwistStamped,
    Vector3,
)

pytestmark = pytest.mark.ros


def go(node, **options):
    client = rclpy.ActionClient(node, NavigateToPose, "go")
    return client.send_goal_async(NavigateToPose.Goal(), **options).result()


def cancelled_all(bridge):
    calls = [op for op in bridge.ops if op["op"] == "call_service"]
    return any(set(op["args"]["goal_info"]["goal_id"]["uuid"]) <= set("A=") for op in calls)


def test_a_cancel_gets_past_a_server_that_reads_nothing_during_a_goal(join, caplog):
    with MockBridge(goals_in_new_thread=False) as bridge:
        goals = bridge.action("/go", NavigateToPose)
        handle = go(join(bridge))
        until(lambda: goals)
        assert outcome(handle.cancel_goal_async()).goals_canceling
        assert goals[0].status == outcome(handle.get_result_async()).status == CANCELED
        assert "send_action_goals_in_new_thread:=true" in caplog.text


def test_a_cancel_that_overtakes_its_goal_is_repeated_and_spares_the_next(bridge, join):
    goals, node = bridge.action("/go", NavigateToPose, accept_after=0.3), join(bridge)
    first = go(node)
    first.cancel_goal_async()
    go(node)
    assert outcome(first.get_result_async()).status == CANCELED
    until(lambda: len(goals) == 2)
    assert {goal.status for goal in goals} == {CANCELED, None}
    assert not cancelled_all(bridge)


def test_a_goal_left_running_is_cancelled_on_reconnect_and_the_next_is_not(bridge, join):
    goals, node = bridge.action("/go", NavigateToPose), join(bridge)
    old = go(node)
    until(lambda: goals)
    bridge.stop()
    with pytest.raises(RobotError, match="link"):
        outcome(old.get_result_async())
    assert goals[0].status is None

    undiscovered = bridge.services.pop("/go/_action/cancel_goal")
    bridge._goals.clear()  # a restarted server knows no goal by its id
    bridge.start()
    assert node.wait_for_link(30)
    new = go(node)
    until(lambda: cancelled_all(bridge))
    assert len(goals) == 1
    bridge.services["/go/_action/cancel_goal"] = undiscovered
    until(lambda: len(goals) == 2)
    goals[1].finish()
    assert (goals[0].status, outcome(new.get_result_async()).status) == (CANCELED, SUCCEEDED)


def test_a_node_that_leaves_cancels_its_goals(bridge, join):
    goals, node = bridge.action("/go", NavigateToPose), join(bridge)
    go(node)
    node.destroy_node()
    assert until(lambda: goals and goals[0].status) == CANCELED


@pytest.mark.parametrize("status", [SUCCEEDED, CANCELED, ABORTED])
def test_only_the_status_tells_how_a_goal_ended(bridge, join, status):
    result = NavigateToPose.Result(error_code=7)
    bridge.action("/go", NavigateToPose, lambda goal: goal.finish(status, result))
    handle = go(join(bridge))
    ended = outcome(handle.get_result_async())
    assert (handle.accepted, ended.status, ended.result) == (True, status, result)


def test_a_goal_whose_server_is_missing_or_dies_fails(bridge, join):
    with MockBridge(goals_in_new_thread=False) as blocking:
        goals, node, stuck = bridge.action("/go", NavigateToPose), join(bridge), join(blocking)
        assert rclpy.ActionClient(node, NavigateToPose, "go").wait_for_server(30)
        assert not rclpy.ActionClient(stuck, NavigateToPose, "go").wait_for_server(0.1)
        handles = go(node), go(stuck)
        until(lambda: goals)
        bridge.kill_action("/go")
        for handle in handles:
            with pytest.raises(RobotError, match="No action server answers at /go"):
                outcome(handle.get_result_async())
        publisher = stuck.create_publisher(Bool, "alive", 1)
        spin_until(stuck, lambda: blocking.received["/alive"], lambda: publisher.publish(Bool()))


def test_a_goal_past_its_time_is_cancelled(bridge, join):
    goals = bridge.action("/go", NavigateToPose)
    with pytest.raises(RobotError, match=r"within 0\.1 s"):
        outcome(go(join(bridge), timeout=0.1).get_result_async())
    assert until(lambda: goals and goals[0].status) == CANCELED


def test_a_best_effort_publisher_that_starts_late_is_heard(bridge, join):
    node = join(bridge, resubscribe_after=0.1)
    listen(node, Bool, "estop")
    heard = listen(node, Bool, "sensor", rclpy.qos_profile_sensor_data)
    until(lambda: bridge.subscribers("/sensor"))
    spin_until(node, lambda: heard, lambda: bridge.publish("/sensor", Bool(), best_effort=True))
    assert {op["topic"] for op in bridge.ops if op["op"] == "unsubscribe"} == {"/sensor"}


@pytest.mark.parametrize("speed", [math.nan, math.inf, np.float32("-inf")])
def test_a_non_finite_speed_is_never_sent(bridge, join, speed):
    publisher = join(bridge).create_publisher(Twist, "cmd_vel", 1)
    with pytest.raises(InputError, match=r"Twist\.linear\.x"):
        publisher.publish(Twist(linear=Vector3(x=speed)))
    publisher.publish(Twist(linear=Vector3(x=np.float32(0.5))))
    assert [twist.linear.x for twist in until(lambda: bridge.received["/cmd_vel"])] == [0.5]


def test_a_bad_message_is_refused_here_and_a_header_is_always_sent(bridge, join):
    node = join(bridge)
    publisher, stamped = node.create_publisher(TwistStamped, "cmd_vel", 1), TwistStamped()
    with pytest.raises(InputError, match="geometry_msgs/msg/TwistStamped"):
        publisher.publish(Twist())
    stamped.header.stamp = node.get_clock().now().to_msg()
    publisher.publish(stamped)
    assert until(lambda: bridge.received["/cmd_vel"]) == [stamped]
    assert stamped.header.stamp.sec > 0 and not bridge.log


def test_without_the_node_those_messages_get_through_or_vanish(bridge):
    topic = {"topic": "/cmd_vel", "type": "geometry_msgs/msg/TwistStamped"}
    with connect(bridge.url, proxy=None) as plain:
        plain.send(json.dumps({"op": "advertise", **topic}))
        for values in ({"linear": {"x": 1}}, {"twist": {"linear": {"x": math.nan}}}):
            plain.send(json.dumps({"op": "publish", "msg": values, **topic}))
        (arrived,) = until(lambda: bridge.received["/cmd_vel"])
    assert math.isnan(arrived.twist.linear.x) and arrived.header.stamp.sec == 0
    assert bridge.log == ["publish: geometry_msgs/msg/TwistStamped has no field linear"]


def test_null_arrives_as_nan(bridge, join):
    node = join(bridge)
    heard = listen(node, JointState, "joints")
    until(lambda: bridge.subscribers("/joints"))
    bridge.publish("/joints", JointState(position=[1.0, math.inf]))
    np.testing.assert_equal([*spin_until(node, lambda: heard)[0].position], [1, math.nan])


def test_a_second_client_gets_every_static_transform_once(bridge, join):
    for child in "abc":
        links = TFMessage(transforms=[TransformStamped(child_frame_id=child)])
        bridge.publish("/tf_static", links, latched=True)
    with connect(bridge.url, proxy=None) as first:
        first.send(
            json.dumps({"op": "subscribe", "topic": "/tf_static", "type": links.__msgtype__})
        )
        until(lambda: bridge.subscribers("/tf_static"))
        node = join(bridge, resubscribe_after=0.1)
        heard = listen(node, TFMessage, "/tf_static", LATCHED)
        spin_until(node, lambda: len(heard) >= 3)
        assert [links.transforms[0].child_frame_id for links in heard] == [*"abc"]
        until(lambda: not bridge.subscribers("tf_static"))
        for x in (1.0, 0.0):  # moved, and moved back
            links.transforms[0].transform.translation.x = x
            bridge.publish("/tf_static", links)
        assert spin_until(node, lambda: heard[4:]) == [links]


def test_a_call_before_discovery_has_ended_is_repeated(bridge, join):
    future = join(bridge).create_client(Trigger, "late").call_async(Trigger.Request())
    until(lambda: len(bridge.ops) >= 2)
    bridge.services["/late"] = lambda request: {"success": True}
    assert outcome(future).success
