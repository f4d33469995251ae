cmake_minimum_required(VERSION 3.20)
project(emotion_perception)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages}
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

# ament_python_install_package would clash with the generated package of the same name.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME} DESTINATION "${python_dir}" PATTERN __pycache__ EXCLUDE)
# The bag reader parses the definitions, as it does where there is no ROS.
install(FILES ${messages} DESTINATION "${python_dir}/${PROJECT_NAME}/definitions")
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

foreach(node all_in_one azure_kinect classifier example_behaviour example_head kinect_v1 replay
  rgbd_tracker ros4hri_bridge ros4hri_publisher segmenter visualizer)
  configure_file(scripts/node.py.in nodes/${node} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
    WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/nodes/${node}" DESTINATION lib/${PROJECT_NAME})
endforeach()
# On the path, and for `ros2 run`.
install(PROGRAMS scripts/emotion-perception DESTINATION bin)
install(PROGRAMS scripts/emotion-perception DESTINATION lib/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(pytest test WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" TIMEOUT 1800)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
