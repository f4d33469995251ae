"""Class-balanced ridge regression on labels, with the held-out scores of each penalty."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from emotion_perception.models.learning.selection import (
    Indices,
    Scores,
    balancing_weights,
    inner_fold_numbers,
    inner_folds,
)
from emotion_perception.models.series import Series


class Ridge:
    """Weighted rows (rows, features) with their classes, and the groups that folds keep whole.

    Adding any row of `nuisances` (any number, features) to a row should matter little.
    """

    def __init__(
        self, rows: Series, classes: Indices, groups: Indices, emphasis: Scores, nuisances: Series
    ) -> None:
        self._rows, self._classes, self._groups = rows, classes, groups
        self._nuisance = nuisances.T @ nuisances
        # Each fold's and class's products are summed once, and then serve every training set.
        self._cells = inner_fold_numbers(classes, groups) * (classes.max() + 1) + classes
        weighted = np.column_stack([rows, np.ones(len(rows), np.float32)])
        weighted *= np.sqrt(emphasis, dtype=np.float32)[:, None]
        parts = (weighted[self._cells == cell] for cell in range(self._cells.max() + 1))
        self._products = np.array([part.T @ part for part in parts])

    def weights(self, penalty: float) -> Scores:
        """Learn from all rows: (features + 1, classes), with the intercepts last."""
        return self._solve(np.arange(len(self._rows)), [penalty])[0]

    def held_out(self, penalties: Sequence[float]) -> dict[float, Scores]:
        """Each row's scores from a model that never saw its group. NaN if there is none."""
        shape = (len(self._rows), self._classes.max() + 1)
        scores = {penalty: np.full(shape, np.nan) for penalty in penalties}
        for train, test in inner_folds(self._classes, self._groups):
            rows = self._rows[test]
            for penalty, weights in zip(penalties, self._solve(train, penalties), strict=True):
                scores[penalty][test] = rows @ weights[:-1] + weights[-1]
        return scores

    def _solve(self, train: Indices, penalties: Sequence[float]) -> list[Scores]:
        from scipy.linalg import cho_factor, cho_solve

        count = self._classes.max() + 1
        shares = np.zeros(len(self._products), np.float32)
        shares[self._cells[train]] = balancing_weights(self._classes[train])
        shares /= shares @ self._products[:, -1, -1]
        products = np.tensordot(shares, self._products, 1)
        centre, sums = products[-1, :-1], shares[:, None] * self._products[:, -1]
        targets = np.eye(count, dtype=np.float32)[np.arange(len(shares)) % count] - 1 / count
        moments = (sums[:, :-1] - sums[:, -1:] * centre).T @ targets
        covariance = products[:-1, :-1] - np.outer(centre, centre) + self._nuisance
        identity = np.eye(len(centre), dtype=np.float32)
        factors = (cho_factor(covariance + p * identity, check_finite=False) for p in penalties)
        slopes = (cho_solve(factor, moments, check_finite=False) for factor in factors)
        return [np.vstack([slope, -centre @ slope]) for slope in slopes]
