"""Mend a body's glitches that last one frame, and measure its sensor's noise."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.frames import RATE_HZ, Points
from emotion_perception.points.names import JOINT, both

_SPIKE_RATIO = 3.0
_JITTER_MEMORY_S = 2.0
_MEDIAN_OF_NORMAL = 0.6745
_MOVING_RATIO = 5.0
_SLOW_S = 0.08
_BEYOND_BONES = 2.0
"""A stray across the view is movement if it is this many times what the bones' lengths show."""

_BONES = np.array(
    [
        (JOINT[start], JOINT[end])
        for start, end in (
            ("hip_center", "shoulder_center"),
            ("shoulder_center", "head"),
            *(("shoulder_center", name) for name in both("shoulder")),
            *zip(
                both("shoulder", "elbow", "hip", "knee"),
                both("elbow", "wrist", "knee", "ankle"),
                strict=True,
            ),
        )
    ]
)


class Cleaner:
    """Judges each frame of a body by its two neighbours, and so runs one frame behind.

    The first and last frames have one neighbour only, and are left out. That is where exporters
    put a T-pose, and where trackers are at their worst.
    """

    def __init__(self) -> None:
        self.jitter = 0.0
        """The sensor's noise on its worst axis, as a standard deviation per frame at `RATE_HZ`.

        It is on the high side at first, while few frames vouch for it.
        """
        self._measured = self._stretch = 0.0
        self._recent = np.full((3, len(JOINT), 3), np.nan, np.float32)
        self._times_s = (0.0, 0.0)
        self._count = 0

    def push(self, time_s: float, frame: Points) -> tuple[float, Points] | None:
        """Take a frame (points, 3). Return the one before it, mended, with its time."""
        before_s, middle_s = self._times_s
        self._times_s = (middle_s, time_s)
        self._count += 1
        share = (middle_s - before_s) / (time_s - before_s) if self._count > 2 else 0.5
        mended, across, in_depth = _mend(self._recent, frame, share)
        if self._count <= 2:
            return None
        # The second frame's neighbour is the first, which is not trusted.
        if self._count > 3 and across >= 0:
            self._measure(across, in_depth, (time_s - before_s) / 2, share)
        return middle_s, mended

    def _measure(self, across: float, in_depth: float, step_s: float, share: float) -> None:
        doubt = 1 / (self._count - 3)
        weight = min(max(doubt, step_s / _JITTER_MEMORY_S), 1.0)
        # The neighbours are noisy too.
        neighbours = math.sqrt(1 + share**2 + (1 - share) ** 2)
        noise = max(across, in_depth) / neighbours
        # From a slow sensor, quick movement strays as noise does. But it stretches no bone.
        if step_s > _SLOW_S and (stretch := _stretch(self._recent[0], self._recent[1])) >= 0:
            self._stretch += weight * (stretch / 2 - self._stretch)
            if across / neighbours > _BEYOND_BONES * self._stretch * (1 + 2 * doubt):
                noise = self._stretch
        # A faster sensor averages more of its noise away.
        deviation = noise * math.sqrt(step_s * RATE_HZ) / _MEDIAN_OF_NORMAL
        self._measured += weight * (deviation - self._measured)
        self.jitter = self._measured * (1 + doubt)


@kernel
def _mend(recent: Points, frame: Points, share: float) -> tuple[Points, float, float]:
    """Shift `frame` into `recent` (3, points, 3). Return the one before, and two strays.

    They say how far a typical point is from between its neighbours: across the view, and in depth.
    """
    count = len(frame)
    mended = np.empty((count, 3), np.float32)
    strays = np.empty((3, count))
    measured = 0
    for i in range(count):
        earlier, before, middle = (
            v.point(recent[0], i),
            v.point(recent[1], i),
            v.point(recent[2], i),
        )
        after = v.point(frame, i)
        expected = v.between(before, after, share)
        offset = v.sub(middle, expected)
        stray = v.norm(offset)
        # A real movement builds up. A glitch leaps from a steady path, and straight back.
        path = v.distance(before, after)
        if v.distance(earlier, before) > path:
            path = v.distance(earlier, before)
        if not v.known(middle) or stray > _SPIKE_RATIO * path:
            middle = expected
        if math.isfinite(stray):
            # Capped, so that a glitch of the whole skeleton does not pass for noise.
            for axis in range(3):
                strays[axis, measured] = min(abs(offset[axis]), _SPIKE_RATIO * path)
            measured += 1
        v.store(mended, i, middle)
        v.store(recent[0], i, before)
        v.store(recent[1], i, middle)
        v.store(recent[2], i, after)
    x, y, z = strays[0, :measured], strays[1, :measured], strays[2, :measured]
    return mended, max(_typical(x), _typical(y)), _typical(z)


@kernel
def _stretch(before: Points, after: Points) -> float:
    """How much a typical bone's length differs between two frames."""
    changes, measured = np.empty(len(_BONES)), 0
    for start, end in _BONES:
        was = v.distance(v.point(before, start), v.point(before, end))
        changes[measured] = abs(v.distance(v.point(after, start), v.point(after, end)) - was)
        measured += math.isfinite(changes[measured])
    return _typical(changes[:measured])


@kernel
def _typical(values: NDArray[np.float64]) -> float:
    """The median, unless it lies far above the lower quartile: then most points are on the move.

    By counting, which beats sorting for so few. -1 if there are none.
    """
    typical = math.inf if len(values) else -1.0
    for candidate in values:
        at_most = 0
        for value in values:
            at_most += value <= candidate
        if 2 * at_most >= len(values):
            typical = min(typical, candidate)
        elif 4 * at_most > len(values):
            typical = min(typical, _MOVING_RATIO * candidate)
    return typical
