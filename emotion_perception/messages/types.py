"""The names of our message types, and the classes that a ROS build generates for them."""

from __future__ import annotations

import importlib
import re
from functools import cache
from typing import Any

from emotion_perception.points.names import Modality

FRAME_TYPES: dict[Modality, str] = {
    "body": "emotion_perception/msg/BodyJoints",
    "face": "emotion_perception/msg/FaceVertices",
}
FRAME_TOPICS: dict[Modality, str] = {"body": "bodies", "face": "faces"}
SEGMENTS_TYPE = "emotion_perception/msg/Segments"
EMOTION_TYPE = "emotion_perception/msg/Emotion"
TF_TYPE = "tf2_msgs/msg/TFMessage"

TOPIC_TOKEN = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,127}")
"""An id that can be part of a topic's name."""


@cache
def generated_class(name: str) -> Any:
    """Import the class that a ROS build generated for a type such as "std_msgs/msg/Header"."""
    module, _, message = name.rpartition("/")
    return getattr(importlib.import_module(module.replace("/", ".")), message)
