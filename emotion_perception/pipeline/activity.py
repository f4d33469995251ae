"""How much a body moves, from 0 to 1.

It is measured on the distances from the head and the limbs to the trunk, which do not change when
the camera moves. Their squared changes are the movement's power plus the noise's. The noise's is
known, so it is subtracted.
"""

from __future__ import annotations

import math

import numpy as np

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.body_frame import TRUNK_PER_SHOULDER_WIDTH
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import RATE_HZ, Points, frame_count
from emotion_perception.points.names import JOINT, both

_SPAN = frame_count(0.27)
"""A change is taken between the means of two consecutive runs of this many frames."""
_MOVERS = np.array([JOINT[name] for name in ("head", *both("elbow", "wrist", "knee", "ankle"))])
_HIPS, _NECK = JOINT["hip_center"], JOINT["shoulder_center"]
_LEFT, _RIGHT = JOINT["shoulder_left"], JOINT["shoulder_right"]
_ANCHORS = np.array([_HIPS, _LEFT, _RIGHT])

_NOISE_MARGIN = 1.2
"""So many times the noise's power is subtracted, since that power varies by chance."""
_TYPICAL_SPEED = 2.0
"""In shoulder widths a second, as the root sum square over the joints. It gives 0.63."""
_GAIN = 1 - math.exp(-1 / (0.3 * RATE_HZ))
"""Smooths the power with a time constant of 0.3 s."""


class ActivityMeter:
    """Follows one unbroken track of a body."""

    def __init__(self) -> None:
        self._recent = np.full((2 * _SPAN, len(JOINT), 3), np.nan, np.float32)
        self._power = math.nan

    def update(self, samples: Clip) -> float:
        """Take the next samples. Return the activity: NaN at first, or without the shoulders."""
        for sample in samples.positions:
            now = _power(self._recent, sample, samples.jitter)
            before = now if math.isnan(self._power) else self._power
            self._power = before + _GAIN * (now - before)
        return 0.0 if self._power <= 0 else 1 - math.exp(-math.sqrt(self._power) / _TYPICAL_SPEED)


@kernel
def _power(recent: Points, sample: Points, jitter: float) -> float:
    """Shift `sample` into `recent`. Return the sum of the joints' squared speeds, less noise."""
    for t in range(len(recent)):
        later = sample if t == len(recent) - 1 else recent[t + 1]
        for joint in range(len(sample)):
            v.store(recent[t], joint, v.point(later, joint))
    # Noise moves both ends of a distance, in both runs.
    noise = _NOISE_MARGIN * 4 * jitter**2 / _SPAN
    power = 0.0
    for mover in _MOVERS:
        squares, seen = 0.0, 0
        for anchor in _ANCHORS:
            before = _mean_distance(recent[:_SPAN], mover, anchor)
            change = _mean_distance(recent[_SPAN:], mover, anchor) - before
            if math.isfinite(change):
                squares, seen = squares + change**2 - noise, seen + 1
        power += squares / max(seen, 1)
    return power * (RATE_HZ / _SPAN / _size(recent)) ** 2


@kernel
def _size(frames: Points) -> float:
    """The shoulders' width, or what the trunk implies if more: in profile, the width shrinks."""
    width = _mean_distance(frames, _LEFT, _RIGHT)
    implied = _mean_distance(frames, _HIPS, _NECK) / TRUNK_PER_SHOULDER_WIDTH
    return implied if implied > width else width


@kernel
def _mean_distance(frames: Points, a: int, b: int) -> float:
    total = 0.0
    for frame in frames:
        total += v.distance(v.point(frame, a), v.point(frame, b))
    return total / len(frames)
