"""Take a person's own centre off their rows, as far as they have shown a range of expressions.

The mean of someone who has only smiled is the smile, not the person. But their rows then vary
little, and nothing is taken off. A look that is held after others weakens, but keeps its side.
"""

from __future__ import annotations

import numpy as np

from emotion_perception.models.series import Series


class Centring:
    """One person's running mean and variance, against those of the training rows."""

    def __init__(self, usual_mean: Series, usual_variance: float) -> None:
        self._usual_mean, self._usual_variance = usual_mean, max(usual_variance, 1e-9)
        self._sums, self._squares, self._count = np.zeros(len(usual_mean)), 0.0, 0

    def centred(self, rows: Series, *, remember: bool) -> Series:
        """Centre (rows, features), counting them in. Without `remember`, only for this once."""
        offsets = (rows - self._usual_mean).astype(np.float64)
        sums, count = self._sums + offsets.sum(axis=0), self._count + len(rows)
        squares = self._squares + float(np.vdot(offsets, offsets))
        if remember:
            self._sums, self._squares, self._count = sums, squares, count
        mean = sums / count
        trust = min((squares / count - mean @ mean) / self._usual_variance, 1.0)
        return np.asarray(rows - trust * mean, np.float32)
