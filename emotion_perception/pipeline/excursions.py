"""Where one movement ends and the next begins, when there is no pause between them.

A gesture is an excursion: the limbs leave a pose and come back towards it. The next one starts
where they are nearest to that pose, unless it only repeats the last, as the beats of a wave do.
"""

from __future__ import annotations

import math

import numpy as np

from emotion_perception.jit import kernel
from emotion_perception.pipeline.suddenness import Poses
from emotion_perception.points.resampling import frame_count

_REACH = 1.2
"""Only a large excursion is cut off: this is about a whole arm that turns by 50 degrees."""
_RETURN = 0.9
"""It is coming back once it is nearer to its origin than this share of its reach."""
_SHORTEST = frame_count(0.8)
_CONFIRMATION = frame_count(0.2)
"""A nearest approach counts once no nearer one has followed for this many frames."""
_REPEAT = 0.9
"""The cosine above which the next excursion goes the way of the last."""


class Excursion:
    """Follows one movement away from its first pose."""

    def __init__(self, poses: Poses, first: int) -> None:
        self._first = first
        self._origin = self._farthest = poses[first % len(poses)].copy()
        self._reach = 0.0
        self._nearest = math.inf
        self._nearest_at: int | None = None

    def end(self, poses: Poses, now: int) -> int | None:
        """Look at frame `now`. Return the excursion's last frame if another one has begun."""
        pose = poses[now % len(poses)]
        distance = math.sqrt(_overlap(self._origin, pose, pose))
        if distance > self._reach:
            self._reach, self._farthest = distance, pose.copy()
        returning = self._reach > _REACH and distance < min(_RETURN * self._reach, self._nearest)
        if returning and now - self._first >= _SHORTEST:
            self._nearest, self._nearest_at = distance, now
        last = self._nearest_at
        if last is None or now - last < _CONFIRMATION:
            return None
        self._nearest, self._nearest_at = math.inf, None
        turn, farthest = poses[last % len(poses)], self._farthest
        sizes = math.sqrt(_overlap(turn, pose, pose) * _overlap(turn, farthest, farthest))
        return None if _overlap(turn, pose, farthest) > _REPEAT * sizes else last


@kernel
def _overlap(origin: Poses, a: Poses, b: Poses) -> float:
    """The dot product of the ways from one pose (bones, 4) to two others, over the bones seen."""
    total = 0.0
    for bone in range(len(origin)):
        for axis in range(3):
            product = (a[bone, axis] - origin[bone, axis]) * (b[bone, axis] - origin[bone, axis])
            total += product if np.isfinite(product) else 0.0
    return total
