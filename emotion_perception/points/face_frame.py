"""Coordinates fixed to a face: x to the person's left, y up, z forward, in eye spans."""

from __future__ import annotations

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.frames import Points
from emotion_perception.points.gaps import fill_gaps
from emotion_perception.points.names import FACE_POINTS

# Points that expressions hardly move.
_LEFT, _RIGHT = FACE_POINTS.index("eye_outer_left"), FACE_POINTS.index("eye_outer_right")
_NOSE = FACE_POINTS.index("nose_bottom")


@kernel
def to_face_frame(clip: Points) -> Points:
    """Remove place, size and head pose from each frame of (frames, points, 3).

    Gaps are bridged. Without the eyes' outer corners and the nose, all is NaN.
    """
    face = fill_gaps(clip)
    for frame in face:
        left, right = v.point(frame, _LEFT), v.point(frame, _RIGHT)
        origin, across = v.between(left, right, 0.5), v.sub(left, right)
        forward = v.cross(across, v.sub(origin, v.point(frame, _NOSE)))
        axes = v.axes_from(across, v.cross(forward, across))
        scale = 1 / v.norm(across)
        for i in range(len(frame)):
            v.store(frame, i, v.times(v.seen_in(axes, v.sub(v.point(frame, i), origin)), scale))
    return face
