"""A support vector machine with calibrated probabilities. libsvm trains it; NumPy runs it.

There is one machine for each pair of classes, as in libsvm and Weka.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from emotion_perception.errors import ModelError
from emotion_perception.models.learning.selection import (
    Indices,
    Scores,
    calibrate,
    choose,
    inner_folds,
    softmax,
)
from emotion_perception.models.method import Arrays, check_shapes
from emotion_perception.models.predictor import Probabilities
from emotion_perception.models.series import Series, squared_norms
from emotion_perception.settings import Settings, setting

S = TypeVar("S", bound="SvmSettings")

Gram = NDArray[np.float64]
"""A kernel's value for each pair of rows."""

MAX_ROWS = 2500
"""A Gram matrix grows with the square of its rows. More rows are dealt into parts of this size,
whose machines are averaged, so time and memory grow in line with the rows."""

_COSTS = (2.0, 8.0)
_WIDTHS = (0.15, 0.3)


@dataclass(frozen=True)
class SvmSettings(Settings):
    """The settings that a method inherits with its SVM."""

    kernel: str = setting("rbf", "The SVM's kernel", choices=("rbf", "linear", "polynomial"))
    degree: int = setting(2, "The polynomial kernel's degree", between=(1, 8))
    coef0: float = setting(1.0, "The polynomial kernel's constant term", between=(0, 1e3))
    c: float = setting(0.0, "The SVM's C; 0 chooses it by cross-validation", between=(0, 1e6))
    gamma: float = setting(0.0, "The kernel's gamma; 0 chooses it likewise", between=(0, 1e3))
    balanced: bool = setting(True, "Weight the classes so that all count the same")
    decision: str = setting(
        "least",
        "A class's score: its least margin over the others, its votes, or the sum of its margins",
        choices=("least", "votes", "sum"),
    )


def fit_svm(settings: S, rows: Series, classes: Indices, groups: Indices) -> tuple[S, Arrays]:
    """Learn from (rows, features). Returns the settings as chosen, and the arrays of an `Svm`."""
    chosen, support, arrays = fit_machines(
        settings, candidates(settings, rows), lambda part: gram_of(rows[part]), classes, groups
    )
    return chosen, {"support": rows[support], **arrays}


def candidates(settings: SvmSettings, rows: Series) -> dict[str, Sequence[float]]:
    """The values of gamma and C to try on (rows, features), the likeliest first."""
    unit = 1 / max(float(squared_norms(rows).mean()), 1e-3)
    widths = _WIDTHS if settings.kernel == "rbf" else (1.0,)
    return {
        "gamma": [settings.gamma] if settings.gamma else [width * unit for width in widths],
        "c": [settings.c] if settings.c else _COSTS,
    }


def gram_of(rows: Series) -> Callable[[SvmSettings], Gram]:
    """The Gram matrix of (rows, features), as a function of the kernel's settings."""
    products, squares = rows @ rows.T, squared_norms(rows)
    return lambda settings: _kernel(settings, products, squares, squares)


def fit_machines(
    settings: S,
    to_try: Mapping[str, Sequence[float]],
    gram_for: Callable[[Indices], Callable[[S], Gram]],
    classes: Indices,
    groups: Indices,
    deciding: int | None = None,
) -> tuple[S, Indices, Arrays]:
    """Tune and train with any kernel. `gram_for` is like `gram_of`, but takes the rows' numbers.

    Only the first `deciding` rows choose the settings, but all of them calibrate.
    Returns the settings as chosen, the support rows, and an `Svm`'s arrays but for `support`.
    """
    count, parts = classes.max() + 1, _parts(classes)
    weights, offsets = np.zeros((len(classes), count)), np.zeros((count, count))
    for part in parts:
        gram = gram_for(part)
        if part is parts[0]:
            first = int(np.searchsorted(part, deciding or len(classes)))
            settings, factor = _tune(settings, to_try, gram, classes[part], groups[part], first)
        machines = _solve(settings, gram(settings), classes[part])
        weights[part] += machines.weights / len(parts)
        offsets += machines.offsets / len(parts)
    support = np.flatnonzero(weights.any(axis=1))
    weights, classes = weights[support], classes[support]
    if settings.decision == "sum":
        summed = np.eye(count)[classes] * weights.sum(axis=1, keepdims=True) - weights
        return settings, support, {"weights": summed * factor, "offsets": offsets.sum(1) * factor}
    arrays = {"weights": weights, "offsets": offsets, "classes": classes}
    return settings, support, {**arrays, "factor": np.array([factor])}


