"""Kiforenko and Kraft's three measures of movement, which they apply to limbs and to posture."""

from __future__ import annotations

import math

import numpy as np

from emotion_perception.features.series import Series
from emotion_perception.jit import Unsigned, kernel

_STILL = 1e-9


@kernel
def movement_features(signals: Series, window_share: float, rate_hz: float) -> Series:
    """From (frames, signals, dimensions) to (frames, 3, signals).

    In a window around each frame: the path covered per second (average rate of change), that path's
    share of the whole clip's (relative movement), and the variance as a multiple of the whole
    clip's (smooth-jerk). A still signal gives 0 for each.
    """
    frames, count, dimensions = signals.shape
    features = np.empty((frames, 3, count), np.float32)
    half = Unsigned(max(1, round(window_share * frames / 2)))
    per_frame, per_second = np.empty(frames), np.empty(frames)
    for t in range(frames):
        spanned = min(t + half, frames - 1) - max(t - half, 0)
        per_frame[t], per_second[t] = 1 / (spanned + 1), rate_hz / max(spanned, 1)
    # Running totals, which go on for half a window past each end: frame t's is at t + half + 1.
    width = Unsigned(2 * half + 1)
    sums, squares, path = (
        np.zeros(frames + width),
        np.zeros(frames + width),
        np.zeros(frames + width),
    )
    steps, variances = np.empty(frames, np.float32), np.empty(frames)
    for signal in range(count):
        for t in range(frames):
            steps[t] = variances[t] = 0
        whole, covered = np.float64(0), 0.0
        for d in range(dimensions):
            total = square = np.float64(0)
            origin = before = signals[0, signal, d]
            for t in range(frames):
                value = signals[t, signal, d]
                steps[t] += (value - before) * (value - before)
                offset, before = np.float64(value - origin), value
                total, square = total + offset, square + offset * offset
                sums[t + half + 1], squares[t + half + 1] = total, square
            for t in range(Unsigned(frames + half + 1), Unsigned(len(sums))):
                sums[t], squares[t] = total, square
            whole += square / frames - (total / frames) * (total / frames)
            for t in range(frames):
                mean = (sums[t + width] - sums[t]) * per_frame[t]
                variances[t] += (squares[t + width] - squares[t]) * per_frame[t] - mean * mean
        for t in range(frames):
            steps[t] = math.sqrt(steps[t])
        for t in range(frames + half):
            covered += steps[t] if t < frames else 0
            path[t + half + 1] = covered
        per_path, per_variance = 1 / (covered + _STILL), 1 / (whole + _STILL)
        for t in range(frames):
            moved = path[t + width] - path[t + 1]
            features[t, 0, signal] = moved * per_second[t]
            features[t, 1, signal] = moved * per_path
            features[t, 2, signal] = variances[t] * per_variance
    return features
