"""Decide what is published of each person, and build it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from emotion_perception.labels import UNKNOWN
from emotion_perception.pipeline.clock import StreamClock
from emotion_perception.pipeline.episodes import Change
from emotion_perception.pipeline.person import PersonState, Published, Reading
from emotion_perception.pipeline.results import (
    NOWHERE,
    Cues,
    Emotion,
    Event,
    Output,
    People,
    Person,
)
from emotion_perception.pipeline.settings import ClassifierSettings
from emotion_perception.points.frames import NS_PER_S


@dataclass(frozen=True, slots=True)
class Reporter:
    """Reports on people at one moment."""

    sources: Sequence[str]
    topics: Mapping[str, Sequence[str]]
    """The sources that each topic draws on."""
    clock: StreamClock
    frame_id: str
    settings: ClassifierSettings

    def report(self, people: Iterable[PersonState], *, repeat: bool) -> Output:
        """Each label that has changed. With `repeat`, every verdict, and who is in view."""
        now_ns, settings = self.clock.now_ns, self.settings
        emotions, events, in_view = [], [], []
        for person in people:
            fused, cues = person.reading(self.sources, now_ns, settings), person.cues(settings)
            for topic, sources in self.topics.items():
                own = (
                    fused if sources == self.sources else person.reading(sources, now_ns, settings)
                )
                if reading := self._due(person, topic, own, repeat):
                    emotions.append((topic, self._emotion(person, reading, cues, tracked=True)))
            events += self._events(person, self._changes(person, fused, cues))
            if person.in_view:
                in_view.append(self._person(person, fused, cues))
        stamp_ns = self.clock.stamp_of(now_ns)
        everyone = People(stamp_ns, self.frame_id, tuple(in_view)) if repeat else None
        return Output(tuple(emotions), tuple(events), everyone)

    def farewell(self, people: Sequence[PersonState]) -> Output:
        """The last message on each topic, and the end of all that has started."""
        emotions = tuple(
            (topic, self._emotion(person, _withdrawn(last.reading), Cues(), tracked=False))
            for person in people
            for topic, last in person.published.items()
        )
        events = [self._events(p, p.episodes.close(p.seen_ns)) for p in people]
        return Output(emotions, tuple(event for own in events for event in own))

    def _due(
        self, person: PersonState, topic: str, reading: Reading | None, repeat: bool
    ) -> Reading | None:
        last, withdrawn = person.published.get(topic), reading is None
        if reading is None:
            if last is None or last.withdrawn:
                return None
            reading = _withdrawn(last.reading)
        elif last:
            same_label = last.reading.verdict.label() == reading.verdict.label()
            just_said = (last.time_ns, last.reading) == (self.clock.now_ns, reading)
            if just_said or (same_label and not repeat):
                return None
        person.published[topic] = Published(reading, self.clock.now_ns, withdrawn)
        return reading

    def _changes(self, person: PersonState, fused: Reading | None, cues: Cues) -> list[Change]:
        verdict, now_ns = fused and fused.verdict, self.clock.now_ns
        label = verdict.label() if verdict else UNKNOWN
        if label != person.label:
            person.label, person.label_since_ns = label, now_ns
        min_ns = round(self.settings.event_min_s * NS_PER_S)
        return person.episodes.update(verdict, bool(cues.facing), person.seen_ns, now_ns, min_ns)

    def _events(self, person: PersonState, changes: list[Change]) -> list[Event]:
        return [
            Event(self.clock.stamp_of(time_ns), self.frame_id, person.id, event, label)
            for time_ns, event, label in changes
        ]

    def _emotion(
        self, person: PersonState, reading: Reading, cues: Cues, *, tracked: bool
    ) -> Emotion:
        verdict, stamp_ns, location = reading.verdict, self.clock.stamp_ns, person.location()
        valence, arousal = verdict.affect()
        return Emotion(
            stamp_ns=stamp_ns,
            start_ns=min(reading.start_ns, stamp_ns),
            frame_id=location.frame_id,
            person_id=person.id,
            tracked=tracked,
            position=location.position if location.measured else NOWHERE,
            source=reading.source,
            label=verdict.label(),
            confidence=max(verdict.probabilities),
            labels=verdict.labels,
            probabilities=tuple(verdict.probabilities),
            valence=valence,
            arousal=arousal,
            cues=cues,
        )

    def _person(self, person: PersonState, fused: Reading | None, cues: Cues) -> Person:
        verdict = fused and fused.verdict
        valence, arousal = verdict.affect() if verdict else (math.nan, math.nan)
        return Person(
            id=person.id,
            first_seen_ns=self.clock.stamp_of(person.first_seen_ns),
            label=person.label,
            label_since_ns=self.clock.stamp_of(person.label_since_ns),
            confidence=max(verdict.probabilities) if verdict else math.nan,
            labels=verdict.labels if verdict else (),
            probabilities=tuple(verdict.probabilities) if verdict else (),
            valence=valence,
            arousal=arousal,
            cues=cues,
        )


def _withdrawn(reading: Reading) -> Reading:
    return reading._replace(verdict=reading.verdict.faded(0))
