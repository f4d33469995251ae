"""Structured Streaming Skeleton features: streams, matched against their template dictionary."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from emotion_perception.models.series import Series
from emotion_perception.models.sss_knn.spring import Spring
from emotion_perception.models.sss_knn.streams import Streams
from emotion_perception.models.sss_knn.templates import build_templates
from emotion_perception.points.frames import Points, frame_count

_EXACT = np.float32(1e-8)
"""A match this close is as good as exact. That keeps rounding errors out of constant streams."""

_MAX_INSTANCE = frame_count(7.2)
"""Longer clips are cut into instances. Templates, and the work per frame, are as long as these."""


def fit_sss(
    streams: Streams, clips: Sequence[Points], per_stream: int
) -> tuple[Series, NDArray[np.int64]]:
    """Build the dictionary from clips (frames, named points, 3). See `build_templates`."""
    measured = [streams.measure(clip) for clip in clips]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # for streams that are never there
        usual = np.nan_to_num(np.nanmean(np.concatenate(measured), axis=0))
    instances = [
        piece
        for values in measured
        for piece in np.array_split(
            np.where(np.isfinite(values), values, usual), -(-len(values) // _MAX_INSTANCE)
        )
    ]
    return build_templates(instances, per_stream)


class Sss:
    """Turns frames into features. One serves any number of people, each with a state."""

    def __init__(self, streams: Streams, templates: Series, lengths: NDArray[np.int64]) -> None:
        self._streams = streams
        self._spring = Spring(templates, lengths)
        self._usual = templates[:, :, 0].mean(axis=1)
        self._per_frame = (1 / lengths).astype(np.float32)

    def start(self) -> Series:
        """The state of someone who has not been seen yet."""
        return self._spring.start()

    def features(self, state: Series, frames: Points) -> Series:
        """Advance `state` by (frames, named points, 3). Returns (frames, streams x templates).

        Each feature is the logarithm of the cost, per template frame, of the best match that ends
        at that frame. It is NaN while its stream cannot be measured.
        """
        values = self._streams.measure(frames)
        known = np.isfinite(values)
        costs = self._spring.match(state, np.where(known, values, self._usual))
        features = np.log(costs.reshape(-1, *self._per_frame.shape) * self._per_frame + _EXACT)
        features[~known] = np.nan
        return features.reshape(len(frames), -1)
