"""The two papers' features as scikit-learn transformers.

Each takes a sequence of clips, (frames, named points, 3) as `Dataset.arrays` gives them, and gives
one row per clip: standardised, and with no NaN.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from emotion_perception.errors import InputError
from emotion_perception.features.aligned import AlignmentSettings, channels
from emotion_perception.features.series import Series
from emotion_perception.features.sss import Sss, fit_sss
from emotion_perception.features.streams import Streams
from emotion_perception.models.dtw_svm import DtwSvm
from emotion_perception.models.learning.scaling import fit_scaling, scale
from emotion_perception.models.sss_knn import SssKnn
from emotion_perception.points.frames import Points
from emotion_perception.points.names import NAMED_POINTS, Modality


class _ClipFeatures(TransformerMixin, BaseEstimator):
    def fit(self, clips: Sequence[ArrayLike], y: Any = None) -> _ClipFeatures:
        """Learn what clips are compared with, and the features' scales. Labels are not used."""
        self.modality_ = _modality_of(clips)
        checked = [self._checked(clip) for clip in clips]
        self._learn(checked)
        self.scaling_ = fit_scaling(np.array([self._row(clip) for clip in checked]))
        return self

    def transform(self, clips: Sequence[ArrayLike]) -> Series:
        """Return (clips, features)."""
        check_is_fitted(self)
        return scale(np.array([self._row(self._checked(clip)) for clip in clips]), self.scaling_)

    def _checked(self, clip: ArrayLike) -> Points:
        points = np.array(clip, np.float32, order="C")
        if _modality_of([points]) != self.modality_:
            raise InputError(f"all clips must be of a {self.modality_}")
        return points

    def _learn(self, clips: Sequence[Points]) -> None:
        raise NotImplementedError

    def _row(self, clip: Points) -> Series:
        raise NotImplementedError


class AlignedFeatures(_ClipFeatures):
    """Kiforenko and Kraft's features, after DTW alignment. The parameters are `dtw_svm`'s."""

    def __init__(
        self,
        groups: Sequence[str] = DtwSvm.groups,
        frames: int = DtwSvm.frames,
        metric: str = DtwSvm.metric,
        band: int = DtwSvm.band,
        window_share: float = DtwSvm.window_share,
        steps: int = DtwSvm.steps,
        legs: bool = True,
    ) -> None:
        self.groups = groups
        self.frames = frames
        self.metric = metric
        self.band = band
        self.window_share = window_share
        self.steps = steps
        self.legs = legs

    def _learn(self, clips: Sequence[Points]) -> None:
        values = {f.name: getattr(self, f.name) for f in dataclasses.fields(AlignmentSettings)}
        self.method_ = DtwSvm(legs="yes" if self.legs else "no").updated(values)
        self.method_.check_groups(self.modality_)
        self.reference_ = self.method_.reference([self._channels(max(clips, key=len))[0]])

    def _row(self, clip: Points) -> Series:
        return self.method_.features(*self._channels(clip), self.reference_)

    def _channels(self, clip: Points) -> tuple[Series, Series]:
        return channels(clip, self.modality_, self.method_.points_used(self.modality_))


class SssFeatures(_ClipFeatures):
    """Chanthaphan et al.'s features, averaged over each clip. The parameters are `sss_knn`'s."""

    def __init__(self, points: Sequence[str] = (), templates: int = SssKnn.templates) -> None:
        self.points = points
        self.templates = templates

    def per_frame(self, clip: ArrayLike) -> Series:
        """One clip's features as they would come live: (frames, features), unscaled."""
        check_is_fitted(self)
        return self.sss_.features(self.sss_.start(), self._checked(clip))

    def _learn(self, clips: Sequence[Points]) -> None:
        method = SssKnn().updated(self.get_params())
        streams = Streams(self.modality_, method.points_used(self.modality_))
        self.sss_ = Sss(streams, *fit_sss(streams, clips, method.templates))

    def _row(self, clip: Points) -> Series:
        return np.asarray(
            np.ma.masked_invalid(self.per_frame(clip)).mean(axis=0).filled(np.nan), np.float32
        )


def _modality_of(clips: Sequence[ArrayLike]) -> Modality:
    shape = np.shape(clips[0]) if len(clips) else ()
    for modality, names in NAMED_POINTS.items():
        if shape[1:] == (len(names), 3) and shape[0]:
            return modality
    raise InputError(
        f"a clip must be (frames, named points, 3), as from Dataset.arrays, not {shape}"
    )
