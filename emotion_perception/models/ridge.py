"""Class-balanced ridge regression on labels, with the held-out scores of each penalty."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from emotion_perception.features.dtw import Series
from emotion_perception.models.selection import Indices, Scores, balancing_weights, inner_folds


class Ridge:
    """Weighted rows (rows, features) with their classes.

    Adding any row of `nuisances` (any number, features) to a row should matter little.
    """

    def __init__(self, rows: Series, classes: Indices, emphasis: Scores, nuisances: Series) -> None:
        self._rows, self._classes, self._emphasis = rows, classes, emphasis
        self._nuisance = nuisances.T @ nuisances

    def weights(self, penalty: float) -> Scores:
        """Learn from all rows: (features + 1, classes), with the intercepts last."""
        return self._solve(np.arange(len(self._rows)), [penalty])[0]

    def held_out(self, groups: Indices, penalties: Sequence[float]) -> dict[float, Scores]:
        """Each row's scores from a model that never saw its group. NaN if there is none."""
        shape = (len(self._rows), self._classes.max() + 1)
        scores = {penalty: np.full(shape, np.nan) for penalty in penalties}
        for train, test in inner_folds(self._classes, groups):
            for penalty, weights in zip(penalties, self._solve(train, penalties), strict=True):
                scores[penalty][test] = self._rows[test] @ weights[:-1] + weights[-1]
        return scores

    def _solve(self, train: Indices, penalties: Sequence[float]) -> list[Scores]:
        from scipy.linalg import cho_factor, cho_solve

        rows, classes = self._rows[train], self._classes[train]
        shares = balancing_weights(classes) * self._emphasis[train]
        shares = (shares / shares.sum()).astype(np.float32)
        centre, roots = shares @ rows, np.sqrt(shares)[:, None]
        rows -= centre
        rows *= roots
        count = classes.max() + 1
        moments = rows.T @ ((np.eye(count, dtype=np.float32)[classes] - 1 / count) * roots)
        covariance, identity = rows.T @ rows + self._nuisance, np.eye(len(centre), dtype=np.float32)
        factors = (cho_factor(covariance + p * identity, check_finite=False) for p in penalties)
        slopes = (cho_solve(factor, moments, check_finite=False) for factor in factors)
        return [np.vstack([slope, -centre @ slope]) for slope in slopes]
