"""Cross-validation inside the training data: to choose settings, and to calibrate probabilities."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from emotion_perception.models.predictor import Probabilities

K = TypeVar("K")
Indices = NDArray[np.int64]
Scores = NDArray[np.float64]

_INNER_FOLDS = 6
_UNCALIBRATED = 1.0
_NEGLIGIBLE_LOSS = 0.005


def softmax(scores: Scores) -> Probabilities:
    """Along the last axis."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def balancing_weights(classes: Indices) -> NDArray[np.float64]:
    """A weight for each row, so that all classes count the same. They sum to 1."""
    weights = 1 / np.bincount(classes)[classes]
    return np.asarray(weights / weights.sum())


def deal_folds(classes: Indices, groups: Indices, count: int) -> Indices:
    """Give each row a fold. Groups stay whole, and are dealt out class by class, like cards.

    scikit-learn's stratified folds refuse a study with fewer clips of each label than folds.
    """
    _, first_rows, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(0).permutation(len(first_rows))
    order = np.lexsort((shuffled, classes[first_rows]))
    return np.asarray((order.argsort() % count)[group_of_row])


def inner_fold_numbers(classes: Indices, groups: Indices) -> Indices:
    """The inner fold in which each row is held out."""
    return deal_folds(classes, groups, _INNER_FOLDS)


def inner_folds(classes: Indices, groups: Indices) -> Iterator[tuple[Indices, Indices]]:
    """Yield training and test rows. A fold that takes a whole class with it is passed over."""
    folds = inner_fold_numbers(classes, groups)
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if len(np.unique(classes[train])) == classes.max() + 1:
            yield train, test


def calibrate(scores: Scores, classes: Indices) -> tuple[float, float]:
    """Find the factor that makes `softmax(factor * scores)` calibrated on held-out rows.

    Rows of NaN were never held out. Returns the factor and its class-balanced log loss.
    """
    from scipy.optimize import minimize_scalar

    held_out = ~np.isnan(scores[:, 0])
    if not held_out.any():
        return _UNCALIBRATED, np.inf
    scores, classes = scores[held_out], classes[held_out]
    # As in Platt's scaling, a few rows with no mistake among them do not prove certainty.
    count = scores.shape[1]
    targets = (np.eye(count)[classes] * len(scores) + 1) / (len(scores) + count)
    targets *= balancing_weights(classes)[:, None]
    unit = 1 / max(float(scores.std(axis=1).mean()), 1e-12)

    # With each row's best score at 0, nothing overflows. Classes run down, which sums faster.
    gaps = np.ascontiguousarray((scores - scores.max(axis=1, keepdims=True)).T) * unit
    weights, fit = targets.sum(axis=1), float(np.vdot(targets.T, gaps))

    def loss(log_factor: float) -> float:
        factor = np.exp(log_factor)
        return float(weights @ np.log(np.exp(factor * gaps).sum(axis=0)) - factor * fit)

    best = minimize_scalar(loss, bounds=(-4, 4), method="bounded", options={"xatol": 1e-3})
    return float(unit * np.exp(best.x)), float(best.fun)


def choose(held_out_scores: Mapping[K, Scores], classes: Indices) -> tuple[K, float]:
    """Return the first candidate whose calibrated loss is about the least, and its factor."""
    results = {key: calibrate(scores, classes) for key, scores in held_out_scores.items()}
    least = min(loss for _, loss in results.values())
    best = next(key for key, (_, loss) in results.items() if loss <= least + _NEGLIGIBLE_LOSS)
    return best, results[best][0]
