"""Bring features to one scale, whatever is constant or missing among them."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.features.dtw import Series
from emotion_perception.jit import kernel

_LIMIT = 5.0
"""A feature far outside what training saw must not drown out all the others."""


def fit_scaling(rows: Series, kind: str = "standard") -> Series:
    """From (rows, features) to (3, features): origin, factor, and what a missing value becomes.

    `standard` gives mean 0 and deviation 1; `range` gives 0 to 1, as Weka does. A feature that is
    constant, or never there, gets the factor 0.
    """
    mean, deviation, least, most = _moments(rows)
    origin, spread = (least, most - least) if kind == "range" else (mean, deviation)
    factor = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 1e-5)
    return np.nan_to_num([origin, factor, (mean - origin) * factor]).astype(np.float32)


@kernel
def _moments(rows: Series) -> NDArray[np.float64]:
    """Each column's mean, deviation, least and most, over its finite values. NaN without any."""
    sums = np.zeros((3, rows.shape[1]))
    counts, totals, squares = sums[0], sums[1], sums[2]
    least, most = np.full(len(counts), np.inf), np.full(len(counts), -np.inf)
    for row in rows:
        for column in range(len(row)):
            if np.isfinite(value := np.float64(row[column])):
                counts[column] += 1
                totals[column] += value
                squares[column] += value * value
                least[column], most[column] = min(least[column], value), max(most[column], value)
    mean = totals / counts
    unseen = mean * 0
    return np.stack(
        (mean, np.sqrt(np.abs(squares / counts - mean**2)), least + unseen, most + unseen)
    )


@kernel
def scale(rows: Series, scaling: Series) -> Series:
    """Apply a fitted scaling to (rows, features). The result is finite."""
    scaled = np.empty(rows.shape, np.float32)
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            value = (rows[row, column] - scaling[0, column]) * scaling[1, column]
            known = np.isfinite(value)
            scaled[row, column] = min(max(value, -_LIMIT), _LIMIT) if known else scaling[2, column]
    return scaled
