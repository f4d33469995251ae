"""A fitted method, and the two kinds of state that it keeps apart for each person."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from emotion_perception.points.clip import Clip, concatenate
from emotion_perception.points.frames import frame_count

Probabilities = NDArray[np.float64]

Adaptation = TypeVar("Adaptation")
"""What a predictor has learned of one person without labels. Each method has its own type."""


class Stream(Protocol):
    """The recent frames of one person. After a gap, start a new one."""

    def update(self, clip: Clip) -> None:
        """Add the next frames."""

    def predict_proba(self) -> Probabilities | None:
        """Each label's probability at the latest frame."""


class Predictor(ABC, Generic[Adaptation]):
    """Gives each label's probability. It never changes, so one serves any number of people."""

    context_frames = 0
    """Live, a shorter movement is read with what led up to it, this many frames in all."""

    window_frames = frame_count(2.0)
    """The length of the sliding window of the default `stream`."""

    @abstractmethod
    def predict_proba(
        self, clip: Clip, adaptation: Adaptation | None = None, *, learn: bool = True
    ) -> Probabilities | None:
        """Each label's probability, or None if the clip shows too little of the person.

        An `adaptation` corrects for the person. With `learn`, the clip also updates it.
        """

    def new_adaptation(self) -> Adaptation | None:
        """The adaptation for a person who has not been seen yet. None if the method has none."""
        return None

    def fit_baseline(self, clip: Clip) -> Adaptation | None:
        """An adaptation from a clip of the person at rest, to be used without `learn`."""
        adaptation = self.new_adaptation()
        self.predict_proba(clip, adaptation)
        return adaptation

    def stream(self, adaptation: Adaptation | None = None, *, learn: bool = True) -> Stream:
        """Start on an unbroken run of one person's frames."""
        return SlidingWindow(self, adaptation)


class SlidingWindow(Generic[Adaptation]):
    """The stream of a predictor that reads whole clips. Its windows overlap, so it never learns."""

    def __init__(self, predictor: Predictor[Adaptation], adaptation: Adaptation | None) -> None:
        self._predictor, self._adaptation = predictor, adaptation
        self._window: Clip | None = None

    def update(self, clip: Clip) -> None:
        joined = clip if self._window is None else concatenate([self._window, clip])
        self._window = joined[-self._predictor.window_frames :]

    def predict_proba(self) -> Probabilities | None:
        if not self._window:
            return None
        return self._predictor.predict_proba(self._window, self._adaptation, learn=False)
