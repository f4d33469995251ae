"""The pip entry point. The metadata is in setup.cfg."""

from setuptools import find_packages, setup

# Bags are read without ROS, so msg/ is installed too.
DEFINITIONS = "emotion_perception.definitions"

setup(
    packages=[*find_packages(include=["emotion_perception*"]), DEFINITIONS],
    package_dir={DEFINITIONS: "msg"},
)
