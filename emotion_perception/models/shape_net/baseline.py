"""One person's offset from the average shape, told apart from their expressions without labels.

A shape is taken to be the person's offset, plus the mean shape of some label, plus noise. Two
rules keep an expression from being mistaken for the offset. Shapes are clustered, and a cluster
counts once however long it is held. And the offset is trusted only as far as the clusters differ
in expression: of someone who has only ever smiled, nothing is known.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.models.learning.network import Rows
from emotion_perception.models.learning.selection import softmax
from emotion_perception.models.method import Arrays

_CLUSTERS = 32
_CLUSTER_RADIUS = 1.0
"""Shapes whose scores for the labels lie nearer than this, in log odds, share a cluster."""

_FULL_WEIGHT = 3.0
"""A cluster counts in full once it has been seen this often."""

OWN_SHARE = 0.8
"""How much of what the labels leave unexplained is put down to the person."""

FULL_CONTRAST = 0.15
"""Once the clusters tell this much about the label, in nats, the offset is removed in full.

A model may bring a value of its own.
"""

_MAX_STRENGTH = 3.0
"""How many times its label's mean shape an expression may be."""

_ROUNDS = 4


def fit_expressions(rows: Rows, classes: NDArray[np.int64], ignored: Rows | None = None) -> Arrays:
    """Each label's mean shape, and the linear discriminant that tells them apart.

    Moving a shape in the direction `ignored` changes none of its scores.
    """
    means = np.array([rows[classes == label].mean(axis=0) for label in range(classes.max() + 1)])
    within = np.cov((rows - means[classes]).T, bias=True) + 0.1 * np.eye(rows.shape[1])
    weights = np.linalg.solve(within, (means - means.mean(axis=0)).T)
    if ignored is not None:
        # The limit of adding ever more variance in that direction to `within`.
        along = np.linalg.solve(within, ignored)
        weights -= np.outer(along, ignored @ weights) / (along @ ignored)
    return {"expressions": means, "discriminant": weights.astype(np.float32)}


def rest_of(means: Rows, labels: tuple[str, ...]) -> Rows:
    """From each label's mean row to that of a face at rest: neutral's, or else their mean."""
    return np.asarray(means[labels.index("neutral")] if "neutral" in labels else means.mean(axis=0))


class RunningBaseline:
    """Remembers a fixed number of one person's clusters of shapes."""

    def __init__(
        self, expressions: Rows, discriminant: Rows, prior: Rows, full_contrast: Rows
    ) -> None:
        """Take the arrays of `fit_expressions`, each label's log prior, and a `FULL_CONTRAST`."""
        self._full_contrast = float(full_contrast)
        self._expressions, self._discriminant, self._prior = expressions, discriminant, prior
        self._clusters = np.zeros((_CLUSTERS, len(discriminant)), np.float32)
        self._counts = np.zeros(_CLUSTERS)
        self._last_seen = np.zeros(_CLUSTERS, np.int64)
        self._estimate = np.zeros(len(discriminant))
        self.offset: Rows = np.zeros(len(discriminant), np.float32)
        """What to take away from this person's shapes."""

    def update(self, rows: Rows) -> None:
        """Take the next shapes (moments, components), about a second apart."""
        for row in rows:
            self._remember(row)
        self._estimate_offset()

    def _remember(self, row: Rows) -> None:
        gaps = np.square((self._clusters - row) @ self._discriminant).sum(axis=1)
        gaps[self._counts == 0] = np.inf
        place = gaps.argmin()
        if gaps[place] > _CLUSTER_RADIUS**2:
            place = self._last_seen.argmin()
            self._counts[place] = 0
        self._counts[place] += 1
        self._clusters[place] += (row - self._clusters[place]) / self._counts[place]
        self._last_seen[place] = self._last_seen.max() + 1

    def _estimate_offset(self) -> None:
        """Expectation-maximisation: label the clusters given the offset, and the reverse."""
        weights = np.minimum(self._counts, _FULL_WEIGHT)
        weights /= weights.sum()
        centres = (self._expressions + self._expressions.mean(axis=0)) / 2
        scores = self._clusters @ self._discriminant
        typical = self._expressions @ self._discriminant
        biases = self._prior - np.diag(centres @ self._discriminant)
        mean = weights @ self._clusters
        for _ in range(_ROUNDS):
            own = scores - self._estimate @ self._discriminant
            labels = softmax(own + biases) + 1e-12
            # An expression that is stronger than usual is still an expression.
            expected = labels @ typical
            strength = (own * expected).sum(axis=1) / (np.square(expected).sum(axis=1) + 0.01)
            shown = (weights * strength.clip(1, _MAX_STRENGTH)) @ labels
            self._estimate = OWN_SHARE * (mean - shown @ self._expressions)
        contrast = weights @ (labels * np.log(labels / (weights @ labels))).sum(axis=1)
        self.offset = (min(contrast / self._full_contrast, 1) * self._estimate).astype(np.float32)
