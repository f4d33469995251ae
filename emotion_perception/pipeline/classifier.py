"""The last stage: read each person's movements and face, and say what they express."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from operator import attrgetter

from emotion_perception.models.file import warm_up
from emotion_perception.models.model import Model
from emotion_perception.pipeline.clock import StreamClock
from emotion_perception.pipeline.evidence import Evidence
from emotion_perception.pipeline.face_cues import FaceCues
from emotion_perception.pipeline.following import Follower, Observations
from emotion_perception.pipeline.person import PersonState
from emotion_perception.pipeline.reporting import Reporter
from emotion_perception.pipeline.results import FUSED_TOPIC, Output, Segments
from emotion_perception.pipeline.roster import Roster
from emotion_perception.pipeline.settings import ClassifierSettings
from emotion_perception.points.demo import demo_frames
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.points.stamps import Step

Message = Segments | Observations

_adaptation = attrgetter("adapt", "baseline_start_s", "baseline_s")


class Classifier:
    """Takes the segmenter's answers and the followed faces, in merged order.

    Evidence comes from any number of sources. A source is a name and a model, which reads the
    stream of its own modality.
    """

    def __init__(
        self,
        models: Mapping[str, Model],
        settings: ClassifierSettings | None = None,
        topics: Collection[str] | None = None,
    ) -> None:
        """`topics` limits the emotions to those of `emotion` or some `emotion/SOURCE`."""
        self.models = dict(models)
        self.settings = settings or ClassifierSettings()
        self.people = Roster()
        self._topics = topics or [FUSED_TOPIC, *(f"{FUSED_TOPIC}/{name}" for name in models)]
        self._clock = StreamClock()
        self._frame_id = ""

    @property
    def dropped(self) -> int:
        """How many frames had a stamp that repeated or stepped back."""
        return self._clock.dropped

    def warm_up(self) -> None:
        """Compile the kernels now, so that the first frame does not wait for them."""
        for model in self.models.values():
            warm_up(model)
        follower, trial = Follower("face"), Classifier(self.models)
        for frame in demo_frames(seconds=0.1):
            if frame.modality == "face":
                trial.step(follower.step(frame))

    def use(self, source: str, model: Model | None) -> None:
        """Change a source's model, or remove it. What the old one found in people is forgotten."""
        if model:
            self.models[source] = model
        else:
            self.models.pop(source, None)
        for person in self.people.values():
            person.evidence.pop(source, None)

    def configure(self, settings: ClassifierSettings) -> None:
        """Change the settings. A change in how models adapt makes them start again on everyone."""
        if _adaptation(settings) != _adaptation(self.settings):
            for person in self.people.values():
                person.evidence.clear()
        self.settings = settings

    def step(self, message: Message) -> Output:
        """Take the next message. Return what is to be published now."""
        if message.end_of_stream:
            return self._end_streams(message, (message.modality,))
        step = self._clock.check(message)
        if step is Step.STALE:
            return Output()
        earlier = self._end_streams(message, MODALITIES) if step is Step.RESTART else Output()

        ticked = self._clock.advance(message, self.settings.publish_hz)
        self._frame_id = message.frame_id
        departed = self.people.remove_expired(self._clock.now_ns)
        hidden = self.people.observe(message, self._clock.now_ns)
        changed = hidden | self._gather_evidence(message, message.stamp_ns)
        departed += self.people.remove_surplus()
        if not (ticked or changed or departed):
            return earlier

        due = [person for person in self.people.values() if ticked or person.id in changed]
        for evidence in (evidence for person in due for evidence in person.evidence.values()):
            evidence.read_stream(message.stamp_ns, self._clock.now_ns, self.settings)
        reporter = self._reporter()
        return earlier.then(reporter.farewell(departed)).then(reporter.report(due, repeat=ticked))

    def _gather_evidence(self, message: Message, until_ns: int) -> set[str]:
        """Give a message to the sources that read it. Return the ids to report on at once."""
        if isinstance(message, Segments):
            return self._read_segments(message, until_ns)
        return self._follow_streams(message)

    def _read_segments(self, message: Segments, until_ns: int) -> set[str]:
        return {
            person.id
            for segment in message.segments
            # A segment that starts in the future is left over from before time jumped back.
            if (person := self.people.get(segment.person_id)) and segment.start_ns <= until_ns
            for evidence in self._evidence(person, message.modality)
            if evidence.read_segment(segment, self._clock.now_ns)
        }

    def _follow_streams(self, message: Observations) -> set[str]:
        for track in message.ended:
            if person := self.people.get(track.person_id):
                person.face = FaceCues()
                for evidence in self._evidence(person, message.modality):
                    evidence.end_stream()
        arrivals = set()
        for track, samples in message.updates:
            if samples:
                person = self.people[track.person_id]
                person.face.update(samples)
                for evidence in self._evidence(person, message.modality):
                    evidence.add_samples(samples, self._clock.now_ns)
                if track.stamp_ns(0) == message.stamp_ns:
                    arrivals.add(person.id)
        return arrivals

    def _evidence(self, person: PersonState, modality: Modality) -> Iterator[Evidence]:
        for source, model in self.models.items():
            if model.modality == modality:
                if source not in person.evidence:
                    person.evidence[source] = Evidence(model, self.settings, person.first_seen_ns)
                yield person.evidence[source]

    def _end_streams(self, message: Message, modalities: Collection[Modality]) -> Output:
        """Read the last movements, and announce as gone those whom no other stream has shown."""
        reporter, closed = self._reporter(), set()
        if isinstance(message, Segments):
            closed = self._read_segments(message, self._clock.stamp_ns)
        elif message.end_of_stream:
            self._follow_streams(message)
        last = reporter.report([p for p in self.people.values() if p.id in closed], repeat=True)
        farewell = reporter.farewell(self.people.remove_streams(modalities))
        self._clock.stop(modalities)
        everyone = None if self.people else reporter.report((), repeat=True).people
        return last.then(farewell)._replace(people=everyone)

    def _reporter(self) -> Reporter:
        sources = list(self.models)
        topics = {
            topic: sources if topic == FUSED_TOPIC else [topic.partition("/")[2]]
            for topic in self._topics
        }
        return Reporter(sources, topics, self._clock, self._frame_id, self.settings)
