"""Coordinates fixed to a body: x to the person's left, y up, z forward, in trunk lengths."""

from __future__ import annotations

import numpy as np

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.frames import Points
from emotion_perception.points.gaps import fill_gaps
from emotion_perception.points.names import JOINT

_HIPS, _NECK = JOINT["hip_center"], JOINT["shoulder_center"]
_LEFT, _RIGHT = JOINT["shoulder_left"], JOINT["shoulder_right"]
_SENSOR_UP = (0.0, -1.0, 0.0)
TRUNK_PER_SHOULDER_WIDTH = 1.4


@kernel
def is_flat(clip: Points) -> bool:
    """Whether a body (frames, points, 3) was seen without depth."""
    return not (np.abs(clip[:, :, 2]) > 0).any()


@kernel
def is_missing(clip: Points, point: int) -> bool:
    """Whether no frame of (frames, points, 3) shows this point."""
    return bool(np.isnan(clip[:, point, 0]).all())


@kernel
def _trunk(frame: Points) -> tuple[v.Vector, v.Vector, v.Vector]:
    """Return the hips, the way from there up to the neck, and the way across the shoulders."""
    left, right = v.point(frame, _LEFT), v.point(frame, _RIGHT)
    hips, neck = v.point(frame, _HIPS), v.point(frame, _NECK)
    if not v.known(neck):
        neck = v.between(left, right, 0.5)
    if not v.known(hips):
        # Hidden, as by a desk: take the trunk to be upright.
        hips = v.sub(neck, v.times(_SENSOR_UP, TRUNK_PER_SHOULDER_WIDTH * v.distance(left, right)))
    return hips, v.sub(neck, hips), v.sub(left, right)


@kernel
def trunk_axes(frame: Points) -> v.Axes:
    """The axes of the trunk in one frame (points, 3). They turn with it, and with the camera."""
    _, up, across = _trunk(frame)
    return v.axes_from(across, up)


@kernel
def to_body_frame(clip: Points) -> Points:
    """Remove place, size and mean heading from (frames, points, 3), but keep the lean.

    Gaps are bridged. Without both shoulders there is no such frame, and no point is known.
    """
    clip = fill_gaps(clip)
    heading, length = (0.0, 0.0, 0.0), 0.0
    for frame in clip:
        _, up, across = _trunk(frame)
        heading, length = v.add(heading, across), length + v.norm(up) / len(clip)
    axes = v.axes_from(heading, _SENSOR_UP)
    body = np.empty_like(clip)
    for t in range(len(clip)):
        hips, up, _ = _trunk(clip[t])
        for i in range(clip.shape[1]):
            v.store(
                body[t], i, v.times(v.seen_in(axes, v.sub(v.point(clip[t], i), hips)), 1 / length)
            )
        v.store(body[t], _NECK, v.times(v.seen_in(axes, up), 1 / length))
        v.store(body[t], _HIPS, v.times(v.point(body[t], _NECK), 0.0))
    return body
