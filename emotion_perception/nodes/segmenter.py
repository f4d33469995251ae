"""The segmenter node: `bodies` in, `segments` out."""

from __future__ import annotations

from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from emotion_perception.msg import Segments
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.managed import ManagedNode, Report
from emotion_perception.nodes.inputs.health import Health
from emotion_perception.nodes.inputs.streams import FrameStream
from emotion_perception.nodes.presets import NODE_SETTINGS
from emotion_perception.pipeline.segmenter import Segmenter
from emotion_perception.pipeline.settings import SegmenterSettings
from emotion_perception.points.frames import Frame
from emotion_perception.settings import Settings


class SegmenterNode(ManagedNode):
    """Publishes one `Segments` message for each frame of bodies."""

    SETTINGS = NODE_SETTINGS["segmenter"]

    def __init__(self, **options: Any) -> None:
        super().__init__("segmenter", **options)
        self._segments = self.output(Segments, topics.SEGMENTS)

    def load(self) -> None:
        Segmenter().warm_up()

    def start(self) -> None:
        self._segmenter = Segmenter(self.parameters[SegmenterSettings])
        self._people = 0
        self._bodies = FrameStream(self, "body", self._on_frame)
        self._health = Health(self, [self._bodies])

    def apply(self, settings: Settings) -> None:
        if self.active and isinstance(settings, SegmenterSettings):
            self._segmenter.settings = settings

    def report(self) -> Report:
        if self._sensor_has_only_faces():
            return DiagnosticStatus.OK, f"idle: there are faces, but no {self._bodies.name}", {}
        return self._health.report(self._people, bad_stamps=self._segmenter.dropped)

    def _sensor_has_only_faces(self) -> bool:
        """Bodies that have stopped, or that are on another topic, are a fault instead."""
        if self._bodies.counts.handled or self._bodies.topics_of_its_type():
            return False
        return bool(self.count_publishers(self.resolve_topic_name(topics.POINTS["face"])))

    def _on_frame(self, frame: Frame) -> None:
        segments = self._segmenter.step(frame)
        self._people = len(segments.people)
        self._segments.publish(self.build.segments(segments))


NODE = SegmenterNode
