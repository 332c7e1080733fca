"""Standard ROS messages to and from pictures, cameras and poses, with no file or socket.

A message is anything with the fields of its type as attributes.
"""
