"""Dynamic time warping of multi-channel clips. All clips here must be finite."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import finite_kernel, kernel

Series = NDArray[np.float32]
Matches = NDArray[np.int64]

_FAR = np.float32(1e30)

_LANES = 16
"""The frames of a reference that are compared side by side, in the processor's vectors."""
_TILE = 4 * _LANES
_SLANT = np.array([lane - row for row in range(4) for lane in range(_LANES)])
"""How far each cell of a tile lies from the diagonal through its corner."""

Four = tuple[np.float32, np.float32, np.float32, np.float32]
Manhattan = Literal[True] | None
"""None and not False, as numba compiles each type apart. With a bool it computes both metrics."""


def align(
    clip: Series, reference: Series, metric: str = "euclidean", band: int = 0
) -> tuple[float, Matches]:
    """Warp `clip` (n, channels) onto `reference` (m, channels).

    Returns the summed distance between matched frames, and the matches (steps, 2) as rows of
    (clip frame, reference frame). With a Sakoe-Chiba `band`, matches stray at most that many frames
    from the diagonal, beyond what the difference in length forces.
    """
    manhattan = metric == "manhattan" or None
    return _match(clip, _tiles(reference), len(reference), manhattan, band, True)


def pairwise_distances(clips: Sequence[Series], metric: str = "euclidean") -> Series:
    """`align`'s distance, with no band, between each two clips: (clips, clips)."""
    # Longest first, so that the longer of two clips is the one that fills the lanes.
    order = np.argsort([-len(clip) for clip in clips], kind="stable")
    stops = np.cumsum([0, *(len(clips[index]) for index in order)])
    frames = np.concatenate([clips[index] for index in order])
    places = order.argsort()
    return _pairwise(frames, stops, metric == "manhattan" or None)[np.ix_(places, places)]


@finite_kernel
def _pairwise(frames: Series, stops: NDArray[np.int64], manhattan: Manhattan) -> Series:
    """The clips lie end to end in `frames`, each from one of the `stops` to the next."""
    count = len(stops) - 1
    distances = np.zeros((count, count), np.float32)
    for a in range(count):
        reference = frames[stops[a] : stops[a + 1]]
        tiles = _tiles(reference)
        for b in range(a + 1, count):
            clip = frames[stops[b] : stops[b + 1]]
            distance, _ = _match(clip, tiles, len(reference), manhattan, 0, False)
            distances[a, b] = distances[b, a] = distance
    return distances


