"""The memory, offered to other nodes. See docs/ros-services.md."""
