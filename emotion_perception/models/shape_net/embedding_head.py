"""A linear classifier on the camera tracker's embedding, stacked with a network on the shape."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.features.embedding import EMBEDDING_FEATURES, EMBEDDING_SIZE
from emotion_perception.models.learning.network import Rows, logits_of
from emotion_perception.models.learning.selection import Indices, Scores, inner_folds, softmax
from emotion_perception.models.method import Arrays, Examples, check_shapes
from emotion_perception.models.shape_net.baseline import rest_of
from emotion_perception.points.clip import Clip

_ROWS_PER_CLIP = 16
_MIN_VISIBILITY = 0.5
_REGULARISATION = 0.1
"""scikit-learn's `C`, with each clip weighing 1."""

_USUAL_WEIGHTS = np.array([1.0, 0.3, 0.0])
"""Of the embedding, the shape and the labels' frequency. Few clips move the weights little."""


class EmbeddingHead:
    """Reads the features of an embedding together with a `ShapeHead`'s logits."""

    def __init__(self, arrays: Arrays, label_count: int) -> None:
        layer = (EMBEDDING_FEATURES + 1, label_count)
        check_shapes(arrays, layer=layer, shape_weight=(1,), rest=(EMBEDDING_FEATURES,))
        self._layers = [arrays["layer"].astype(np.float32)]
        self._shape_weight = float(arrays["shape_weight"][0])
        self.rest = arrays["rest"].astype(np.float32)
        """The features of the average person at rest."""

    def logits(self, features: Rows, shape_logits: Rows) -> Rows:
        """From (rows, features) and (rows, labels) to (rows, labels)."""
        return logits_of(self._layers, features) + self._shape_weight * shape_logits


def has_embedding(clip: Clip) -> NDArray[np.bool_]:
    """Which frames carry the camera tracker's embedding."""
    if clip.embeddings is None or clip.embeddings.shape[1] != EMBEDDING_SIZE:
        return np.zeros(len(clip), np.bool_)
    return np.asarray(np.isfinite(clip.embeddings[:, 0]))


def visible_features(clip: Clip) -> Rows:
    """(frames, features), of the frames that show the face well."""
    if clip.embeddings is None or not has_embedding(clip).any():
        return np.empty((0, EMBEDDING_FEATURES), np.float32)
    return clip.embeddings[clip.embeddings[:, 0] >= _MIN_VISIBILITY, 1:]


def fit_embedding_head(examples: Examples, shape_logits: Scores, balance: float) -> Arrays | None:
    """Learn a user's labels. None unless most clips of each label have embeddings.

    `shape_logits` (clips, labels) are held-out ones, or NaN.
    """
    features = [visible_features(clip) for clip in examples.clips]
    clips = np.flatnonzero([len(each) for each in features])
    classes, totals = examples.classes[clips], np.bincount(examples.classes)
    if (2 * np.bincount(classes, minlength=len(totals)) <= totals).any():
        return None
    steps = np.arange(_ROWS_PER_CLIP if any(len(each) > 1 for each in features) else 1)
    rows = np.array([features[c][len(features[c]) * steps // len(steps)] for c in clips])
    held_out = np.full_like(shape_logits, np.nan)
    for train, test in inner_folds(classes, examples.groups[clips]):
        layer = _fit_layer(rows[train], classes[train])
        held_out[clips[test]] = logits_of([layer], rows[test, len(steps) // 2])
    means = np.array([rows[classes == label].mean(axis=(0, 1)) for label in range(len(totals))])
    weighted = stack(_fit_layer(rows, classes), held_out, shape_logits, examples.classes, balance)
    return weighted | {"rest": rest_of(means, examples.labels)}


def stack(
    layer: Rows, logits: Rows | Scores, shape: Rows | Scores, classes: Indices, balance: float
) -> Arrays:
    """Weigh a layer and a shape head by their held-out logits (rows, labels), NaN where none.

    The two err alike, so their weights are fitted together. That also calibrates their sum.
    """
    from scipy.optimize import minimize

    counts, known = np.bincount(classes), np.isfinite(logits[:, 0] + shape[:, 0])
    prior = np.log(counts / counts.max())
    scores = np.stack([logits, shape, np.broadcast_to(prior, shape.shape)], axis=2)[known]
    emphasis = counts[classes] ** -float(balance)
    emphasis = (emphasis / emphasis.mean())[known]
    # As in Platt's scaling, a few rows with no mistake among them do not prove certainty.
    targets = (np.eye(len(counts))[classes[known]] * len(scores) + 1) / (len(scores) + len(counts))

    def loss(weights: Scores) -> float:
        surprise = -(targets * np.log(softmax(scores @ weights) + 1e-300)).sum(axis=1)
        return float(emphasis @ surprise + np.square(weights - _USUAL_WEIGHTS).sum())

    own, shapes, priors = minimize(loss, _USUAL_WEIGHTS, bounds=[(0, 9), (0, 9), (-9, 9)]).x
    layer = own * layer
    layer[-1] += priors * prior
    return {"layer": layer.astype(np.float32), "shape_weight": np.array([shapes], np.float32)}


def _fit_layer(rows: Rows, classes: Indices) -> Rows:
    """From (clips, frames, features) to a dense layer to which all labels are equally likely."""
    from sklearn.linear_model import LogisticRegression

    frames = rows.shape[1]
    flat = rows.reshape(-1, EMBEDDING_FEATURES).astype(np.float64)
    mean, spread = flat.mean(axis=0), flat.std(axis=0) + 1e-6
    regression = LogisticRegression(C=_REGULARISATION / frames, class_weight="balanced")
    regression.fit((flat - mean) / spread, classes.repeat(frames))
    weights = regression.coef_.T / spread[:, np.newaxis]
    layer = np.vstack([weights, regression.intercept_ - mean @ weights])
    # For two labels, scikit-learn gives only the second one's log odds.
    return np.asarray(layer if layer.shape[1] > 1 else layer * [-0.5, 0.5], np.float32)
