"""How fast a body's bones turn, against what counts as sudden for this sensor."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.body_frame import trunk_axes
from emotion_perception.points.frames import Points, frame_count
from emotion_perception.points.names import JOINT, both

SPAN = frame_count(0.2)
"""A turn is measured across this many frames."""

Poses = NDArray[np.float32]
"""(frames, bones, 4): each bone's direction in the trunk's axes, and the radians by which a unit
of the sensor's noise turns it. Frame number n is in row n modulo the length."""

_LIMB_BONES = (("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "knee"), ("knee", "ankle"))
_BONES = np.array(
    [
        (JOINT[start], JOINT[end])
        for start, end in (
            ("shoulder_center", "head"),
            ("shoulder_center", "nose"),
            *(bone for a, b in _LIMB_BONES for bone in zip(both(a), both(b), strict=True)),
        )
    ]
)
_LEFT, _RIGHT = JOINT["shoulder_left"], JOINT["shoulder_right"]
_STILL_GOING = 0.4
"""A slow turn counts while its latest span keeps this share of the threshold."""


def no_poses() -> Poses:
    """An empty history, long enough for the slowest test."""
    return np.full((4 * SPAN, len(_BONES), 4), np.nan, np.float32)


@kernel
def is_sudden(
    poses: Poses, now: int, frame: Points, threshold_deg: float, noise: float, averaged: bool
) -> bool:
    """Add frame number `now` (points, 3) to the history, and say whether any bone is turning.

    Turns are measured against the trunk, so a camera that moves turns nothing. A bone's threshold
    rises above `threshold_deg` where moving its joints by `noise` would turn it further.

    The paper compares two frames, a span apart. If `averaged`, the means of two spans are compared
    instead, and of two double spans, which finds gentler movements under the same noise.
    """
    _record(poses[now % len(poses)], frame)
    least = math.radians(threshold_deg)
    for bone in range(len(_BONES)):
        # A missing bone gives NaN, which passes no test.
        quick = _turn(poses, now, bone, SPAN, SPAN if averaged else 1, least, noise)
        if quick > 1:
            return True
        going = averaged and quick > _STILL_GOING
        if going and _turn(poses, now, bone, 2 * SPAN, 2 * SPAN, least, noise) > 1:
            return True
    return False


@kernel
def _record(pose: Poses, frame: Points) -> None:
    axes = trunk_axes(frame)
    width = v.distance(v.point(frame, _LEFT), v.point(frame, _RIGHT))
    for index, (start, end) in enumerate(_BONES):
        bone = v.seen_in(axes, v.sub(v.point(frame, end), v.point(frame, start)))
        v.store(pose, index, v.unit(bone))
        # Noise moves both ends of the bone, and both shoulders, which set the axes.
        pose[index, 3] = math.sqrt(2 / v.dot(bone, bone) + 2 / width**2)


@kernel
def _turn(
    poses: Poses, now: int, bone: int, apart: int, count: int, least: float, noise: float
) -> float:
    """The turn between the means of two runs of `count` frames, as a multiple of its threshold."""
    split = max(now - apart, 0)
    before, before_noise = _mean(poses, bone, max(split - count + 1, 0), split)
    after, after_noise = _mean(poses, bone, max(now - count, split) + 1, now)
    return v.distance(before, after) / max(least, noise * math.sqrt(before_noise + after_noise))


@kernel
def _mean(poses: Poses, bone: int, first: int, last: int) -> tuple[v.Vector, float]:
    """A bone's mean direction over these frames, and the variance of that per unit of noise."""
    total, variance, count = (0.0, 0.0, 0.0), 0.0, float(last - first + 1)
    for number in range(first, last + 1):
        pose = poses[number % len(poses)]
        total, variance = v.add(total, v.point(pose, bone)), variance + pose[bone, 3] ** 2
    return v.times(total, 1 / count), variance / count**2
