"""When to search the whole image for newcomers. A scene that stays the same shows none."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.frames import Points
from emotion_perception.tracking.motion import Keyframe, MotionMask, Thumbnail

_BODY_CELLS, _HEAD_CELLS = 25, 6
"""The least that someone changes at the detectors' limit, and if only their head is in view."""
_TOLERANCE_CELLS = 0.2

_SMALL_CHANGE, _UNCHANGED = 5, 25
"""Intervals between searches while little changes but the known people, and while nothing does."""


class SearchSchedule:
    """Compares the image with that of the last search, once in each interval."""

    def __init__(self, interval_s: float) -> None:
        self._interval_s = interval_s
        self._keyframe: Keyframe | None = None
        self._restless: NDArray[np.bool_] | None = None
        """The cells whose change has lately been searched."""
        self.searched_s = self._looked_s = -math.inf

    def is_time_to_look(self, time_s: float) -> bool:
        """Whether an interval has passed."""
        return time_s - self._looked_s >= self._interval_s

    def look(self, time_s: float, thumbnail: Thumbnail, people: Collection[Points]) -> bool:
        """Say whether a search is worth its cost, given the boxes of the known people."""
        self._looked_s, unsearched_s = time_s, time_s - self.searched_s
        if self._keyframe is None or unsearched_s >= _UNCHANGED * self._interval_s:
            return True
        tolerance_px = _TOLERANCE_CELLS / thumbnail.cells_per_px
        changes = MotionMask(self._keyframe, thumbnail, tolerance_px).cells
        if unsearched_s >= _SMALL_CHANGE * self._interval_s:
            self._restless = changes > 0
            return bool(changes.sum() >= _HEAD_CELLS)
        # A screen or a shadow beside someone changes the same cells again and again.
        known = ~thumbnail.background(people)
        if people and self._restless is not None and self._restless.shape == changes.shape:
            known |= self._restless
        if worthwhile := bool(changes[~known].sum() >= _BODY_CELLS):
            self._restless = known | (changes > 0)
        return worthwhile

    def note_search(self, time_s: float, thumbnail: Thumbnail) -> None:
        """Take the image that has just been searched."""
        self._keyframe = Keyframe(thumbnail)
        self.searched_s = self._looked_s = time_s
