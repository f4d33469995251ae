"""A support vector machine with calibrated probabilities. libsvm trains it; NumPy runs it."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from emotion_perception.features.series import Series
from emotion_perception.jit import finite_kernel
from emotion_perception.models.learning.selection import Indices, Scores, choose, inner_folds
from emotion_perception.models.method import Arrays, check_shapes
from emotion_perception.models.predictor import Probabilities
from emotion_perception.settings import Settings, setting

S = TypeVar("S", bound="SvmSettings")

_COSTS = (2.0, 0.5, 8.0)
_WIDTHS = (0.6, 0.15, 1.2)


@dataclass(frozen=True)
class SvmSettings(Settings):
    """The settings that a method inherits with its SVM."""

    kernel: str = setting("rbf", "The SVM's kernel", choices=("rbf", "linear", "polynomial"))
    degree: int = setting(2, "The polynomial kernel's degree", between=(1, 8))
    c: float = setting(0.0, "The SVM's C; 0 chooses it by cross-validation", between=(0, 1e6))
    gamma: float = setting(0.0, "The kernel's gamma; 0 chooses it likewise", between=(0, 1e3))


def fit_svm(settings: S, rows: Series, classes: Indices, groups: Indices) -> tuple[S, Arrays]:
    """Learn from (rows, features). Returns the settings as chosen, and the arrays of an `Svm`."""
    products, squares = rows @ rows.T, _squares(rows)
    unit = 1 / max(float(squares.mean()), 1e-9)
    widths = _WIDTHS if settings.kernel == "rbf" else (1.0,)
    folds = list(inner_folds(classes, groups))
    held_out = {}
    for gamma in (settings.gamma,) if settings.gamma else (width * unit for width in widths):
        trial = dataclasses.replace(settings, gamma=min(gamma, 1e3))
        gram = _similarity(trial, products, rows, squares)
        for c in (settings.c,) if settings.c else _COSTS:
            scores = np.full((len(rows), classes.max() + 1), np.nan)
            for train, test in folds:
                support, weights, offsets = _solve(gram[np.ix_(train, train)], classes[train], c)
                scores[test] = gram[np.ix_(test, train[support])] @ weights + offsets
            held_out[dataclasses.replace(trial, c=c)] = scores
    chosen, factor = choose(held_out, classes)
    gram = _similarity(chosen, products, rows, squares)
    support, weights, offsets = _solve(gram, classes, chosen.c)
    learned: Arrays = {
        "support": rows[support],
        "weights": weights * factor,
        "offsets": offsets * factor,
    }
    return chosen, learned


class Svm:
    """A trained machine."""

    def __init__(self, settings: SvmSettings, arrays: Arrays, features: int) -> None:
        check_shapes(
            arrays, support=("n", features), weights=("n", "classes"), offsets=("classes",)
        )
        self._settings = settings
        support = arrays["support"].astype(np.float32, copy=False)
        # Features that training never saw, such as a sitting person's legs, add nothing.
        self._seen = np.flatnonzero(support.any(axis=0))
        self._support = support if len(self._seen) == features else support.take(self._seen, 1)
        self._squares = _squares(self._support)
        self._weights = np.ascontiguousarray(arrays["weights"].T, np.float64)
        self._offsets = arrays["offsets"].astype(np.float64)

    def __call__(self, rows: Series) -> Probabilities:
        """From (rows, features) to (rows, classes)."""
        products = np.dot(rows.take(self._seen, 1), self._support.T)
        gram = _similarity(self._settings, products, rows, self._squares)
        return _probabilities(gram, self._weights, self._offsets)


def _squares(rows: Series) -> NDArray[np.float64]:
    return np.asarray(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))


@finite_kernel
def _probabilities(
    gram: NDArray[np.float64], weights: NDArray[np.float64], offsets: Scores
) -> Probabilities:
    """The softmax of the scores, from (rows, support) and (classes, support) to (rows, classes).

    For one row, NumPy would spend several times as long on its calls alone.
    """
    found = np.empty((len(gram), len(offsets)))
    for row in range(len(gram)):
        best, total = -1e300, 0.0
        for label in range(len(offsets)):
            score = offsets[label]
            for k in range(gram.shape[1]):
                score += gram[row, k] * weights[label, k]
            found[row, label], best = score, max(best, score)
        for label in range(len(offsets)):
            found[row, label] = math.exp(found[row, label] - best)
            total += found[row, label]
        for label in range(len(offsets)):
            found[row, label] /= total
    return found


def _similarity(
    settings: SvmSettings, products: Series, rows: Series, column_squares: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The kernel's values, from the `products` of (rows, features) with others: (rows, others)."""
    if settings.kernel == "rbf":
        exponents = _exponents(products, rows, column_squares, float(settings.gamma))
        return np.asarray(np.exp(exponents, exponents))
    scaled = settings.gamma * products.astype(np.float64)
    return scaled if settings.kernel == "linear" else np.asarray((scaled + 1) ** settings.degree)


@finite_kernel
def _exponents(
    products: Series, rows: Series, column_squares: NDArray[np.float64], gamma: float
) -> NDArray[np.float64]:
    """The squared distances times -gamma, in the shape of `products`."""
    exponents = np.empty(products.shape)
    for i in range(len(rows)):
        square = 0.0
        for feature in range(rows.shape[1]):
            square += np.float64(rows[i, feature]) * rows[i, feature]
        for j in range(len(column_squares)):
            exponents[i, j] = -gamma * max(square + column_squares[j] - 2 * products[i, j], 0.0)
    return exponents


def _solve(
    gram: NDArray[np.float64], classes: Indices, c: float
) -> tuple[Indices, NDArray[np.float64], NDArray[np.float64]]:
    """Train one machine per pair of classes, and sum each class's margins over its rivals.

    Returns the support rows, their weights (support, classes) and the offsets (classes,).
    """
    import sklearn
    from sklearn.svm import SVC

    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        machine = SVC(C=c, kernel="precomputed", class_weight="balanced").fit(gram, classes)
    count = classes.max() + 1
    # With two classes, scikit-learn turns libsvm's signs around.
    sign = -1 if count == 2 else 1
    owners = classes[machine.support_]
    weights, offsets = np.zeros((len(owners), count)), np.zeros(count)
    for (a, b), offset in zip(combinations(range(count), 2), machine.intercept_, strict=True):
        pair = np.select([owners == a, owners == b], machine.dual_coef_[[b - 1, a]])
        for side, direction in ((a, sign), (b, -sign)):
            weights[:, side] += direction * pair
            offsets[side] += direction * offset
    return machine.support_, weights, offsets
