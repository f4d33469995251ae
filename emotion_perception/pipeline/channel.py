"""The evidence from one modality of one person: how it is smoothed, and how it fades."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from emotion_perception.models.model import Model
from emotion_perception.models.predictor import Probabilities
from emotion_perception.pipeline.fusion import Opinion
from emotion_perception.pipeline.results import NOWHERE, Position
from emotion_perception.pipeline.settings import ClassifierSettings
from emotion_perception.points.frames import NS_PER_S
from emotion_perception.points.tracks import Track

_STREAM_MEMORY_NS = 2 * NS_PER_S
"""A face is read without end. Its verdict is said to start this long ago, at the most."""


@dataclass(slots=True)
class Channel:
    """One modality of one person."""

    model: Model
    adaptation: Any = None
    stream: Any = None
    present: bool = True
    seen_ns: int = 0
    head: Position = NOWHERE
    track: Track | None = None
    """A face's. The segmenter keeps a body's."""
    start_ns: int = 0
    """The stamp of the first frame behind the evidence."""
    _evidence: list[float] | None = None
    _evidence_ns: int = 0
    _smoothed: Probabilities | None = None
    _agreed_ns: int = 0

    def take(self, probabilities: Probabilities, start_ns: int, now_ns: int) -> None:
        """Replace the evidence."""
        self._evidence, self.start_ns, self._evidence_ns = probabilities.tolist(), start_ns, now_ns

    def blend(
        self, probabilities: Probabilities, stamp_ns: int, now_ns: int, settings: ClassifierSettings
    ) -> None:
        """Smooth a stream's verdict into the evidence. A new label must last before it shows."""
        if self._smoothed is None or self._evidence is None:
            self._smoothed, self._agreed_ns = probabilities, now_ns
            self.take(probabilities, stamp_ns, now_ns)
            return
        elapsed_s = (now_ns - self._evidence_ns) / NS_PER_S
        kept = math.exp(-elapsed_s / settings.smoothing_s) if settings.smoothing_s else 0.0
        self._smoothed = kept * self._smoothed + (1 - kept) * probabilities
        self.start_ns = max(self.start_ns, stamp_ns - _STREAM_MEMORY_NS)
        self._evidence_ns, smoothed = now_ns, self._smoothed.tolist()
        same = (
            self._with(smoothed, settings).label() == self._with(self._evidence, settings).label()
        )
        if same or now_ns - self._agreed_ns >= settings.dwell_s * NS_PER_S:
            self._evidence, self._agreed_ns = smoothed, now_ns

    def lose(self) -> None:
        """Forget the evidence, but not what the reader has learned of the person."""
        self.present, self.track, self._evidence, self.head = False, None, None, NOWHERE

    def opinion(self, now_ns: int, settings: ClassifierSettings) -> Opinion | None:
        """The evidence as it stands now, or None once it has faded away."""
        stale_s = (now_ns - self._evidence_ns) / NS_PER_S - settings.hold_s
        if self._evidence is None or stale_s >= settings.fade_s:
            return None
        return self._with(self._evidence, settings).faded(1 - stale_s / settings.fade_s)

    def _with(self, probabilities: list[float], settings: ClassifierSettings) -> Opinion:
        bar = settings.min_confidence if settings.min_confidence >= 0 else self.model.min_confidence
        return Opinion(self.model.labels, probabilities, bar)
