"""Standard ROS messages as pictures, cameras and poses. Nothing here reads a file or a socket.

A message is anything with the fields of its type as attributes.
"""
