"""The built-in home as a ROS 2 robot, behind its own rosbridge server or as an rclpy node."""