class Svm:
    """A trained machine."""

    def __init__(self, settings: SvmSettings, arrays: Arrays, features: int) -> None:
        shapes: dict[str, tuple[int | str, ...]] = {"offsets": ("classes",)}
        if settings.decision != "sum":
            shapes = {"offsets": ("classes", "classes"), "classes": ("n",), "factor": (1,)}
        check_shapes(arrays, support=("n", features), weights=("n", "classes"), **shapes)
        if "classes" in shapes and not set(arrays["classes"]) <= set(range(len(arrays["offsets"]))):
            raise ModelError("a support vector has no label")
        self._settings, self._arrays = settings, arrays
        self._support = arrays["support"].astype(np.float32, copy=False)
        self._squares = squared_norms(self._support)

    def predict_proba(self, rows: Series, other_kernel: Gram | float = 1.0) -> Probabilities:
        """From (rows, features) to (rows, classes). `other_kernel` multiplies its own."""
        settings, arrays = self._settings, self._arrays
        gram = _kernel(settings, rows @ self._support.T, squared_norms(rows), self._squares)
        gram *= other_kernel
        if settings.decision == "sum":
            return softmax(gram @ arrays["weights"] + arrays["offsets"])
        machines = _Machines(arrays["weights"], arrays["offsets"], arrays["classes"])
        return softmax(arrays["factor"] * machines.scores(gram, settings.decision))


class _Machines(NamedTuple):
    weights: Scores
    """(rows, classes): each row's dual coefficient in the machine of its class against another."""
    offsets: Scores
    """(classes, classes): the intercept of each class against each other."""
    classes: Indices
    """(rows,)"""

    def scores(self, gram: Gram, decision: str) -> Scores:
        """From the kernel's values (queries, rows) to (queries, classes)."""
        count = len(self.offsets)
        members = self.classes == np.arange(count)[:, None]
        pulls = np.stack([gram[:, own] @ self.weights[own] for own in members], axis=1)
        margins = pulls - pulls.swapaxes(1, 2) + self.offsets
        if decision == "sum":
            return np.asarray(margins.sum(axis=2))
        least = margins.min(axis=2, where=~np.eye(count, dtype=bool), initial=np.inf)
        if decision == "least":
            return np.asarray(least)
        # The margin only breaks ties, and grades the probabilities.
        return np.asarray((margins > 0).sum(axis=2) + np.tanh(least) / 2)


def _parts(classes: Indices) -> list[Indices]:
    """Deal the rows into parts of about `MAX_ROWS` at most. Each has rows of every class."""
    count = -(-len(classes) // MAX_ROWS)
    members = [np.flatnonzero(classes == index) for index in range(classes.max() + 1)]
    return [
        np.sort(np.concatenate([own[part % len(own) :: count] for own in members]))
        for part in range(count)
    ]


def _tune(
    settings: S,
    to_try: Mapping[str, Sequence[float]],
    gram: Callable[[S], Gram],
    classes: Indices,
    groups: Indices,
    deciding: int,
) -> tuple[S, float]:
    """Choose one setting after another in inner folds. Also returns the softmax's factor."""
    folds, held_out = list(inner_folds(classes, groups)), {}
    settings = settings.updated({name: values[0] for name, values in to_try.items()})
    for name, values in to_try.items():
        trials = [settings.updated({name: value}) for value in values]
        for trial in (trial for trial in trials if trial not in held_out):
            matrix = gram(trial)
            held_out[trial] = np.full((len(classes), classes.max() + 1), np.nan)
            for train, test in folds:
                machines = _solve(trial, matrix[np.ix_(train, train)], classes[train])
                held_out[trial][test] = machines.scores(matrix[np.ix_(test, train)], trial.decision)
        scores = {trial: held_out[trial][:deciding] for trial in trials}
        settings, _ = choose(scores, classes[:deciding])
    return settings, calibrate(held_out[settings], classes)[0]


def _kernel(settings: SvmSettings, products: Series, left: Scores, right: Scores) -> Gram:
    """The kernel's values, from the dot `products` of two sets of rows and their squared norms."""
    if settings.kernel == "rbf":
        squares = np.maximum(left[:, None] + right - 2 * products, 0)
        return np.asarray(np.exp(-settings.gamma * squares))
    scaled = settings.gamma * products.astype(np.float64)
    if settings.kernel == "linear":
        return scaled
    return np.asarray((scaled + settings.coef0) ** settings.degree)


def _solve(settings: SvmSettings, gram: Gram, classes: Indices) -> _Machines:
    import sklearn
    from sklearn.svm import SVC

    class_weight = "balanced" if settings.balanced else None
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        svc = SVC(C=settings.c, kernel="precomputed", class_weight=class_weight).fit(gram, classes)
    count = classes.max() + 1
    weights, offsets = np.zeros((len(classes), count)), np.zeros((count, count))
    # libsvm lists a row's coefficients by rival, and skips the row's own class.
    places = np.arange(count - 1)[:, None]
    weights[svc.support_, places + (places >= classes[svc.support_])] = abs(svc.dual_coef_)
    # With two classes, scikit-learn turns libsvm's signs around.
    offsets[np.triu_indices(count, 1)] = -svc.intercept_ if count == 2 else svc.intercept_
    return _Machines(weights, offsets - offsets.T, classes)
