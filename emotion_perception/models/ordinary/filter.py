"""Flatten a body model's probabilities where a movement is ordinary, or unlike its training data.

A model that has only seen emotions finds one in every wave and step. The filter is a logistic
regression that tells the labelled movements from ordinary ones. It reads the clip itself, so it
serves every method.
"""

from __future__ import annotations

from typing import Generic

import numpy as np

from emotion_perception.errors import ModelError
from emotion_perception.models.learning.scaling import scale
from emotion_perception.models.method import Arrays, check_shapes
from emotion_perception.models.predictor import Adaptation, Predictor, Probabilities
from emotion_perception.models.series import Series
from emotion_perception.models.stats_ridge.description import describe, feature_offsets, ood_scores
from emotion_perception.points.body_frame import is_flat
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import RATE_HZ, Points
from emotion_perception.points.gaps import fill_gaps
from emotion_perception.points.names import JOINT, both

_UNREAD = [JOINT[name] for name in ("nose", *both("hand"))]
"""Trackers differ on these so much that they would give the tracker away."""
_SMOOTHING_S = 0.1
"""So would their noise."""
_FOREARMS = np.array([JOINT[name] for name in both("elbow", "wrist")]).reshape(2, 2)

RAMP = 0.5
"""Trust is full this far above the threshold, in log odds."""
_OOD_RAMP = 0.5
"""Trust is gone this far past the limit of the out-of-distribution score, as a share of it."""
_LEAST_TRUST = 1e-3
"""Enough to keep the order of the labels, and too little to name one or to count in a fusion."""


def _forearms_seen(clip: Points) -> float:
    """How many forearms the average frame shows."""
    return float(np.isfinite(clip[:, _FOREARMS, 0]).all(axis=2).sum() / max(len(clip), 1))


def filter_features(clip: Points) -> Series | None:
    """What the filter reads of (frames, points, 3). None without depth, or without a forearm."""
    if is_flat(clip) or not _forearms_seen(clip):
        return None
    from scipy.ndimage import gaussian_filter1d

    clip = gaussian_filter1d(fill_gaps(clip), _SMOOTHING_S * RATE_HZ, axis=0, mode="nearest")
    clip[:, _UNREAD] = np.nan
    described = describe(clip, "body")
    return described[0] if described else None


class FilteredPredictor(Predictor[Adaptation], Generic[Adaptation]):
    """Another predictor of bodies, whose probabilities count as far as the filter trusts them."""

    def __init__(self, inner: Predictor[Adaptation], arrays: Arrays) -> None:
        count = feature_offsets("body").shape[1]
        check_shapes(arrays, scaling=(3, count), weights=(count + 1,), ood_limit=(1,))
        if arrays["ood_limit"][0] <= 0:
            raise ModelError("its filter's array 'ood_limit' must be positive")
        self._inner, self._arrays = inner, arrays
        self.context_frames, self.window_frames = inner.context_frames, inner.window_frames

    def trust(self, clip: Points) -> float:
        """1 for a movement like the labelled ones, and 0 for one that is ordinary or novel."""
        # Seen from behind, a hand shows now and then, and the gaps that we fill look like gestures.
        if _forearms_seen(clip) < 1 or (features := filter_features(clip)) is None:
            return 0.0
        row, weights = scale(features, self._arrays["scaling"]), self._arrays["weights"]
        expressive = (row @ weights[:-1] + weights[-1]) / RAMP
        familiar = 1 - (ood_scores(features, row) / self._arrays["ood_limit"][0] - 1) / _OOD_RAMP
        return float(np.clip(min(expressive, familiar), 0, 1))

    def new_adaptation(self) -> Adaptation | None:
        return self._inner.new_adaptation()

    def fit_baseline(self, clip: Clip) -> Adaptation | None:
        return self._inner.fit_baseline(clip)

    def predict_proba(
        self, clip: Clip, adaptation: Adaptation | None = None, *, learn: bool = True
    ) -> Probabilities | None:
        trust = self.trust(clip.positions)
        found = self._inner.predict_proba(clip, adaptation, learn=learn and trust > 0)
        if found is None:
            return None
        trust = max(trust, _LEAST_TRUST)
        return trust * found + (1 - trust) / len(found)
