"""Commands as ROS messages and goals. Each is a `Move`, which the guard steps and halts."""
