"""One person's body or face over time: named, cleaned and resampled as the frames come."""

from __future__ import annotations

import numpy as np

from emotion_perception.points.cleaning import Cleaner
from emotion_perception.points.frames import NS_PER_S, Points, TrackedPoints, span_ns
from emotion_perception.points.names import NAMED_POINTS
from emotion_perception.points.resampling import Resampler

LOST_NS = NS_PER_S
"""Someone who is not seen for longer than this is gone."""


class Track:
    """The samples of one person, from one sensor, with no long gap."""

    def __init__(self, stamp_ns: int, person: TrackedPoints) -> None:
        self.layout = person.layout
        self.space = person.space
        self.seen_ns = self._first_ns = self._origin_ns = stamp_ns
        count = len(NAMED_POINTS[person.layout.modality])
        # A face is read at once, even from one image, and its verdicts are smoothed afterwards.
        self._cleaner = Cleaner() if person.layout.modality == "body" else None
        self._resampler: Resampler | None = None
        self._nothing = np.empty((0, count, 3), np.float32)

    @property
    def jitter(self) -> float:
        """The sensor's noise, in the units of the points."""
        return self._cleaner.jitter if self._cleaner else 0.0

    def continues(self, stamp_ns: int, person: TrackedPoints) -> bool:
        """Whether these points can follow the earlier ones."""
        return (
            stamp_ns - self.seen_ns <= LOST_NS
            and person.layout is self.layout
            and person.space == self.space
        )

    def push(self, stamp_ns: int, named: Points) -> Points:
        """Take a later frame of named points. Return the new samples: (samples, points, 3)."""
        self.seen_ns = stamp_ns
        time_s = (stamp_ns - self._first_ns) / NS_PER_S
        if self._cleaner:
            cleaned = self._cleaner.push(time_s, named)
            if cleaned is None:
                return self._nothing
            time_s, named = cleaned
        if self._resampler:
            return self._resampler.push(time_s, named)
        self._resampler = Resampler(time_s, named)
        self._origin_ns += round(time_s * NS_PER_S)
        return named[np.newaxis]

    def stamp_ns(self, sample: int) -> int:
        """The stamp of a sample, counted from the track's first."""
        return self._origin_ns + span_ns(sample)
