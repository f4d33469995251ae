"""The `camera_pitch_deg` setting, which the segmenter and the readers of recordings share."""

from __future__ import annotations

import math

import numpy as np

from emotion_perception.errors import SettingError
from emotion_perception.points.frames import Points
from emotion_perception.settings import setting

_AUTO = "auto"


def pitch_setting() -> str:
    """Declare the setting. It is text, since it takes a word as well as a number."""
    return setting(
        _AUTO, "How far the camera looks down, where tf does not say; auto goes by the people"
    )


def parse_pitch(camera_pitch_deg: str) -> Points | None:
    """The setting as a `Frame.up`, or None for `auto`."""
    if camera_pitch_deg == _AUTO:
        return None
    try:
        degrees = float(camera_pitch_deg)
    except ValueError:
        degrees = math.nan
    if not abs(degrees) <= 90:
        raise SettingError(
            f"camera_pitch_deg must be {_AUTO} or from -90 to 90, not {camera_pitch_deg!r}"
        )
    return up_at(math.radians(degrees))


def up_at(pitch_rad: float) -> Points:
    """The direction against gravity, in the optical axes of a camera that looks this far down."""
    return np.array([0, -math.cos(pitch_rad), -math.sin(pitch_rad)], np.float32)
