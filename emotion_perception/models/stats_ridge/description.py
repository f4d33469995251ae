"""A clip as one row of features, and how far that row lies from the training data."""

from __future__ import annotations

import numpy as np

from emotion_perception.models.learning.selection import Scores
from emotion_perception.models.series import Series
from emotion_perception.models.stats_ridge.signals import (
    SIDED_COUNT,
    leg_swing,
    signals,
    tracker_offsets,
)
from emotion_perception.models.stats_ridge.statistics import pooled, shifts, statistics
from emotion_perception.points.frames import Points
from emotion_perception.points.names import Modality

_LEAST_SEEN = 0.2
"""A clip needs this share of the features: about a trunk and a head, or an arm."""


def describe(clip: Points, modality: Modality) -> tuple[Series, float] | None:
    """A clip's features and its legs' swing, or None if too little of the person is in it."""
    if not len(clip):
        return None
    features = pooled(statistics(signals(clip, modality)), SIDED_COUNT[modality])
    if np.count_nonzero(np.isfinite(features)) < _LEAST_SEEN * len(features):
        return None
    return features, leg_swing(clip) if modality == "body" else 0.0


def feature_offsets(modality: Modality) -> Series:
    """How the features differ between trackers that see the same pose: (signals, features)."""
    return shifts(tracker_offsets(modality), SIDED_COUNT[modality])


def ood_scores(features: Series, scaled: Series) -> Scores:
    """Each row's out-of-distribution score: the mean square of the scaled features that it has."""
    return np.asarray(np.mean(scaled**2, axis=-1, where=np.isfinite(features), dtype=np.float64))
