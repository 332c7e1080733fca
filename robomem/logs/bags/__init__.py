"""ROS bags on disk: their files, their topics, and the frames that those make."""
