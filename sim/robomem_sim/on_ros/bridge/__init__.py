"""A small server of the rosbridge protocol, with the robot inside it and no ROS behind it."""
