"""Streaming subsequence DTW (SPRING, Sakurai et al. 2007) against a template dictionary."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from emotion_perception.jit import finite_kernel
from emotion_perception.models.series import Series
from emotion_perception.models.sss_knn.templates import advance

_LANES = 256
"""Templates that advance side by side. Over many frames, a block stays in the processor's cache."""


class Spring:
    """A dictionary laid out for matching. One serves any number of people."""

    def __init__(self, templates: Series, lengths: NDArray[np.int64]) -> None:
        """Take templates (streams, groups, frames) and their lengths (streams, groups)."""
        streams, groups, frames = templates.shape
        self.size = streams * groups
        # The last block is filled up with repeats, whose results are not read.
        lanes = np.resize(np.arange(self.size), (-(-self.size // _LANES), _LANES))
        self._streams = lanes // groups
        self._lengths = lengths.ravel()[lanes]
        self._templates = np.ascontiguousarray(templates.reshape(-1, frames)[lanes].swapaxes(1, 2))

    def start(self) -> Series:
        """The state of someone who has not been seen yet."""
        return np.full_like(self._templates, 1e30)

    def match(self, state: Series, values: Series) -> Series:
        """Advance `state` by finite `values` (frames, streams), with the same work for each frame.

        Returns (frames, streams x groups): the least sum of squared differences between each
        template and any stretch of its stream that ends at that frame.
        """
        costs = _match(values, self._streams, self._templates, self._lengths, state)
        return costs[:, : self.size]


@finite_kernel
def _match(
    values: Series,
    streams: NDArray[np.int64],
    templates: Series,
    lengths: NDArray[np.int64],
    state: Series,
) -> Series:
    blocks, _, lanes = templates.shape
    costs = np.empty((len(values), blocks * lanes), np.float32)
    spread, best_before = np.empty(lanes, np.float32), np.empty(lanes, np.float32)
    for block in range(blocks):
        longest = lengths[block].max()
        for t in range(len(values)):
            for lane in range(lanes):
                spread[lane] = values[t, streams[block, lane]]
                # A match may begin at any frame, for free.
                best_before[lane] = 0
            advance(spread, templates[block], state[block], best_before, longest)
            for lane in range(lanes):
                costs[t, block * lanes + lane] = state[block, lengths[block, lane] - 1, lane]
    return costs
