"""A support vector machine with calibrated probabilities. libsvm trains it; NumPy runs it."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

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
    products, squares = rows @ rows.T, squared_norms(rows)
    unit = 1 / max(float(squares.mean()), 1e-9)
    widths = _WIDTHS if settings.kernel == "rbf" else (1.0,)
    folds = list(inner_folds(classes, groups))
    held_out = {}
    for gamma in (settings.gamma,) if settings.gamma else (width * unit for width in widths):
        trial = dataclasses.replace(settings, gamma=min(gamma, 1e3))
        gram = _similarity(trial, products, squares, squares)
        for c in (settings.c,) if settings.c else _COSTS:
            scores = np.full((len(rows), classes.max() + 1), np.nan)
            for train, test in folds:
                support, weights, offsets = _solve(gram[np.ix_(train, train)], classes[train], c)
                scores[test] = gram[np.ix_(test, train[support])] @ weights + offsets
            held_out[dataclasses.replace(trial, c=c)] = scores
    chosen, factor = choose(held_out, classes)
    gram = _similarity(chosen, products, squares, squares)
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
        self._support = arrays["support"].astype(np.float32, copy=False)
        self._squares = squared_norms(self._support)
        self._weights, self._offsets = arrays["weights"], arrays["offsets"]

    def predict_proba(self, rows: Series) -> Probabilities:
        """From (rows, features) to (rows, classes)."""
        products = rows @ self._support.T
        gram = _similarity(self._settings, products, squared_norms(rows), self._squares)
        return softmax(gram @ self._weights + self._offsets)


def _similarity(settings: SvmSettings, products: Series, left: Scores, right: Scores) -> Scores:
    """The kernel's values, from the dot `products` of two sets of rows and their squared norms."""
    if settings.kernel == "rbf":
        squares = np.maximum(left[:, None] + right - 2 * products, 0)
        return np.asarray(np.exp(-settings.gamma * squares))
    scaled = settings.gamma * products.astype(np.float64)
    return scaled if settings.kernel == "linear" else np.asarray((scaled + 1) ** settings.degree)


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
