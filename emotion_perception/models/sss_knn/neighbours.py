"""k nearest neighbours, with calibrated probabilities."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from emotion_perception.errors import ModelError
from emotion_perception.models.learning.selection import (
    Indices,
    Scores,
    choose,
    inner_folds,
    softmax,
)
from emotion_perception.models.method import Arrays, check_shapes
from emotion_perception.models.predictor import Probabilities
from emotion_perception.models.series import Series, squared_norms
from emotion_perception.settings import Settings, setting

_KS = (1, 3, 10, 30)
_LEAST_SHRINKAGE = 1e-4
"""Constant features make the scatter singular."""
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class NeighbourSettings(Settings):
    """The settings that a method inherits with its k-NN."""

    k: int = setting(0, "Neighbours; 0 chooses them by cross-validation", between=(0, 100))
    distance: str = setting(
        "learned",
        "Measured along the directions that part the classes best, or plainly over all features",
        choices=("learned", "plain"),
    )
    shrinkage: float = setting(
        0.03, "How far the learned distance leans to the plain one", between=(0, 1e3)
    )
    scoring: str = setting(
        "distance",
        "A class scores by the mean distance to its own k nearest, or the k nearest of all vote",
        choices=("distance", "votes"),
    )


S = TypeVar("S", bound=NeighbourSettings)


def fit_neighbours(
    settings: S, rows: Series, classes: Indices, groups: Indices, penalties: ArrayLike = 0
) -> tuple[S, Arrays]:
    """Store (rows, features). Returns the settings as chosen, and the arrays of a `Neighbours`.

    `penalties` (features,) add to the shrinkage of features that deserve less trust.
    """
    ks = (settings.k,) if settings.k else _KS
    held_out = {k: np.full((len(rows), classes.max() + 1), np.nan) for k in ks}
    for train, test in inner_folds(classes, groups):
        test = test[:: max(1, len(rows) // _SAMPLE_ROWS)]
        stored = _store(settings, rows[train], classes[train], penalties)
        inner = Neighbours(settings, stored, rows.shape[1])
        distances = inner.distances(inner.project(rows[test]), max(ks))
        for k in ks:
            held_out[k][test] = _scores(distances[..., :k], settings.scoring)
    k, factor = choose(held_out, classes)
    arrays = _store(settings, rows, classes, penalties)
    return replace(settings, k=k), arrays | {"factor": np.array([factor])}


def _store(
    settings: NeighbourSettings, rows: Series, classes: Indices, penalties: ArrayLike
) -> Arrays:
    arrays: Arrays = {"rows": rows, "classes": classes, "factor": np.ones(1)}
    if settings.distance == "learned":
        ridge = np.full(rows.shape[1], max(settings.shrinkage, _LEAST_SHRINKAGE))
        arrays["view"] = _discriminants(rows, classes, ridge + np.asarray(penalties))
        arrays["rows"] = rows @ arrays["view"]
    return arrays


class Neighbours:
    """A trained classifier."""

    def __init__(self, settings: NeighbourSettings, arrays: Arrays, features: int) -> None:
        learned = settings.distance == "learned"
        width = "width" if learned else features
        shapes = {"view": (features, width)} if learned else {}
        check_shapes(arrays, rows=("n", width), classes=("n",), factor=(1,), **shapes)
        classes = arrays["classes"].astype(np.int64)
        if not np.array_equal(present := np.unique(classes), np.arange(len(present))):
            raise ModelError("one of its labels has no stored frames")
        self._view = arrays["view"].astype(np.float32) if learned else None
        # Distances come from dot products, which lose digits far from the origin.
        self._origin = arrays["rows"].mean(axis=0, dtype=np.float32)
        rows = arrays["rows"].astype(np.float32) - self._origin
        self._rows = [rows[classes == index] for index in present]
        self._squares = [squared_norms(rows) for rows in self._rows]
        self._k, self._factor = max(settings.k, 1), float(arrays["factor"][0])
        self._scoring = settings.scoring

    def predict_proba(self, rows: Series) -> Probabilities:
        """From (rows, features) to (rows, classes)."""
        return self.predict_projected(self.project(rows))

    def project(self, rows: Series) -> Series:
        """The rows in the space in which distances are measured."""
        return rows if self._view is None else rows @ self._view

    def predict_projected(self, queries: Series) -> Probabilities:
        return softmax(self._factor * _scores(self.distances(queries, self._k), self._scoring))

    def distances(self, queries: Series, k: int) -> Scores:
        """To each class's k nearest rows: (queries, classes, k), rising. inf where it has fewer."""
        queries = queries - self._origin
        squares = np.full((len(queries), len(self._rows), k), np.inf)
        for index, (rows, norms) in enumerate(zip(self._rows, self._squares, strict=True)):
            partial, count = norms - 2 * (queries @ rows.T), min(k, len(rows))
            squares[:, index, :count] = np.sort(np.partition(partial, count - 1)[:, :count])
        return np.asarray(np.sqrt((squares + squared_norms(queries)[:, None, None]).clip(min=0)))


def _discriminants(rows: Series, classes: Indices, ridge: Scores) -> Series:
    """Fisher's directions (features, classes - 1), with a `ridge` (features,) on the scatter.

    Along them, what differs between people and moments of one class counts the least.
    """
    means = np.array([rows[classes == index].mean(axis=0) for index in range(classes.max() + 1)])
    residuals, contrasts = rows - means[classes], (means[1:] - means[0]).T
    directions = np.linalg.solve(residuals.T @ residuals / len(rows) + np.diag(ridge), contrasts)
    spreads, turns = np.linalg.eigh(contrasts.T @ directions)
    return np.asarray(directions @ turns / np.sqrt(spreads.clip(min=1e-9)), np.float32)


def _scores(distances: Scores, scoring: str) -> Scores:
    """From (rows, classes, k), with inf where a class has fewer rows, to (rows, classes)."""
    found, k = np.isfinite(distances), distances.shape[2]
    if scoring == "votes":
        nearest = distances.reshape(len(distances), -1).argsort(axis=1, kind="stable")[:, :k] // k
        # Between equal votes, the nearest neighbour among them decides.
        votes = np.ones(k) + 0.5 ** np.arange(k) / 100
        return np.asarray(votes @ np.eye(distances.shape[1])[nearest])
    means = distances.sum(axis=2, where=found, dtype=np.float64) / found.sum(axis=2)
    # In proportion to the nearest, so that a row far from every class gets no more confidence.
    return np.asarray(-means / (means.mean(axis=1, keepdims=True) + 1e-12))
