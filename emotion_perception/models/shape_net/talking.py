"""Keep speech from passing for emotion: a talker's open mouth is no evidence of one."""

from __future__ import annotations

import numpy as np

from emotion_perception.features.speech import lip_gaps
from emotion_perception.models.learning.network import Rows
from emotion_perception.models.method import Arrays, check_shapes
from emotion_perception.points.frames import Points


class MouthEvidence:
    """What the gap between the lips adds to each label's logit, in faces that do not speak."""

    def __init__(self, arrays: Arrays, label_count: int) -> None:
        check_shapes(arrays, gaps=("knots",), logits=("knots", label_count))
        self._gaps, self._logits = arrays["gaps"], arrays["logits"]

    def logits(self, frames: Points) -> Rows:
        """From (frames, named points, 3) to (frames, labels). 0 where the inner lips are unseen."""
        gaps = lip_gaps(frames)
        columns = [np.interp(gaps, self._gaps, column) for column in self._logits.T]
        return np.nan_to_num(np.array(columns, np.float32).T)
