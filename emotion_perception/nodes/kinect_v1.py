"""The kinect_v1 node: a Kinect v1 on USB in, `bodies` and `faces` out."""

from __future__ import annotations

import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from emotion_perception.nodes.base.driver import DriverNode, load_tracker
from emotion_perception.nodes.base.managed import Report
from emotion_perception.nodes.images import CameraOutput
from emotion_perception.nodes.inputs.health import Throughput
from emotion_perception.nodes.inputs.input import MessageCounts
from emotion_perception.nodes.presets import NODE_SETTINGS
from emotion_perception.nodes.settings import KINECT_V1_COLOUR, KinectV1Settings
from emotion_perception.settings import Settings
from emotion_perception.tracking.sensors.freenect import Freenect
from emotion_perception.tracking.sensors.kinect_v1 import WAITING, KinectV1, colour_camera
from emotion_perception.tracking.settings import TrackerSettings


class KinectV1Node(DriverNode):
    """Tracks the latest capture, whenever it is free to."""

    SETTINGS = NODE_SETTINGS["kinect_v1"]

    def __init__(self, **options: Any) -> None:
        super().__init__("kinect_v1", **options)
        self._captured = self.create_guard_condition(self._on_capture)
        self._colour: CameraOutput | None = None

    def check(self, settings: Settings) -> None:
        if isinstance(settings, TrackerSettings):
            load_tracker(settings)

    def load(self) -> None:
        self._library = Freenect()
        super().load()

    def start(self) -> None:
        self._tracker = load_tracker(self.parameters[TrackerSettings])
        self.offer(self._tracker.settings.modalities)
        self._counts = MessageCounts()
        self._throughput = Throughput([self._counts])
        self._told = WAITING
        serial = self.parameters[KinectV1Settings].serial
        self._kinect = KinectV1(self._library, serial, self._captured.trigger)

    def stop(self) -> None:
        self._kinect.close()
        self.end()

    def watch(self) -> None:
        self._tracker.throttle.adapt(self._kinect.dropped)
        fault = self._kinect.fault
        if fault != self._told:
            self._told = fault
            if fault:
                self.get_logger().error(f"{fault[0].upper()}{fault[1:]}. Trying again each second")
            else:
                self.get_logger().info("The Kinect v1 is sending images")
        if fault:
            self._tracker.end_tracks()
            self.end()

    def report(self) -> Report:
        self._counts.dropped = self._kinect.dropped
        report = self._throughput.report(self.people, connections=self._kinect.connections)
        if fault := self._kinect.fault:
            level = DiagnosticStatus.WARN if fault == WAITING else DiagnosticStatus.ERROR
            return level, fault, report[2]
        return report

    def _on_capture(self) -> None:
        if not (self.active and (capture := self._kinect.take())):
            return
        received_ns, colour, depth = capture
        settings = self.parameters[KinectV1Settings]
        stamp_ns = max(self.now_ns() - (time.monotonic_ns() - received_ns), 0)
        camera = colour_camera(settings.focal_px)
        if self._tracker.throttle.wants(stamp_ns):
            self.send(self._tracker.step(stamp_ns, colour, depth, camera, settings.frame_id))
        if settings.publish_colour:
            self._colour = self._colour or CameraOutput(self, KINECT_V1_COLOUR)
            self._colour.publish(self.build.header(stamp_ns, settings.frame_id), colour, camera)
        self._counts.count_handled(received_ns)


NODE = KinectV1Node
