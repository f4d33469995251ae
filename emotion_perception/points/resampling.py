"""Turn frames that come at any rate into evenly spaced ones."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import kernel
from emotion_perception.points import vectors as v
from emotion_perception.points.frames import RATE_HZ, Points

# A frame that comes this little before a sample is due completes it, rather than the next frame.
_EARLY_SAMPLES = 0.01


class Resampler:
    """Each sample is the mean over the interval that it ends, so fast sensors give less noise."""

    def __init__(self, time_s: float, first: Points) -> None:
        """Start the grid at this frame (points, 3), which is itself the first sample."""
        self._origin_s = time_s
        self._previous = first
        self._reached = 0.0
        self._sums = np.zeros((len(first), 4))

    def push(self, time_s: float, frame: Points) -> Points:
        """Take a later frame. Return the samples that it completes: (samples, points, 3)."""
        reached = max((time_s - self._origin_s) * RATE_HZ, self._reached)
        if 0 < -reached % 1 < _EARLY_SAMPLES:
            reached = float(round(reached))
        samples = _integrate(self._previous, frame, self._reached, reached, self._sums)
        self._previous, self._reached = frame, reached
        return samples


@kernel
def _integrate(a: Points, b: Points, start: float, end: float, sums: NDArray[np.float64]) -> Points:
    """Add the line from a to b to `sums` (points, x y z weight). Time is counted in samples."""
    samples = np.empty((int(end) - int(start), len(a), 3), np.float32)
    for step in range(len(samples) + 1):
        low, high = max(start, int(start) + step), min(end, int(start) + step + 1)
        for i in range(len(a)):
            p = v.between(v.point(a, i), v.point(b, i), ((low + high) / 2 - start) / (end - start))
            if v.known(p):
                for axis in range(3):
                    sums[i, axis] += p[axis] * (high - low)
                sums[i, 3] += high - low
            if step < len(samples):
                for axis in range(3):
                    samples[step, i, axis] = sums[i, axis] / sums[i, 3]
                sums[i, 0] = sums[i, 1] = sums[i, 2] = sums[i, 3] = 0.0
    return samples
