"""k nearest neighbours, with graded probabilities even at k = 1.

A class's score is minus the mean distance to its own k nearest rows. At k = 1 the most probable
class is therefore that of the nearest row.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TypeVar

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.features.dtw import Series
from emotion_perception.models.index import Index, principal_axes
from emotion_perception.models.method import Arrays, Probabilities, check_shapes
from emotion_perception.models.selection import Indices, Scores, choose, inner_folds, softmax
from emotion_perception.settings import Settings, setting

_KS = (1, 3, 10, 30)
_SHRINKAGES = {"plain": (0.0,), "learned": (3.0, 0.3, 30.0), "auto": (0.0, 3.0, 0.3, 30.0)}
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class NeighbourSettings(Settings):
    """The settings that a method inherits with its k-NN."""

    k: int = setting(0, "Neighbours; 0 chooses them by cross-validation", between=(0, 100))
    distance: str = setting(
        "auto",
        "Plain, or along the learned directions that part the classes; auto cross-validates both",
        choices=tuple(_SHRINKAGES),
    )


S = TypeVar("S", bound=NeighbourSettings)


def fit_neighbours(
    settings: S, rows: Series, classes: Indices, groups: Indices
) -> tuple[S, Arrays]:
    """Store (rows, features). Returns the settings as chosen, and the arrays of a `Neighbours`."""
    ks, shrinkages = (settings.k,) if settings.k else _KS, _SHRINKAGES[settings.distance]
    held_out = {
        trial: np.full((len(rows), classes.max() + 1), np.nan) for trial in product(shrinkages, ks)
    }
    for train, test in inner_folds(classes, groups):
        test = test[:: max(1, len(rows) // _SAMPLE_ROWS)]
        views = _views(rows[train], classes[train], shrinkages)
        for shrinkage, view in zip(shrinkages, views, strict=True):
            seen = rows if view is None else rows @ view
            index = Index(seen[train], classes[train], principal_axes(seen[train]))
            distances = index.nearest(seen[test], max(ks))[0]
            for k in ks:
                held_out[shrinkage, k][test] = _scores(distances[..., :k])
    (shrinkage, k), factor = choose(held_out, classes)
    arrays: Arrays = {"rows": rows, "classes": classes, "factor": np.array([factor])}
    if (view := _views(rows, classes, (shrinkage,))[0]) is not None:
        arrays |= {"rows": rows @ view, "view": view}
    arrays["axes"] = principal_axes(arrays["rows"])
    return replace(settings, k=k, distance="learned" if shrinkage else "plain"), arrays


class Neighbours:
    """A trained classifier."""

    def __init__(self, settings: NeighbourSettings, arrays: Arrays, features: int) -> None:
        learned = settings.distance == "learned"
        width = "width" if learned else features
        shapes = {"view": (features, width)} if learned else {}
        check_shapes(
            arrays, rows=("n", width), classes=("n",), axes=(width, "a"), factor=(1,), **shapes
        )
        classes = arrays["classes"].astype(np.int64)
        if not np.array_equal(present := np.unique(classes), np.arange(len(present))):
            raise ModelError("one of its labels has no stored frames")
        self._view = arrays["view"].astype(np.float32) if learned else None
        self._index = Index(arrays["rows"], classes, arrays["axes"])
        self._k, self._factor = max(settings.k, 1), float(arrays["factor"][0])

    def __call__(self, rows: Series) -> Probabilities:
        """From (rows, features) to (rows, classes)."""
        seen = rows if self._view is None else rows @ self._view
        return softmax(self._factor * _scores(self._index.nearest(seen, self._k)[0]))


def _views(rows: Series, classes: Indices, shrinkages: Sequence[float]) -> list[Series | None]:
    """Fisher's discriminants (features, classes - 1) for each shrinkage, or None for 0.

    Along them, what differs between people and moments of one class counts the least.
    """
    if not any(shrinkages):
        return [None]
    means = np.array([rows[classes == index].mean(axis=0) for index in range(classes.max() + 1)])
    residuals = rows - means[classes]
    scatter = (residuals.T @ residuals).astype(np.float64) / len(rows)
    contrasts = (means[1:] - means[0]).T.astype(np.float64)

    def view(shrinkage: float) -> Series:
        directions = np.linalg.solve(scatter + shrinkage * np.eye(len(scatter)), contrasts)
        spreads, turns = np.linalg.eigh(contrasts.T @ directions)
        return np.asarray(directions @ turns / np.sqrt(spreads.clip(min=1e-9)), np.float32)

    return [view(shrinkage) if shrinkage else None for shrinkage in shrinkages]


def _scores(distances: Series) -> Scores:
    """From (rows, classes, k), with inf where a class has fewer rows, to (rows, classes)."""
    found = np.isfinite(distances)
    means = distances.sum(axis=2, where=found, dtype=np.float64) / found.sum(axis=2)
    # In proportion to the nearest, so that a row far from every class is not judged more surely.
    return np.asarray(-means / (means.mean(axis=1, keepdims=True) + 1e-12))
