"""Kiforenko and Kraft's sudden-movement rule, as a stream over one person's frames."""

from __future__ import annotations

from collections import deque
from itertools import islice
from typing import NamedTuple

import numpy as np

from emotion_perception.limits import MAX_SEGMENT_S
from emotion_perception.pipeline.excursions import Excursion
from emotion_perception.pipeline.results import Segment
from emotion_perception.pipeline.settings import SegmenterSettings
from emotion_perception.pipeline.suddenness import SPAN, is_sudden, no_poses
from emotion_perception.points.frames import Points, Space, frame_count, span_ns

_SETTLING = frame_count(2.0)
"""Smaller movement for up to this long after a large one is the body coming to rest."""


class MovementWindow(NamedTuple):
    """A movement so far: its first and last frame numbers, and frames that end at the last."""

    first: int
    last: int
    final: bool
    positions: Points

    def segment(self, person_id: str = "", space: Space = "metric", origin_ns: int = 0) -> Segment:
        """As it is published, given the stamp of frame number 0."""
        start_ns, end_ns = origin_ns + span_ns(self.first), origin_ns + span_ns(self.last)
        return Segment(person_id, start_ns, end_ns, self.final, space, self.positions)


class MovementFinder:
    """Takes one person's evenly spaced frames, and says when a window is due."""

    def __init__(self) -> None:
        self._frames: deque[Points] = deque(maxlen=frame_count(MAX_SEGMENT_S))
        self._poses = no_poses()
        self._now = -1
        self._free = 0
        """The first frame that belongs to no earlier movement."""
        self._first = 0
        self._excursion: Excursion | None = None
        """None while the person is still."""
        self._settling = False
        """Whether the movement so far may only be the end of the one before, and is held back."""
        self._moved = 0
        self._reported = 0

    def push(
        self, frame: Points, jitter: float, settings: SegmenterSettings
    ) -> MovementWindow | None:
        """Take the next frame (points, 3), and the sensor's noise."""
        self._frames.append(frame)
        now = self._now = self._now + 1
        noise = settings.jitter_factor * jitter
        if is_sudden(self._poses, now, frame, settings.threshold_deg, noise, settings.averaged):
            self._moved = now
            if self._excursion is None:
                self._begin(max(now - SPAN, self._free), frame_count(settings.padding_s))
        if self._excursion is None:
            return None
        paused = now - self._moved >= frame_count(max(settings.pause_s, settings.padding_s))
        if paused or now - self._first + 1 >= frame_count(settings.max_length_s):
            return self.close(settings)
        last = self._excursion.end(self._poses, now) if settings.split else None
        if last is not None and self._moved == now:
            window = self._finish(last, settings)
            self._begin(self._free, 0)
            self._settling = True
            return window
        self._settling &= not self._excursion.large and now - self._first < _SETTLING
        if not self._settling and now - self._reported >= frame_count(settings.verdict_every_s):
            self._reported = now
            return self._window(now, settings, final=False)
        return None

    def close(self, settings: SegmenterSettings) -> MovementWindow | None:
        """End the movement that is under way, if there is one."""
        if self._excursion is None or self._settling:
            self._excursion, self._settling = None, False
            return None
        return self._finish(min(self._moved + frame_count(settings.padding_s), self._now), settings)

    def _begin(self, onset: int, padding: int) -> None:
        self._first, self._reported = max(onset - padding, self._free), self._now
        self._excursion = Excursion(self._poses, onset)

    def _finish(self, last: int, settings: SegmenterSettings) -> MovementWindow:
        self._excursion, self._free = None, last + 1
        return self._window(last, settings, final=True)

    def _window(self, last: int, settings: SegmenterSettings, *, final: bool) -> MovementWindow:
        later, count = (
            self._now - last,
            max(last + 1 - self._first, frame_count(settings.context_s)),
        )
        frames = list(islice(reversed(self._frames), later, later + count))
        return MovementWindow(self._first, last, final, np.array(frames[::-1]))
