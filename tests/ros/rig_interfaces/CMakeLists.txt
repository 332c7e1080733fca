# Builds any one of the packages beside it. They have no wheels, and declare only what tests use.
cmake_minimum_required(VERSION 3.16)
get_filename_component(name ${CMAKE_CURRENT_SOURCE_DIR} NAME)
project(${name})

set(needs builtin_interfaces geometry_msgs sensor_msgs std_msgs trajectory_msgs)
foreach(package ament_cmake rosidl_default_generators ${needs})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg action/*.action)
rosidl_generate_interfaces(${name} ${interfaces} DEPENDENCIES ${needs} SKIP_GROUP_MEMBERSHIP_CHECK)
ament_package()
