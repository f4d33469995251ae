"""One body from image to image, and when its pose needs the network again."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from emotion_perception.points.frames import Points
from emotion_perception.tracking.bones import joints
from emotion_perception.tracking.motion import Homography, Keyframe, MotionMask, Thumbnail
from emotion_perception.tracking.networks.pose import MIN_HEAT, Pose, body_region
from emotion_perception.tracking.smoothing import OneEuroFilter, gain

_MOTION_RADIUS_M = 0.15
"""A joint may have moved if the image has changed this near to it."""
_TOLERANCE_M = 0.01
"""Breathing and swaying stay within this. The least movement that makes a segment is 3 cm."""
_MOTION_MEMORY_S = 0.3

_MAX_REST_S = 1.0
_LOW_RATE_S = 0.3
"""Between the fits of a body that moves, but shows no arm or has to wait for nearer ones."""

_SLOW_M_PER_S, _SLOW_RATE_S = 0.4, 0.12
"""While no joint is faster than the first, the second is enough between fits."""

_ARMS = joints("elbow", "wrist")
_HEAT_HZ = 1.0


class BodyTrack:
    """Holds the last pose while the image around its joints stays the same."""

    def __init__(self, time_s: float, pose: Pose, thumbnail: Thumbnail) -> None:
        self.pose, self._least_rest_s = pose, 0.0
        self.fitted_s = self._keyed_s = time_s
        self.motion = np.ones(len(pose.pixels), np.float32)
        """(33,): from 0 where the image has lately not changed near a joint, up to 1."""
        # A region that jitters makes the joints jitter, and they the next region.
        self._smooth_axis = OneEuroFilter(0.01, 10.0)
        self.region = body_region(*self._smooth_axis(time_s, pose.axis, 1))
        """Where to fit the next pose."""
        self._heat, self._keyframe, self._last_s = pose.heat, Keyframe(thumbnail), time_s

    def follow_camera(self, motion: Homography) -> None:
        """Move along with the scene."""
        self._keyframe.follow(motion)
        self.pose, self.region = self.pose.warped(motion), self.region.warped(motion)

    def needs_fit(self, time_s: float, thumbnail: Thumbnail, urgent: bool, displaced: bool) -> bool:
        """Take the next image. Say whether the body has moved, or is known to be `displaced`.

        Unless it is `urgent`, it is fitted at a low rate.
        """
        self.motion = self.motion * math.exp((self._last_s - time_s) / _MOTION_MEMORY_S)
        self._last_s, rested_s = time_s, time_s - self.fitted_s
        # No model reads a body without arms, such as that of a talking head.
        seen = self.pose.visibility > 0.2
        least_rest_s = self._least_rest_s if urgent and seen[_ARMS].any() else _LOW_RATE_S
        if rested_s < least_rest_s and not displaced:
            return False
        self._mask = MotionMask(self._keyframe, thumbnail, _TOLERANCE_M * self.pose.pixels_per_m)
        changed = (self._changes()[seen] >= 0.5).any()
        self._moved = displaced or changed or not self._has_head_in(thumbnail)
        if self._moved:
            return True
        if self._keyframe.camera_motion is None:
            return rested_s >= _MAX_REST_S
        if rested_s >= _MAX_REST_S and not self._touches_edge(thumbnail):
            return True
        # Errors in the camera's motion add up. At the edge, the network would only guess.
        if time_s - self._keyed_s >= _LOW_RATE_S:
            self._keyframe, self._keyed_s = Keyframe(thumbnail), time_s
        return False

    def take(self, time_s: float, pose: Pose, thumbnail: Thumbnail) -> bool:
        """Take the pose that `needs_fit` asked for. Say whether it is still a person's."""
        self._heat += gain(_HEAT_HZ, time_s - self.fitted_s) * (pose.heat - self._heat)
        if pose.found and not self._moved:
            pose = self._nudged(pose)
        steps_px = np.hypot(*(pose.pixels - self.pose.pixels)[pose.visibility > 0.5, :2].T)
        speed = steps_px.max(initial=0) / pose.pixels_per_m / (time_s - self.fitted_s)
        self._least_rest_s = _SLOW_RATE_S if speed < _SLOW_M_PER_S else 0.0
        self.pose, self._keyframe = pose, Keyframe(thumbnail)
        self.fitted_s = self._keyed_s = time_s
        self.region = body_region(*self._smooth_axis(time_s, pose.axis, 2 * pose.pixels_per_m))
        self.motion = np.maximum(self.motion, self._changes())
        return pose.found and self._heat >= MIN_HEAT

    def _nudged(self, pose: Pose) -> Pose:
        """The held pose, moved slightly towards a new one of the same scene."""
        steps = pose.pixels - self.pose.pixels
        limit_px = _TOLERANCE_M * self.pose.pixels_per_m
        steps *= limit_px / np.linalg.norm(steps, axis=1, keepdims=True).clip(limit_px)
        return replace(self.pose, pixels=self.pose.pixels + steps, axis=pose.axis)

    def _has_head_in(self, thumbnail: Thumbnail) -> bool:
        head, (height, width, _) = self.pose.head, thumbnail.image_shape
        inside = min(head.x, head.y, width - head.x, height - head.y) > -head.side
        return inside or self._keyframe.camera_motion is None

    def _touches_edge(self, thumbnail: Thumbnail) -> bool:
        pixels, margin = self.pose.pixels[:, :2], _MOTION_RADIUS_M * self.pose.pixels_per_m
        to_edge = np.minimum(pixels, thumbnail.image_shape[1::-1] - pixels).min(axis=1)
        return bool(to_edge[self.pose.visibility > 0.5].min(initial=np.inf) < margin)

    def _changes(self) -> Points:
        return self._mask.near(self.pose.pixels, _MOTION_RADIUS_M * self.pose.pixels_per_m)
