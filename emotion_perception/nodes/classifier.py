"""The classifier node: `segments` and `faces` in, `emotion`, `people` and events out."""

from __future__ import annotations

import math
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import UInt64

from emotion_perception.errors import ModelError
from emotion_perception.models.file import load_models
from emotion_perception.models.model import Model
from emotion_perception.msg import Emotion
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.managed import ManagedNode, Report
from emotion_perception.nodes.inputs.health import Health
from emotion_perception.nodes.inputs.input import is_live
from emotion_perception.nodes.inputs.streams import FrameStream, SegmentStream
from emotion_perception.nodes.markers import MarkerOutput
from emotion_perception.nodes.people import PeopleOutput
from emotion_perception.nodes.presets import NODE_SETTINGS
from emotion_perception.nodes.settings import MergeSettings, ModelSettings
from emotion_perception.pipeline.classifier import Classifier
from emotion_perception.pipeline.following import Follower
from emotion_perception.pipeline.results import FUSED_TOPIC, Segments
from emotion_perception.pipeline.settings import ClassifierSettings
from emotion_perception.points.frames import Frame
from emotion_perception.points.merging import Merger
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.settings import Settings

_TOPICS = (FUSED_TOPIC, *(f"{FUSED_TOPIC}/{modality}" for modality in MODALITIES))


class ClassifierNode(ManagedNode):
    """Puts its two inputs in order, and publishes what the classifier makes of them."""

    SETTINGS = NODE_SETTINGS["classifier"]

    def __init__(self, **options: Any) -> None:
        super().__init__("classifier", **options)
        self._emotions = {topic: self.output(Emotion, topic) for topic in _TOPICS}
        self._progress = self.output(UInt64, topics.PROGRESS)
        self._people = PeopleOutput(self)
        self._markers = MarkerOutput(self)
        self._bodies_topic = self.resolve_topic_name(topics.POINTS["body"])
        self._models: dict[str, Model] = {}

    def load(self) -> None:
        self._models = _load(self.parameters[ModelSettings])

    def start(self) -> None:
        self._classifier = Classifier(self._models, self.parameters[ClassifierSettings], _TOPICS)
        self._follower = Follower("face")
        self._merger: Merger[Segments | Frame] = Merger(
            max_wait_s=self.parameters[MergeSettings].max_wait_s
        )
        self._sequence = 0
        self._published = dict.fromkeys(MODALITIES, False)
        self._segments = SegmentStream(self, self._on_input)
        self._faces = FrameStream(self, "face", self._on_input)
        self._health = Health(self, [self._segments, self._faces])
        self._people.listen()

    def stop(self) -> None:
        self._classify(math.inf)
        self._markers.stop()

    def apply(self, settings: Settings) -> None:
        if self.configured and isinstance(settings, ModelSettings):
            self._change_models(settings)
        elif self.active and isinstance(settings, ClassifierSettings):
            self._classifier.configure(settings)
        elif self.active and isinstance(settings, MergeSettings):
            self._merger.max_wait_s = settings.max_wait_s

    def tick(self) -> None:
        self._markers.tick()
        self._people.listen()
        self._expect_what_is_published()
        self._classify(time.monotonic())
        self._progress.publish(UInt64(data=self._sequence))

    def report(self) -> Report:
        names = self.parameters[ModelSettings]
        level, message, values = self._health.report(
            len(self._classifier.people),
            bad_stamps=self._classifier.dropped,
            body_model=self._describe("body", names.body_model),
            face_model=self._describe("face", names.face_model),
        )
        if level == DiagnosticStatus.OK and self._people.fault:
            return DiagnosticStatus.WARN, self._people.fault, values
        return level, message, values

    def _on_input(self, message: Segments | Frame) -> None:
        if self.active and not self._published[message.modality]:
            self._expect_what_is_published()
        now_s = time.monotonic()
        self._merger.push(message, now_s)
        self._classify(now_s)

    def _expect_what_is_published(self) -> None:
        # The segmenter runs whether or not there are bodies, so it proves nothing alone.
        published: dict[Modality, bool] = {
            "body": bool(self._segments.publishers and self.count_publishers(self._bodies_topic)),
            "face": bool(self._faces.publishers),
        }
        for modality in MODALITIES:
            if published[modality] != self._published[modality]:
                self._merger.expect(modality, published[modality])
        self._published = published

    def _classify(self, now_s: float) -> None:
        before = self._sequence
        for message in self._merger.pop(now_s):
            self._sequence = message.sequence
            source = self._faces if isinstance(message, Frame) else self._segments
            # It may have been waiting for the other topic when the process was suspended.
            if not (is_live(message) and source.is_stale(message.stamp_ns)):
                self._step(message)
        if self._sequence != before:
            self._progress.publish(UInt64(data=self._sequence))

    def _step(self, message: Segments | Frame) -> None:
        followed = self._follower.step(message) if isinstance(message, Frame) else message
        output = self._classifier.step(followed)
        for topic, emotion in output.emotions:
            publisher = self._emotions[topic]
            if publisher.get_subscription_count():
                publisher.publish(self.build.emotion(emotion))
        self._people.publish(output)
        self._markers.note(message, output.emotions)

    def _change_models(self, names: ModelSettings) -> None:
        old = self.parameters[ModelSettings]
        # Setting the same name again reloads it, as after training anew.
        changed = [
            modality
            for modality in MODALITIES
            if getattr(names, f"{modality}_model") != getattr(old, f"{modality}_model")
        ] or list(MODALITIES)
        models = _load(names)
        self._models = models
        for modality in changed if self.active else ():
            self._classifier.use(modality, models.get(modality))

    def _describe(self, modality: Modality, name: str) -> str:
        model = self._models.get(modality)
        return f"{name} ({model.method.name})" if model else "none"


def _load(names: ModelSettings) -> dict[str, Model]:
    models = load_models(names.body_model, names.face_model)
    if not models:
        raise ModelError("there is no model to use: set body_model or face_model")
    Classifier(models).warm_up()
    return models


NODE = ClassifierNode
