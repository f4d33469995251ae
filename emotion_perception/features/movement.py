"""Kiforenko and Kraft's three measures of movement, which they apply to limbs and to posture."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from emotion_perception.features.dtw import Series
from emotion_perception.jit import kernel

MOVEMENT_FEATURES = ("average_rate_of_change", "relative_movement", "smooth_jerk")

_STILL = 1e-9


@kernel
def movement_features(signals: Series, window_share: float, rate_hz: float) -> Series:
    """From (frames, signals, dimensions) to (frames, 3, signals), in `MOVEMENT_FEATURES`' order.

    In a window around each frame: the path covered per second, that path's share of the whole
    clip's, and the variance as a multiple of the whole clip's. A still signal gives 0 for each.
    """
    frames, count, dimensions = signals.shape
    half = max(1, round(window_share * frames / 2))
    features = np.empty((frames, 3, count), np.float32)
    path, squares = np.zeros(frames), np.zeros(frames + 1)
    sums = np.zeros((frames + 1, dimensions))
    for signal in range(count):
        for t in range(frames):
            step = square = 0.0
            for d in range(dimensions):
                value = float(signals[t, signal, d]) - signals[0, signal, d]
                step += (signals[t, signal, d] - signals[max(t - 1, 0), signal, d]) ** 2
                square += value * value
                sums[t + 1, d] = sums[t, d] + value
            path[t] = (path[t - 1] if t else 0.0) + math.sqrt(step)
            squares[t + 1] = squares[t] + square
        whole = _variance(sums, squares, 0, frames)
        for t in range(frames):
            first, last = max(t - half, 0), min(t + half, frames - 1)
            covered = path[last] - path[first]
            features[t, 0, signal] = covered * rate_hz / max(last - first, 1)
            features[t, 1, signal] = covered / (path[-1] + _STILL)
            features[t, 2, signal] = _variance(sums, squares, first, last + 1) / (whole + _STILL)
    return features


@kernel
def _variance(
    sums: NDArray[np.float64], squares: NDArray[np.float64], start: int, stop: int
) -> float:
    variance = (squares[stop] - squares[start]) / (stop - start)
    for d in range(sums.shape[1]):
        variance -= ((sums[stop, d] - sums[start, d]) / (stop - start)) ** 2
    return float(variance)
