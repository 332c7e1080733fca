# A RealSense camera on a stand. It watches and remembers, and has nothing to move.
#
#   ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true enable_sync:=true
#
# The compressed topics need image_transport_plugins.
# Source of the names: README.md of IntelRealSense/realsense-ros, branch ros2-master, September 2024.
# This file is untried on hardware. Check it with `robomem doctor --robot FILE`.
robot: ros
name: camera
url: ws://127.0.0.1:9090

cameras:
  camera:
    color: /camera/camera/color/image_raw/compressed
    depth: /camera/camera/aligned_depth_to_color/image_raw/compressedDepth
    info: /camera/camera/color/camera_info

# Where the camera is. Measure it: the tilt says which way is up, and so what stands on what.
# x y z, then the quaternion, which for a tilt of A downwards is 0, sin(A/2), 0, cos(A/2).
# These numbers are for 1.2 m above the floor and 20 degrees.
# For a camera that is carried about, remove the link, and run a SLAM node that publishes `map`.
world_frame: map
static_links:
  - {parent: map, child: camera_link, pose: [0, 0, 1.2, 0, 0.1736, 0, 0.9848]}
