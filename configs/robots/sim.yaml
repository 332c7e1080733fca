# The built-in home's robot, as `robomem sim-robot` serves it.
# Source: sim/robomem_sim/on_ros. It is simulated, and so untried on hardware.
robot: ros
name: home
url: ws://127.0.0.1:9090
use_sim_time: true
world_frame: map
base_frame: base
radius: 0.22

cameras:
  head:
    color: /head_camera/color/image_raw/compressed
    depth: /head_camera/depth/image_raw/compressedDepth
    info: /head_camera/color/camera_info
  wrist:
    color: /wrist_camera/color/image_raw/compressed
    depth: /wrist_camera/depth/image_raw/compressedDepth
    info: /wrist_camera/color/camera_info
    maps: false

base:
  navigate: /navigate_to_pose
  velocity: /cmd_vel

head:
  action: /head_controller/follow_joint_trajectory
  joints: [head_pan, head_tilt]

arm:
  action: /arm_controller/follow_joint_trajectory
  joints:
    [lift, shoulder_yaw, shoulder_pitch, reach_1, reach_2, reach_3, wrist_pitch, wrist_yaw, wrist_roll]
  link: gripper
  prefer: {shoulder_pitch: 0}

gripper:
  action: /gripper_controller/gripper_cmd
  joint: left_finger_slide
  open: 0.05
  opening: 0.1

guard:
  joint_speed: 2
  arm_speed: 0.5
