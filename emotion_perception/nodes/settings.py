"""The settings that only nodes have. They need no ROS, so the launch file can check them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from emotion_perception.errors import SettingError
from emotion_perception.points.merging import MAX_WAIT_S
from emotion_perception.settings import Settings, setting
from emotion_perception.tracking.settings import TrackerSettings

NONE = "none"
"""In place of a topic or a source that is not to be read."""

KINECT_V1_COLOUR = "kinect/image_raw"

_COLOUR_TOPIC = "The colour images, raw or compressed"
_INFO_TOPIC = "The camera's CameraInfo. If empty, camera_info, beside the images if they are read"


def as_parameter(value: Any) -> Any:
    """A setting's value as a ROS parameter. Words are joined, since ROS has no empty list."""
    return ",".join(value) if isinstance(value, tuple) else value


@dataclass(frozen=True)
class LifecycleSettings(Settings):
    """How a node starts."""

    autostart: bool = setting(True, "Configure and activate without a lifecycle manager")


@dataclass(frozen=True)
class InputSettings(Settings):
    """How a node treats live input."""

    input_timeout_s: float = setting(
        1.5, "After this long without input, the people are announced as gone", between=(0.5, 3600)
    )
    max_delay_s: float = setting(
        0.5, "A live message that has queued this long is dropped", between=(0.01, 3600)
    )


@dataclass(frozen=True)
class IdSettings(Settings):
    """How a driver names people."""

    id_prefix: str = setting("", "Put before each id, to tell several cameras apart: front_")

    def __post_init__(self) -> None:
        super().__post_init__()
        # Ids become parts of ROS4HRI's topic names and of tf frames.
        if not re.fullmatch(r"(?!.*__)([A-Za-z][A-Za-z0-9_]{0,31})?", self.id_prefix):
            raise SettingError(
                "id_prefix must start with a letter, and be at most 32 letters, digits and "
                f"single underscores, not {self.id_prefix[:40]!r}"
            )


@dataclass(frozen=True)
class ModelSettings(Settings):
    """Which models the classifier uses."""

    body_model: str = setting("default", "A model file for bodies, default, dtw_svm, or none")
    face_model: str = setting("default", "A model file for faces, default, or none")


@dataclass(frozen=True)
class MergeSettings(Settings):
    """How the classifier puts its two inputs in order."""

    max_wait_s: float = setting(
        MAX_WAIT_S, "How long bodies and faces wait for each other", between=(0, 10)
    )


@dataclass(frozen=True)
class TfSettings(Settings):
    """How the classifier uses tf."""

    target_frame: str = setting(
        "", "The frame of the positions on people, such as base_link. If empty, the sensor's"
    )
    head_frames: bool = setting(True, "Publish a frame for each head on /tf")


@dataclass(frozen=True)
class ReplaySettings(Settings):
    """What to replay, and how."""

    input: str = setting("", "A recording, or demo for the built-in one")
    rate: float = setting(
        1.0, "Speed: 1 is real time, 0 is as fast as the pipeline goes", between=(0, 1000)
    )
    loop: bool = setting(False, "Start again at the end")
    wait_s: float = setting(
        5.0, "How long to wait for a missing segmenter or classifier", between=(0, 3600)
    )


@dataclass(frozen=True)
class RgbdSettings(Settings):
    """A camera's topics. The defaults are a RealSense's."""

    colour_topic: str = setting("camera/camera/color/image_raw", _COLOUR_TOPIC)
    depth_topic: str = setting(
        "camera/camera/aligned_depth_to_color/image_raw", "Depth registered to the colour, or none"
    )
    trust_depth: bool = setting(
        False, "Take the depth as registered, though neither its frame nor its name says so"
    )
    info_topic: str = setting("", _INFO_TOPIC)


@dataclass(frozen=True)
class AzureSettings(Settings):
    """The Azure Kinect driver's topics. Without colour, there are no faces."""

    markers_topic: str = setting("body_tracking_data", "The Azure Kinect driver's skeletons")
    colour_topic: str = setting(NONE, _COLOUR_TOPIC)
    info_topic: str = setting("", _INFO_TOPIC)


@dataclass(frozen=True)
class KinectV1Settings(Settings):
    """Which Kinect v1, and its colour camera."""

    serial: str = setting("", "The Kinect v1's serial number. If empty, the first that is found")
    frame_id: str = setting("kinect_rgb_optical_frame", "The frame of its colour camera")
    focal_px: float = setting(525.0, "The focal length of its colour camera", between=(400, 700))
    publish_colour: bool = setting(False, f"Publish its images on {KINECT_V1_COLOUR}")


@dataclass(frozen=True)
class VisualizerSettings(Settings):
    """What `emotion/image` is drawn on. Without colour, it shows the figures alone."""

    colour_topic: str = setting(NONE, _COLOUR_TOPIC)
    info_topic: str = setting("", _INFO_TOPIC)
    view_deg: float = setting(
        TrackerSettings.view_deg,
        "Angle of view along the longer side, without CameraInfo",
        between=(5.0, 150.0),
    )
    image_px: int = setting(
        1280, "Larger images are scaled down to this length for emotion/image", between=(64, 8192)
    )


@dataclass(frozen=True)
class Ros4hriSettings(Settings):
    """Where ROS4HRI's faces and bodies are."""

    tracked_topic: str = setting(
        "/humans/faces/tracked", "ROS4HRI's list of faces. Each face's topics lie beside it"
    )
    tracked_bodies_topic: str = setting(
        "/humans/bodies/tracked", "ROS4HRI's list of bodies, or none"
    )
    info_topic: str = setting("", _INFO_TOPIC)
    publish_persons: bool = setting(False, "Also publish a ROS4HRI person for each face")
