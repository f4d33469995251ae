"""Decides what is said of each person on each topic, and when."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from emotion_perception.pipeline.channel import Channel
from emotion_perception.pipeline.clock import Clock
from emotion_perception.pipeline.fusion import Opinion, fuse
from emotion_perception.pipeline.results import NOWHERE, Emotion, Position, Source, Topic
from emotion_perception.pipeline.settings import ClassifierSettings
from emotion_perception.points.names import MODALITIES, Modality

TOPICS: dict[Topic, tuple[Modality, ...]] = {
    "emotion/body": ("body",),
    "emotion/face": ("face",),
    "emotion": MODALITIES,
}
"""The modalities that each topic draws on."""


class _Verdict(NamedTuple):
    opinion: Opinion
    source: Source
    start_ns: int
    tick: int
    founded: bool = True
    """False once the evidence is gone. That is said once."""

    def withdrawn(self, tick: int) -> _Verdict:
        return _Verdict(self.opinion.faded(0), self.source, self.start_ns, tick, founded=False)


@dataclass(slots=True)
class Person:
    """A person's channels, and the last thing said of them on each topic."""

    id: str
    channels: dict[Modality, Channel] = field(default_factory=dict)
    said: dict[Topic, _Verdict] = field(default_factory=dict)

    def is_seen(self, modalities: Iterable[Modality] = MODALITIES) -> bool:
        return any(name in self.channels and self.channels[name].present for name in modalities)

    def seen_ns(self) -> int:
        return max(channel.seen_ns for channel in self.channels.values())

    def head(self) -> Position:
        """From the body if it has a place, and else from the face."""
        for name in MODALITIES:
            if (channel := self.channels.get(name)) and not math.isnan(channel.head[0]):
                return channel.head
        return NOWHERE


class Announcer:
    """Speaks when a label changes, and otherwise once a tick while there is evidence."""

    def __init__(self, clock: Clock, topics: Iterable[Topic]) -> None:
        self.due: list[tuple[Topic, Emotion]] = []
        self._clock = clock
        self._topics = {
            modality: [topic for topic in topics if topic == "emotion" or modality in TOPICS[topic]]
            for modality in MODALITIES
        }

    def update(
        self,
        person: Person,
        modality: Modality,
        settings: ClassifierSettings,
        *,
        insist: bool = False,
    ) -> None:
        """Speak if it is due, after a message of this modality; or if `insist`, in any case."""
        clock = self._clock
        # A face in view has its turn after the body, so that a fused verdict has both's news.
        face = person.channels.get("face") if modality == "body" and not insist else None
        face_follows = face and face.present and clock.now_ns - face.seen_ns <= clock.period_ns
        for topic in self._topics[modality]:
            if face_follows and topic == "emotion":
                continue
            verdict, last = self._verdict(person, topic, settings), person.said.get(topic)
            if verdict and (
                insist
                or last is None
                or last.tick != clock.tick
                or last.opinion.label() != verdict.opinion.label()
            ):
                person.said[topic] = verdict
                self._publish(topic, person, verdict, person.head(), tracked=True)

    def lose(self, person: Person, modality: Modality) -> None:
        """Close a channel, and say goodbye on each topic that has no other."""
        head = person.head()
        person.channels[modality].lose()
        for topic in self._topics[modality]:
            if not person.is_seen(TOPICS[topic]) and (last := person.said.pop(topic, None)):
                self._publish(topic, person, last.withdrawn(self._clock.tick), head, tracked=False)

    def _verdict(
        self, person: Person, topic: Topic, settings: ClassifierSettings
    ) -> _Verdict | None:
        now_ns, tick = self._clock.now_ns, self._clock.tick
        heard = [
            _Verdict(opinion, name, channel.start_ns, tick)
            for name in TOPICS[topic]
            if (channel := person.channels.get(name))
            and (opinion := channel.opinion(now_ns, settings))
        ]
        if len(heard) == 2:
            body, face = heard
            start_ns = min(body.start_ns, face.start_ns)
            fused = fuse(body.opinion, face.opinion)
            if settings.min_confidence >= 0:
                fused = fused._replace(min_confidence=settings.min_confidence)
            return _Verdict(fused, "fused", start_ns, tick)
        if heard:
            return heard[0]
        last = person.said.get(topic)
        return last.withdrawn(tick) if last and last.founded else None

    def _publish(
        self, topic: Topic, person: Person, verdict: _Verdict, head: Position, *, tracked: bool
    ) -> None:
        opinion, stamp_ns = verdict.opinion, self._clock.stamp_ns
        valence, arousal = opinion.affect()
        emotion = Emotion(
            stamp_ns=stamp_ns,
            start_ns=min(verdict.start_ns, stamp_ns),
            frame_id=self._clock.frame_id,
            person_id=person.id,
            tracked=tracked,
            position=head,
            source=verdict.source,
            label=opinion.label(),
            confidence=max(opinion.probabilities),
            labels=opinion.labels,
            probabilities=tuple(opinion.probabilities),
            valence=valence,
            arousal=arousal,
        )
        self.due.append((topic, emotion))
