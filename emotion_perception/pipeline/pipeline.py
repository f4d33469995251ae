"""Both stages in one object, for the command line and the Python API."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from emotion_perception.models.file import load_models
from emotion_perception.models.model import Model
from emotion_perception.pipeline.classifier import Classifier
from emotion_perception.pipeline.results import Emotion, Segment, Segments, Topic
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.pipeline.settings import ClassifierSettings, SegmenterSettings
from emotion_perception.points.frames import Frame, ends_of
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
        """The windows that the latest `step` or `finish` made due."""
        self._last: dict[Modality, Frame] = {}

    def step(self, frame: Frame) -> list[Emotion]:
        """Take the next frame of bodies or faces."""
        self._last[frame.modality] = frame
        message = self.segmenter.step(frame) if frame.modality == "body" else frame
        self.segments = message.segments if isinstance(message, Segments) else []
        return [emotion for _, emotion in self.classifier.step(message)]

    def finish(self) -> list[Emotion]:
        """End the streams: close the open movements, and announce everyone as gone."""
        emotions, segments = [], []
        for end in ends_of(self._last.values()):
            emotions += self.step(end)
            segments += self.segments
        self.segments = segments
        return emotions

    def run(self, frames: Iterable[Frame]) -> Iterator[Emotion]:
        """Take a whole recording, and finish."""
        for frame in frames:
            yield from self.step(frame)
        yield from self.finish()
