"""The ros4hri_bridge node: ROS4HRI's landmarks and skeletons in, and its expressions out."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

import numpy as np
from rclpy.publisher import Publisher
from sensor_msgs.msg import CameraInfo

from emotion_perception.messages.ros4hri import (
    EXPRESSION_TYPE,
    Expressions,
    expression_words,
    hri_class,
)
from emotion_perception.msg import Emotion
from emotion_perception.nodes import topics
from emotion_perception.nodes.base.driver import DriverNode
from emotion_perception.nodes.base.managed import Report
from emotion_perception.nodes.humans import HumansOutput
from emotion_perception.nodes.inputs.health import Health
from emotion_perception.nodes.inputs.input import Input
from emotion_perception.nodes.inputs.ros4hri import TrackedIds
from emotion_perception.nodes.presets import NODE_SETTINGS
from emotion_perception.nodes.settings import NONE, Ros4hriSettings
from emotion_perception.points.names import MODALITIES, Modality
from emotion_perception.tracking.camera import Intrinsics
from emotion_perception.tracking.sensors.ros4hri import FrameGatherer, face_from_landmarks
from emotion_perception.tracking.sensors.ros4hri_bodies import FaceBodyMatcher, body_from_skeleton
from emotion_perception.tracking.settings import TrackerSettings

_LANDMARKS = "landmarks", "hri_msgs/msg/FacialLandmarks"
_SKELETONS = "skeleton2d", "hri_msgs/msg/Skeleton2D"

_FEW_LANDMARKS = (
    "too few landmarks to read: hri_face_detect gives its mesh only when a face fills 2% of the "
    "image, and face_mesh is on. Come closer, or use source:=rgbd"
)


class Ros4hriBridgeNode(DriverNode):
    """Publishes `faces`, and `bodies` once a detector of bodies is heard."""

    SETTINGS = NODE_SETTINGS["ros4hri_bridge"]

    def __init__(self, **options: Any) -> None:
        super().__init__("ros4hri_bridge", **options)
        self._persons = HumansOutput(self, self.ids.original)
        self._expressions: dict[str, tuple[Publisher[Any], Expressions]] = {}

    def load(self) -> None:
        hri_class("hri_msgs/msg/IdsList")
        super().load()

    def start(self) -> None:
        names = self.parameters[Ros4hriSettings]
        self.offer(["face"])
        self._gatherers = {modality: FrameGatherer(modality) for modality in MODALITIES}
        self._matcher = FaceBodyMatcher()
        self._image_size: tuple[int, int] | None = None
        self._view_deg = TrackerSettings.view_deg
        self._info = Input(self, CameraInfo, names.info_topic or "camera_info", self._on_info, 1)
        self._tracked: dict[Modality, TrackedIds] = {
            "face": TrackedIds(self, names.tracked_topic, _LANDMARKS, self._on_faces, self._on_face)
        }
        if (topic := names.tracked_bodies_topic) not in ("", NONE):
            bodies = TrackedIds(self, topic, _SKELETONS, self._on_bodies, self._on_body)
            self._tracked["body"] = bodies
        self._healths = {each: Health(self, [each.list]) for each in self._tracked.values()}
        Input(self, Emotion, topics.EMOTION, self._on_emotion)
        self._with_persons = names.publish_persons
        if self._with_persons:
            self._persons.start()

    def stop(self) -> None:
        self._advertise_expressions([])
        self.end()
        if self._with_persons:
            self._persons.forget_everyone()

    def watch(self) -> None:
        if self._with_persons:
            self._persons.tick()
        for modality, tracked in self._tracked.items():
            self.send(self._gatherers[modality].release(self.now_ns()))
            tracked.watch()
        self._advertise_expressions(self._ids("face"))
        self._matcher.keep(self._ids("face"), self._ids("body"))
        if all(tracked.timed_out for tracked in self._tracked.values()):
            self.end()

    def report(self) -> Report:
        if fault := self._persons.fault():
            self.complain(fault)
        for tracked in self._tracked.values():
            for fault in tracked.faults():
                self.complain(fault)
        # A robot may well run only one of the two detectors.
        heard = [each for each in self._tracked.values() if each.list.counts.handled]
        healths = (self._healths[each] for each in heard or [self._tracked["face"]])
        return self.worst(*(health.report(self.people) for health in healths))

    def _ids(self, modality: Modality) -> list[str]:
        return list(self._tracked[modality].items) if modality in self._tracked else []

    def _on_info(self, info: CameraInfo) -> None:
        if info.width and info.height:
            self._image_size = info.width, info.height
            if info.k[0] > 0:
                self._view_deg = 2 * math.degrees(math.atan(max(self._image_size) / 2 / info.k[0]))

    def _on_faces(self, stamp_ns: int, frame_id: str) -> None:
        ids = self._ids("face")
        self._advertise_expressions(ids)
        self.send(self._gatherers["face"].see_tracked(ids, stamp_ns, frame_id, self.now_ns()))

    def _on_face(self, face_id: str, message: Any, stamp_ns: int) -> None:
        face = face_from_landmarks(face_id, message, self._view_deg)
        if np.isnan(face.positions[:, 0]).mean() > 0.5:
            self.complain(_FEW_LANDMARKS)
        self._image_size = message.width, message.height
        self._matcher.see_face(face, stamp_ns)
        frame_id = message.header.frame_id
        self.send(self._gatherers["face"].add(face, stamp_ns, frame_id, self.now_ns()))

    def _on_bodies(self, stamp_ns: int, frame_id: str) -> None:
        self.offer(MODALITIES)
        ids = [self._matcher.person_id(body_id) for body_id in self._ids("body")]
        self.send(self._gatherers["body"].see_tracked(ids, stamp_ns, frame_id, self.now_ns()))

    def _on_body(self, body_id: str, message: Any, stamp_ns: int) -> None:
        if not self._image_size:
            self.complain(f"skeletons need the image's size, and {self._info.name} is silent")
            return
        camera = Intrinsics.nominal(*self._image_size, self._view_deg)
        body = body_from_skeleton(body_id, message, camera)
        if person_id := self._matcher.match(body, stamp_ns, camera):
            body, frame_id = dataclasses.replace(body, id=person_id), message.header.frame_id
            self.send(self._gatherers["body"].add(body, stamp_ns, frame_id, self.now_ns()))

    def _advertise_expressions(self, face_ids: list[str]) -> None:
        for face_id in self._expressions.keys() - face_ids:
            self.destroy_publisher(self._expressions.pop(face_id)[0])
        kind, parent = hri_class(EXPRESSION_TYPE), self._tracked["face"].parent
        for face_id in face_ids - self._expressions.keys():
            publisher = self.output(kind, f"{parent}/{face_id}/expression")
            self._expressions[face_id] = publisher, Expressions(expression_words(kind))

    def _on_emotion(self, emotion: Emotion) -> None:
        if (face_id := self.ids.original(emotion.person_id)) in self._expressions:
            publisher, expressions = self._expressions[face_id]
            if fields := expressions.fields(emotion):
                publisher.publish(publisher.msg_type(header=emotion.header, **fields))


NODE = Ros4hriBridgeNode
