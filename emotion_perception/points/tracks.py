"""One person's body or face over time: named, cleaned and resampled as the frames come."""

from __future__ import annotations

import numpy as np

from emotion_perception.points.cleaning import Cleaner
from emotion_perception.points.clip import Clip
from emotion_perception.points.frames import NS_PER_S, Points, TrackedPoints, span_ns
from emotion_perception.points.presence import MAX_GAP_NS
from emotion_perception.points.resampling import Resampler


class Track:
    """One person, from one sensor, for as long as they are seen without a long gap."""

    def __init__(self, stamp_ns: int, person: TrackedPoints) -> None:
        self.person_id = person.id
        self.layout = person.layout
        self.space = person.space
        self.seen_ns = self._first_ns = self._origin_ns = stamp_ns
        # A face is read at once, even from one image, and its verdicts are smoothed afterwards.
        self._cleaner = Cleaner() if person.layout.modality == "body" else None
        self._resampler: Resampler | None = None

    def continues(self, stamp_ns: int, person: TrackedPoints) -> bool:
        """Whether these points can follow the earlier ones."""
        return (
            stamp_ns - self.seen_ns <= MAX_GAP_NS
            and person.layout is self.layout
            and person.space == self.space
        )

    def push(self, stamp_ns: int, named: Points, embedding: Points | None = None) -> Clip:
        """Take a later frame of named points. Return the samples that it completes, if any."""
        self.seen_ns = stamp_ns
        positions = self._resample((stamp_ns - self._first_ns) / NS_PER_S, named)
        jitter = self._cleaner.jitter if self._cleaner else 0.0
        embeddings = None if embedding is None else np.tile(embedding, (len(positions), 1))
        return Clip(self.layout.modality, positions, self.space, jitter, embeddings=embeddings)

    def stamp_ns(self, sample: int) -> int:
        """The stamp of a sample, counted from the track's first."""
        return self._origin_ns + span_ns(sample)

    def _resample(self, time_s: float, named: Points) -> Points:
        if self._cleaner:
            cleaned = self._cleaner.push(time_s, named)
            if cleaned is None:
                return named[np.newaxis][:0]
            time_s, named = cleaned
        if self._resampler:
            return self._resampler.push(time_s, named)
        self._resampler = Resampler(time_s, named)
        self._origin_ns += round(time_s * NS_PER_S)
        return named[np.newaxis]