@kernel
def _blank_tiles(count: int) -> Series:
    """Zeros, (count, 4 x lanes), that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(count * _TILE + _LANES, np.float32)
    skip = -np.int64(spare.ctypes.data // 4) % _LANES
    return spare[skip : skip + count * _TILE].reshape(count, _TILE)


@kernel
def _tiles(reference: Series) -> Series:
    """Lay (m, channels) out as (channels / 4, m / lanes, 4 channels x lanes), padded with zeros."""
    m, channels = reference.shape
    groups, count = -(-channels // 4), -(-m // _LANES)
    tiles = _blank_tiles(groups * count).reshape(groups, count, _TILE)
    for group in range(groups):
        for t in range(m):
            for k in range(4):
                if 4 * group + k < channels:
                    tiles[group, t // _LANES, k * _LANES + t % _LANES] = reference[t, 4 * group + k]
    return tiles


@finite_kernel
def _match(
    clip: Series, tiles: Series, m: int, manhattan: Manhattan, band: int, trace: bool
) -> tuple[float, Matches]:
    """`align` to the `_tiles` of m frames. Without `trace` there are no matches, and no table."""
    n = len(clip)
    behind, ahead = (band or n) + max(0, n - m), (band or m) + max(0, m - n)
    # The least costs. Only the band and its border are ever written or read.
    costs = np.empty((n + 4 if trace else 5, m + 1), np.float32)
    for j in range(m + 1):
        costs[0, j] = _FAR if j else 0
    block = np.zeros((4, 4 * len(tiles)), np.float32)
    local = _blank_tiles(tiles.shape[1])
    top = 0
    for i in range(0, n, 4):
        if trace:
            top = i
        elif i:
            for j in range(m + 1):
                costs[0, j] = costs[4, j]
        for row in range(min(4, n - i)):
            for channel in range(clip.shape[1]):
                block[row, channel] = clip[i + row, channel]
        _local_costs(block, tiles, manhattan, i - behind, i + ahead, local)
        _sweep(local, max(0, i - behind), min(m, i + ahead + 4), costs[top : top + 5])
    return float(costs[top + (n - 1) % 4 + 1, m]), _trace_back(costs, n if trace else 0, m)


@finite_kernel
def _sweep(local: Series, start: int, stop: int, rows: Series) -> None:
    """From the first of five `rows` of the table, fill the others between two reference frames.

    A cell waits for its left neighbour, so one row at a time would leave the processor idle.
    """
    corner = rows[0, start]
    a = b = c = d = _FAR
    rows[1, start] = rows[2, start] = rows[3, start] = rows[4, start] = _FAR
    for j in range(np.uint32(start), np.uint32(stop)):
        own, above = _four(local, j // _LANES, j % _LANES, _LANES), rows[0, j + 1]
        next_a = own[0] + min(corner, above, a)
        next_b = own[1] + min(a, next_a, b)
        next_c = own[2] + min(b, next_b, c)
        next_d = own[3] + min(c, next_c, d)
        corner, a, b, c, d = above, next_a, next_b, next_c, next_d
        rows[1, j + 1], rows[2, j + 1], rows[3, j + 1], rows[4, j + 1] = a, b, c, d
    # The next four rows reach this much further.
    for j in range(stop + 1, min(stop + 5, rows.shape[1])):
        rows[4, j] = _FAR


@finite_kernel
def _local_costs(
    block: Series, tiles: Series, manhattan: Manhattan, first: int, last: int, local: Series
) -> None:
    """Compare four frames with the reference, four channels at a time, to keep them in registers.

    The band runs from `first` to `last` for the first frame, and moves on by one for each other.
    The tiles that it touches are filled in `local`: (tiles, 4 frames x lanes).
    """
    span = range(
        np.uint32(max(first, 0) // _LANES), np.uint32(min((last + 3) // _LANES + 1, len(local)))
    )
    for tile in span:
        for k in range(_TILE):
            local[tile, k] = 0
    for group in range(len(tiles)):
        a, b = _four(block, 0, 4 * group, 1), _four(block, 1, 4 * group, 1)
        c, d = _four(block, 2, 4 * group, 1), _four(block, 3, 4 * group, 1)
        columns = tiles[group]
        for tile in span:
            for k in range(_LANES):
                column, sums = _four(columns, tile, k, _LANES), _four(local, tile, k, _LANES)
                local[tile, k] = _add_gap(sums[0], a, column, manhattan)
                local[tile, k + _LANES] = _add_gap(sums[1], b, column, manhattan)
                local[tile, k + 2 * _LANES] = _add_gap(sums[2], c, column, manhattan)
                local[tile, k + 3 * _LANES] = _add_gap(sums[3], d, column, manhattan)
    for tile in span:
        for k in range(_TILE):
            cost = math.sqrt(local[tile, k]) if manhattan is None else local[tile, k]
            inside = first - tile * _LANES <= _SLANT[k] <= last - tile * _LANES
            local[tile, k] = cost if inside else _FAR


@finite_kernel
def _four(table: Series, row: int, at: int, step: int) -> Four:
    return table[row, at], table[row, at + step], table[row, at + 2 * step], table[row, at + 3 * step]


@finite_kernel
def _add_gap(total: np.float32, a: Four, b: Four, manhattan: Manhattan) -> np.float32:
    w, x, y, z = a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]
    if manhattan is None:
        return total + w * w + x * x + y * y + z * z
    return total + abs(w) + abs(x) + abs(y) + abs(z)


@finite_kernel
def _trace_back(costs: Series, i: int, j: int) -> Matches:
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
