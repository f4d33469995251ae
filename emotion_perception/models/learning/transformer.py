"""The base of the scikit-learn transformers that give a method's features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from emotion_perception.errors import InputError
from emotion_perception.models.learning.scaling import fit_scaling, scale
from emotion_perception.models.series import Series
from emotion_perception.points.frames import Points
from emotion_perception.points.names import NAMED_POINTS, Modality


class ClipTransformer(TransformerMixin, BaseEstimator):
    """From clips (frames, named points, 3) to one row for each: standardised, and with no NaN."""

    def fit(self, clips: Sequence[ArrayLike], y: Any = None) -> ClipTransformer:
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


def _modality_of(clips: Sequence[ArrayLike]) -> Modality:
    shape = np.shape(clips[0]) if len(clips) else ()
    for modality, names in NAMED_POINTS.items():
        if shape[1:] == (len(names), 3) and shape[0]:
            return modality
    raise InputError(
        f"a clip must be (frames, named points, 3), as from Dataset.arrays, not {shape}"
    )
