"""What a face tells beside emotion: where it points, and whether it speaks."""

from __future__ import annotations

import math

from emotion_perception.features.speech import SpeechDetector
from emotion_perception.pipeline.head_pose import angle_from_camera_rad, head_pose
from emotion_perception.pipeline.results import Cues, Location, Presence
from emotion_perception.pipeline.settings import ClassifierSettings
from emotion_perception.points.clip import Clip

_HYSTERESIS_DEG = 10.0
"""Someone who faces the camera must turn this much further than `facing_deg` to stop."""


class FaceCues:
    """Follows one unbroken track of a face."""

    def __init__(self) -> None:
        self._latest: Clip | None = None
        self._facing = False
        self._speech = SpeechDetector()

    def update(self, samples: Clip) -> None:
        """Take the next samples, of which there is at least one."""
        self._latest = samples
        self._speech.update(samples)

    def added_to(self, cues: Cues, face: Presence, settings: ClassifierSettings) -> Cues:
        """Fill in the face's part of a person's cues."""
        cues = cues._replace(face_box=face.box, speaking=self._speech.speaking)
        if self._latest is None:
            return cues
        pose = head_pose(self._latest.positions[-1], self._latest.space)
        if math.isnan(pose.yaw_rad):
            return cues
        # The pose is in the face's own frame, which need not be that of the body.
        place = Location("", face.estimate if math.isnan(face.position[0]) else face.position)
        limit_deg = settings.facing_deg + _HYSTERESIS_DEG * self._facing
        self._facing = math.degrees(angle_from_camera_rad(pose, place)) <= limit_deg
        return cues._replace(head_pose=pose, facing=self._facing)
