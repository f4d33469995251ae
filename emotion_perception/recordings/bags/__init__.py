"""Bags of ROS 2 and ROS 1, read and written without ROS."""
