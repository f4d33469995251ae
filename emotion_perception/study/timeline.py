"""Note what the pipeline sees and says in a recording, for the page that plays it back."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from emotion_perception.labels import UNKNOWN
from emotion_perception.pages.animation import FORMAT, Animation, drawn_points, make_animation
from emotion_perception.pages.writing import short_names, write_page
from emotion_perception.pipeline.following import Observations
from emotion_perception.pipeline.pipeline import StepResult
from emotion_perception.pipeline.results import Emotion, Person
from emotion_perception.points.frames import NS_PER_S, Points, frame_count
from emotion_perception.points.names import MODALITIES
from emotion_perception.points.stamps import Step, jumped_back
from emotion_perception.points.tracks import Track
from emotion_perception.study.robot_events import RobotEvent
from emotion_perception.study.tables import in_usual_order

logger = logging.getLogger(__name__)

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
class _Unpacked:
    """The samples of a track that are not yet in its lane."""

    lane: _Lane
    packed: int = 0
    samples: list[Points] = field(default_factory=list)


class Timeline:
    """Everyone's emotions, movements and points in one recording."""

    def __init__(
        self, path: str | Path, origin_ns: int, publish_hz: float, events: Sequence[RobotEvent] = ()
    ) -> None:
        self.path, self.events = path, events
        self.hold_s = 2 / publish_hz
        """How long a verdict stands if no other follows."""
        self.passes: defaultdict[int, defaultdict[str, _Lane]] = defaultdict(_lanes)
        """Time that jumps back, as in a bag that loops, begins another pass."""
        self.durations_s: defaultdict[int, float] = defaultdict(float)
        """The time of each pass's last frame, whether or not it shows anyone."""
        self.labels: set[str] = set()
        self._origin_ns = origin_ns
        self._pass = dict.fromkeys(MODALITIES, 0)
        self._unpacked: dict[Track, _Unpacked] = {}

    def add(self, result: StepResult) -> None:
        """Take what the pipeline made of the next frame."""
        seen = result.observations
        self._pass[seen.modality] += seen.step is Step.RESTART
        index = self._pass[seen.modality]
        self.durations_s[index] = max(self.durations_s[index], self._seconds(seen.stamp_ns))
        self._add_points(seen)
        for segment in result.segments:
            if segment.final:
                span = self._seconds(segment.start_ns), self._seconds(segment.end_ns)
                self._lane(segment.person_id, segment.end_ns, seen).movements.append(span)
        for emotion in result.emotions:
            self._add_verdict(emotion, seen)

    def _seconds(self, stamp_ns: int) -> float:
        return round((stamp_ns - self._origin_ns) / NS_PER_S, 3)

    def _lane(self, person_id: str, stamp_ns: int, seen: Observations) -> _Lane:
        # The first frame of a new pass closes the old one, whose stamps lie ahead of it.
        of_old_pass = jumped_back(stamp_ns, seen.stamp_ns)
        return self.passes[max(self._pass[seen.modality] - of_old_pass, 0)][person_id]

    def _add_verdict(self, emotion: Emotion, seen: Observations) -> None:
        verdict: tuple[Any, ...] = (self._seconds(emotion.stamp_ns),)
        if has_evidence(emotion):
            pairs = zip(emotion.labels, emotion.probabilities, strict=True)
            ranked = sorted(pairs, key=lambda pair: -pair[1])
            top = (part for name, p in ranked[:_TOP_LABELS] for part in (name, round(100 * p)))
            verdict += (emotion.label, emotion.source, *top)
            self.labels.update(emotion.labels)
        self._lane(emotion.person_id, emotion.stamp_ns, seen).verdicts.append(verdict)

    def _add_points(self, seen: Observations) -> None:
        for track in seen.ended:
            self._pack(track, self._unpacked.pop(track))
        for track, samples in seen.updates:
            if track not in self._unpacked:
                self._unpacked[track] = _Unpacked(self._lane(track.person_id, seen.stamp_ns, seen))
            own = self._unpacked[track]
            own.samples.extend(drawn_points(seen.modality, samples.positions))
            if len(own.samples) >= _ANIMATION_FRAMES:
                self._pack(track, own)

    def _pack(self, track: Track, own: _Unpacked) -> None:
        if own.samples:
            start_s = self._seconds(track.stamp_ns(own.packed))
            own.lane.animations.append(
                make_animation(track.layout.modality, np.array(own.samples), start_s)
            )
            own.packed += len(own.samples)
            own.samples = []


def has_evidence(said: Emotion | Person) -> bool:
    """False for the even odds that say that someone has left, or is no longer read."""
    return len(set(said.probabilities)) > 1


def write_timelines(path: str | Path, timelines: Sequence[Timeline], overwrite: bool) -> None:
    """Write one page for all of these recordings."""
    used = {label for timeline in timelines for label in timeline.labels} - {UNKNOWN}
    labels = [*in_usual_order(used), UNKNOWN]
    for timeline in timelines:
        end_s = max(timeline.durations_s.values(), default=0)
        if outside := sum(not 0 <= event.time_s <= end_s for event in timeline.events):
            logger.warning("%s: %d events lie outside its %.1f s", timeline.path, outside, end_s)
    names = short_names(timeline.path for timeline in timelines)
    recordings = [
        {
            "name": name + (f" (pass {index + 1})" if index else ""),
            **{"hold": timeline.hold_s, "duration": duration_s, "events": timeline.events},
            "people": [{"id": key, **vars(lane)} for key, lane in timeline.passes[index].items()],
        }
        for name, timeline in zip(names, timelines, strict=True)
        for index, duration_s in sorted(timeline.durations_s.items()) or [(0, 0.0)]
    ]
    data = {"recordings": recordings, "labels": labels, "format": FORMAT}
    write_page(path, "timeline", data, overwrite)


def _lanes() -> defaultdict[str, _Lane]:
    return defaultdict(_Lane)
