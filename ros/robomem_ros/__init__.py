"""robomem on a ROS 2 robot, reached through rosbridge from a machine that needs no ROS."""
