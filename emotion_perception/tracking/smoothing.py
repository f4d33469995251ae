"""The 1 euro filter: strong smoothing for still points, and little lag for moving ones."""

from __future__ import annotations

import math

import numpy as np

from emotion_perception.points.frames import Points

_SPEED_CUTOFF_HZ = 1.0


def gain(cutoff_hz: float, elapsed_s: float) -> float:
    """How much of a change a low-pass filter takes on."""
    return elapsed_s / (elapsed_s + 1 / (2 * math.pi * cutoff_hz))


class OneEuroFilter:
    """Filters (n, 3). A point's cutoff rises from `still_hz` with its speed, in sizes a second."""

    def __init__(self, still_hz: float, hz_per_speed: float, strength: float = 1.0) -> None:
        self._still_hz, self._hz_per_speed, self._strength = still_hz, hz_per_speed, strength
        self._last: tuple[float, Points, Points, Points] | None = None

    def __call__(
        self, time_s: float, points: Points, size: float, trust: Points | float = 1.0
    ) -> Points:
        """Take the points at a later time than the last, and the person's size in their unit.

        Coordinates with a `trust` (n, 3) below 1 are filtered more.
        """
        smooth, velocity = points, np.zeros_like(points)
        if self._last and self._strength:
            last_s, last_points, last_smooth, velocity = self._last
            elapsed_s = time_s - last_s
            change = (points - last_points) / (elapsed_s * size) - velocity
            velocity = velocity + gain(_SPEED_CUTOFF_HZ, elapsed_s) * change
            # The networks guess z, so only motion across the image tells of a movement.
            speed = np.hypot(velocity[:, :1], velocity[:, 1:2])
            cutoff_hz = (self._still_hz + self._hz_per_speed * speed * trust) / self._strength
            rate = cutoff_hz * (2 * math.pi * elapsed_s)
            smooth = last_smooth + rate / (1 + rate) * (points - last_smooth)
        self._last = (time_s, points, smooth, velocity)
        return smooth
