"""Which way a head is turned, from the points of its face in any layout."""

from __future__ import annotations

import math

import numpy as np

from emotion_perception.pipeline.results import HeadPose, Location
from emotion_perception.points import puppet
from emotion_perception.points.frames import Points, Space
from emotion_perception.points.names import FACE_POINTS, both
from emotion_perception.points.transforms import Transform, about_axis

_RIGID = [
    FACE_POINTS.index(name)
    for name in (
        *both("eye_inner", "eye_outer", "nose_wing", "brow_outer"),
        *("nose_top", "nose_tip", "nose_bottom"),
    )
]
"""Points that expressions and speech hardly move."""
_MIN_POINTS = 6

_TEMPLATE = puppet.face()[_RIGID][:, [2, 0, 1]].astype(float)
"""In the head's own axes, as in REP-103: x forward, y left, z up."""
_AXES = (1, 0, 0), (0, 1, 0), (0, 0, 1)
_FRONTAL = Transform(rotation=(0.5, 0.5, -0.5, 0.5))
"""To optical axes from those of a head that is parallel to the image, and looks our way."""
_FRONTAL_AXES = np.array([_FRONTAL.rotate(axis) for axis in _AXES])


def head_pose(named: Points, space: Space) -> HeadPose:
    """Fit a rigid face to (named points, 3). All NaN if too few of its points are there."""
    points = named[_RIGID].astype(float) @ _FRONTAL_AXES.T
    seen = np.isfinite(points[:, 0])
    if np.count_nonzero(seen) < _MIN_POINTS:
        return HeadPose()
    points, template = (each[seen] - each[seen].mean(axis=0) for each in (points, _TEMPLATE))
    if space == "image":
        # With no depth, the image's two axes come from a scaled orthographic fit.
        left, up = np.linalg.lstsq(template, points[:, 1:], rcond=None)[0].T
        fitted = np.array([np.zeros(3), left, up])
    else:
        fitted = points.T @ template
    u, spread, vt = np.linalg.svd(fitted)
    if not spread[1] > 0:
        return HeadPose()
    r = (u * [1, 1, np.linalg.det(u @ vt)]) @ vt
    pitch_rad = math.atan2(-r[2, 0], math.hypot(r[0, 0], r[1, 0]))
    return HeadPose(math.atan2(r[1, 0], r[0, 0]), pitch_rad, math.atan2(r[2, 1], r[2, 2]))


def angle_from_camera_rad(pose: HeadPose, location: Location) -> float:
    """The angle between where a face points and the camera. One with no place is dead ahead."""
    yaw, pitch, _ = pose
    forward = math.cos(pitch) * math.cos(yaw), math.cos(pitch) * math.sin(yaw), -math.sin(pitch)
    x, y, z = location.position if location.distance_m > 0 else (0, 0, 1)
    cosine = (forward[0] * z - forward[1] * x + forward[2] * y) / math.hypot(x, y, z)
    return math.acos(max(min(cosine, 1), -1))


def orientation(pose: HeadPose) -> Transform:
    """The rotation from the head's axes (x forward, y left, z up) to optical axes."""
    yaw, pitch, roll = map(about_axis, _AXES[::-1], pose)
    return _FRONTAL @ yaw @ pitch @ roll
