"""How fast a body's joints turn, against what counts as sudden for this sensor."""

from __future__ import annotations

import math

import numpy as np

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.body_frame import trunk_axes
from emotion_perception.points.frames import Points
from emotion_perception.points.names import JOINT, both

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


@kernel
def suddenness(before: Points, now: Points, threshold_deg: float, noise: float) -> float:
    """The largest turn of any bone between two frames (points, 3), as a multiple of its threshold.

    Turns are measured against the trunk, so a camera that moves turns nothing. A bone's threshold
    rises above `threshold_deg` where moving its end by `noise` would turn it further.
    """
    axes_before, axes_now = trunk_axes(before), trunk_axes(now)
    largest = 0.0
    for start, end in _BONES:
        was = v.seen_in(axes_before, v.sub(v.point(before, end), v.point(before, start)))
        bone = v.seen_in(axes_now, v.sub(v.point(now, end), v.point(now, start)))
        turn = v.angle(was, bone) / max(math.radians(threshold_deg), noise / v.norm(bone))
        # A missing bone gives NaN, which is never larger.
        if turn > largest:
            largest = turn
    return largest
