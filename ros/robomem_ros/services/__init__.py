"""The memory, offered to other nodes. See docs/ros-node.md."""
