"""Both stages in one object, for the command line and the Python API."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from emotion_perception.models.file import load_models
from emotion_perception.models.model import Model
from emotion_perception.pipeline.classifier import Classifier, ClassifierSettings
from emotion_perception.pipeline.results import Emotion, Segment, Segments, Topic
from emotion_perception.pipeline.segmenter import Segmenter, SegmenterSettings
from emotion_perception.points.frames import Frame, with_ends
from emotion_perception.points.names import Modality


class Pipeline:
    """Gives what the nodes would publish on one topic, with the shipped models unless told."""

    def __init__(
        self,
        models: Mapping[Modality, Model] | None = None,
        segmenter: SegmenterSettings | None = None,
        classifier: ClassifierSettings | None = None,
        topic: Topic = "emotion",
    ) -> None:
        self.segmenter = Segmenter(segmenter)
        self.classifier = Classifier(
            load_models() if models is None else models, classifier, (topic,)
        )
        self.segments: list[Segment] = []
        """The windows that the latest frame made due."""

    def step(self, frame: Frame) -> list[Emotion]:
        """Take the next frame of bodies or faces."""
        message = self.segmenter.step(frame) if frame.modality == "body" else frame
        self.segments = message.segments if isinstance(message, Segments) else []
        return [emotion for _, emotion in self.classifier.step(message)]

    def run(self, frames: Iterable[Frame]) -> Iterator[Emotion]:
        """Take a whole recording, and close it."""
        for frame in with_ends(frames):
            yield from self.step(frame)
