"""Sum a clip's signals up in one row, which is the same for the clip's mirror image."""

from __future__ import annotations

import numpy as np

from emotion_perception.jit import kernel
from emotion_perception.models.series import Series

STATISTICS = (
    *("mean", "highest", "lowest"),
    *("spread", "speed", "top_speed", "acceleration"),
    *("rise_over_fall", "trend"),
)
LEVELS = STATISTICS.index("spread")
"""Those before this one tell of posture, and the rest of movement."""
_COMPARED = STATISTICS.index("rise_over_fall")
"""Those before this one are also compared between the sides."""

_FLOOR = 0.005
"""Amounts of movement count by their logarithm, down to about this."""


@kernel
def statistics(series: Series) -> Series:
    """From (frames, signals) to (statistics, signals). NaN for a signal with any NaN."""
    frames, count = series.shape
    mean = series.sum(axis=0) / np.float32(frames)
    highest, lowest = series[0].copy(), series[0].copy()
    sums = np.zeros((6, count), np.float32)
    squares, path, rise, fall, bends, late = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
    for t in range(frames):
        earlier, before, now = series[max(t - 2, 0)], series[max(t - 1, 0)], series[t]
        is_late, has_bend = np.float32(t >= frames // 2), np.float32(t >= 2)
        for i in range(count):
            offset, step = now[i] - mean[i], now[i] - before[i]
            highest[i], lowest[i] = max(highest[i], now[i]), min(lowest[i], now[i])
            rise[i], fall[i] = max(rise[i], step), max(fall[i], -step)
            squares[i] += offset * offset
            path[i] += abs(step)
            bends[i] += has_bend * abs(step - (before[i] - earlier[i]))
            late[i] += is_late * offset
    table = np.full((len(STATISTICS), count), np.nan, np.float32)
    for i in range(count):
        if np.isfinite(mean[i]):
            table[0, i], table[1, i], table[2, i] = mean[i], highest[i], lowest[i]
            table[3, i] = np.log(np.sqrt(squares[i] / frames) + _FLOOR)
            table[4, i] = np.log(path[i] / max(frames - 1, 1) + _FLOOR / 3)
            table[5, i] = np.log(max(rise[i], fall[i]) + _FLOOR)
            table[6, i] = np.log(bends[i] / max(frames - 2, 1) + _FLOOR / 3)
            table[7, i] = np.log((rise[i] + _FLOOR) / (fall[i] + _FLOOR))
            table[8, i] = np.arcsinh(late[i] / (frames - frames // 2) / (6 * _FLOOR))
    return table


@kernel
def pooled(table: Series, sided: int) -> Series:
    """Flatten (statistics, signals), whose last 2 x `sided` signals are left, then right.

    Each pair gives its mean, or the side that was seen, and then how much its sides differ.
    """
    kept = table.shape[1] - sided
    row = np.empty(len(table) * kept + _COMPARED * sided, np.float32)
    means, gaps = row[: len(table) * kept], row[len(table) * kept :]
    for kind in range(len(table)):
        for i in range(kept):
            left = right = table[kind, i]
            if i >= kept - sided:
                right = table[kind, i + sided]
                if kind < _COMPARED:
                    gaps[kind * sided + i - (kept - sided)] = abs(left - right)
            one_seen = right if np.isnan(left) else left
            means[kind * kept + i] = one_seen if np.isnan(left + right) else (left + right) / 2
    return row


def shifts(offsets: Series, sided: int) -> Series:
    """How the pooled row changes as each signal's level moves by its offset: (signals, features).

    A pair of signals moves together.
    """
    kept = len(offsets) - sided
    tables = np.zeros((kept, len(STATISTICS), len(offsets)), np.float32)
    for signal, table in enumerate(tables):
        columns = [signal, signal + sided] if signal >= kept - sided else [signal]
        table[:LEVELS, columns] = offsets[signal]
    return np.array([pooled(table, sided) for table in tables])
