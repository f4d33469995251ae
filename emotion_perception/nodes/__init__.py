"""The ROS 2 nodes: thin wrappers around the pipeline, and the only code that imports rclpy."""
