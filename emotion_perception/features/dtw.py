"""Dynamic time warping of multi-channel clips. All clips here must be finite."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import finite_kernel, kernel

Series = NDArray[np.float32]
Matches = NDArray[np.int64]

_FAR = np.float32(1e30)

# A clip is warped onto one reference, or onto many side by side, each in a lane of the processor's
# vectors. The count is given as a tuple's length, since numba then knows it when it compiles.
Lanes = tuple[int, ...]
_ALONE: Lanes = (0,)
_SIDE_BY_SIDE: Lanes = (0,) * 16


def align(
    clip: Series, reference: Series, metric: str = "euclidean", band: int = 0
) -> tuple[float, Matches]:
    """Warp `clip` (n, channels) onto `reference` (m, channels).

    Returns the summed distance between matched frames, and the matches (steps, 2) as rows of
    (clip frame, reference frame). With a Sakoe-Chiba `band`, matches stray at most that many frames
    from the diagonal, beyond what the difference in length forces.
    """
    columns = _interleave(reference, np.array([0, len(reference)]), 1)
    costs = _accumulate(clip, columns, _ALONE, metric == "manhattan", band, len(clip) + 1)
    return float(costs[-1, -1]), _trace_back(costs)


def pairwise_distances(clips: Sequence[Series], metric: str = "euclidean") -> Series:
    """`align`'s distance, with no band, between each two clips: (clips, clips)."""
    order = np.argsort([-len(clip) for clip in clips], kind="stable")
    stops = np.cumsum([0, *(len(clips[index]) for index in order)])
    frames = np.concatenate([clips[index] for index in order])
    places = order.argsort()
    return _pairwise(frames, stops, metric == "manhattan")[np.ix_(places, places)]


@finite_kernel
def _pairwise(frames: Series, stops: NDArray[np.int64], manhattan: bool) -> Series:
    """The clips lie end to end in `frames`, longest first, so that lanes waste little."""
    count, lanes = len(stops) - 1, len(_SIDE_BY_SIDE)
    distances = np.zeros((count, count), np.float32)
    for first in range(0, count, lanes):
        columns = _interleave(frames, stops[first : first + lanes + 1], lanes)
        for a in range(first + 1, count):
            clip = frames[stops[a] : stops[a + 1]]
            costs = _accumulate(clip, columns, _SIDE_BY_SIDE, manhattan, 0, 2)[len(clip) % 2]
            for b in range(first, min(first + lanes, a)):
                distances[a, b] = distances[b, a] = costs[
                    (stops[b + 1] - stops[b]) * lanes + b - first
                ]
    return distances


@kernel
def _interleave(frames: Series, stops: NDArray[np.int64], lanes: int) -> Series:
    """Lay clips out as (channels in fours, 4, frames x lanes), padded with zeros."""
    channels = frames.shape[1]
    columns = np.zeros(((channels + 3) // 4, 4, (stops[1] - stops[0]) * lanes), np.float32)
    for lane in range(len(stops) - 1):
        for t in range(stops[lane + 1] - stops[lane]):
            for channel in range(channels):
                columns[channel // 4, channel % 4, t * lanes + lane] = frames[
                    stops[lane] + t, channel
                ]
    return columns


@finite_kernel
def _accumulate(
    clip: Series, columns: Series, lanes: Lanes, manhattan: bool, band: int, rows_kept: int
) -> Series:
    """The table of least costs, (rows_kept, (m + 1) x lanes). Row i lies at i % rows_kept."""
    width, step = columns.shape[2], len(lanes)
    n, m = len(clip), width // step
    band = band or n + m
    costs = np.full((rows_kept, width + step), _FAR, np.float32)
    costs[0, :step] = 0
    local = np.empty((4, width), np.float32)
    block = np.zeros((4, 4 * len(columns)), np.float32)
    for i in range(n):
        if i % 4 == 0:
            for row in range(min(4, n - i)):
                for channel in range(clip.shape[1]):
                    block[row, channel] = clip[i + row, channel]
            _local_costs(block, columns, manhattan, local)
        start = max(0, i - band - max(0, n - m)) * step
        stop = min(m, i + band + max(0, m - n) + 1) * step
        own, above = local[i % 4, start:stop], costs[i % rows_kept, start:]
        here = costs[(i + 1) % rows_kept, start:]
        here[:step] = _FAR
        for k in range(len(own)):
            here[k + step] = own[k] + min(min(above[k], above[k + step]), here[k])
    return costs


@finite_kernel
def _local_costs(block: Series, columns: Series, manhattan: bool, local: Series) -> None:
    """Compare four frames with every column, four channels at a time, to keep them in registers."""
    flat = local.ravel()
    flat[:] = 0
    first, second, third, fourth = local[0], local[1], local[2], local[3]
    for group in range(len(columns)):
        a, b = _four(block[0], group), _four(block[1], group)
        c, d = _four(block[2], group), _four(block[3], group)
        w, x, y, z = columns[group, 0], columns[group, 1], columns[group, 2], columns[group, 3]
        for k in range(len(w)):
            column = (w[k], x[k], y[k], z[k])
            first[k] += _gap(a, column, manhattan)
            second[k] += _gap(b, column, manhattan)
            third[k] += _gap(c, column, manhattan)
            fourth[k] += _gap(d, column, manhattan)
    for k in range(0 if manhattan else len(flat)):
        flat[k] = math.sqrt(flat[k])


Four = tuple[np.float32, np.float32, np.float32, np.float32]


@finite_kernel
def _four(frame: Series, group: int) -> Four:
    return frame[4 * group], frame[4 * group + 1], frame[4 * group + 2], frame[4 * group + 3]


@finite_kernel
def _gap(a: Four, b: Four, manhattan: bool) -> np.float32:
    w, x, y, z = a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]
    return abs(w) + abs(x) + abs(y) + abs(z) if manhattan else w * w + x * x + y * y + z * z


@finite_kernel
def _trace_back(costs: Series) -> Matches:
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
