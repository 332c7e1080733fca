"""The other side of the node's tests, on real rclpy. It prints what happens to it."""

import time

import rclpy
from control_msgs.action import FollowJointTrajectory, GripperCommand
from geometry_msgs.msg import TransformStamped
from nav2_msgs.action import NavigateToPose
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import MultiThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def navigate(handle):
    """Does as the goal's behavior_tree says: "arrive", "abort", or else it runs until cancelled."""
    order = handle.request.behavior_tree
    print("started", order)
    while order not in ("arrive", "abort") and not handle.is_cancel_requested:
        handle.publish_feedback(NavigateToPose.Feedback(distance_remaining=2.5))
        time.sleep(0.1)
    {"arrive": handle.succeed, "abort": handle.abort}.get(order, handle.canceled)()
    print("ended", order)
    return NavigateToPose.Result(error_msg=order)


def follow(handle):
    handle.succeed()
    return FollowJointTrajectory.Result(error_string=str(*handle.request.trajectory.joint_names))


def grip(handle):
    handle.succeed()
    return GripperCommand.Result(position=handle.request.command.position, stalled=True)


def admit(goal):
    refused = getattr(goal, "behavior_tree", "") == "reject"
    return GoalResponse.REJECT if refused else GoalResponse.ACCEPT


def main():
    rclpy.init()
    node, group = rclpy.create_node("peer"), ReentrantCallbackGroup()
    for kind, name in ((String, "text"), (Image, "image"), (MarkerArray, "markers")):
        echo = node.create_publisher(kind, f"{name}/echo", 10)
        node.create_subscription(kind, name, echo.publish, 10)
    node.create_subscription(String, "kept", lambda message: print("kept", message.data), LATCHED)
    node.create_publisher(String, "robot_description", LATCHED).publish(String(data="<robot/>"))
    for child in "abc":
        links = TFMessage(transforms=[TransformStamped(child_frame_id=child)])
        node.create_publisher(TFMessage, "tf_static", LATCHED).publish(links)

    now = Clock()
    now.clock.sec = 1234
    clock = node.create_publisher(Clock, "clock", 1)
    node.create_timer(0.1, lambda: clock.publish(now))

    def start_joints(request, response):
        joints = node.create_publisher(JointState, "joint_states", qos_profile_sensor_data)
        node.create_timer(0.1, lambda: joints.publish(JointState(position=[1.0, float("nan")])))
        return response

    theirs = node.create_client(SetBool, "theirs", callback_group=group)

    def call_back(request, response):
        theirs.wait_for_service()
        return theirs.call(request)

    node.create_service(Trigger, "start_joints", start_joints)
    node.create_service(SetBool, "call_back", call_back, callback_group=group)
    for kind, name, run in (
        (NavigateToPose, "navigate_to_pose", navigate),
        (FollowJointTrajectory, "follow", follow),
        (GripperCommand, "grip", grip),
    ):
        policies = {"goal_callback": admit, "cancel_callback": lambda _: CancelResponse.ACCEPT}
        ActionServer(node, kind, name, run, callback_group=group, **policies)
    print("ready")
    rclpy.spin(node, MultiThreadedExecutor(4))


if __name__ == "__main__":
    main()
