"""Bring features to one scale, whatever is constant or missing among them."""

from __future__ import annotations

import warnings

import numpy as np

from emotion_perception.features.dtw import Series
from emotion_perception.jit import kernel

_LIMIT = 5.0
"""A feature far outside what training saw must not drown out all the others."""


def fit_scaling(rows: Series, kind: str = "standard") -> Series:
    """From (rows, features) to (3, features): origin, factor, and what a missing value becomes.

    `standard` gives mean 0 and deviation 1; `range` gives 0 to 1, as Weka does. A feature that is
    constant, or never there, gets the factor 0.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # for features that are never there
        mean = np.nanmean(rows, axis=0, dtype=np.float64)
        if kind == "range":
            origin = np.nanmin(rows, axis=0)
            spread = np.nanmax(rows, axis=0) - origin
        else:
            origin, spread = mean, np.nanstd(rows, axis=0, dtype=np.float64)
    factor = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 1e-5)
    return np.nan_to_num([origin, factor, (mean - origin) * factor]).astype(np.float32)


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
