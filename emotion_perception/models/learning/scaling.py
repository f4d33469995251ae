"""Bring features to one scale, whatever is constant or missing among them."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.features.series import Series
from emotion_perception.jit import kernel

_LIMIT = 5.0
"""A feature far outside what training saw must not drown out all the others."""


def fit_scaling(rows: Series, kind: str = "standard") -> Series:
    """From (rows, features) to (3, features): origin, factor, and what a missing value becomes.

    `standard` gives mean 0 and deviation 1; `range` gives 0 to 1, as Weka does. A feature that is
    constant, or never there, gets the factor 0.
    """
    counts, totals, squares = _sums(rows)
    with np.errstate(invalid="ignore"):  # for features that are never there
        mean = totals / counts
        origin, spread = mean, np.sqrt(abs(squares / counts - mean**2))
    if kind == "range":
        origin = np.fmin.reduce(rows)
        spread = np.fmax.reduce(rows) - origin
    factor = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 1e-5)
    return np.nan_to_num([origin, factor, (mean - origin) * factor]).astype(np.float32)


@kernel
def _sums(rows: Series) -> NDArray[np.float64]:
    """The count, sum and sum of squares of each column's finite values: (3, features)."""
    sums = np.zeros((3, rows.shape[1]))
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            value = np.float64(rows[row, column])
            if np.isfinite(value):
                sums[0, column] += 1
                sums[1, column] += value
                sums[2, column] += value * value
    return sums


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
