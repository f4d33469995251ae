"""k nearest neighbours, with graded probabilities even at k = 1.

A class's score is minus the mean distance to its own k nearest rows. At k = 1 the most probable
class is therefore that of the nearest row.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import ModelError
from emotion_perception.features.dtw import Series
from emotion_perception.jit import finite_kernel
from emotion_perception.models.method import Arrays, Probabilities, check_shapes
from emotion_perception.models.selection import Indices, Scores, choose, inner_folds, softmax

_KS = (1, 3, 10, 30)
_SKETCH_AXES = 32
_SAMPLE_ROWS = 2000


def fit_neighbours(k: int, rows: Series, classes: Indices, groups: Indices) -> tuple[int, Arrays]:
    """Store (rows, features). A `k` of 0 is chosen here. Returns k and a `Neighbours`' arrays."""
    sample = rows[:: max(1, len(rows) // _SAMPLE_ROWS)]
    axes = np.linalg.eigh(np.cov(sample.T))[1][:, ::-1][:, :_SKETCH_AXES].astype(np.float32)
    ks = (k,) if k else _KS
    held_out = {k: np.full((len(rows), classes.max() + 1), np.nan) for k in ks}
    for train, test in inner_folds(classes, groups):
        test = test[:: max(1, len(rows) // _SAMPLE_ROWS)]
        distances = Index(rows[train], classes[train], axes).nearest(rows[test], max(ks))[0]
        for k in ks:
            held_out[k][test] = _scores(distances[..., :k])
    k, factor = choose(held_out, classes)
    return k, {"rows": rows, "classes": classes, "axes": axes, "factor": np.array([factor])}


class Neighbours:
    """A trained classifier."""

    def __init__(self, k: int, arrays: Arrays, features: int) -> None:
        check_shapes(
            arrays, rows=("n", features), classes=("n",), axes=(features, "a"), factor=(1,)
        )
        classes = arrays["classes"].astype(np.int64)
        if not np.array_equal(present := np.unique(classes), np.arange(len(present))):
            raise ModelError("one of its labels has no stored frames")
        self._index = Index(arrays["rows"], classes, arrays["axes"])
        self._k, self._factor = max(k, 1), float(arrays["factor"][0])

    def __call__(self, rows: Series) -> Probabilities:
        """From (rows, features) to (rows, classes)."""
        return softmax(self._factor * _scores(self._index.nearest(rows, self._k)[0]))


def _scores(distances: Series) -> Scores:
    """From (rows, classes, k), with inf where a class has fewer rows, to (rows, classes)."""
    found = np.isfinite(distances)
    means = distances.sum(axis=2, where=found, dtype=np.float64) / found.sum(axis=2)
    # In proportion to the nearest, so that a row far from every class is not judged more surely.
    return np.asarray(-means / (means.mean(axis=1, keepdims=True) + 1e-12))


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
