"""The features of `dtw_svm` as a scikit-learn transformer."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from emotion_perception.models.dtw_svm.features import AlignmentSettings, channels
from emotion_perception.models.dtw_svm.method import DtwSvm
from emotion_perception.models.learning.transformer import ClipTransformer
from emotion_perception.models.series import Series
from emotion_perception.points.frames import Points


class AlignedFeatures(ClipTransformer):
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
