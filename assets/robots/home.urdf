<?xml version="1.0"?>
<!-- The robot of the built-in home. Metres, radians, kilograms, newtons.
     head_camera, wrist_camera and gripper have optical axes: x right, y down, z forward. -->
<robot name="home">
  <mujoco><compiler discardvisual="false" fusestatic="false"/></mujoco>
  <material name="shell"><color rgba="0.9 0.9 0.88 1"/></material>
  <material name="dark"><color rgba="0.22 0.23 0.26 1"/></material>
  <material name="rubber"><color rgba="0.1 0.1 0.11 1"/></material>
  <material name="metal"><color rgba="0.62 0.64 0.67 1"/></material>
  <material name="accent"><color rgba="0.1 0.5 0.62 1"/></material>

  <!-- Base: on the floor under the robot's centre, x forward, z up. Its first solid is its outline. -->
  <link name="base">
    <inertial>
      <origin xyz="0 0 0.09"/><mass value="22"/>
      <inertia ixx="0.38" iyy="0.38" izz="0.71" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.09"/><geometry><cylinder radius="0.22" length="0.12"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.09"/><geometry><cylinder radius="0.22" length="0.12"/></geometry></collision>
    <visual><origin xyz="0 0 0.155"/><geometry><cylinder radius="0.2" length="0.01"/></geometry><material name="dark"/></visual>
    <visual><origin xyz="0 0.18 0.06" rpy="1.5707963 0 0"/><geometry><cylinder radius="0.06" length="0.04"/></geometry><material name="rubber"/></visual>
    <visual><origin xyz="0 -0.18 0.06" rpy="1.5707963 0 0"/><geometry><cylinder radius="0.06" length="0.04"/></geometry><material name="rubber"/></visual>
    <visual><origin xyz="0.17 0 0.025"/><geometry><sphere radius="0.025"/></geometry><material name="rubber"/></visual>
    <visual><origin xyz="-0.17 0 0.025"/><geometry><sphere radius="0.025"/></geometry><material name="rubber"/></visual>
    <visual><origin xyz="0 0 0.665"/><geometry><cylinder radius="0.025" length="1.03"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="0 0 0.665"/><geometry><cylinder radius="0.025" length="1.03"/></geometry></collision>
  </link>

  <!-- Head: both axes cross at the camera's centre. Pan is to the left, tilt upwards. -->
  <joint name="head_pan" type="revolute">
    <parent link="base"/><child link="neck"/><origin xyz="0 0 1.25"/><axis xyz="0 0 1"/>
    <limit lower="-2.96706" upper="2.96706" effort="3" velocity="1.0"/>
  </joint>
  <link name="neck">
    <inertial>
      <origin xyz="0 0 -0.05"/><mass value="0.2"/>
      <inertia ixx="3.6e-05" iyy="3.6e-05" izz="1.9e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 -0.05"/><geometry><cylinder radius="0.012" length="0.04"/></geometry><material name="dark"/></visual>
  </link>
  <joint name="head_tilt" type="revolute">
    <parent link="neck"/><child link="head"/><origin xyz="0 0 0"/><axis xyz="0 -1 0"/>
    <limit lower="-1.396264" upper="0.785399" effort="3" velocity="1.0"/>
  </joint>
  <link name="head">
    <inertial>
      <origin xyz="-0.026 0 0"/><mass value="0.4"/>
      <inertia ixx="0.00052" iyy="0.0002" izz="0.00049" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.026 0 0"/><geometry><box size="0.05 0.11 0.06"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="-0.001 0 0"/><geometry><box size="0.002 0.09 0.03"/></geometry><material name="rubber"/></visual>
  </link>
  <joint name="head_camera_mount" type="fixed">
    <parent link="head"/><child link="head_camera"/><origin xyz="0 0 0" rpy="-1.5707963 0 -1.5707963"/>
  </joint>
  <link name="head_camera"/>

  <!-- Arm: a carriage on the mast, a shoulder with two axes, and a boom of three sliding stages.
       The boom is beside the mast, so that it folds past it and hides little from the head. -->
  <joint name="lift" type="prismatic">
    <parent link="base"/><child link="carriage"/><origin xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="0.24" upper="1.15" effort="80" velocity="0.4"/>
  </joint>
  <link name="carriage">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.8"/>
      <inertia ixx="0.00055" iyy="0.00055" izz="0.00062" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0"/><geometry><cylinder radius="0.034" length="0.06"/></geometry><material name="dark"/></visual>
  </link>
  <joint name="shoulder_yaw" type="revolute">
    <parent link="carriage"/><child link="turret"/><origin xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.75" upper="1.75" effort="30" velocity="1.0"/>
  </joint>
  <link name="turret">
    <inertial>
      <origin xyz="0 -0.05 0" rpy="1.5707963 0 0"/><mass value="0.5"/>
      <inertia ixx="0.00028" iyy="0.00028" izz="0.00026" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 -0.05 0" rpy="1.5707963 0 0"/><geometry><cylinder radius="0.028" length="0.06"/></geometry><material name="accent"/></visual>
  </link>
  <joint name="shoulder_pitch" type="revolute">
    <parent link="turret"/><child link="boom"/><origin xyz="0 -0.1 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.7" upper="0.45" effort="50" velocity="1.0"/>
  </joint>
  <link name="boom">
    <inertial>
      <origin xyz="-0.055 0 0"/><mass value="0.5"/>
      <inertia ixx="0.00018" iyy="0.0025" izz="0.0025" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.055 0 0"/><geometry><box size="0.24 0.046 0.046"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="-0.055 0 0"/><geometry><box size="0.24 0.046 0.046"/></geometry></collision>
  </link>
  <joint name="reach_1" type="prismatic">
    <parent link="boom"/><child link="stage_1"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="0.23" effort="60" velocity="0.17"/>
  </joint>
  <link name="stage_1">
    <inertial>
      <origin xyz="-0.051 0 0"/><mass value="0.2"/>
      <inertia ixx="5.3e-05" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.051 0 0"/><geometry><box size="0.244 0.04 0.04"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="-0.051 0 0"/><geometry><box size="0.244 0.04 0.04"/></geometry></collision>
  </link>
  <joint name="reach_2" type="prismatic">
    <parent link="stage_1"/><child link="stage_2"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="0.23" effort="60" velocity="0.17"/>
  </joint>
  <link name="stage_2">
    <inertial>
      <origin xyz="-0.047 0 0"/><mass value="0.2"/>
      <inertia ixx="3.9e-05" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.047 0 0"/><geometry><box size="0.248 0.034 0.034"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="-0.047 0 0"/><geometry><box size="0.248 0.034 0.034"/></geometry></collision>
  </link>
  <joint name="reach_3" type="prismatic">
    <parent link="stage_2"/><child link="stage_3"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="0.23" effort="60" velocity="0.17"/>
  </joint>
  <link name="stage_3">
    <inertial>
      <origin xyz="-0.043 0 0"/><mass value="0.2"/>
      <inertia ixx="2.6e-05" iyy="0.0011" izz="0.0011" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="-0.043 0 0"/><geometry><box size="0.252 0.028 0.028"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="-0.043 0 0"/><geometry><box size="0.252 0.028 0.028"/></geometry></collision>
  </link>

  <!-- Wrist: pitch comes first, so that its singular direction is sideways, not down or ahead. -->
  <joint name="wrist_pitch" type="revolute">
    <parent link="stage_3"/><child link="wrist"/><origin xyz="0.1 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.8" upper="2.3" effort="10" velocity="2.0"/>
  </joint>
  <link name="wrist">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.15"/>
      <inertia ixx="5e-05" iyy="5e-05" izz="5e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.028"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="0 0 0"/><geometry><sphere radius="0.028"/></geometry></collision>
  </link>
  <joint name="wrist_yaw" type="revolute">
    <parent link="wrist"/><child link="cuff"/><origin xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.3" upper="1.3" effort="10" velocity="2.0"/>
  </joint>
  <link name="cuff">
    <inertial>
      <origin xyz="0.03 0 0" rpy="0 1.5707963 0"/><mass value="0.1"/>
      <inertia ixx="2.4e-05" iyy="2.4e-05" izz="2.2e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.03 0 0" rpy="0 1.5707963 0"/><geometry><cylinder radius="0.018" length="0.04"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0.03 0 0" rpy="0 1.5707963 0"/><geometry><cylinder radius="0.018" length="0.04"/></geometry></collision>
  </link>
  <joint name="wrist_roll" type="revolute">
    <parent link="cuff"/><child link="hand"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-3.3" upper="3.3" effort="10" velocity="2.0"/>
  </joint>
  <link name="hand">
    <inertial>
      <origin xyz="0.0675 0 0"/><mass value="0.3"/>
      <inertia ixx="0.00039" iyy="6e-05" izz="0.00039" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.0675 0 0"/><geometry><box size="0.035 0.12 0.034"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0.0675 0 0"/><geometry><box size="0.035 0.12 0.034"/></geometry></collision>
    <visual><origin xyz="0.062 0 0.033"/><geometry><box size="0.024 0.04 0.032"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0.062 0 0.033"/><geometry><box size="0.024 0.04 0.032"/></geometry></collision>
  </link>
  <joint name="wrist_camera_mount" type="fixed">
    <parent link="hand"/><child link="wrist_camera"/><origin xyz="0.075 0 0.04" rpy="-1.8325957 0 -1.5707963"/>
  </joint>
  <link name="wrist_camera"/>

  <!-- Gripper: each finger's joint is its pad's distance from the middle. -->
  <joint name="left_finger_slide" type="prismatic">
    <parent link="hand"/><child link="left_finger"/><origin xyz="0.085 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.05" effort="30" velocity="0.08"/>
  </joint>
  <link name="left_finger">
    <inertial>
      <origin xyz="0.05 0.004 0"/><mass value="0.04"/>
      <inertia ixx="1.5e-06" iyy="3.5e-05" izz="3.4e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.05 0.004 0"/><geometry><box size="0.1 0.008 0.02"/></geometry><material name="rubber"/></visual>
    <collision><origin xyz="0.05 0.004 0"/><geometry><box size="0.1 0.008 0.02"/></geometry></collision>
  </link>
  <joint name="right_finger_slide" type="prismatic">
    <parent link="hand"/><child link="right_finger"/><origin xyz="0.085 0 0"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.05" effort="30" velocity="0.08"/>
    <mimic joint="left_finger_slide"/>
  </joint>
  <link name="right_finger">
    <inertial>
      <origin xyz="0.05 -0.004 0"/><mass value="0.04"/>
      <inertia ixx="1.5e-06" iyy="3.5e-05" izz="3.4e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0.05 -0.004 0"/><geometry><box size="0.1 0.008 0.02"/></geometry><material name="rubber"/></visual>
    <collision><origin xyz="0.05 -0.004 0"/><geometry><box size="0.1 0.008 0.02"/></geometry></collision>
  </link>
  <joint name="gripper_mount" type="fixed">
    <parent link="hand"/><child link="gripper"/><origin xyz="0.175 0 0" rpy="-1.5707963 0 -1.5707963"/>
  </joint>
  <link name="gripper"/>
</robot>
