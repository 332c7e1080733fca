"""A ROS 2 robot behind a rosbridge server."""
