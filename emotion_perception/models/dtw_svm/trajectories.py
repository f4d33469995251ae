"""Compare clips by the DTW distance between their trajectories, in which time order counts.

A trajectory is how the points move about their mean place, with the movement's size taken out.
It is matched by position and by direction of travel, so a movement differs from its reverse.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from emotion_perception.jit import finite_kernel
from emotion_perception.models.dtw_svm.features import Channels, stretch
from emotion_perception.models.series import Series

FRAMES = 32
COMPONENTS = 12

_BAND = 8
_SMOOTHING = 3
_SMALL_MOVEMENT = 0.3
"""As a share of the usual movement. Anything smaller is not enlarged, since it is mostly noise."""
_SLOW = 0.1
"""A step per frame below this has no clear direction."""
_DIRECTION_WEIGHT = 1.3
_LANES = 128
_FAR = np.float32(1e30)


def principal_axes(clips: Iterable[Channels]) -> Series:
    """The main ways in which clips move: (coordinates, COMPONENTS), per usual movement."""
    scatter, sizes = np.zeros(()), []
    for points in map(_centred, clips):
        sizes.append(_size(points) + 1e-6)
        scatter = scatter + points.T @ points / sizes[-1] ** 2
    return np.asarray(np.linalg.eigh(scatter)[1][:, -COMPONENTS:] / np.median(sizes), np.float32)


def to_trajectories(clips: Iterable[Channels], axes: Series) -> Series:
    """Return (clips, FRAMES, COMPONENTS), which is finite."""
    projected = (_centred(clip) @ axes for clip in clips)
    return np.array([path / (_size(path) + _SMALL_MOVEMENT) for path in projected], np.float32)


class Trajectories:
    """Stored trajectories (count, FRAMES, COMPONENTS), laid out to be matched side by side."""

    def __init__(self, trajectories: Series) -> None:
        self._count = len(trajectories)
        # The last block is filled up with repeats, whose results are not read.
        lanes = np.resize(np.arange(self._count), (-(-self._count // _LANES), _LANES))
        self._blocks = np.ascontiguousarray(np.moveaxis(_described(trajectories)[lanes], 1, -1))

    def distances(self, queries: Series) -> Series:
        """The DTW distance per frame, from each query to each stored one: (queries, count)."""
        return _distances(_described(queries), self._blocks)[:, : self._count]


def _centred(clip: Channels) -> Series:
    """A clip's points about their means: (FRAMES, coordinates). A missing one keeps still."""
    raw, body = clip
    points = stretch(body if body.size else raw, _SMOOTHING * FRAMES)
    points = points.reshape(FRAMES, _SMOOTHING, -1).mean(axis=1, dtype=np.float64)
    return np.asarray(np.nan_to_num(points - points.mean(axis=0), posinf=0, neginf=0))


def _size(clip: Series) -> float:
    return float(np.sqrt(np.square(clip).sum() / len(clip)))


def _described(trajectories: Series) -> Series:
    """Each frame's position, and then its direction of travel."""
    positions = trajectories.astype(np.float32)
    steps = np.gradient(positions, axis=1)
    directions = steps / (np.linalg.norm(steps, axis=2, keepdims=True) + _SLOW)
    return np.concatenate([positions, _DIRECTION_WEIGHT * directions], axis=2)


@finite_kernel
def _distances(queries: Series, blocks: Series) -> Series:
    _, frames, _, lanes = blocks.shape
    found = np.empty((len(queries), len(blocks) * lanes), np.float32)
    # Two rows of the table take turns.
    costs, squares = np.empty((2, frames + 1, lanes), np.float32), np.empty(lanes, np.float32)
    for block in range(len(blocks)):
        for index in range(len(queries)):
            costs[:] = _FAR
            costs[1, 0] = 0
            for i in range(frames):
                row, above, start = costs[i % 2], costs[1 - i % 2], max(0, i - _BAND)
                row[start] = _FAR
                for j in range(start, min(frames, i + _BAND + 1)):
                    _squared_distances(queries[index, i], blocks[block, j], squares)
                    corner, up, left, cell = above[j], above[j + 1], row[j], row[j + 1]
                    for lane in range(_LANES):
                        cell[lane] = np.sqrt(squares[lane]) + min(
                            corner[lane], up[lane], left[lane]
                        )
            for lane in range(lanes):
                found[index, block * lanes + lane] = row[frames, lane] / frames
    return found


@finite_kernel
def _squared_distances(frame: Series, others: Series, squares: Series) -> None:
    """From a frame (channels,) to others (channels, lanes). Fixed sizes let numba unroll."""
    flat = others.ravel()
    for lane in range(_LANES):
        total = np.float32(0)
        for channel in range(2 * COMPONENTS):
            difference = frame[channel] - flat[channel * _LANES + lane]
            total += difference * difference
        squares[lane] = total
