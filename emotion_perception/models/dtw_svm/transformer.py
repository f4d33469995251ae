"""The features of `dtw_svm` as a scikit-learn transformer."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np

from emotion_perception.models.dtw_svm.features import (
    TRAJECTORY,
    AlignmentSettings,
    Channels,
    channels,
)
from emotion_perception.models.dtw_svm.method import DtwSvm
from emotion_perception.models.dtw_svm.trajectories import (
    Trajectories,
    principal_axes,
    to_trajectories,
)
from emotion_perception.models.learning.transformer import ClipTransformer
from emotion_perception.models.series import Series
from emotion_perception.points.frames import Points

_MAX_COMPARED = 128


class AlignedFeatures(ClipTransformer):
    """Kiforenko and Kraft's features, after DTW alignment. The parameters are `dtw_svm`'s.

    The trajectory group also gives the DTW distances to an even choice of the training clips.
    """

    def __init__(
        self,
        groups: Sequence[str] = DtwSvm.groups,
        frames: int = DtwSvm.frames,
        metric: str = DtwSvm.metric,
        band: int = DtwSvm.band,
        window_share: float = DtwSvm.window_share,
        steps: int = DtwSvm.steps,
        legs: bool = True,
        raw_alignment: str = DtwSvm.raw_alignment,
        openness: str = DtwSvm.openness,
        rate: str = DtwSvm.rate,
    ) -> None:
        self.groups = groups
        self.frames = frames
        self.metric = metric
        self.band = band
        self.window_share = window_share
        self.steps = steps
        self.legs = legs
        self.raw_alignment = raw_alignment
        self.openness = openness
        self.rate = rate

    def _learn(self, clips: Sequence[Points]) -> None:
        values = {f.name: getattr(self, f.name) for f in dataclasses.fields(AlignmentSettings)}
        self.method_ = DtwSvm(legs="yes" if self.legs else "no").updated(values)
        self.method_.check_groups(self.modality_)
        self.reference_ = self.method_.reference([self._channels(max(clips, key=len))[0]])
        if TRAJECTORY in self.method_.groups:
            chosen = [self._channels(clip) for clip in clips[:: -(-len(clips) // _MAX_COMPARED)]]
            self.axes_ = principal_axes(chosen)
            self.trajectories_ = Trajectories(to_trajectories(chosen, self.axes_))

    def _row(self, clip: Points) -> Series:
        described = self._channels(clip)
        row = self.method_.features(*described, self.reference_)
        if TRAJECTORY not in self.method_.groups:
            return row
        return np.append(
            row, self.trajectories_.distances(to_trajectories([described], self.axes_))
        )

    def _channels(self, clip: Points) -> Channels:
        return channels(clip, self.modality_, self.method_.points_used(self.modality_))
