"""Turn scores into probabilities that say how often a label is right about strangers.

One temperature is not enough for that. An extreme score more often means an unusual person than a
clear emotion, so scores saturate. A short window proves less than a whole clip. And a verdict for
a rare label is wrong more often than one for a common label. None of this changes which label
comes first: that is chosen as if all were equally common.
"""

from __future__ import annotations

import numpy as np

from emotion_perception.models.learning.selection import Indices, Scores, calibrate, softmax
from emotion_perception.models.method import Arrays
from emotion_perception.models.predictor import Probabilities

_CEILING = 1 / 3
"""The variance that a row of log odds saturates at, before the last factor."""
_LENGTH_POWER = 0.75
_FREQUENCY_POWER = 2.0
"""Times the share of held-out mistakes: where none are made, a rare label is as good as any."""
_FOCUS = 4.0
"""How sharply the leading label's frequency takes over. Softly, so that nothing jumps at a tie."""


def fit_confidence(scores: Scores, lengths: Scores, classes: Indices) -> Arrays:
    """Learn from held-out scores (rows, labels), which are NaN for rows never held out."""
    unit, _ = calibrate(scores, classes)
    factor, _ = calibrate(_saturated(unit * scores, lengths[:, None]), classes)
    counts = np.bincount(classes)
    mistakes = np.mean((scores.argmax(axis=1) != classes) & ~np.isnan(scores[:, 0]))
    frequencies = _FREQUENCY_POWER * mistakes * np.log(counts / counts.mean())
    return {"sharpness": np.array([unit, factor]), "frequencies": frequencies}


def probabilities(
    scores: Scores, length: float, trust: float, sharpness: Scores, frequencies: Scores
) -> Probabilities:
    """From scores (labels,). `length` and `trust` run up to 1, which is a usual clip's."""
    unit, factor = sharpness
    odds = factor * _saturated(unit * scores, length)
    return softmax(odds * trust * np.exp(softmax(_FOCUS * odds) @ frequencies))


def _saturated(odds: Scores, length: Scores | float) -> Scores:
    variance = odds.var(axis=-1, keepdims=True)
    return np.asarray(odds * length**_LENGTH_POWER / np.sqrt(1 + variance / _CEILING))
