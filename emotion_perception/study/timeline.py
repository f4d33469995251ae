"""Note what the pipeline sees and says in a recording, for the page that plays it back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from emotion_perception.labels import AFFECT, UNKNOWN
from emotion_perception.pages.animation import FORMAT, Animation, drawn_points, make_animation
from emotion_perception.pages.writing import write_page
from emotion_perception.pipeline.following import Follower, Run
from emotion_perception.pipeline.pipeline import Pipeline
from emotion_perception.pipeline.results import Emotion
from emotion_perception.points.frames import NS_PER_S, Frame, Points, frame_count, with_ends
from emotion_perception.points.names import MODALITIES
from emotion_perception.points.stamps import RESET_NS, StampWatch, Step
from emotion_perception.points.tracks import LOST_NS, Track

_ANIMATION_FRAMES = frame_count(600)
"""Samples are packed this often, so that memory stays flat here and in the browser."""
_TOP_LABELS = 3


@dataclass
class _Lane:
    """One person in one pass through a recording. Times are seconds from its first frame."""

    verdicts: list[tuple[Any, ...]] = field(default_factory=list)
    """Time, label, source, and the most probable labels, each followed by its percentage."""
    movements: list[tuple[float, float]] = field(default_factory=list)
    animations: list[Animation] = field(default_factory=list)


@dataclass
class _Filming:
    lane: _Lane
    track: Track
    packed: int = 0
    samples: list[Points] = field(default_factory=list)


class Timeline:
    """Everyone's emotions, movements and points in one recording."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.hold_s = 0.0
        """How long a verdict stands if no other follows."""
        self.passes: defaultdict[int, defaultdict[str, _Lane]] = defaultdict(_lanes)
        """Time that jumps back, as in a bag that loops, begins another pass."""
        self.labels: set[str] = set()
        self._origin_ns = 0
        self._stamps = {modality: StampWatch(modality, quiet=True) for modality in MODALITIES}
        self._pass = dict.fromkeys(MODALITIES, 0)
        self._followers = {modality: Follower(modality, quiet=True) for modality in MODALITIES}
        self._filming: dict[Run, _Filming] = {}

    def run(self, pipeline: Pipeline, frames: Iterable[Frame], origin_ns: int) -> Iterator[Emotion]:
        """Give what `pipeline.run` gives, and take note on the way."""
        self._origin_ns = origin_ns
        self.hold_s = max(2 / pipeline.classifier.settings.publish_hz, LOST_NS / NS_PER_S)
        for frame in with_ends(frames):
            self._film(frame)
            emotions = pipeline.step(frame)
            for segment in pipeline.segments:
                if segment.final:
                    span = self._seconds(segment.start_ns), self._seconds(segment.end_ns)
                    self._lane(segment.person_id, segment.end_ns, frame).movements.append(span)
            for emotion in emotions:
                self._note(emotion, frame)
                yield emotion

    def _seconds(self, stamp_ns: int) -> float:
        return round((stamp_ns - self._origin_ns) / NS_PER_S, 3)

    def _lane(self, person_id: str, stamp_ns: int, frame: Frame) -> _Lane:
        # The first frame of a new pass flushes the old one, whose stamps lie ahead of it.
        flushed = stamp_ns - frame.stamp_ns >= RESET_NS
        return self.passes[max(self._pass[frame.modality] - flushed, 0)][person_id]

    def _note(self, emotion: Emotion, frame: Frame) -> None:
        verdict: tuple[Any, ...] = (self._seconds(emotion.stamp_ns),)
        if emotion.tracked:
            pairs = zip(emotion.labels, emotion.probabilities, strict=True)
            ranked = sorted(pairs, key=lambda pair: -pair[1])
            top = (part for name, p in ranked[:_TOP_LABELS] for part in (name, round(100 * p)))
            verdict += (emotion.label, emotion.source, *top)
            self.labels.update(emotion.labels)
        self._lane(emotion.person_id, emotion.stamp_ns, frame).verdicts.append(verdict)

    def _film(self, frame: Frame) -> None:
        modality = frame.modality
        self._pass[modality] += self._stamps[modality].judge(frame.stamp_ns) is Step.RESTART
        for run, samples in self._followers[modality].step(frame):
            if samples is None:
                self._pack(self._filming.pop(run))
                continue
            if run not in self._filming:
                lane = self._lane(run.person_id, frame.stamp_ns, frame)
                self._filming[run] = _Filming(lane, run.track)
            filming = self._filming[run]
            filming.samples.extend(drawn_points(modality, samples))
            if len(filming.samples) >= _ANIMATION_FRAMES:
                self._pack(filming)

    def _pack(self, filming: _Filming) -> None:
        if filming.samples:
            start_s = self._seconds(filming.track.stamp_ns(filming.packed))
            modality = filming.track.layout.modality
            filming.lane.animations.append(
                make_animation(modality, np.array(filming.samples), start_s)
            )
            filming.packed += len(filming.samples)
            filming.samples = []


def write_timelines(path: str | Path, timelines: Sequence[Timeline], overwrite: bool) -> None:
    """Write one page for all of these recordings."""
    used = {label for timeline in timelines for label in timeline.labels} - {UNKNOWN}
    labels = [*(label for label in AFFECT if label in used), *sorted(used - set(AFFECT)), UNKNOWN]
    recordings = [
        {
            "name": timeline.name + (f" (pass {index + 1})" if index else ""),
            "hold": timeline.hold_s,
            "people": [{"id": person_id, **vars(lane)} for person_id, lane in lanes.items()],
        }
        for timeline in timelines
        for index, lanes in sorted(timeline.passes.items()) or [(0, _lanes())]
    ]
    data = {"recordings": recordings, "labels": labels, "format": FORMAT}
    write_page(path, "timeline", data, overwrite)


def _lanes() -> defaultdict[str, _Lane]:
    return defaultdict(_Lane)
