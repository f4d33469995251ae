"""The features of `sss_knn` as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from emotion_perception.models.learning.transformer import ClipTransformer
from emotion_perception.models.series import Series
from emotion_perception.models.sss_knn.features import Sss, fit_sss
from emotion_perception.models.sss_knn.method import SssKnn
from emotion_perception.models.sss_knn.streams import Streams
from emotion_perception.points.frames import Points


class SssFeatures(ClipTransformer):
    """Chanthaphan et al.'s features, averaged over each clip. The parameters are `sss_knn`'s."""

    def __init__(
        self,
        points: Sequence[str] = (),
        templates: int = SssKnn.templates,
        matching: str = SssKnn.matching,
        costs: str = SssKnn.costs,
        levels: bool = False,
    ) -> None:
        self.points = points
        self.templates = templates
        self.matching = matching
        self.costs = costs
        self.levels = levels

    def per_frame(self, clip: ArrayLike) -> Series:
        """One clip's features: (frames, features), unscaled."""
        check_is_fitted(self)
        points = self._checked(clip)
        return self.sss_.of_clip(points, np.arange(len(points)))

    def _learn(self, clips: Sequence[Points]) -> None:
        method = SssKnn().updated(self.get_params())
        streams = Streams(self.modality_, method.points_used(self.modality_))
        self.sss_ = Sss(method, streams, *fit_sss(streams, clips, method.templates))

    def _row(self, clip: Points) -> Series:
        return np.asarray(
            np.ma.masked_invalid(self.per_frame(clip)).mean(axis=0).filled(np.nan), np.float32
        )
