"""The recent level and spread of each stream, which we add to the paper's features.

A match's cost says how far a stream is from a template, but not on which side. A stranger's
streams lie elsewhere than the templates, so it is the signed level that carries over to them.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from emotion_perception.jit import kernel
from emotion_perception.models.series import Series
from emotion_perception.points.frames import RATE_HZ
from emotion_perception.points.names import mirrored

_MEMORY_S = 0.5
_SHARE = 1 / (_MEMORY_S * RATE_HZ)
_STILL = 1e-8
"""Added to each variance, so that rounding errors do not pass for a spread."""


class Levels:
    """Follows streams, each averaged with its mirror image.

    That cancels most of what a turned head does to 2D points, and much of a face's own asymmetry.
    """

    def __init__(self, pairs: Sequence[tuple[str, ...]]) -> None:
        places = {frozenset(pair): index for index, pair in enumerate(pairs)}
        twins = (places.get(frozenset(map(mirrored, pair)), i) for pair, i in places.items())
        self._twins = np.array([(i, twin) for i, twin in enumerate(twins) if i <= twin])
        self.size = 2 * len(self._twins)

    def start(self) -> Series:
        """The state of someone who has not been seen yet."""
        return np.zeros((3, len(self._twins)), np.float32)

    def follow(self, state: Series, values: Series) -> Series:
        """Advance `state` by `values` (frames, streams). Returns (frames, levels and spreads)."""
        means = np.ascontiguousarray(values[:, self._twins].mean(axis=2))
        return _follow(state, means).reshape(len(values), -1)


@kernel
def _follow(state: Series, values: Series) -> Series:
    """Exponential means and variances. A spread is the root of the deviation, for its long tail."""
    found = np.full((len(values), 2, values.shape[1]), np.nan, np.float32)
    counts, means, variances = state[0], state[1], state[2]
    for t in range(len(values)):
        for i in range(values.shape[1]):
            if np.isfinite(values[t, i]):
                counts[i] += 1
                share, offset = max(1 / counts[i], _SHARE), values[t, i] - means[i]
                means[i] += share * offset
                variances[i] = (1 - share) * (variances[i] + share * offset**2)
                found[t, 0, i], found[t, 1, i] = means[i], np.sqrt(np.sqrt(variances[i] + _STILL))
    return found
