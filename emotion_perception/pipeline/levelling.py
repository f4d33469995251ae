"""Turn bodies into the axes of a level camera, in which y points along gravity."""

from __future__ import annotations

import math

import numpy as np

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.body_frame import is_flat
from emotion_perception.points.camera_pitch import up_at
from emotion_perception.points.frames import NS_PER_S, Points
from emotion_perception.points.names import JOINT, both
from emotion_perception.points.presence import MAX_GAP_NS

_HIPS, _NECK = JOINT["hip_center"], JOINT["shoulder_center"]
_LEGS = np.array([JOINT[name] for name in both("hip", "knee", "ankle")]).reshape(2, 3)

_MEMORY_S = 10.0
_STRAIGHT = math.radians(30)
"""Someone stands if their knees and their hips bend by less than this."""
_TRUNK_WEIGHT = 0.02
"""Standing legs are plumb to about 4 degrees. A trunk leans, so it only counts without them."""
_STEEPEST = math.radians(60)
"""A body that is further from the image's vertical is lying down or bent over."""
_LEVEL, _PITCHED = math.radians(4), math.radians(8)
"""An estimate up to the first is within its own error, and is ignored. From the second on, it is
applied in full."""


class Leveller:
    """Levels one camera's bodies: by a known direction of gravity, or else by an estimated pitch.

    A known direction applies before cleaning, so that a tilting camera's motion is gone by then.
    The estimate applies after, since its own changes would pass for the sensor's noise.
    """

    def __init__(self) -> None:
        self._known: Points | None = None
        self._reported_ns: int | None = None
        self._stamp_ns = 0
        self._upright = np.zeros(3)
        """The fading sum of the directions in which people stand."""

    def advance(self, stamp_ns: int, reported: Points | None, fixed: Points | None) -> None:
        """Start a frame, with its own `up` and the setting's. A short gap in its own is bridged."""
        self._upright *= math.exp(-abs(stamp_ns - self._stamp_ns) / NS_PER_S / _MEMORY_S)
        self._stamp_ns = stamp_ns
        if reported is not None:
            self._known, self._reported_ns = reported, stamp_ns
        elif self._reported_ns is None or stamp_ns - self._reported_ns > MAX_GAP_NS:
            self._known = fixed

    def by_gravity(self, named: Points) -> Points:
        """Level one frame's body (points, 3), if the direction of gravity is known."""
        return named if self._known is None else levelled(named[np.newaxis], self._known)[0]

    def by_estimate(self, samples: Points) -> Points:
        """Otherwise, learn from a body's clean samples (samples, points, 3), and level them."""
        if self._known is not None or is_flat(samples):
            return samples
        for sample in samples:
            self._upright += _upright(sample)
        pitch = math.atan2(-self._upright[2], abs(self._upright[1]))
        share = min((abs(pitch) - _LEVEL) / (_PITCHED - _LEVEL), 1)
        return levelled(samples, up_at(share * pitch)) if share > 0 else samples


def levelled(clip: Points, up: Points) -> Points:
    """Rotate (frames, points, 3) about the camera until `up` is -y. A flat body stays as it is."""
    return clip if is_flat(clip) else _rotated(clip, tuple((-up).tolist()))


@kernel
def _rotated(clip: Points, down: v.Vector) -> Points:
    # The heading is that of the optical axis, unless the camera looks straight down or up.
    right = v.cross(down, (0.0, 0.0, 1.0)) if abs(down[2]) < 0.99 else (1.0, 0.0, 0.0)
    axes = v.axes_from(right, down)
    result = np.empty_like(clip)
    for t in range(len(clip)):
        for i in range(clip.shape[1]):
            v.store(result[t], i, v.seen_in(axes, v.point(clip[t], i)))
    return result


@kernel
def _upright(body: Points) -> v.Vector:
    """The way up that a body (points, 3) suggests. Its length is how much that counts."""
    trunk = v.sub(v.point(body, _NECK), v.point(body, _HIPS))
    hips, knees, ankles = _middle(body, 0), _middle(body, 1), _middle(body, 2)
    legs, knee_bend = v.sub(hips, ankles), v.angle(v.sub(hips, knees), v.sub(knees, ankles))
    stands = knee_bend < _STRAIGHT and v.angle(legs, trunk) < _STRAIGHT
    up = v.unit(legs) if stands else v.times(v.unit(trunk), _TRUNK_WEIGHT)
    return up if v.angle(up, (0.0, -1.0, 0.0)) < _STEEPEST else (0.0, 0.0, 0.0)


@kernel
def _middle(body: Points, joint: int) -> v.Vector:
    return v.between(v.point(body, _LEGS[0, joint]), v.point(body, _LEGS[1, joint]), 0.5)
