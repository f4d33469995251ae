"""The ros4hri_bridge node: ROS4HRI's landmarks to `faces`, and `emotion` to its expressions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from emotion_perception.messages import stamp_from_message
from emotion_perception.messages.ros4hri import (
    EXPRESSION_TYPE,
    Expressions,
    expression_words,
    hri_class,
)
from emotion_perception.msg import Emotion
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.driver import DriverNode
from emotion_perception.nodes.base.managed import ManagedNode, Report
from emotion_perception.nodes.humans import HumansOutput
from emotion_perception.nodes.inputs.health import Health
from emotion_perception.nodes.inputs.input import Input
from emotion_perception.nodes.presets import NODE_SETTINGS
from emotion_perception.nodes.settings import Ros4hriSettings
from emotion_perception.tracking.sensors.ros4hri import (
    FaceGatherer,
    face_from_landmarks,
    usable_ids,
)


class _FaceTopics:
    """One id's topics."""

    def __init__(self, node: ManagedNode, prefix: str, handle: Callable[[Any, int], None]) -> None:
        def on_landmarks(message: Any) -> None:
            stamp_ns = stamp_from_message(message.header.stamp)
            handle(message, self.landmarks.usable_stamp_ns(stamp_ns))

        self.landmarks: Input = Input(
            node, hri_class("hri_msgs/msg/FacialLandmarks"), f"{prefix}/landmarks", on_landmarks
        )
        self.expression = node.output(hri_class(EXPRESSION_TYPE), f"{prefix}/expression")
        self.expressions = Expressions(expression_words(hri_class(EXPRESSION_TYPE)))


class Ros4hriBridgeNode(DriverNode):
    """Has a subscription and a publisher for each face that is tracked."""

    SETTINGS = NODE_SETTINGS["ros4hri_bridge"]

    def __init__(self, **options: Any) -> None:
        super().__init__("ros4hri_bridge", **options)
        self._persons = HumansOutput(self, self.ids.original)

    def load(self) -> None:
        hri_class("hri_msgs/msg/IdsList")
        super().load()

    def start(self) -> None:
        self.offer(["face"])
        self._faces: dict[str, _FaceTopics] = {}
        self._gatherer = FaceGatherer()
        topic = self.parameters[Ros4hriSettings].tracked_topic
        self._tracked = Input(self, hri_class("hri_msgs/msg/IdsList"), topic, self._on_tracked)
        Input(self, Emotion, topics.EMOTION, self._on_emotion)
        self._health = Health(self, [self._tracked])
        self._with_persons = self.parameters[Ros4hriSettings].publish_persons
        if self._with_persons:
            self._persons.start()

    def stop(self) -> None:
        self._follow([])
        self.end()
        if self._with_persons:
            self._persons.forget_everyone()

    def watch(self) -> None:
        if self._with_persons:
            self._persons.tick()
        heard = [self._tracked, *(face.landmarks for face in self._faces.values())]
        self.send(self._gatherer.release(self.now_ns()))
        if all(source.timed_out for source in heard):
            self.end()
        # A detector that has died leaves its last list standing.
        if self._tracked.timed_out and not any(source.publishers for source in heard):
            self._follow([])

    def report(self) -> Report:
        if fault := self._persons.fault():
            self.complain(fault)
        for source in (face.landmarks for face in self._faces.values()):
            if source.fault:
                self.complain(f"bad input on {source.name}: {source.fault}")
                source.fault = ""
            elif source.timed_out and not self._tracked.timed_out:
                self.complain(f"no input on {source.name}")
        return self.worst(self._health.report(len(self._faces)))

    def _on_tracked(self, message: Any) -> None:
        ids, header = usable_ids(message.ids), message.header
        if unusable := set(message.ids).difference(ids):
            self.complain(f"left out the face {min(unusable)[:40]!r}: its id is no topic name")
        self._follow(ids)
        stamp_ns = stamp_from_message(header.stamp)
        self.send(self._gatherer.see_tracked(ids, stamp_ns, header.frame_id, self.now_ns()))

    def _follow(self, ids: list[str]) -> None:
        for face_id in self._faces.keys() - ids:
            face = self._faces.pop(face_id)
            face.landmarks.close()
            self.destroy_publisher(face.expression)
        parent = self._tracked.name.rpartition("/")[0]
        for face_id in ids - self._faces.keys():
            handle = partial(self._on_landmarks, face_id)
            self._faces[face_id] = _FaceTopics(self, f"{parent}/{face_id}", handle)

    def _on_landmarks(self, face_id: str, message: Any, stamp_ns: int) -> None:
        face = face_from_landmarks(face_id, message)
        if np.isnan(face.positions[:, 0]).mean() > 0.5:
            self.complain("too few landmarks to read: set hri_face_detect's face_mesh to true")
        self.send(self._gatherer.add(face, stamp_ns, message.header.frame_id, self.now_ns()))

    def _on_emotion(self, emotion: Emotion) -> None:
        face = self._faces.get(self.ids.original(emotion.person_id) or "")
        if face and (fields := face.expressions.fields(emotion)):
            face.expression.publish(face.expression.msg_type(header=emotion.header, **fields))


NODE = Ros4hriBridgeNode
