"""Dynamic time warping of multi-channel clips onto a reference."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import finite_kernel, kernel

Series = NDArray[np.float32]

_FAR = np.float32(1e30)


def align(
    clip: Series, reference: Series, metric: str = "euclidean", band: int = 0
) -> tuple[float, NDArray[np.int64]]:
    """Warp `clip` (n, channels) onto `reference` (m, channels). Both must be finite.

    Returns the summed distance between matched frames, and the matches (steps, 2) as rows of
    (clip frame, reference frame). With a Sakoe-Chiba `band`, matches stray at most that many frames
    from the diagonal, beyond what the difference in length forces.
    """
    columns = np.ascontiguousarray(reference.T)
    costs = _accumulate(clip, columns, metric == "manhattan", band or len(clip) + len(reference))
    return float(costs[-1, -1]), _trace_back(costs)


@finite_kernel
def _accumulate(clip: Series, columns: Series, manhattan: bool, band: int) -> Series:
    """The table of least costs (n + 1, m + 1). `columns` is the reference as (channels, m)."""
    n, m = len(clip), columns.shape[1]
    costs = np.full((n + 1, m + 1), _FAR, np.float32)
    costs[0, 0] = 0
    local = np.empty(m, np.float32)
    for i in range(n):
        local[:] = 0
        for channel in range(len(columns)):
            value, column = clip[i, channel], columns[channel]
            if manhattan:
                for j in range(m):
                    local[j] += abs(value - column[j])
            else:
                for j in range(m):
                    local[j] += (value - column[j]) * (value - column[j])
        if not manhattan:
            for j in range(m):
                local[j] = math.sqrt(local[j])
        above, row = costs[i], costs[i + 1]
        left = _FAR
        for j in range(max(0, i - band - max(0, n - m)), min(m, i + band + max(0, m - n) + 1)):
            left = local[j] + min(min(above[j], above[j + 1]), left)
            row[j + 1] = left
    return costs


@finite_kernel
def _trace_back(costs: Series) -> NDArray[np.int64]:
    i, j = costs.shape[0] - 1, costs.shape[1] - 1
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
def warp(clip: Series, matches: NDArray[np.int64]) -> Series:
    """Give `clip` (n, channels) the reference's length: each frame is the mean of its matches."""
    warped = np.zeros((matches[-1, 1] + 1, clip.shape[1]), np.float32)
    counts = np.zeros((len(warped), 1), np.float32)
    for i, j in matches:
        counts[j, 0] += 1
        for channel in range(clip.shape[1]):
            warped[j, channel] += clip[i, channel]
    for j in range(len(warped)):
        for channel in range(clip.shape[1]):
            warped[j, channel] /= counts[j, 0]
    return warped
