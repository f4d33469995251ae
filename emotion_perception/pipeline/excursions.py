"""Where one movement ends and the next begins, when there is no pause between them.

A gesture is an excursion: the limbs leave a pose and come back towards it. The next one starts
where they are nearest to that pose, unless it only repeats the last, as the beats of a wave do.
"""

from __future__ import annotations

import math

from emotion_perception.jit import kernel
from emotion_perception.pipeline.suddenness import Poses
from emotion_perception.points import vectors as v
from emotion_perception.points.frames import frame_count

_REACH = 1.2
"""Only a large excursion is cut off: this is about a whole arm that turns by 50 degrees."""
_RETURN = 0.85
"""It is coming back once it is nearer to its origin than this share of its reach."""
_SHORTEST = frame_count(0.8)
_CONFIRMATION = frame_count(0.2)
"""A nearest approach counts once no nearer one has followed for this many frames."""
_DEPARTURE = 0.15
"""The next excursion has begun once it is this far from the nearest approach."""
_REPEAT = 0.97
"""The cosine above which the next excursion moves the same bones as the last."""


class Excursion:
    """Follows one movement away from its first pose."""

    def __init__(self, poses: Poses, first: int) -> None:
        self._first = first
        self._origin = self._farthest = poses[first % len(poses)].copy()
        self._reach = 0.0
        self._nearest = math.inf
        self._nearest_at: int | None = None

    @property
    def large(self) -> bool:
        """Whether it has gone far enough from its first pose to be cut off."""
        return self._reach > _REACH

    def end(self, poses: Poses, now: int) -> int | None:
        """Look at frame `now`. Return the excursion's last frame if another one has begun."""
        pose = poses[now % len(poses)]
        distance = _distance(self._origin, pose)
        if distance > self._reach:
            self._reach, self._farthest = distance, pose.copy()
        returning = self.large and distance < min(_RETURN * self._reach, self._nearest)
        if returning and now - self._first >= _SHORTEST:
            self._nearest, self._nearest_at = distance, now
        last = self._nearest_at
        if last is None or now - last < _CONFIRMATION:
            return None
        turn = poses[last % len(poses)]
        departure = _distance(turn, pose)
        if departure < _DEPARTURE:
            self._nearest_at = last + 1
            return None
        self._nearest, self._nearest_at = math.inf, None
        overlap = _overlap(turn, pose, self._farthest)
        return None if overlap > _REPEAT * departure * _distance(turn, self._farthest) else last


def _distance(a: Poses, b: Poses) -> float:
    return math.sqrt(_overlap(a, b, b))


@kernel
def _overlap(origin: Poses, a: Poses, b: Poses) -> float:
    """The dot product of the bones' turns from `origin` to two poses (bones, 4), where seen."""
    total = 0.0
    for bone in range(len(origin)):
        start = v.point(origin, bone)
        product = v.distance(start, v.point(a, bone)) * v.distance(start, v.point(b, bone))
        if math.isfinite(product):
            total += product
    return total
