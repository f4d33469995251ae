"""Our types as ROS messages and back, for rclpy's message classes and rosbags' alike."""

from emotion_perception.messages.building import MessageBuilder
from emotion_perception.messages.reading import (
    OnSkip,
    add_transforms,
    frame_from_message,
    people_from_message,
    segments_from_message,
    stamp_from_message,
)
from emotion_perception.messages.types import (
    EMOTION_TYPE,
    FRAME_TOPICS,
    FRAME_TYPES,
    SEGMENTS_TYPE,
    TF_TYPE,
    generated_class,
)

__all__ = [
    "EMOTION_TYPE",
    "FRAME_TOPICS",
    "FRAME_TYPES",
    "SEGMENTS_TYPE",
    "TF_TYPE",
    "MessageBuilder",
    "OnSkip",
    "add_transforms",
    "frame_from_message",
    "generated_class",
    "people_from_message",
    "segments_from_message",
    "stamp_from_message",
]
