"""How good a set of predictions is."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix

from emotion_perception.models.learning.selection import Indices, balancing_weights
from emotion_perception.pipeline.fusion import Verdict
from emotion_perception.points.names import Modality

TARGET_PRECISION: dict[Modality, float] = {"body": 0.5, "face": 0.7}
"""How often a verdict above the threshold should be right."""

_BINS = 10
_RESAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Predictions:
    """Each row's predicted probabilities, and its true label."""

    labels: tuple[str, ...]
    truth: Indices
    probabilities: NDArray[np.float64]
    """(rows, labels). All 0 for a row with no result."""
    people: Sequence[str]
    """"" for a row that stands alone."""
    thresholds: NDArray[np.float64] | float = 0.0
    """(rows,) What each row's confidence must reach. Infinite for one that is never named."""
    verdicts: Sequence[Verdict | None] = ()
    """Each row's own, if they were collected."""

    @classmethod
    def collect(
        cls, truth: Sequence[str], verdicts: Sequence[Verdict | None], people: Sequence[str]
    ) -> Predictions:
        labels = sorted({*truth, *(label for found in verdicts if found for label in found.labels)})
        place = {label: index for index, label in enumerate(labels)}
        probabilities = np.zeros((len(truth), len(labels)))
        for row, verdict in zip(probabilities, verdicts, strict=True):
            if verdict:
                row[[place[label] for label in verdict.labels]] = verdict.probabilities
        thresholds = np.array([verdict.threshold if verdict else math.inf for verdict in verdicts])
        classes = np.array([place[label] for label in truth])
        return cls(tuple(labels), classes, probabilities, people, thresholds, verdicts)

    @property
    def chance(self) -> float:
        """The accuracy of a blind guess among the labels that the model chose from."""
        offered = {label for verdict in self.verdicts if verdict for label in verdict.labels}
        return 1 / len(offered or self.labels)

    @property
    def confidence(self) -> NDArray[np.float64]:
        return np.asarray(self.probabilities.max(axis=1))

    @property
    def guesses(self) -> Indices:
        """The most probable label, or one past the last for a row with no result."""
        return np.where(self.confidence > 0, self.probabilities.argmax(axis=1), len(self.labels))

    @property
    def right(self) -> NDArray[np.bool_]:
        return np.asarray(self.guesses == self.truth)

    def covered(self, min_confidence: float | None = None) -> NDArray[np.bool_]:
        """The rows that are not `unknown`, at their own thresholds or at `min_confidence`."""
        least = self.thresholds if min_confidence is None else min_confidence
        return np.isfinite(self.thresholds) & (self.confidence >= np.maximum(least, 1e-9))


def compute_metrics(
    predictions: Predictions, min_confidence: float | None = None
) -> dict[str, Any]:
    """Every figure that `evaluate` prints. Shares run from 0 to 1.

    Without a `min_confidence`, each row keeps its own threshold, and their median is reported.
    """
    labels, truth, right = predictions.labels, predictions.truth, predictions.right
    indices = np.arange(len(labels) + 1)
    confusion = confusion_matrix(truth, predictions.guesses, labels=indices)[:-1]
    covered = predictions.covered(min_confidence)
    if min_confidence is None:
        finite = np.extract(np.isfinite(predictions.thresholds), predictions.thresholds)
        min_confidence = float(np.median(finite)) if len(finite) else 1.0
    people = np.array(predictions.people)
    accuracy_interval, balanced_interval = _intervals(truth, right, people)
    calibration = _calibration(predictions)
    return {
        **_accuracies(truth, right),
        "accuracy_interval": accuracy_interval,
        "balanced_accuracy_interval": balanced_interval,
        "chance": predictions.chance,
        "people": len(set(predictions.people) - {""}),
        "no_result": int(confusion[:, -1].sum()),
        "calibration_error": sum(
            each["count"] * abs(each["accuracy"] - each["confidence"]) for each in calibration
        )
        / max(sum(each["count"] for each in calibration), 1),
        "min_confidence": min_confidence,
        "named": float(covered.mean()),
        "named_accuracy": float(right[covered].mean()) if covered.any() else None,
        "labels": list(labels),
        "confusion": confusion.tolist(),
        "per_class": {
            label: {
                "count": int(confusion[index].sum()),
                "recall": _share(confusion[index, index], confusion[index].sum()),
                "precision": _share(confusion[index, index], confusion[:, index].sum()),
            }
            for index, label in enumerate(labels)
        },
        "per_person": {
            str(person): _accuracies(truth[people == person], right[people == person])
            for person in np.unique(people)
            if person
        },
        "calibration": calibration,
    }


def lowest_threshold(label_count: int) -> float:
    """A `min_confidence` below this would name mere guesses."""
    return 1 / label_count + 0.15 * (1 - 1 / label_count)


def choose_threshold(predictions: Predictions, precision: float) -> float:
    """The lowest `min_confidence` at which held-out verdicts reach this precision.

    One standard error is the margin. A calibrated model needs no more than `precision` itself.
    """
    rows = np.flatnonzero(predictions.covered(0))
    order = rows[np.argsort(-predictions.confidence[rows])]
    counts = np.arange(1, len(order) + 1)
    shares = np.cumsum(predictions.right[order]) / counts
    enough = shares - np.sqrt(precision * (1 - precision) / counts) >= precision
    threshold = predictions.confidence[order][enough].min(initial=precision)
    return round(max(float(threshold), lowest_threshold(len(predictions.labels))), 3)


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of a share among independent rows."""
    pad = NormalDist().inv_cdf(0.975) ** 2 / count
    reach = math.sqrt(pad * max(share * (1 - share), 0) + pad**2 / 4)
    return max((share + pad / 2 - reach) / (1 + pad), 0), min(
        (share + pad / 2 + reach) / (1 + pad), 1
    )


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None


def _accuracies(truth: Indices, right: NDArray[np.bool_]) -> dict[str, Any]:
    balanced = min(float(right @ balancing_weights(truth)), 1.0)
    return {"accuracy": float(right.mean()), "balanced_accuracy": balanced, "count": len(truth)}


def _intervals(
    truth: Indices, right: NDArray[np.bool_], people: NDArray[np.str_]
) -> list[list[float]]:
    """95% intervals of accuracy and balanced accuracy: resample the people, then their rows."""
    random = np.random.default_rng(0)
    members = [np.flatnonzero(people == person) for person in np.unique(people)]
    figures = []
    for _ in range(_RESAMPLES):
        drawn = (members[index] for index in random.integers(len(members), size=len(members)))
        rows = np.concatenate([own[random.integers(len(own), size=len(own))] for own in drawn])
        figures.append((right[rows].mean(), right[rows] @ balancing_weights(truth[rows])))
    # Resampling sees no doubt in a few rows that are all right, so Wilson's interval is the least.
    shares = _accuracies(truth, right)
    least = [wilson_interval(shares[key], len(truth)) for key in ("accuracy", "balanced_accuracy")]
    ends = np.hstack([np.quantile(figures, (0.025, 0.975), axis=0).T, least])
    return [[float(row.min()), min(float(row.max()), 1.0)] for row in ends]


def _calibration(predictions: Predictions) -> list[dict[str, Any]]:
    """Confidence against accuracy, in bins of equal width, over the rows with a result."""
    confidence, right = predictions.confidence, predictions.right
    bins = np.ceil(confidence * _BINS).clip(max=_BINS)
    return [
        {
            "confidence": float(confidence[bins == index].mean()),
            "accuracy": float(right[bins == index].mean()),
            "count": int((bins == index).sum()),
        }
        for index in np.unique(bins[bins > 0])
    ]
