"""An exact nearest-neighbour search that reads few rows in full."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.features.series import Series
from emotion_perception.jit import finite_kernel
from emotion_perception.models.learning.selection import Indices

_SKETCH_AXES = 32
_SAMPLE_ROWS = 2000


def principal_axes(rows: Series) -> Series:
    """Orthonormal axes (features, up to 32) along which the rows vary most, near enough."""
    sample = rows[:: max(1, len(rows) // _SAMPLE_ROWS)]
    shape = (rows.shape[1], min(_SKETCH_AXES, rows.shape[1]))
    axes = np.random.default_rng(0).normal(size=shape)
    for _ in range(3):
        axes = np.linalg.qr((sample.T @ (sample @ axes.astype(np.float32))).astype(float))[0]
    return axes.astype(np.float32)


class Index:
    """Finds each class's nearest rows, exactly, but reads few of them in full.

    A row's sketch is its place along a few orthonormal `axes`, and its distance from their span.
    Sketches are never further apart than their rows, so most rows are ruled out by theirs.
    """

    def __init__(self, rows: Series, classes: Indices, axes: Series) -> None:
        self._order = np.argsort(classes, kind="stable")
        self._rows = np.ascontiguousarray(rows[self._order], np.float32)
        self._stops = np.cumsum([0, *np.bincount(classes)])
        self._axes = np.ascontiguousarray(axes.T, np.float32)
        self._sketches = np.ascontiguousarray(_sketch(self._rows, self._axes).T)

    def nearest(self, queries: Series, k: int) -> tuple[Series, Indices]:
        """Return distances and row numbers, each (queries, classes, k), nearest first."""
        sketches = _sketch(queries, self._axes)
        squares, found = _search(queries, sketches, self._rows, self._sketches, self._stops, k)
        return np.where(found < 0, np.inf, np.sqrt(squares)), self._order[found]


@finite_kernel
def _sketch(rows: Series, axes: Series) -> Series:
    sketches = np.empty((len(rows), len(axes) + 1), np.float32)
    rest, origin = np.empty(rows.shape[1], np.float32), np.zeros(rows.shape[1], np.float32)
    for index in range(len(rows)):
        rest[:] = rows[index]
        for a in range(len(axes)):
            axis, along = axes[a], np.float32(0)
            for feature in range(len(rest)):
                along += rest[feature] * axis[feature]
            for feature in range(len(rest)):
                rest[feature] -= along * axis[feature]
            sketches[index, a] = along
        sketches[index, -1] = np.sqrt(_squared_distance(rest, origin))
    return sketches


@finite_kernel
def _search(
    queries: Series,
    query_sketches: Series,
    rows: Series,
    sketches: Series,
    stops: NDArray[np.int64],
    k: int,
) -> tuple[Series, Indices]:
    squares = np.full((len(queries), len(stops) - 1, k), 1e30, np.float32)
    found = np.full(squares.shape, -1)
    bounds = np.empty(len(rows), np.float32)
    for q in range(len(queries)):
        bounds[:] = 0
        for a in range(len(sketches)):
            along, column = query_sketches[q, a], sketches[a]
            for row in range(len(rows)):
                bounds[row] += (along - column[row]) * (along - column[row])
        for c in range(len(stops) - 1):
            best, where = squares[q, c], found[q, c]
            # The row with the nearest sketch goes first, since it rules out the most.
            first = stops[c] + np.argmin(bounds[stops[c] : stops[c + 1]])
            _keep(best, where, _squared_distance(queries[q], rows[first]), first)
            for row in range(stops[c], stops[c + 1]):
                if bounds[row] < best[k - 1] and row != first:
                    _keep(best, where, _squared_distance(queries[q], rows[row]), row)
    return squares, found


@finite_kernel
def _squared_distance(a: Series, b: Series) -> np.float32:
    total = np.float32(0)
    for feature in range(len(a)):
        total += (a[feature] - b[feature]) * (a[feature] - b[feature])
    return total


@finite_kernel
def _keep(best: Series, where: Indices, square: np.float32, row: int) -> None:
    """Insert into a sorted list of the nearest, if it belongs there."""
    place = len(best)
    while place > 0 and square < best[place - 1]:
        place -= 1
        if place + 1 < len(best):
            best[place + 1], where[place + 1] = best[place], where[place]
    if place < len(best):
        best[place], where[place] = square, row
