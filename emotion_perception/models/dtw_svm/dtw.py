"""Dynamic time warping of multi-channel clips.

All clips here must be finite, with at least one frame and the same channels: kernels do not check.
"""

from __future__ import annotations

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import Unsigned, finite_kernel, kernel
from emotion_perception.models.series import Series

Matches = NDArray[np.int64]

_FAR = np.float32(1e30)

_LANES = 16
_TILE = 4 * _LANES
Tiles = NDArray[np.float32]
"""Tiles end to end. Each holds four values for each of 16 frames of a reference, as (4, lanes), so
that the frames lie side by side in the processor's vectors."""

_SLANT = np.array([lane - row for row in range(4) for lane in range(_LANES)], np.int32)
"""How far each cell of a tile lies from the diagonal through its corner."""

Span = tuple[int, int]
Four = tuple[np.float32, np.float32, np.float32, np.float32]
Manhattan = Literal[True] | None
"""None and not False, as numba compiles each type apart. With a bool it computes both metrics."""


class Reference:
    """What clips are warped onto: `frames` (m, channels), laid out once for all of them."""

    def __init__(self, frames: Series) -> None:
        self.frames = frames
        self._tiles = _tiles(frames)

    def align(
        self, clip: Series, metric: str = "euclidean", band: int = 0
    ) -> tuple[float, Matches]:
        """Warp `clip` (n, channels) onto the reference.

        Returns the summed distance between matched frames, and the matches (steps, 2) as rows of
        (clip frame, reference frame). With a Sakoe-Chiba `band`, matches stray at most that many
        frames from the diagonal, beyond what the difference in length forces.
        """
        manhattan = metric == "manhattan" or None
        return _match(clip, self._tiles, len(self.frames), manhattan, band)


@kernel
def _blank_tiles(count: int) -> Tiles:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(count * _TILE + _LANES, np.float32)
    skip = -np.int64(spare.ctypes.data // 4) % _LANES
    return spare[skip : skip + count * _TILE]


@kernel
def _tiles(reference: Series) -> Tiles:
    """Lay (m, channels) out as (channels / 4, m / lanes) tiles, padded with zeros."""
    m, channels = reference.shape
    groups, across = -(-channels // 4), -(-m // _LANES)
    tiles = _blank_tiles(groups * across)
    for group in range(groups):
        for t in range(m):
            at = Unsigned((group * across + t // _LANES) * _TILE + t % _LANES)
            for k in range(4):
                if 4 * group + k < channels:
                    tiles[at + k * _LANES] = reference[t, 4 * group + k]
    return tiles


@finite_kernel
def _match(
    clip: Series, tiles: Tiles, m: int, manhattan: Manhattan, band: int
) -> tuple[float, Matches]:
    """Align a clip to the `_tiles` of m frames."""
    n, channels = clip.shape
    # The least costs, in the band and on its border.
    costs = np.empty((n + 4, m + 1), np.float32)
    behind, ahead = (band or n) + max(0, n - m), (band or m) + max(0, m - n)
    block = np.zeros(16 * -(-channels // 4), np.float32)
    local = _blank_tiles(-(-m // _LANES))
    for j in range(m + 1):
        costs[0, j] = _FAR if j else 0
    for i in range(0, n, 4):
        for row in range(min(4, n - i)):
            at = Unsigned(row * len(block) // 4)
            for channel in range(channels):
                block[at + channel] = clip[i + row, channel]
        start, stop = max(0, i - behind), min(m, i + ahead + 4)
        span = Unsigned(start // _LANES), Unsigned(-(-stop // _LANES))
        _sum_gaps(block, tiles, span, manhattan, local)
        _sweep(local, span, manhattan, i - behind, i + ahead, costs[i : i + 5])
    return float(costs[n, m]), _trace_back(costs, n, m)


@finite_kernel
def _sum_gaps(block: Series, tiles: Tiles, span: Span, manhattan: Manhattan, local: Tiles) -> None:
    """Compare a flat `block` of (4 frames, channels) with the reference, in a span of `local`.

    Four channels are taken at a time, which keeps the block's values in registers.
    """
    channels = len(block) // 4
    for k in range(Unsigned(span[0] * _TILE), Unsigned(span[1] * _TILE)):
        local[k] = 0
    for group in range(channels // 4):
        a, b = _four(block, 4 * group, 1), _four(block, 4 * group + channels, 1)
        c, d = _four(block, 4 * group + 2 * channels, 1), _four(block, 4 * group + 3 * channels, 1)
        for tile in range(*span):
            source, target = Unsigned(group * len(local)) + tile * _TILE, tile * _TILE
            for lane in range(_LANES):
                k = target + lane
                column, sums = _four(tiles, source + lane, _LANES), _four(local, k, _LANES)
                local[k] = _add_gap(sums[0], a, column, manhattan)
                local[k + _LANES] = _add_gap(sums[1], b, column, manhattan)
                local[k + 2 * _LANES] = _add_gap(sums[2], c, column, manhattan)
                local[k + 3 * _LANES] = _add_gap(sums[3], d, column, manhattan)


@finite_kernel
def _sweep(
    local: Tiles, span: Span, manhattan: Manhattan, first: int, last: int, rows: Series
) -> None:
    """From the first of five `rows` of the table and the sums in `local`, fill the other four.

    The band runs from frame `first` to `last` in the second, and moves on by one in each further
    row. A cell waits for its left neighbour, so one row at a time would leave the processor idle.
    """
    start, stop = max(0, first), min(rows.shape[1] - 1, last + 4)
    # The column before: its cell in the first row, and those in the other four.
    corner = rows[0, start]
    a = b = c = d = _FAR
    rows[1, start] = rows[2, start] = rows[3, start] = rows[4, start] = _FAR
    for tile in range(*span):
        at, left = tile * _TILE, tile * _LANES
        for k in range(_TILE):
            cost = math.sqrt(local[at + k]) if manhattan is None else local[at + k]
            local[at + k] = cost if first - left <= _SLANT[k] <= last - left else _FAR
        for lane in range(Unsigned(max(start - left, 0)), Unsigned(min(stop - left, _LANES))):
            j = left + lane
            own, above = _four(local, at + lane, _LANES), rows[0, j + 1]
            next_a = own[0] + min(corner, above, a)
            next_b = own[1] + min(a, next_a, b)
            next_c = own[2] + min(b, next_b, c)
            next_d = own[3] + min(c, next_c, d)
            corner, a, b, c, d = above, next_a, next_b, next_c, next_d
            rows[1, j + 1], rows[2, j + 1], rows[3, j + 1], rows[4, j + 1] = a, b, c, d
    for k in range(1, 5):  # The next four rows reach this much further.
        if stop + k < rows.shape[1]:
            rows[4, stop + k] = _FAR


@finite_kernel
def _four(values: Series, at: int, step: int) -> Four:
    return values[at], values[at + step], values[at + 2 * step], values[at + 3 * step]


@finite_kernel
def _add_gap(total: np.float32, a: Four, b: Four, manhattan: Manhattan) -> np.float32:
    w, x, y, z = a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]
    if manhattan is None:
        return total + w * w + x * x + y * y + z * z
    return total + abs(w) + abs(x) + abs(y) + abs(z)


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
