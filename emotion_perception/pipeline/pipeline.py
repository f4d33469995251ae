"""All stages in one object, for the command line and the Python API."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from emotion_perception.models.file import load_models
from emotion_perception.models.model import Model
from emotion_perception.pipeline.classifier import Classifier
from emotion_perception.pipeline.following import Follower, Observations
from emotion_perception.pipeline.results import (
    FUSED_TOPIC,
    Emotion,
    Event,
    People,
    Segment,
)
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.pipeline.settings import ClassifierSettings, SegmenterSettings
from emotion_perception.points.frames import Frame, ends_of
from emotion_perception.points.names import Modality


class StepResult(NamedTuple):
    """What each stage made of one frame."""

    observations: Observations
    segments: list[Segment]
    emotions: list[Emotion]
    events: tuple[Event, ...]
    people: People | None
    """Only when it is due, at `publish_hz`."""
    frame: Frame


class Pipeline:
    """Gives what the nodes would publish, with the shipped models unless told."""

    def __init__(
        self,
        models: Mapping[str, Model] | None = None,
        segmenter: SegmenterSettings | None = None,
        classifier: ClassifierSettings | None = None,
        topic: str = FUSED_TOPIC,
    ) -> None:
        self.segmenter = Segmenter(segmenter)
        self.classifier = Classifier(
            load_models() if models is None else models, classifier, (topic,)
        )
        self._followers = {"body": self.segmenter.follower, "face": Follower("face")}
        self._last: dict[Modality, Frame] = {}

    def process(self, frame: Frame) -> StepResult:
        """Take the next frame of bodies or faces through every stage."""
        self._last[frame.modality] = frame
        observations = self._followers[frame.modality].step(frame)
        segmented = self.segmenter.segment(observations) if frame.modality == "body" else None
        emotions, events, people = self.classifier.step(segmented or observations)
        segments = segmented.segments if segmented else []
        verdicts = [each for _, each in emotions]
        return StepResult(observations, segments, verdicts, events, people, frame)

    def process_all(self, frames: Iterable[Frame]) -> Iterator[StepResult]:
        """Process a whole recording, and then the ends of its streams."""
        yield from map(self.process, frames)
        yield from map(self.process, ends_of(self._last.values()))

    def step(self, frame: Frame) -> list[Emotion]:
        """Take the next frame, and return only the emotions."""
        return self.process(frame).emotions

    def finish(self) -> list[Emotion]:
        """End the streams: close the open movements, and announce everyone as gone."""
        return list(self.run(()))

    def run(self, frames: Iterable[Frame]) -> Iterator[Emotion]:
        """Take a whole recording, finish, and give only the emotions."""
        for result in self.process_all(frames):
            yield from result.emotions
