"""The types that rosbags' store lacks, with Jazzy's fields. Semicolons stand for line ends."""

_OUTCOME = "bool success; string message"
_GRIP = "float64 position; float64 effort; bool stalled; bool reached_goal"
_LIMITS = "float64 position; float64 velocity; float64 acceleration"
_POINT = "trajectory_msgs/JointTrajectoryPoint"
_MULTI = "trajectory_msgs/MultiDOFJointTrajectoryPoint"

DEFINITIONS = {
    "std_srvs/srv/Empty": "---",
    "std_srvs/srv/Trigger": f"---; {_OUTCOME}",
    "std_srvs/srv/SetBool": f"bool data; ---; {_OUTCOME}",
    "rosapi_msgs/srv/Topics": "---; string[] topics; string[] types",
    "action_msgs/srv/CancelGoal": """
        action_msgs/GoalInfo goal_info
        ---
        int8 ERROR_NONE=0; int8 ERROR_REJECTED=1
        int8 ERROR_UNKNOWN_GOAL_ID=2; int8 ERROR_GOAL_TERMINATED=3
        int8 return_code; action_msgs/GoalInfo[] goals_canceling
    """,
    "nav2_msgs/action/NavigateToPose": """
        geometry_msgs/PoseStamped pose; string behavior_tree
        ---
        uint16 NONE=0; uint16 error_code; string error_msg
        ---
        geometry_msgs/PoseStamped current_pose
        builtin_interfaces/Duration navigation_time
        builtin_interfaces/Duration estimated_time_remaining
        int16 number_of_recoveries; float32 distance_remaining
    """,
    "control_msgs/msg/GripperCommand": "float64 position; float64 max_effort",
    "control_msgs/msg/JointTolerance": f"string name; {_LIMITS}",
    "control_msgs/msg/JointComponentTolerance": f"""
        uint16 X_AXIS=1; uint16 Y_AXIS=2; uint16 Z_AXIS=3; uint16 TRANSLATION=4; uint16 ROTATION=5
        string joint_name; uint16 component; {_LIMITS}
    """,
    "control_msgs/action/GripperCommand": f"""
        control_msgs/GripperCommand command; ---; {_GRIP}; ---; {_GRIP}
    """,
    "control_msgs/action/ParallelGripperCommand": """
        sensor_msgs/JointState command
        ---
        sensor_msgs/JointState state; bool stalled; bool reached_goal
        ---
        sensor_msgs/JointState state
    """,
    "control_msgs/action/FollowJointTrajectory": f"""
        trajectory_msgs/JointTrajectory trajectory
        trajectory_msgs/MultiDOFJointTrajectory multi_dof_trajectory
        control_msgs/JointTolerance[] path_tolerance
        control_msgs/JointComponentTolerance[] component_path_tolerance
        control_msgs/JointTolerance[] goal_tolerance
        control_msgs/JointComponentTolerance[] component_goal_tolerance
        builtin_interfaces/Duration goal_time_tolerance
        ---
        int32 SUCCESSFUL=0; int32 INVALID_GOAL=-1; int32 INVALID_JOINTS=-2
        int32 OLD_HEADER_TIMESTAMP=-3
        int32 PATH_TOLERANCE_VIOLATED=-4; int32 GOAL_TOLERANCE_VIOLATED=-5
        int32 error_code; string error_string
        ---
        std_msgs/Header header; string[] joint_names
        {_POINT} desired; {_POINT} actual; {_POINT} error
        string[] multi_dof_joint_names
        {_MULTI} multi_dof_desired; {_MULTI} multi_dof_actual; {_MULTI} multi_dof_error
    """,
}

# rosbags keeps no default values. These are all that the standard messages have.
DEFAULTS = {
    ("geometry_msgs/msg/Quaternion", "w"): 1.0,
    ("sensor_msgs/msg/NavSatStatus", "status"): -2,
}

# What a short name means where several packages have it.
PREFERRED = (
    "action_msgs/msg/GoalStatus",
    "action_msgs/msg/GoalStatusArray",
    "control_msgs/action/GripperCommand",
    "diagnostic_msgs/msg/KeyValue",
    "std_msgs/msg/Empty",
)
