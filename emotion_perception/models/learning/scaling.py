"""Bring features to one scale, whatever is constant or missing among them."""

from __future__ import annotations

import numpy as np

from emotion_perception.models.series import Series

_LIMIT = 5.0
"""A feature far outside what training saw must not drown out all the others."""


def fit_scaling(rows: Series, kind: str = "standard") -> Series:
    """From (rows, features) to (3, features): origin, factor, and what a missing value becomes.

    `standard` gives mean 0 and deviation 1; `range` gives 0 to 1, as Weka does. With both, a
    feature that is constant, or never there, gets the factor 0. `none` only fills in gaps.
    """
    from sklearn.preprocessing import StandardScaler

    with np.errstate(invalid="ignore"):  # for features that are never there
        scaler = StandardScaler().fit(rows)
    origin, spread = scaler.mean_, np.sqrt(scaler.var_)
    if kind == "range":
        origin = np.fmin.reduce(rows)
        spread = np.fmax.reduce(rows) - origin
    elif kind == "none":
        origin, spread = np.zeros(len(origin)), np.ones(len(origin))
    factor = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 1e-5)
    return np.nan_to_num([origin, factor, (scaler.mean_ - origin) * factor]).astype(np.float32)


def scale(rows: Series, scaling: Series, *, clip: bool = True) -> Series:
    """Apply a fitted scaling to (rows, features). The result is finite."""
    origin, factor, missing = scaling
    scaled = (rows - origin) * factor
    if clip:
        scaled = scaled.clip(-_LIMIT, _LIMIT)
    return np.where(np.isnan(scaled), missing, scaled).astype(np.float32, copy=False)
