"""What one source has found in one person: how it adapts, how it is smoothed, and how it fades."""

from __future__ import annotations

import math
from typing import Any

from emotion_perception.models.model import Model
from emotion_perception.models.predictor import Probabilities, Stream
from emotion_perception.pipeline.fusion import Verdict
from emotion_perception.pipeline.results import Segment
from emotion_perception.pipeline.settings import ClassifierSettings
from emotion_perception.points.clip import Clip, concatenate
from emotion_perception.points.frames import NS_PER_S

_STREAM_MEMORY_NS = 2 * NS_PER_S
"""A face is read continuously, so its verdict's `start` is put at most this long ago."""


class Evidence:
    """One model's state for one person. It takes either segments or a stream of samples."""

    def __init__(self, model: Model, settings: ClassifierSettings, first_seen_ns: int) -> None:
        self.model = model
        self.start_ns = 0
        """The stamp of the first frame behind the evidence."""
        self._learn = settings.adapt and not settings.baseline_s
        self._adaptation: Any = model.predictor.new_adaptation() if self._learn else None
        self._baseline_from_ns = first_seen_ns + round(settings.baseline_start_s * NS_PER_S)
        self._baseline_until_ns = self._baseline_from_ns + round(settings.baseline_s * NS_PER_S)
        self._baseline: list[Clip] = []
        self._stream: Stream | None = None
        self._unread = False
        self._shown: Probabilities | None = None
        self._smoothed: Probabilities | None = None
        self._updated_ns = self._agreed_ns = 0

    def read_segment(self, segment: Segment, now_ns: int) -> bool:
        """Replace the evidence with that of a movement. Return False if it gives none."""
        predictor = self.model.predictor
        start_ns, clip = segment.within(predictor.context_frames)
        self._take_baseline(clip if segment.final else clip[:0], now_ns)
        found = predictor.predict_proba(clip, self._adaptation, learn=self._learn and segment.final)
        if found is not None:
            self._shown, self.start_ns, self._updated_ns = found, start_ns, now_ns
        return found is not None

    def add_samples(self, samples: Clip, now_ns: int) -> None:
        """Extend the stream. `read_stream` then updates the evidence."""
        self._take_baseline(samples, now_ns)
        if self._stream is None:
            self._stream = self.model.predictor.stream(self._adaptation, learn=self._learn)
        self._stream.update(samples)
        self._unread = True

    def end_stream(self) -> None:
        """Forget the frames and the evidence from before a gap. The adaptation stays."""
        self._stream, self._unread, self._shown, self._smoothed = None, False, None, None

    def read_stream(self, stamp_ns: int, now_ns: int, settings: ClassifierSettings) -> None:
        """Smooth the newest samples into the evidence. A new label must last before it shows."""
        if not (self._stream and self._unread):
            return
        found, self._unread = self._stream.predict_proba(), False
        elapsed_s, self._updated_ns = (now_ns - self._updated_ns) / NS_PER_S, now_ns
        if found is None or self._smoothed is None or self._shown is None:
            self._shown = self._smoothed = found
            self.start_ns, self._agreed_ns = stamp_ns, now_ns
            return
        kept = math.exp(-elapsed_s / settings.smoothing_s) if settings.smoothing_s else 0.0
        self._smoothed = kept * self._smoothed + (1 - kept) * found
        self.start_ns = max(self.start_ns, stamp_ns - _STREAM_MEMORY_NS)
        new, old = (self._as_verdict(p, settings).label() for p in (self._smoothed, self._shown))
        if new == old or now_ns - self._agreed_ns >= settings.dwell_s * NS_PER_S:
            self._shown, self._agreed_ns = self._smoothed, now_ns

    def verdict(self, now_ns: int, settings: ClassifierSettings) -> Verdict | None:
        """The evidence as it stands now, or None once it has faded away."""
        stale_s = (now_ns - self._updated_ns) / NS_PER_S - settings.hold_s
        if self._shown is None or stale_s >= settings.fade_s:
            return None
        return self._as_verdict(self._shown, settings).faded(1 - stale_s / settings.fade_s)

    def _as_verdict(self, probabilities: Probabilities, settings: ClassifierSettings) -> Verdict:
        return with_threshold(verdict_of(self.model, probabilities), settings)

    def _take_baseline(self, clip: Clip, now_ns: int) -> None:
        """Collect the frames within the baseline's span, and fit it at the first frame after."""
        if self._baseline_from_ns <= now_ns < self._baseline_until_ns:
            self._baseline += [clip] if clip else []
        elif self._baseline:
            self._adaptation = self.model.predictor.fit_baseline(concatenate(self._baseline))
            self._baseline, self._stream = [], None


def verdict_of(model: Model, probabilities: Probabilities) -> Verdict:
    """A model's probabilities, with its own threshold and weight. A face's are decisive."""
    thresholds = dict.fromkeys(model.labels, model.min_confidence) | model.label_thresholds
    threshold = thresholds[model.labels[probabilities.argmax()]]
    decisive = model.modality == "face"
    return Verdict(
        model.labels, probabilities.tolist(), threshold, model.weight, decisive, thresholds
    )


def with_threshold(verdict: Verdict, settings: ClassifierSettings) -> Verdict:
    """Apply the user's `min_confidence`, if they have set one."""
    if settings.min_confidence < 0:
        return verdict
    return verdict.at_threshold(settings.min_confidence)
