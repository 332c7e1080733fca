"""A node that adds up how far the robot has driven, and a service that zeroes the sum.

It needs no ROS here: `ROBOMEM_ROS_URL=ws://HOST:9090 python examples/odometer.py`. With its imports
changed to rclpy, nav_msgs.msg, std_msgs.msg and std_srvs.srv it is an ordinary ROS 2 node.
"""

import math
from contextlib import suppress

import robomem_ros.node as rclpy
from robomem_ros.msg import Float64, Odometry, Trigger
from robomem_ros.node import Node


class Odometer(Node):
    def __init__(self):
        super().__init__("odometer")
        self.metres, self.last = 0.0, None
        self.publisher = self.create_publisher(Float64, "distance", 10)
        self.create_subscription(Odometry, "odom", self.moved, 10)
        self.create_service(Trigger, "~/reset", self.reset)
        self.create_timer(0.2, lambda: self.publisher.publish(Float64(data=self.metres)))

    def moved(self, odometry):
        position = odometry.pose.pose.position
        here = (position.x, position.y)
        self.metres += math.dist(self.last or here, here)
        self.last = here

    def reset(self, request, response):
        response.success, response.message = True, f"{self.metres:.1f} m"
        self.metres = 0.0
        return response


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt):
        rclpy.spin(Odometer())
