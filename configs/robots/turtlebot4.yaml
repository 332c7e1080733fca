# TurtleBot 4 on Jazzy, with localisation or SLAM and Nav2 running. Undock it first.
# Its camera is fixed, so it looks round by turning.
#
# As shipped, the OAK-D gives only a small preview and no depth. In the parameters that
# turtlebot4_bringup loads (config/oakd_pro.yaml or oakd_lite.yaml), set camera.i_pipeline_type to
# RGBD and rgb.i_publish_topic to true. The compressed topics need image_transport_plugins.
#
# Sources of the names: turtlebot/turtlebot4_robot, branch jazzy (camera, cmd_vel);
# turtlebot/turtlebot4, branch humble (frames, radius); luxonis/depthai-ros, branch humble (topics).
# This file is untried on hardware. Check it with `robomem doctor --robot FILE`.
robot: ros
name: turtlebot4
url: ws://127.0.0.1:9090
world_frame: map
base_frame: base_link
radius: 0.175

cameras:
  oakd:
    color: /oakd/rgb/image_raw/compressed
    depth: /oakd/stereo/image_raw/compressedDepth
    info: /oakd/rgb/camera_info

base:
  navigate: /navigate_to_pose
  velocity: /cmd_vel
  stamped: true  # false on Humble

settings:
  driving:
    # Its camera cannot see the floor this near to where it starts. Keep that clear of stairs.
    blind_floor: 0.7
    keep_out: []  # such as [[[1, 2], [3, 2], [3, 4], [1, 4]]]
  patrol:
    waypoints: []  # such as [[0, 0], [2.5, -1]]; without any, it explores
    max_seconds: 900
    return_to_start: true
