"""How much a body moves, from 0 to 1.

It is measured on the distances from the head and the limbs to the trunk. Those do not change when
the camera moves, and the share of their change that is noise is known.
"""

from __future__ import annotations

import math

import numpy as np

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import RATE_HZ, Points, frame_count
from emotion_perception.points.names import JOINT, both

_SPAN = frame_count(0.2)
"""A change is taken between the means of two consecutive runs of this many frames."""
_MOVERS = np.array([JOINT[name] for name in ("head", *both("elbow", "wrist", "knee", "ankle"))])
_ANCHORS = np.array([JOINT[name] for name in ("hip_center", *both("shoulder"))])
_LEFT, _RIGHT = JOINT["shoulder_left"], JOINT["shoulder_right"]

_NOISE_DEVIATIONS = 4.0
"""A change counts only as far as it exceeds this many deviations of the noise."""
_TYPICAL_SPEED = 2.0
"""In shoulder widths a second, over all joints. It gives an activity of 0.63."""
_GAIN = 1 - math.exp(-1 / (0.5 * RATE_HZ))
"""Smooths with a time constant of half a second."""


class ActivityMeter:
    """Follows one unbroken track of a body."""

    def __init__(self) -> None:
        self._recent = np.full((2 * _SPAN, len(JOINT), 3), np.nan, np.float32)
        self._activity = math.nan

    def update(self, samples: Clip) -> float:
        """Take the next samples. Return the activity: NaN at first, or without the shoulders."""
        for sample in samples.positions:
            now = 1 - math.exp(-_speed(self._recent, sample, samples.jitter) / _TYPICAL_SPEED)
            before = now if math.isnan(self._activity) else self._activity
            self._activity = before + _GAIN * (now - before)
        return self._activity


@kernel
def _speed(recent: Points, sample: Points, jitter: float) -> float:
    """Shift `sample` into `recent`. Return the root sum square of the joints' speeds."""
    for t in range(len(recent)):
        later = sample if t == len(recent) - 1 else recent[t + 1]
        for joint in range(len(sample)):
            v.store(recent[t], joint, v.point(later, joint))
    # Noise moves both ends of a distance, in both runs.
    noise = _NOISE_DEVIATIONS * jitter * math.sqrt(4 / _SPAN)
    squares = 0.0
    for mover in _MOVERS:
        largest = 0.0
        for anchor in _ANCHORS:
            before = _mean_distance(recent[:_SPAN], mover, anchor)
            change = abs(_mean_distance(recent[_SPAN:], mover, anchor) - before)
            if change > largest:  # Never true for a joint that is not seen.
                largest = change
        squares += max(largest**2 - noise**2, 0.0)
    return math.sqrt(squares) * RATE_HZ / _SPAN / _mean_distance(recent, _LEFT, _RIGHT)


@kernel
def _mean_distance(frames: Points, a: int, b: int) -> float:
    total = 0.0
    for frame in frames:
        total += v.distance(v.point(frame, a), v.point(frame, b))
    return total / len(frames)
