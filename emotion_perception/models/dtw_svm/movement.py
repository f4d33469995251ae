"""Kiforenko and Kraft's three measures of movement, which they apply to limbs and to posture."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import kernel
from emotion_perception.models.series import Series

MEASURES = ("rate_of_change", "relative_movement", "smooth_jerk")

_STILL = 1e-9


@kernel
def movement_features(signals: Series, window_share: float, rate_hz: float) -> Series:
    """From (frames, signals, dimensions) to (frames, 3, signals).

    In a window around each frame: the path covered per second (average rate of change), that path's
    share of the whole clip's (relative movement), and the variance as a multiple of the whole
    clip's (smooth-jerk). A still signal gives 0 for each.
    """
    frames, count, dimensions = signals.shape
    half = max(1, round(window_share * frames / 2))
    features = np.empty((frames, 3, count), np.float32)
    for signal in range(count):
        # Running totals: the path up to each frame, and the sums of the frames before it.
        path, sums = np.zeros(frames), np.zeros((frames + 1, 2, dimensions))
        for t in range(frames):
            step = 0.0
            for d in range(dimensions):
                offset = np.float64(signals[t, signal, d] - signals[0, signal, d])
                sums[t + 1, 0, d] = sums[t, 0, d] + offset
                sums[t + 1, 1, d] = sums[t, 1, d] + offset**2
                step += (signals[t, signal, d] - signals[max(t - 1, 0), signal, d]) ** 2
            path[t] = path[max(t - 1, 0)] + np.sqrt(step)
        whole = _variance(sums, 0, frames)
        for t in range(frames):
            first, last = max(t - half, 0), min(t + half, frames - 1)
            moved = path[last] - path[first]
            features[t, 0, signal] = moved * rate_hz / max(last - first, 1)
            features[t, 1, signal] = moved / (path[-1] + _STILL)
            features[t, 2, signal] = _variance(sums, first, last + 1) / (whole + _STILL)
    return features


@kernel
def _variance(sums: NDArray[np.float64], start: int, stop: int) -> float:
    """Of a range of frames, from running totals (frames + 1, value and square, dimensions)."""
    total = 0.0
    for d in range(sums.shape[2]):
        mean = (sums[stop, 0, d] - sums[start, 0, d]) / (stop - start)
        total += (sums[stop, 1, d] - sums[start, 1, d]) / (stop - start) - mean**2
    return total
