"""What the drivers of live sensors share: their output, their faults, and changed settings."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.exceptions import InvalidTopicNameException
from rclpy.publisher import Publisher
from rclpy.validate_topic_name import validate_topic_name

from emotion_perception.errors import SettingError
from emotion_perception.messages import FRAME_TYPES, generated_class
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.managed import TICK_S, ManagedNode, Report
from emotion_perception.nodes.settings import IdSettings, InputSettings, LifecycleSettings
from emotion_perception.points.frames import Frame, ends_of
from emotion_perception.points.names import Modality
from emotion_perception.settings import Settings
from emotion_perception.tracking.ids import UniqueIds
from emotion_perception.tracking.settings import TrackerSettings

if TYPE_CHECKING:
    from emotion_perception.tracking.tracker import Tracker


class DriverNode(ManagedNode):
    """Publishes `bodies` and `faces`. It restarts when a setting of the sensor changes.

    Its `SETTINGS` must include `IdSettings`.
    """

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self._outputs: dict[Modality, Publisher[Any]] = {}
        self._last: dict[Modality, Frame] = {}
        self.ids = UniqueIds()
        self._sent_s = 0.0
        self._fault = ""
        self._changed = False

    def check(self, settings: Settings) -> None:
        """Refuse a group that `start` could not use, with one of our errors."""
        for name, value in dataclasses.asdict(settings).items():
            if name.endswith("_topic") and value:
                try:
                    validate_topic_name(value)
                except InvalidTopicNameException:
                    raise SettingError(f"{name} is no valid topic name: {value!r}") from None

    def stop(self) -> None:
        self.end()

    def watch(self) -> None:
        """Every `TICK_S` while active."""

    def load(self) -> None:
        for kind in self.SETTINGS:
            self.check(self.parameters[kind])

    def apply(self, settings: Settings) -> None:
        if self.configured and not isinstance(settings, InputSettings | LifecycleSettings):
            self.check(settings)
            self._changed = self.active

    def tick(self) -> None:
        if self._changed:
            self._changed = False
            self.halt()
            self.begin()
        else:
            self.watch()

    def offer(self, modalities: Iterable[Modality]) -> None:
        """Advertise these topics only: the classifier waits for any that has a publisher."""
        old, self._outputs = self._outputs, {}
        for modality in modalities:
            self._outputs[modality] = old.pop(modality, None) or self.output(
                generated_class(FRAME_TYPES[modality]), topics.POINTS[modality]
            )
        for publisher in old.values():
            self.destroy_publisher(publisher)

    def send(self, frames: Iterable[Frame]) -> None:
        """Publish the frames whose topics are advertised, under ids that are never used twice."""
        self.ids.prefix = self.parameters[IdSettings].id_prefix
        timed = InputSettings in self.SETTINGS
        timeout_s = (self.parameters[InputSettings] if timed else InputSettings()).input_timeout_s
        for frame in frames:
            # This process may have stalled for so long that the classifier has seen everyone off.
            if time.monotonic() - self._sent_s > timeout_s - TICK_S:
                self.end()
            self._publish(frame)

    def end(self) -> None:
        """End the streams that are open, so that their people are announced as gone."""
        for frame in ends_of(self._last.values()):
            self._publish(frame)
        self._last.clear()

    def _publish(self, frame: Frame) -> None:
        if publisher := self._outputs.get(frame.modality):
            self._last[frame.modality] = frame = self.ids.rename(frame)
            publisher.publish(self.build.frame(frame))
            self._sent_s = time.monotonic()

    @property
    def people(self) -> int:
        """How many are in the latest frames."""
        return len({person.id for frame in self._last.values() for person in frame.people})

    def complain(self, fault: str) -> None:
        """Log a fault of the input, and put it in the next diagnostic."""
        self._fault = fault
        self.warn(fault[:16], fault[:1].upper() + fault[1:])

    def worst(self, first: Report, *others: Report) -> Report:
        """Merge reports: the first one's values, and the first level and message that is not OK."""
        fault, self._fault = self._fault, ""
        complaints = [(DiagnosticStatus.WARN, fault, first[2])] if fault else []
        faults = (r for r in (first, *others, *complaints) if r[0] != DiagnosticStatus.OK)
        level, message, _ = next(faults, first)
        return level, message, first[2]


def load_tracker(settings: TrackerSettings) -> Tracker:
    """Make a warmed-up tracker. The import is late, so a missing library gives a clear error."""
    from emotion_perception.tracking.extra import cv2
    from emotion_perception.tracking.tracker import Tracker

    cv2.setNumThreads(1)
    tracker = Tracker(settings)
    tracker.step(0, np.zeros((48, 64, 3), np.uint8))
    tracker.reset()
    return tracker
