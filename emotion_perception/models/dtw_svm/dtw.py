"""Dynamic time warping of multi-channel clips.

All clips here must be finite, with at least one frame and the same channels: kernels do not check.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import Unsigned, finite_kernel, kernel
from emotion_perception.models.series import Series

Matches = NDArray[np.int64]

_FAR = np.float32(1e30)
_STEP = 8
"""Frames and channels are padded to a multiple of this, for whole vectors and unrolled loops."""


class Reference:
    """What clips are warped onto: `frames` (m, channels), laid out once for all of them."""

    def __init__(self, frames: Series) -> None:
        self.frames = frames
        padded = np.pad(frames, [(0, -size % _STEP) for size in frames.shape])
        self._columns = np.ascontiguousarray(padded.T)

    def align(
        self, clip: Series, metric: str = "euclidean", band: int = 0
    ) -> tuple[float, Matches]:
        """Warp `clip` (n, channels) onto the reference.

        Returns the summed distance between matched frames, and the matches (steps, 2) as rows of
        (clip frame, reference frame). With a Sakoe-Chiba `band`, matches stray at most that many
        frames from the diagonal, beyond what the difference in length forces.
        """
        return _match(clip, self._columns, len(self.frames), metric == "manhattan", band)


@finite_kernel
def _match(
    clip: Series, columns: Series, m: int, manhattan: bool, band: int
) -> tuple[float, Matches]:
    n = len(clip)
    behind, ahead = (band or n) + max(0, n - m), (band or m) + max(0, m - n)
    costs = np.empty((n + 2, m + 1), np.float32)
    costs[0, :] = costs[:, 0] = _FAR
    costs[0, 0] = 0
    pair = np.zeros((2, len(columns)), np.float32)
    upper, lower = np.empty(columns.shape[1], np.float32), np.empty(columns.shape[1], np.float32)
    # A cell waits for its left neighbour, so two rows at a time keep the processor busier.
    for i in range(0, n, 2):
        for row in range(min(2, n - i)):
            for channel in range(clip.shape[1]):
                pair[row, channel] = clip[i + row, channel]
        _frame_distances(pair, columns, manhattan, upper, lower)
        if band:
            upper[: max(0, i - behind)] = upper[i + ahead + 1 :] = _FAR
            lower[: max(0, i + 1 - behind)] = lower[i + ahead + 2 :] = _FAR
        above, first, second = costs[i], costs[i + 1], costs[i + 2]
        a = b = _FAR
        for j in range(Unsigned(m)):
            next_a = upper[j] + min(min(above[j], above[j + 1]), a)
            a, b = next_a, lower[j] + min(min(a, next_a), b)
            first[j + 1], second[j + 1] = a, b
    return float(costs[n, m]), _trace_back(costs, n, m)


@finite_kernel
def _frame_distances(
    pair: Series, columns: Series, manhattan: bool, upper: Series, lower: Series
) -> None:
    """Fill `upper` and `lower` with the distances from two frames to each reference frame."""
    upper[:] = lower[:] = 0
    for step in range(len(columns) // _STEP):
        for j in range(len(upper)):
            a, b = upper[j], lower[j]
            for k in range(_STEP):
                c = step * _STEP + k
                x, y = pair[0, c] - columns[c, j], pair[1, c] - columns[c, j]
                a, b = (a + abs(x), b + abs(y)) if manhattan else (a + x * x, b + y * y)
            upper[j], lower[j] = a, b
    if not manhattan:
        for j in range(len(upper)):
            upper[j], lower[j] = np.sqrt(upper[j]), np.sqrt(lower[j])


@finite_kernel
def _trace_back(costs: Series, i: int, j: int) -> Matches:
    """The cheapest way through the table to its cell (i, j)."""
    matches = np.empty((i + j, 2), np.int64)
    step = len(matches)
    while i > 0 and j > 0:
        step -= 1
        matches[step, 0], matches[step, 1] = i - 1, j - 1
        diagonal, up, left = costs[i - 1, j - 1], costs[i - 1, j], costs[i, j - 1]
        if diagonal <= up and diagonal <= left:
            i, j = i - 1, j - 1
        elif up <= left:
            i -= 1
        else:
            j -= 1
    return matches[step:]


@kernel
def warp(clip: Series, matches: Matches) -> Series:
    """Give `clip` (n, channels) the reference's length: each frame is the mean of its matches."""
    warped = np.zeros((matches[-1, 1] + 1, clip.shape[1]), np.float32)
    counts = np.zeros(len(warped), np.float32)
    for step in range(len(matches)):
        counts[matches[step, 1]] += 1
    for step in range(len(matches)):
        source, target = clip[matches[step, 0]], warped[matches[step, 1]]
        share = 1 / counts[matches[step, 1]]
        for channel in range(len(source)):
            target[channel] += np.float32(share) * source[channel]
    return warped
