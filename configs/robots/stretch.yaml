# Hello Robot Stretch on Humble: its base and its head. Home it and stow its arm first.
#
# Run stretch_driver with mode:=navigation and broadcast_odom_tf:=True, the head's D435i with
# aligned depth, and localisation or SLAM with Nav2. The driver must be of July 2024 or later: older
# ones drop the head's goals in that mode. The compressed topics need image_transport_plugins.
#
# The arm is left out. The shipped action heads are for the simulated robot's arm, and Stretch has
# no gripper action of its own.
#
# Source of the names: hello-robot/stretch_ros2, branch humble, February 2024 (stretch_core and
# stretch_nav2), and its pull requests 128 and 144 of that summer.
# This file is untried on hardware. Check it with `robomem doctor --robot FILE`.
robot: ros
name: stretch
url: ws://127.0.0.1:9090
world_frame: map
base_frame: base_link
radius: 0.3  # a cautious guess: the maker's Nav2 settings have 0.22

cameras:
  head:
    color: /camera/color/image_raw/compressed
    depth: /camera/aligned_depth_to_color/image_raw/compressedDepth
    info: /camera/color/camera_info

joint_states: /stretch/joint_states

base:
  navigate: /navigate_to_pose
  velocity: /stretch/cmd_vel
  stamped: false

head:
  action: /stretch_controller/follow_joint_trajectory
  joints: [joint_head_pan, joint_head_tilt]

guard:
  estop: /is_runstopped  # the button on its head

settings:
  driving:
    keep_out: []  # such as [[[1, 2], [3, 2], [3, 4], [1, 4]]]
  patrol:
    waypoints: []  # such as [[0, 0], [2.5, -1]]; without any, it explores
    max_seconds: 900
    return_to_start: true
