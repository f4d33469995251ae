"""The second stage: read each person's movements and face, and say what they express."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from emotion_perception.limits import MAX_PEOPLE
from emotion_perception.models.file import warm_up
from emotion_perception.models.model import Model
from emotion_perception.pipeline.announcer import TOPICS, Announcer, Person
from emotion_perception.pipeline.channel import Channel
from emotion_perception.pipeline.clock import Clock
from emotion_perception.pipeline.results import Emotion, Segments, Topic
from emotion_perception.pipeline.settings import ClassifierSettings
from emotion_perception.pipeline.sighting import sight
from emotion_perception.points.clip import Clip
from emotion_perception.points.demo import demo_frames
from emotion_perception.points.frames import Frame
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.stamps import Step
from emotion_perception.points.tracks import LOST_NS, Track


class Classifier:
    """Takes the segmenter's answers and frames of faces, in merged order."""

    def __init__(
        self,
        models: Mapping[Modality, Model],
        settings: ClassifierSettings | None = None,
        topics: Collection[Topic] = tuple(TOPICS),
    ) -> None:
        self.models = dict(models)
        self.settings = settings or ClassifierSettings()
        self.people: dict[str, Person] = {}
        self._clock = Clock()
        self._announcer = Announcer(self._clock, topics)

    @property
    def dropped(self) -> int:
        """How many frames had a stamp that repeated or stepped back."""
        return self._clock.dropped

    def warm_up(self) -> None:
        """Compile the kernels now, so that the first frame does not wait for them."""
        for model in self.models.values():
            warm_up(model)
        rehearsal = Classifier(self.models)
        for frame in demo_frames(seconds=0.1):
            if frame.modality == "face":
                rehearsal.step(frame)

    def use(self, model: Model) -> None:
        """Change one modality's model. What the old one made of people is forgotten."""
        self.models[model.modality] = model
        for person in self.people.values():
            if old := person.channels.get(model.modality):
                new = Channel(
                    model,
                    model.predictor.new_adaptation(),
                    None,
                    old.present,
                    old.seen_ns,
                    old.head,
                )
                person.channels[model.modality] = new

    def step(self, message: Segments | Frame) -> list[tuple[Topic, Emotion]]:
        """Take the next message. Return what is to be published now."""
        due = self._announcer.due = []
        if message.modality not in self.models:
            return due
        if message.end_of_stream:
            self._conclude(message, (message.modality,))
            return due
        step = self._clock.judge(message)
        if step is Step.STALE:
            return due
        if step is Step.RESTART:
            self._conclude(message, MODALITIES)
        ticked = self._clock.advance(message, self.settings.publish_hz)
        if isinstance(message, Segments):
            self._follow_bodies(message, ticked)
        else:
            self._follow_faces(message, ticked)
        if ticked:
            self._dismiss_unseen()
        return due

    def _follow_bodies(self, message: Segments, ticked: bool) -> None:
        for person_id, head in message.people.items():
            self._sighted(person_id, "body").head = head
        news = self._read_movements(message, message.stamp_ns) if message.segments else ()
        for person in list(self.people.values()):
            body = person.channels.get("body")
            leaving = body is not None and body.present and person.id not in message.people
            if ticked or person.id in news:
                self._announcer.update(
                    person, "body", self.settings, insist=leaving and person.id in news
                )
            if leaving:
                self._dismiss(person, [message.modality])

    def _read_movements(self, message: Segments, until_ns: int) -> list[str]:
        """Return the ids of those with new evidence."""
        news = []
        for segment in message.segments:
            person = self.people.get(segment.person_id)
            # A segment that starts in the future is left over from before time jumped back.
            if person and person.is_seen(("body",)) and segment.start_ns <= until_ns:
                body = person.channels["body"]
                start_ns, clip = segment.within(body.model.predictor.context_frames)
                probabilities = body.model.predictor.predict_proba(
                    Clip("body", clip), body.adaptation, learn=segment.final
                )
                if probabilities is not None:
                    body.take(probabilities, start_ns, self._clock.now_ns)
                    news.append(person.id)
        return news

    def _follow_faces(self, frame: Frame, ticked: bool) -> None:
        arrivals = []
        for points in frame.people:
            if (sighting := sight(points)) is None:
                continue
            face = self._sighted(points.id, "face")
            named, face.head = sighting
            if face.track is None or not face.track.continues(frame.stamp_ns, points):
                face.track = Track(frame.stamp_ns, points)
                face.stream = face.model.predictor.stream(face.adaptation)
                arrivals.append(points.id)
            samples = face.track.push(frame.stamp_ns, named)
            if len(samples):
                face.stream.update(Clip("face", samples))
            if ticked or points.id in arrivals:
                probabilities = face.stream.predict_proba()
                if probabilities is not None:
                    face.blend(probabilities, frame.stamp_ns, self._clock.now_ns, self.settings)
        for person in self.people.values() if ticked or arrivals else ():
            if ticked or person.id in arrivals:
                self._announcer.update(person, "face", self.settings)

    def _sighted(self, person_id: str, modality: Modality) -> Channel:
        person = self.people.get(person_id)
        if person is None:
            if len(self.people) >= len(MODALITIES) * MAX_PEOPLE:
                # Ids that change with every frame must not pile up.
                self._dismiss(min(self.people.values(), key=Person.seen_ns), MODALITIES)
            person = self.people[person_id] = Person(person_id)
        channel = person.channels.get(modality)
        if channel is None:
            model = self.models[modality]
            channel = person.channels[modality] = Channel(model, model.predictor.new_adaptation())
        channel.present, channel.seen_ns = True, self._clock.now_ns
        return channel

    def _conclude(self, message: Segments | Frame, modalities: Collection[Modality]) -> None:
        """End these streams. The message's segments close them, and are read on their clock."""
        if isinstance(message, Segments):
            for person_id in self._read_movements(message, self._clock.stamp_ns):
                self._announcer.update(self.people[person_id], "body", self.settings, insist=True)
        for person in list(self.people.values()):
            self._dismiss(person, modalities)
        self._clock.stop(modalities)

    def _dismiss_unseen(self) -> None:
        since_ns = self._clock.now_ns - LOST_NS
        for person in list(self.people.values()):
            if stale := [name for name, own in person.channels.items() if own.seen_ns < since_ns]:
                self._dismiss(person, stale)

    def _dismiss(self, person: Person, modalities: Collection[Modality]) -> None:
        for modality in modalities:
            if person.is_seen((modality,)):
                self._announcer.lose(person, modality)
        if not person.is_seen():
            del self.people[person.id]
